"""What every model with a formula has: the formula, and the column coding that a fit settled."""

from abc import ABC
from dataclasses import dataclass, field

from ..errors import warn
from ..formulas.design import Design
from ..formulas.evaluation import Evaluator
from ..formulas.syntax import parse
from ..options import option
from ..tables.chunk import Chunk
from ..types import Array
from . import Model

_FEW_LABELS = 10


@dataclass(frozen=True)
class WithFormula(Model, ABC):
    formula: str = option("Such as 'y ~ x + group', 'y ~ .' or 'log(y) ~ `body mass` * sex'.")
    coding: Design | None = field(default=None, kw_only=True, repr=False)
    """The levels and transform states that the first fit settled."""

    def __post_init__(self) -> None:
        parse(self.plain_formula)
        if self.coding is not None and self.coding.formula != self.plain_formula:
            object.__setattr__(self, "coding", None)

    @property
    def plain_formula(self) -> str:
        """The terms that get a weight, without any notation of the model's own."""
        return self.formula

    @property
    def design(self) -> Design:
        return self.coding or Design(self.plain_formula)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.design.columns, *self.given_columns]))

    @property
    def given_columns(self) -> list[str]:
        return self.design.given_columns

    @property
    def response(self) -> str:
        """The left of the formula. Predictions and scores for log(y) are of log(y), not of y."""
        return self.design.response.label

    def observed(self, chunk: Chunk) -> Array:
        design = self.design
        evaluator = Evaluator(chunk, design.booleans, design.states)
        return evaluator.values(design.response.node, design.response.label)

    def question_levels(self, rows: int) -> None:
        for levels in self.design.levels.values():
            if len(levels) == 1:
                warn(f"Column {levels.column!r} has one label only, so it tells no rows apart.")
            elif len(levels) > max(rows / 2, _FEW_LABELS):
                warn(
                    f"Column {levels.column!r} has {len(levels):,} labels in {rows:,} rows, and "
                    "each gets a weight. If it is an ID, leave it out of the formula; if a date, "
                    "make it a number."
                )
