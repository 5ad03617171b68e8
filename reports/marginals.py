"""The exact distribution of each scalar of a claim: SciPy's if it has one, or else exact draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.laws.law import Law
from ..core.types import Array, Frozen

_DRAWS, _SLOW_DRAWS, _DRAWN_NUMBERS = 20_000, 2_000, 5_000_000


@dataclass(frozen=True, eq=False)
class Marginal:
    """`states` names the values 0, 1, ... of a categorical scalar."""

    label: str
    variable: str
    entry: int
    marginal: Frozen | None
    sorted_draws: Array
    moments: tuple[float, float] | None = None
    states: Sequence[str] = ()

    @property
    def is_discrete(self) -> bool:
        if self.marginal is None:
            return self.sorted_draws.dtype.kind in "biu"
        return hasattr(self.marginal, "pmf")

    def mean_and_sd(self) -> tuple[float, float]:
        if self.moments is not None:
            return self.moments
        source = self.sorted_draws if self.marginal is None else self.marginal
        return float(source.mean()), float(source.std())

    def quantile(self, probability: Any) -> Array:
        if self.marginal is None:
            return np.asarray(np.quantile(self.sorted_draws, probability, method="nearest"))
        return np.asarray(self.marginal.ppf(probability))

    def cdf(self, values: Array) -> Array:
        if self.marginal is None:
            return np.searchsorted(self.sorted_draws, values, "right") / len(self.sorted_draws)
        return np.asarray(self.marginal.cdf(values))


def marginals_of(claim: Law) -> list[Marginal]:
    marginals = {name: claim.marginals_of(name) for name in claim.variables}
    drawn = {}
    if any(each is None for entries in marginals.values() for each in entries):
        scalars = sum(map(len, marginals.values()))
        count = _SLOW_DRAWS if claim.slow_to_draw else min(_DRAWS, _DRAWN_NUMBERS // scalars + 100)
        for name, values in claim.draw(count, np.random.default_rng(0)).items():
            drawn[name] = np.sort(values.reshape(count, -1).T)
    known = [each for each in claim.parameters if each.moments or each.has_marginal.all()]
    moments = {each.name: list(zip(*each.mean_and_sd(), strict=True)) for each in known}
    return [
        Marginal(
            label,
            name,
            entry,
            marginals[name][entry],
            drawn[name][entry] if drawn else np.empty(0),
            moments[name][entry] if name in moments else None,
            claim.parameter(name).states,
        )
        for name, variable in claim.variables.items()
        for entry, label in enumerate(variable.labels)
        if label not in claim.unclaimed
    ]
