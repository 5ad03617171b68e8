"""Sampling a zoo model on many rows through its sufficient statistics."""

from typing import Any

import pymc as pm

from ...core.model import Model, Origin
from ...core.types import Array
from ..programs.pymc.unconstrained import Unconstrained

LARGE_ROWS = 5_000
_LARGE_CELLS = 10_000


def is_large(model: Model, rows: int) -> bool:
    """Whether a zoo model on so many rows is sampled in its collapsed form."""
    is_over = rows > LARGE_ROWS or rows * len(model.columns) > _LARGE_CELLS
    return is_over and model.can("collapse")


def collapsed_form(program: pm.Model) -> Unconstrained | None:
    """The other form of a large row-wise zoo program, unless terms were added to it since."""
    origin = Origin.of(program)
    if origin is None or origin.collapsed or not is_large(origin.model, row_count(program)):
        return None
    model = origin.model
    no_rows = next(iter(origin.table.chunks(model.columns))).take(slice(0))
    if _terms(program) != _terms(model.rowwise_program(no_rows, origin.statistics)):
        return None
    return Unconstrained(model.collapsed_program(origin.statistics))


def row_count(program: pm.Model) -> int:
    return len(program.coords["row"])


def same_density(rowwise: Unconstrained, collapsed: Unconstrained, points: list[Array]) -> bool:
    """False if the program's data or prior were changed after it was built."""
    if rowwise.layout.labels != collapsed.layout.labels:
        return False
    return all(rowwise.has_density(x, collapsed.reference(x)) for x in points)


def _terms(program: pm.Model) -> list[Any]:
    return [term.name for term in program.basic_RVs + program.potentials]
