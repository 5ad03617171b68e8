"""An example's lesson, models/<topic>/lessons/<slug>.md, as part of its page and as a notebook."""

import base64
import json
import re
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from pathlib import Path
from pprint import pformat
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from .. import models
from ..core.exhibits import Example
from ..core.model import Model
from ..core.options import options_of
from ..models.linear_regression.priors import GaussianWeights
from .listings import listing
from .panels import Panel
from .templating import render
from .typesetting import typeset

_BLOCK = re.compile(r"^```python\n(.*?)\n```", re.DOTALL | re.MULTILINE)
_LINE, _MOST_OPEN_LINES = 78, 10
_CALL = """import bayeszoo as bz
{}
post = model.fit(table)
print(post.summary())
print(bz.verify(model.to_pymc(table), post))"""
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
    own_data: str = ""

    @cached_property
    def data(self) -> str:
        return self.own_data or table_code(self.example.load())

    def panel(self) -> Panel:
        is_long = self.data.count("\n") > _MOST_OPEN_LINES
        html = render(
            "lesson.html",
            theory=typeset(self.theory),
            data=self.data if is_long else listing(self.data),
            is_long=is_long,
            steps=[(typeset(prose), code and listing(code)) for prose, code in self.steps],
            call=listing(_CALL.format(model_code(self.example.model))),
            topic="pooling" if getattr(self.example.model, "pool", 0) else self.example.model.name,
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
    own_data = ""
    if first := _BLOCK.match(rest):  # Code straight after the answer loads the table.
        own_data, rest = first[1], rest[first.end() :]
    pieces = [each.strip() for each in [*_BLOCK.split(rest), ""]]
    theory, _, pieces[0] = pieces[0].rpartition("\n\n")
    steps = list(zip(pieces[::2], pieces[1::2], strict=True))
    return Lesson(slug, title, answer, theory, steps, example, own_data)


def model_code(model: Model) -> str:
    """Python that makes this model, with the arguments that are not the defaults."""
    arguments = [
        f"{field.name}=" * (at > 0) + _literal(value)
        for at, (field, _) in enumerate(options_of(model))
        if repr(value := getattr(model, field.name)) != repr(field.default)
    ]
    opening, listed = f"model = bz.{type(model).__name__}(", ", ".join(arguments)
    if len(opening + listed) > _LINE:
        listed = "".join(f"\n    {each}," for each in arguments) + "\n"
    return "from scipy import stats\n" * ("stats." in listed) + f"\n{opening}{listed})"


def _literal(value: Any) -> str:
    if isinstance(value, GaussianWeights):
        covariance = np.linalg.inv(value.root.T @ value.root).round(12)
        return f"stats.multivariate_normal({value.mean.tolist()}, {covariance.tolist()})"
    text = pformat(value, width=_LINE - 8, sort_dicts=False).replace("\n", "\n" + " " * 8)
    return "bz." * is_dataclass(value) + text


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
