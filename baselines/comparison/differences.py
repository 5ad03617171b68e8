"""Paired differences between models, and whether they are large enough to call."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...core.types import Array

BEST, UNCALLED, WORSE = "best", "too small to call", "worse"

_STANDARD_ERRORS = 2
_LEAST_TOTAL = 4
"""Between near twins the standard error is unreliable, so a lead must also add up to this many
nats, or rows classified correctly."""


@dataclass(frozen=True)
class Difference:
    """The mean over rows of one model's score minus another's. Higher scores are better."""

    mean: float
    se: float
    is_clear: bool

    @classmethod
    def between(cls, one: Array, other: Array, unit: float = 1) -> Self:
        """`unit` is how much of the score is worth one nat."""
        with np.errstate(invalid="ignore"):
            gaps = np.where(one == other, 0, one - other)
            mean, se = gaps.mean(), gaps.std() / np.sqrt(len(gaps))
        least = max(_LEAST_TOTAL * unit / len(gaps), _STANDARD_ERRORS * np.nan_to_num(se))
        return cls(mean, se, bool(abs(mean) > least))


@dataclass(frozen=True, eq=False)
class Contest:
    """One kind of score, with a row for each row of data and a column for each model."""

    scores: pd.DataFrame
    is_squared_error: bool = False
    """If so, the scores are minus the squared errors."""

    def leader(self, among: pd.Index | None = None) -> str | None:
        means = self.scores.mean(skipna=False)[slice(None) if among is None else among].dropna()
        return means.idxmax() if len(means) else None

    def difference(self, one: str, other: str) -> Difference:
        first, second = (self.scores[name].to_numpy(float) for name in (one, other))
        # A normal's log density falls by 1 where the squared error rises by twice the variance.
        unit = -(first + second).mean() if self.is_squared_error else 1
        return Difference.between(first, second, unit)

    def standings(self) -> pd.DataFrame:
        """Each model's mean score, its difference from the leader's, and the verdict on that."""
        leader, rows = self.leader(), {}
        for name, mean in self.scores.mean(skipna=False).dropna().items():
            gap = self.difference(name, leader)  # type: ignore[arg-type]
            verdict = BEST if name == leader else WORSE if gap.is_clear else UNCALLED
            rows[name] = mean, gap.mean, gap.se, verdict
        columns = ["mean", "diff", "diff_se", "verdict"]
        table = pd.DataFrame.from_dict(rows, "index", columns=columns)
        if self.is_squared_error and rows:
            rmse = np.sqrt(-table["mean"])
            # The gap in RMSE is the gap in mean square over the sum of the two RMSEs.
            table["diff_se"] = (table["diff_se"] / (rmse + rmse[leader])).fillna(0)
            table["mean"], table["diff"] = rmse, rmse - rmse[leader]
        return table


def reliability(outcomes: pd.DataFrame) -> pd.DataFrame:
    """In ten bins of confidence: its mean, the share of predictions that were right, the rows."""
    bins = outcomes.groupby(np.minimum(outcomes["confidence"] * 10 // 1, 9))
    return bins[["confidence", "correct"]].mean().assign(rows=bins.size())


def calibration_error(outcomes: pd.DataFrame) -> float:
    bins = reliability(outcomes)
    gaps = (bins["confidence"] - bins["correct"]).abs()
    return float(np.average(gaps, weights=bins["rows"])) if len(bins) else np.nan
