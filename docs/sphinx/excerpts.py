"""A Sphinx extension that hands excerpts.js each page's sentences, as a script."""

import json
import re
from html import unescape

from docutils import nodes


def sentences(doctree):
    for block in doctree.findall(lambda x: isinstance(x, nodes.paragraph | nodes.raw)):
        text = " ".join(unescape(re.sub("</?p>", "", block.astext())).split())
        yield from (x for x in re.split(r"(?<=[.?]) ", text) if "\\" not in x)  # No LaTeX.


def write(app, name, template, context, doctree):
    if name == "search":
        pages = {x: list(sentences(app.env.get_doctree(x))) for x in sorted(app.env.found_docs)}
        (app.outdir / "sentences.js").write_text(f"const SENTENCES = {json.dumps(pages)};")
        app.add_js_file("../sentences.js")
        app.add_js_file("excerpts.js")


def setup(app):
    app.connect("html-page-context", write)
