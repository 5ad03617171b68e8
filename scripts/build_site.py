"""Build one site that works offline: the manual, the API reference and the gallery.

Any warning of Sphinx's, and any link that leads nowhere, makes the exit status 1.
"""

import argparse
import html
import posixpath
import re
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[1]
MARKDOWN_LINK = re.compile(r"(?<![\w\]])(!?)\[([^]\n]*)\]\((?!\w+:|#)([^)#\s]+)(#[^)]*)?\)")
LINKS_HERE = "<!-- The site adds its links here. -->"
SITE_LINKS = '<a href="../index.html">Manual</a> <a href="../search.html">Search</a>'
TOPIC = re.compile(r"<!-- The site links to the manual of ([\w-]+)\. -->")
TOPIC_LINK = r'<a href="../docs/models/\1.html">The manual</a> has its options.'
CALL = re.compile(r"(?<![\[`])`(bz\.(\w+)[^`<\n]*)`")
NOT_PROSE = re.compile(r"<(style|nav|pre|table|math|footer|summary)\b.*?</\1>|<[^>]*>", re.DOTALL)


def manual() -> dict[str, str]:
    """The text of each page, by its name in the site."""
    files = [*ROOT.glob("docs/**/*.md"), *sorted(ROOT.glob("models/*/derivation.md"))]
    names = {path: path.relative_to(ROOT).with_suffix("").as_posix() for path in files}
    names[ROOT / "README.md"] = "index"
    pages = {name: relinked(path, names) for path, name in names.items()}
    derivations = [name for name in pages if name.startswith("models/")]
    for name in derivations:
        topic = "docs/models/" + name.split("/")[1].replace("_", "-")
        pages.setdefault(topic, f"# {topic.rpartition('/')[2]}\n")  # A new model may have none.
        title = pages[topic].partition("\n")[0]
        pages[topic] += f"\n## See also\n\n- [The derivation](/{name}.md)\n"
        pages[name] = f"{title}: the derivation\n\n" + re.sub("(?m)^#+ ", "## ", pages[name])
    return pages | {"derivations": "# Derivations\n" + toctree(derivations, ":maxdepth: 1")}


def relinked(page: Path, names: dict[Path, str]) -> str:
    """The site has no source code, so a link to some becomes its path."""

    def mended(link: re.Match[str]) -> str:
        is_image, text, target, anchor = link.groups("")
        path = (page.parent / target).resolve()
        if path in names:
            return f"[{text}](/{names[path]}.md{anchor})"
        if is_image or not path.exists():
            return link[0]
        source = path.relative_to(ROOT).as_posix()
        return f"`{source}`" if text.strip("`") == source else f"{text} (`{source}`)"

    text = MARKDOWN_LINK.sub(mended, page.read_text(encoding="utf-8"))
    return CALL.sub(r"{py:obj}`\1 <bayeszoo.\2>`", text)


def stand_ins(gallery: Path) -> Iterator[tuple[str, str]]:
    """The words of each page of the gallery, for the search. The page itself replaces this one."""
    for path in gallery.glob("*.html"):
        before, _, rest = path.read_text(encoding="utf-8").partition("<h1>")
        title, _, body = rest.partition("</h1>")
        if LINKS_HERE not in before:
            sys.exit(f"{path} is not a page that this version of `bayeszoo run` wrote.")
        words = " ".join(NOT_PROSE.sub(" ", body).split())
        text = f"# {html.unescape(title)}\n\n<p>{words}</p>\n"
        yield f"gallery/{path.stem}", f"---\norphan: true\n---\n{text}"


def link_examples(pages: dict[str, str], gallery: Path) -> None:
    """Each model's page ends with its examples in the gallery."""
    for path in sorted(gallery.glob("*.html")):
        if topic := TOPIC.search(path.read_text(encoding="utf-8")):
            name = f"docs/models/{topic[1]}"
            pages[name] += "\n## See also\n\n" * ("## See also" not in pages[name])
            pages[name] += f"- In the gallery: [](/gallery/{path.stem}.md)\n"


def toctree(names: list[str], *options: str) -> str:
    return "\n".join(["", "```{toctree}", *options, "", *names, "```", ""])


def navigation(pages: list[str]) -> str:
    groups = tomllib.loads((ROOT / "docs/navigation.toml").read_text(encoding="utf-8"))
    unplaced, text = set(pages).difference(*groups.values()), ""
    for caption, entries in groups.items():
        names = []
        for entry in entries:
            names += sorted(x for x in unplaced if fnmatch(x, entry)) if "*" in entry else [entry]
            unplaced -= set(names)
        text += toctree(names, ":hidden:", f":caption: {caption}")
    return text


def build(gallery: Path, sources: Path, site: Path) -> bool:
    from sphinx.cmd.build import build_main

    pages = manual() | dict(stand_ins(gallery))
    link_examples(pages, gallery)
    pages["index"] += navigation(list(pages))
    shutil.copytree(ROOT / "docs", sources / "docs", ignore=shutil.ignore_patterns("sphinx"))
    for name, text in pages.items():
        (sources / name).parent.mkdir(parents=True, exist_ok=True)
        (sources / f"{name}.md").write_text(text, encoding="utf-8")
    settings = ["--conf-dir", ROOT / "docs/sphinx", "--doctree-dir", sources / ".doctrees"]
    if build_main(["--fail-on-warning", "--quiet", *map(str, [*settings, sources, site])]):
        return False
    for path in gallery.glob("*.html"):
        page = path.read_text(encoding="utf-8").replace(LINKS_HERE, SITE_LINKS)
        (site / "gallery" / path.name).write_text(TOPIC.sub(TOPIC_LINK, page), encoding="utf-8")
    for path in gallery.glob("*.nc"):
        shutil.copy(path, site / "gallery")
    return True


def broken_links(site: Path) -> Iterator[str]:
    """Links to other sites are not followed, but a page may load nothing from one."""
    files = {path.relative_to(site).as_posix(): path for path in site.rglob("*")}
    pages = {
        x: path.read_text(encoding="utf-8") for x, path in files.items() if x.endswith(".html")
    }
    anchors = {name: set(re.findall(r'\bid="([^"]*)"', text)) for name, text in pages.items()}
    for name, text in pages.items():
        for tag, link in set(re.findall(r'<(\w+)[^<>]*? (?:href|src)="(?!data:)([^"]*)"', text)):
            url = urlsplit(html.unescape(link))
            path = posixpath.join(posixpath.dirname(name), unquote(url.path)) if url.path else name
            path = posixpath.normpath(path)
            if url.scheme or url.netloc:
                is_sound = tag == "a"
            else:
                is_sound = path in files and unquote(url.fragment) in {"", *anchors.get(path, ())}
            if not is_sound:
                yield f"{name}: {link}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="the gallery's models; by default all")
    parser.add_argument("--pages", type=Path, help="a folder that `bayeszoo run` has written")
    parser.add_argument("--out", type=Path, default=Path("bayeszoo-site"), help="the site's folder")
    given = parser.parse_args()
    is_taken = given.out.is_file() or any(given.out.glob("*"))
    if is_taken and not all((given.out / x).exists() for x in ("searchindex.js", "gallery")):
        parser.error(f"{given.out} holds something that is not a site. Choose another --out.")
    if given.pages and (given.models or not (given.pages / "index.html").is_file()):
        parser.error("--pages takes a folder with an index.html, in place of any models.")

    import bayeszoo as bz
    from bayeszoo.core.errors import missing_extra

    with tempfile.TemporaryDirectory() as scratch:
        gallery, site = given.pages or Path(scratch, "gallery"), Path(scratch, "site")
        faults = []
        try:
            if not all(map(find_spec, ("furo", "myst_parser"))):
                raise missing_extra("site", "The site")
            if not given.pages:
                status = bz.run(given.models, out=gallery, progress=print)["status"]
                faults += [f"{x}: {is_}" for x, is_ in status.items() if is_ in ("fail", "error")]
        except bz.InputError as error:
            parser.error(str(error))
        if not build(gallery, Path(scratch, "sources"), site):
            sys.exit("Sphinx warned, so the site was not written.")
        faults += [f"A link leads nowhere, in {each}" for each in sorted(broken_links(site))]
        shutil.rmtree(given.out, ignore_errors=True)
        shutil.copytree(site, given.out)
    print(f"Open {given.out / 'index.html'}")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
