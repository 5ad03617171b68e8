"""Many comparisons under one false-alarm rate."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr, stdtr, stdtrit

from ....core.types import Array

type Family = Literal["location", "spread", "shape", "chain", "dependence"]

# How the false-alarm rate is shared out. Each family divides its share evenly.
_SHARES: dict[Family, float] = {
    "location": 0.3,
    "spread": 0.2,
    "shape": 0.2,
    "chain": 0.05,
    "dependence": 0.2,
}
SPARE_SHARE = 1 - sum(_SHARES.values())
"""What is left for the tests of stuck chains and wild draws."""
POWER = 0.95


class Moment(NamedTuple):
    subject: str
    is_mean: bool
    sampled: float
    exact: float


class Share(NamedTuple):
    """Of the draws that lie below a claimed quantile."""

    sampled: float
    level: float


class Frequency(NamedTuple):
    state: str
    sampled: float
    exact: float


class Correlation(NamedTuple):
    of_spread: tuple[bool, bool]
    sampled: float
    exact: float


class Region(NamedTuple):
    """The claimed probabilities between which nine in ten of a chain's draws lie."""

    chain: int
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """A difference between the draws and the claim, in Monte Carlo standard errors."""

    labels: tuple[str, ...]
    family: Family
    statistic: str
    z: float
    df: float
    seen: tuple[object, ...]
    """What it takes to describe it, such as a `Moment`."""
    stands_for: float = 1
    """How many comparisons this one was picked from."""


class Differences:
    """Sorted with the worst first. Bonferroni's bound holds however the comparisons depend."""

    def __init__(self, differences: Sequence[Difference], false_alarm_rate: float) -> None:
        self._counts: dict[Family, float] = defaultdict(float)
        for difference in differences:
            self._counts[difference.family] += difference.stands_for
        self._rate = false_alarm_rate
        size = np.abs([difference.z for difference in differences])
        allowed = np.array([self.allowed(difference.family) for difference in differences])
        surprise = 2 * stdtr([difference.df for difference in differences], -size) / allowed
        order = np.lexsort((-size, np.minimum(surprise, 1)))
        self.all = [differences[at] for at in order]
        self.significant = [differences[at] for at in order if surprise[at] < 1]
        self.suspicious = [differences[at] for at in order if 2 * ndtr(-size[at]) < allowed[at]]
        """Those that would be significant if their standard errors were known exactly."""

    @property
    def count(self) -> int:
        return round(sum(self._counts.values()))

    def allowed(self, family: Family) -> float:
        """The false-alarm rate of one comparison."""
        return self._rate * _SHARES[family] / max(self._counts[family], 1)

    def detectable_shift(self, effective_draws: float, df: float) -> float:
        """The shift of a mean, in sds, that the location test catches with probability POWER."""
        threshold = -stdtrit(df, self.allowed("location") / 2)
        # The threshold is uncertain with the standard error: Welch's normal approximation.
        return float(threshold + ndtri(POWER) * math.sqrt(1 + threshold**2 / (2 * df))) / math.sqrt(
            effective_draws
        )


def mean_z(
    sampled: tuple[float, float], exact: tuple[float, float], effective_draws: float
) -> float:
    """From two means and variances. A sticky excursion makes a mean stray further than the exact
    variance says, so the larger of the two is used."""
    return float((sampled[0] - exact[0]) * math.sqrt(effective_draws / max(sampled[1], exact[1])))


def frequency_z(share: Array | float, exact: Array | float, effective_draws: float) -> Array:
    """The root of the binomial deviance, which stays near normal for the rarest events too."""
    excess = np.sign(share - exact) * np.maximum(np.abs(share - exact) - 0.5 / effective_draws, 0)
    exact = np.clip(exact, 1e-300, 1 - 1e-16)
    share = np.clip(exact + excess, 0, 1)
    deviance = 2 * effective_draws * (rel_entr(share, exact) + rel_entr(1 - share, 1 - exact))
    return np.asarray(np.sign(excess) * np.sqrt(np.maximum(deviance, 0)))
