"""Commands whose result is text for people, JSON for programs, and a page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import click

from .options import json_option
from .output import print_json, progress


class Result(NamedTuple):
    """`page` is what `report` takes. With no `document`, the text is printed even under --json."""

    text: object
    document: Any
    page: Any
    advice: str = ""


def result_options(function: Callable[..., Result]) -> Callable[..., None]:
    """Add --json and --report to a command, and show the result that it returns."""

    @click.option("--report", metavar="FILE", help="Write the figures as an HTML page.")
    @json_option
    @wraps(function)
    def shown(as_json: bool, report: str | None, **flags: Any) -> None:
        text, document, page, advice = function(**flags)
        if as_json and document is not None:
            print_json(document)
        else:
            click.echo(str(text).removesuffix("\n"))
            if advice:
                progress(advice)
        if report is not None:
            from .. import reports

            reports.report(page, report)
            progress(f"Wrote {report}")

    return shown
