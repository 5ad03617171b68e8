"""What linear regression and ridge share: a formula, its column coding, and its statistics."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

from ...core.errors import InputError
from ...core.formulas.learning import guess_design, learn_design
from ...core.limits import MAX_DESIGN_COLUMNS
from ...core.model.formula import WithFormula
from ...core.posterior import Posterior
from ...core.tables.chunk import Chunk
from ...core.tables.table import Table
from ...core.types import Array, Coords, Rows, Source
from .statistics import RegressionFactor
from .wide import WideRows

_MOST_CELLS = 5_000_000
"""Of the design at once: categories and interactions can make it far wider than the table."""


@dataclass(frozen=True)
class FormulaModel(WithFormula):
    prediction_options = {  # noqa: RUF012
        "kind": "What a regression's interval covers: a new 'observation' (default) or the 'mean'.",
        "scale": "For a response such as log(y): 'fitted' (default) or y's 'original' scale.",
    }

    @property
    def is_wide(self) -> bool:
        return self.coding is not None and len(self.coding.labels) > MAX_DESIGN_COLUMNS

    @property
    def keeps_rows(self) -> bool:
        return self.is_wide

    def collapsed_program(self, statistics: Any) -> Any:
        if self.is_wide:
            raise InputError("So wide a table has no smaller statistics: leave out collapsed.")
        return super().collapsed_program(statistics)

    @abstractmethod
    def penalty_rows(self) -> tuple[Array, Array]:
        """(root, mean), where log p(w | σ²) is -|root (w - mean)|² / 2σ² plus a constant.

        For a wide table, `root` is the diagonal alone.
        """

    def fit(self, table: Source) -> Posterior:
        if self.coding:
            return super().fit(table)
        table, posterior = self.open(table), None
        # Labels that first appear late are rare, so a file is read twice only if it has one.
        if guess := guess_design(self.formula, table):
            with suppress(InputError):
                posterior = replace(self, coding=guess).fit(table)
        posterior = posterior or super().fit(table)
        posterior.model.question_levels(posterior.rows)
        return posterior

    def open(self, table: Source) -> Table:
        return super().open(table).coarser()

    def prepare(self, table: Table) -> Self:
        return self if self.coding else replace(self, coding=learn_design(self.formula, table))

    def statistics(self, chunk: Chunk) -> Any:
        design = self.design
        if self.is_wide:
            return WideRows(design.matrix(chunk))
        parts = design.column_lists(chunk, _MOST_CELLS // len(design.labels))
        factors = (RegressionFactor.of(columns, design.has_intercept) for columns in parts)
        return reduce(RegressionFactor.merge, factors)

    def coords(self, statistics: RegressionFactor) -> Coords:
        return {"term": self.design.labels}

    def encode(self, chunk: Chunk, statistics: RegressionFactor) -> Rows:
        matrix = self.design.matrix(chunk)
        return {"X": matrix[:, :-1].copy(), "response": matrix[:, -1].copy()}
