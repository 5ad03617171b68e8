"""The parts of the site's build that can go wrong in silence. CI builds the whole."""

import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/build_site.py"))


def test_the_check_of_links_finds_each_kind_of_fault_and_nothing_else(tmp_path):
    sound = ["../b c.html#here", "../b%20c.html", "#top", "#", "https://example.org", "data:,x"]
    broken = ["gone.html", "../b%20c.html#gone", "#here", "../../outside.html"]
    links = "".join(f'<a class="x" href="{each}">' for each in sound + broken)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.html").write_text(f'<p id="top">{links}<script src="//example.org/x.js">')
    (tmp_path / "b c.html").write_text('<p id="here">')
    expected = {f"docs/a.html: {each}" for each in [*broken, "//example.org/x.js"]}
    assert set(SCRIPT["broken_links"](tmp_path)) == expected


def test_the_sidebar_has_every_page_of_the_manual_once():
    pages = [name for name in SCRIPT["manual"]() if name.startswith("docs/")]
    listed = [line for line in SCRIPT["navigation"](pages).split("\n") if line.startswith("docs/")]
    assert sorted(listed) == sorted(pages)
