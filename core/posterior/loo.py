"""The result of exact leave-one-out."""

from dataclasses import dataclass, field

import numpy as np

from ..types import Array


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """`elpd_i` is each complete row's log predictive density, given all the other rows.

    `target` is the column scored given the row's other columns, or None where whole rows are.
    """

    elpd_i: Array = field(repr=False)
    target: str | None

    @property
    def elpd(self) -> float:
        return float(self.elpd_i.sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`, as ArviZ defines it."""
        with np.errstate(invalid="ignore"):
            return float(np.sqrt(len(self.elpd_i) * self.elpd_i.var()))

    def __repr__(self) -> str:
        return f"LeaveOneOut(elpd={self.elpd:.6g}, se={self.se:.3g}, rows={len(self.elpd_i)})"
