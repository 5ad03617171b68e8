"""Each page's Python blocks and `$` lines run in order in an empty folder, and print what it shows.

A page shows output in a `text` block that follows a Python block, in the lines under a `$` line,
or in a comment such as "# gives 0.415 to 0.477" after an expression.
"""

import ast
import io
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner
from docs.shown_output import has_numbers, matches

from bayeszoo.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNNABLE = [page for page in PAGES if re.search("```(python|console)", page.read_text())]


def page_name(page):
    return str(page.relative_to(ROOT))


def run_command(line):
    """A command is expected to succeed, unless a comment such as "# exit status 1" follows it."""
    stated = re.search(r"# .*exit status (\d)", line)
    words = shlex.split(line, comments=True)
    if words[0] == "bayeszoo" and not {"|", ">", "<", "&&"} & set(words):
        result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
        status, printed, errors = result.exit_code, result.stdout, result.output
    else:
        line = f'bayeszoo() {{ {shlex.quote(sys.executable)} -m bayeszoo "$@"; }}\n{line}'
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True
        )
        status, printed, errors = done.returncode, done.stdout, done.stderr
    assert status == (int(stated[1]) if stated else 0), f"{line}\n{errors}"
    return printed


def run_python(code, name, namespace):
    with redirect_stdout(io.StringIO()) as printed:
        for statement in ast.parse(code).body:
            shown = re.search("# gives (.*)", code.split("\n")[statement.end_lineno - 1])
            if shown and isinstance(statement, ast.Expr):
                value = eval(compile(ast.Expression(statement.value), name, "eval"), namespace)
                assert has_numbers(shown[1], value), f"{shown.string}\nIt gives {value!r}"
            else:
                assert not shown, f"Only an expression gives something: {shown.string}"
                exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    return printed.getvalue()


def run_page(text, name):
    def compare(shown, printed):
        assert matches(shown, printed), f"{name} shows\n{shown}\nbut this is printed\n{printed}"

    namespace = {"__name__": "manual"}
    for (language, code), (following, shown) in pairwise([*BLOCK.findall(text), ("", "")]):
        if language == "python":
            printed = run_python(code, name, namespace)
            compare(shown if following == "text" else "…", printed)
        elif language == "console":
            for step in re.split(r"^\$ ", code.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
                line, _, shown = step.partition("\n")
                compare(shown.strip() or "…", run_command(line))


@pytest.mark.parametrize("page", RUNNABLE, ids=page_name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page.read_text(), page_name(page))


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("```python\nprint('sd', 1 / 3)\n```\nSo:\n```text\n%s\n```", "sd\n  0.33", "sd 0.34"),
        ("```python\nprint('PASS: 3 of 4')\n```\n```text\n%s\n```", "PASS: … 4", "FAIL: … 4"),
        ("```python\nprint('PASS: 3 of 4')\n```\n```text\n%s\n```", "… 3 of …", "PASS: 3 of"),
        ("```python\nprint(-0.11)\n```\n```text\n%s\n```", "≈-0.13", "≈-0.16"),
        ("```python\n(0.4151, 0.4768)  # gives %s\n```", "0.415 to 0.477", "0.477 to 0.415"),
        ("```console\n$ echo 1,000 rows\n%s\n$ echo more\n```", "1,000 rows", "1,001 rows"),
    ],
)
def test_a_page_that_shows_other_output_is_caught(page, right, wrong):
    run_page(page % right, "right")
    with pytest.raises(AssertionError):
        run_page(page % wrong, "wrong")


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
