"""An example's lesson, models/<topic>/lessons/<slug>.md, as part of its page and as a notebook."""

import base64
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from .. import models
from ..core.exhibits import Example
from .listings import listing
from .panels import Panel
from .templating import render
from .typesetting import typeset

_BLOCK = re.compile(r"^```python\n(.*?)\n```", re.DOTALL | re.MULTILINE)
_LINE, _MOST_OPEN_LINES = 78, 10
_SAMPLING = (
    "Last, sample the PyMC model. Its means should be near the exact ones above.",
    "import arviz as az\nimport pymc as pm\n\n"
    "draws = pm.sample(model=program, chains=4, random_seed=0)\naz.summary(draws)",
)


@dataclass(frozen=True)
class Lesson:
    """`steps` are pairs of prose and code, either of which may be empty."""

    slug: str
    title: str
    answer: str
    theory: str
    steps: list[tuple[str, str]]
    example: Example

    @cached_property
    def data(self) -> str:
        return table_code(self.example.load())

    def panel(self) -> Panel:
        is_long = self.data.count("\n") > _MOST_OPEN_LINES
        html = render(
            "lesson.html",
            theory=typeset(self.theory),
            data=self.data if is_long else listing(self.data),
            is_long=is_long,
            steps=[(typeset(prose), code and listing(code)) for prose, code in self.steps],
        )
        return Panel("", markup=Markup(html))

    def notebook(self) -> str:
        opening = f"# {self.title}\n\n{self.answer}\n\n{self.theory}\n\n{self.example.credit}"
        cells: list[dict[str, Any]] = []
        for prose, code in [(opening, self.data), *self.steps, _SAMPLING]:
            if prose:
                cells.append({"cell_type": "markdown", "source": prose})
            if code:
                unrun: dict[str, Any] = {"outputs": [], "execution_count": None}
                cells.append({"cell_type": "code", "source": code} | unrun)
        cells = [cell | {"id": f"cell-{at}", "metadata": {}} for at, cell in enumerate(cells)]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        version = {"nbformat": 4, "nbformat_minor": 5}
        return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}} | version, indent=1)

    def notebook_link(self) -> str:
        """The notebook travels inside the page, which so stays one file."""
        encoded = base64.b64encode(self.notebook().encode()).decode()
        return f"data:application/x-ipynb+json;base64,{encoded}"


def lesson_of(slug: str, title: str, example: Example | None) -> Lesson | None:
    paths = (path for root in models.__path__ for path in Path(root).glob(f"*/lessons/{slug}.md"))
    if example is None or (path := next(paths, None)) is None:
        return None
    answer, _, rest = path.read_text(encoding="utf-8").strip().partition("\n\n")
    pieces = [each.strip() for each in [*_BLOCK.split(rest), ""]]
    theory, _, pieces[0] = pieces[0].rpartition("\n\n")
    steps = list(zip(pieces[::2], pieces[1::2], strict=True))
    return Lesson(slug, title, answer, theory, steps, example)


def table_code(table: pd.DataFrame) -> str:
    """Python that makes this table, to the last digit, from nothing but pandas."""
    starts = np.flatnonzero(table.ne(table.shift()).any(axis="columns"))
    repeats = np.diff(starts, append=len(table))
    in_runs = 4 * len(starts) < len(table)
    lines = ["import pandas as pd", "", "table = pd.DataFrame({"]
    for name, values in (table.iloc[starts] if in_runs else table).items():
        if pd.api.types.is_datetime64_any_dtype(values):
            lines += _listed(f"    {name!r}: pd.to_datetime([", values.astype(str), "]),")
        else:
            lines += _listed(f"    {name!r}: [", values, "],")
    lines.append("})")
    if in_runs:
        lines += _listed("counts = [", pd.Series(repeats), "]")
        lines.append("table = table.loc[table.index.repeat(counts)].reset_index(drop=True)")
    return "\n".join(lines)


def _listed(opening: str, values: pd.Series, closing: str) -> list[str]:
    lines = [opening]
    for at, value in enumerate(values.tolist(), 1):
        item = repr(None if pd.isna(value) else value) + (", " if at < len(values) else closing)
        if len(lines[-1] + item) > _LINE:
            lines.append(" " * 8)
        lines[-1] += item
    return [line.rstrip() for line in lines]
