"""What linear regression and ridge share: a formula, its column coding, and its statistics."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Self

from ...core.errors import InputError, warn
from ...core.formulas.design import Design
from ...core.formulas.evaluation import Evaluator
from ...core.formulas.learning import guess_design, learn_design
from ...core.formulas.syntax import parse
from ...core.model import Model
from ...core.options import option
from ...core.posterior import Posterior
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.tables.table import Table
from ...core.types import Array, Coords, Rows, Source
from .statistics import RegressionFactor

_FEW_LABELS = 10
_MOST_CELLS = 5_000_000
"""Of the design at once: categories and interactions can make it far wider than the table."""


@dataclass(frozen=True)
class FormulaModel(Model):
    prediction_options = {  # noqa: RUF012
        "kind": "What a regression's interval covers: a new 'observation' (default) or the 'mean'."
    }

    formula: str = option("Such as 'y ~ x + group', 'y ~ .' or 'log(y) ~ `body mass` * sex'.")
    coding: Design | None = field(default=None, kw_only=True, repr=False)
    """The levels and transform states that the first fit settled."""

    def __post_init__(self) -> None:
        parse(self.formula)
        if self.coding is not None and self.coding.formula != self.formula:
            object.__setattr__(self, "coding", None)

    @property
    def design(self) -> Design:
        return self.coding or Design(self.formula)

    @property
    def columns(self) -> list[str]:
        return self.design.columns

    @property
    def given_columns(self) -> list[str]:
        return self.design.given_columns

    @property
    def response(self) -> str:
        """The left of the formula. Predictions and scores for log(y) are of log(y), not of y."""
        return self.design.response.label

    @abstractmethod
    def penalty_rows(self) -> tuple[Array, Array]:
        """(root, mean), where log p(w | σ²) is -|root (w - mean)|² / 2σ² plus a constant."""

    def fit(self, table: Source) -> Posterior:
        if self.coding:
            return super().fit(table)
        table, posterior = self.open(table), None
        # Labels that first appear late are rare, so a file is read twice only if it has one.
        if guess := guess_design(self.formula, table):
            with suppress(InputError):
                posterior = replace(self, coding=guess).fit(table)
        posterior = posterior or super().fit(table)
        for levels in posterior.model.design.levels.values():
            _question_levels(levels, posterior.rows)
        return posterior

    def open(self, table: Source) -> Table:
        return super().open(table).coarser()

    def prepare(self, table: Table) -> Self:
        return self if self.coding else replace(self, coding=learn_design(self.formula, table))

    def statistics(self, chunk: Chunk) -> RegressionFactor:
        design = self.design
        parts = design.column_lists(chunk, _MOST_CELLS // len(design.labels))
        factors = (RegressionFactor.of(columns, design.has_intercept) for columns in parts)
        return reduce(RegressionFactor.merge, factors)

    def coords(self, statistics: RegressionFactor) -> Coords:
        return {"term": self.design.labels}

    def encode(self, chunk: Chunk, statistics: RegressionFactor) -> Rows:
        matrix = self.design.matrix(chunk)
        return {"X": matrix[:, :-1].copy(), "response": matrix[:, -1].copy()}

    def observed(self, chunk: Chunk) -> Array:
        design = self.design
        evaluator = Evaluator(chunk, design.booleans, design.states)
        return evaluator.values(design.response.node, design.response.label)


def _question_levels(levels: Levels, rows: int) -> None:
    if len(levels) == 1:
        warn(f"Column {levels.column!r} has one label only, so it tells no rows apart.")
    elif len(levels) > max(rows / 2, _FEW_LABELS):
        warn(
            f"Column {levels.column!r} has {len(levels):,} labels in {rows:,} rows, and each gets "
            "a weight. If it is an ID, leave it out of the formula; if a date, make it a number."
        )
