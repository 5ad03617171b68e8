"""Sphinx's settings. scripts/build_site.py gathers the sources and runs it."""

import sys
from pathlib import Path

from docutils import nodes
from pygments.lexers import TextLexer

from bayeszoo.reports.templating import math_font
from bayeszoo.reports.typesetting import mathml, with_its_punctuation

sys.path.append(str(Path(__file__).parent))

project = html_title = "bayeszoo"
extensions = ["myst_parser", "api", "excerpts"]
add_module_names = smartquotes = False
maximum_signature_line_length = 70
toc_object_entries_show_parents = "hide"

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = myst_dmath_allow_space = False
myst_heading_anchors = 4

html_theme = "furo"
html_static_path = ["site.css", "excerpts.js"]
html_css_files = ["site.css", "math.css"]
html_math_renderer = "mathml"
html_copy_source = html_show_copyright = False
html_show_search_summary = False  # A browser will not fetch one from a file: see excerpts.py.


def write_formula(writer, node):
    is_block = isinstance(node, nodes.math_block)
    formula = mathml(node.astext(), {"display_mode": is_block})
    writer.body.append(f'<div class="formula">{formula}</div>' if is_block else formula)
    raise nodes.SkipNode


def keep_punctuation(app, name, template, context, doctree):
    if "body" in context:
        context["body"] = with_its_punctuation(context["body"])


def write_font(app, error):
    if error is None:
        (app.outdir / "_static" / "math.css").write_text(math_font())


def setup(app):
    app.add_lexer("plain", TextLexer)
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("html-page-context", keep_punctuation)
    app.connect("build-finished", write_font)
