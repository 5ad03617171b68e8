"""Whether the chains can be trusted to have seen the whole posterior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from ....core.types import Array
from ...draws.draws import Draws
from .findings import PoorChains
from .scalars import Scalar

LARGEST_R_HAT = 1.01
LEAST_ESS = 400


@dataclass(frozen=True)
class Diagnostics:
    labels: list[str]
    r_hat: Array
    """NaN for walkers and for weighted draws, of which R-hat says nothing."""
    ess: Array
    """The smaller of the effective sample sizes for the location and for the spread."""
    divergences: int
    are_constant: bool = False

    @classmethod
    def of(cls, scalars: Sequence[Scalar], draws: Draws) -> "Diagnostics":
        ess = [each.values.size / max(mixing.time for mixing in each.mixing) for each in scalars]
        plain = draws.weights is None and not draws.ensemble
        r_hat = np.array([_r_hat(each.values) if plain else np.nan for each in scalars])
        labels, moves = [each.label for each in scalars], any(np.ptp(x.values) for x in scalars)
        return cls(labels, r_hat, np.array(ess), draws.divergences, not moves)

    @property
    def largest_r_hat(self) -> float | None:
        return None if np.isnan(self.r_hat).any() else float(self.r_hat.max())

    @property
    def problems(self) -> PoorChains | None:
        ess = (
            (self.labels[self.ess.argmin()], self.ess.min()) if self.ess.min() < LEAST_ESS else None
        )
        worst = self.r_hat.argmax()
        r_hat = (
            (self.labels[worst], self.r_hat[worst]) if self.r_hat[worst] > LARGEST_R_HAT else None
        )
        return (
            PoorChains(ess, r_hat, self.divergences) if ess or r_hat or self.divergences else None
        )


def _r_hat(values: Array) -> float:
    """ArviZ's, with one chain taken as two halves. Constant draws have none and count as 1."""
    if len(values) == 1:
        values = values[0, values.size % 2 :].reshape(2, -1)
    with np.errstate(all="ignore"):
        r_hat = array_stats.rhat(values, chain_axis=0, draw_axis=1)
    return float(np.nan_to_num(r_hat, nan=1.0, posinf=1e9))
