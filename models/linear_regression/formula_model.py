"""What linear regression and ridge share: a formula, its column coding, and its statistics."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Self

from ...core.model import Model
from ...core.options import option
from ...core.tables.chunk import Chunk
from ...core.tables.table import Table
from ...core.types import Array, Coords, Rows
from .formula.design import Design
from .formula.evaluation import Evaluator
from .formula.learning import learn_design
from .formula.syntax import parse
from .statistics import RegressionFactor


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

    def prepare(self, table: Table) -> Self:
        return self if self.coding else replace(self, coding=learn_design(self.formula, table))

    def statistics(self, chunk: Chunk) -> RegressionFactor:
        design = self.design
        factors = (RegressionFactor.of(each, design.has_intercept) for each in design.blocks(chunk))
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
