"""Each page's Python blocks and `$` lines run in order, in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bayeszoo.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNNABLE = [page for page in PAGES if BLOCK.search(page.read_text())]


def page_name(page):
    return str(page.relative_to(ROOT))


def run_command(line):
    """A command is expected to succeed, unless a comment such as "# exit status 1" follows it."""
    stated = re.search(r"# .*exit status (\d)", line)
    words = shlex.split(line, comments=True)
    if words[0] == "bayeszoo" and not {"|", ">", "<", "&&"} & set(words):
        result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
        status, output = result.exit_code, result.output
    else:
        line = f'bayeszoo() {{ {shlex.quote(sys.executable)} -m bayeszoo "$@"; }}\n{line}'
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True
        )
        status, output = done.returncode, done.stderr
    assert status == (int(stated[1]) if stated else 0), f"{line}\n{output}"


@pytest.mark.parametrize("page", RUNNABLE, ids=page_name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page_name(page), "exec"), namespace)
        else:
            for line in re.findall(r"^\$ (.*)", code.replace("\\\n", " "), re.MULTILINE):
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
