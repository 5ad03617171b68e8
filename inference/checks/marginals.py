"""Claimed marginals against those of a posterior that is known, with no draws."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...core.laws.law import Law
from ...core.types import Frozen
from .check import Check, Finding

_CHANCES = ndtr(np.linspace(-4.5, 4.5, 37))
_MOST_STATES = 100_000


class MarginalsAgree(Finding):
    count: int
    gap: float
    allowed: float


class MarginalDiffers(Finding, fault="marginal"):
    label: str
    at: float
    claimed: float
    true: float
    allowed: float
    others: int


def check_marginals(claim: Law, truth: Law) -> Check | None:
    """None unless the truth has every marginal that is claimed."""
    rows = {}
    for name, variable in claim.variables.items():
        if (known := truth.exact_marginals(name)) is None:
            return None
        for label, claimed, (true, allowed) in zip(
            variable.labels, claim.marginals_of(name), known, strict=True
        ):
            if claimed is not None:
                rows[label] = *_widest_gap(claimed, true), allowed
    if not rows:
        return None
    table = pd.DataFrame.from_dict(
        rows, "index", columns=["at", "claimed cdf", "true cdf", "tolerance"]
    )
    gaps = (table["claimed cdf"] - table["true cdf"]).abs()
    excess = (gaps / table["tolerance"]).sort_values(ascending=False)
    if excess.isna().any():
        return None
    table, details = (
        table.loc[excess.index],
        {"marginals": len(table), "largest_gap": float(gaps.max())},
    )
    found: Finding = MarginalsAgree(len(table), gaps.max(), table["tolerance"].max())
    if wrong := int((excess > 1).sum()):
        found = MarginalDiffers(table.index[0], *table.iloc[0], wrong - 1)  # type: ignore[call-arg]
    return Check("marginals", (found,), details, table)


def _widest_gap(claimed: Frozen, true: Frozen) -> tuple[float, float, float]:
    at = np.concatenate([claimed.ppf(_CHANCES), true.ppf(_CHANCES[[6, 18, -7]])])
    if hasattr(true, "pmf"):
        low, high = true.support()
        at = np.append(at, np.arange(low - 1, min(high, low + _MOST_STATES) + 1))
    ours, theirs = true.cdf(at), claimed.cdf(at)
    worst = np.nan_to_num(np.abs(ours - theirs), nan=-1).argmax()
    return at[worst], theirs[worst], ours[worst]
