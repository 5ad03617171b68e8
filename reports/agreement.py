"""The claim's marginals beside the draws, with the widest gap first when something is wrong."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.exhibits import Exhibit
from ..core.laws.claims.base import Claim
from ..core.types import Array
from .densities import MOST_DENSITIES, density_figure
from .laws import Law, laws_of
from .scalars import Scalar, varied

_INTERVAL = (0.025, 0.975)
_GAP_AT = np.linspace(0, 1, 41)[1:-1]
_QUANTITIES = ("mean", "sd", "lower", "upper")
_FEW = 15


class Agreement:
    def __init__(self, claim: Claim, scalars: Sequence[Scalar], passed: bool) -> None:
        self._claim = claim
        self._passed = passed
        self._draws = {(each.variable, each.entry): each.finite for each in scalars}

    def table(self) -> Exhibit:
        rows: dict[str, list[float]] = {}
        for law in self._laws:
            rows |= _state_rows(law, self._of(law)) if law.states else _row(law, self._of(law))
        sides = [f"{side} {each}" for each in _QUANTITIES for side in ("exact", "sampled")]
        table = pd.DataFrame.from_dict(rows, "index", columns=[*sides, "gap"])
        caption = "Lower and upper bound the 95% equal-tailed interval."
        if all(law.states for law in self._laws):
            caption = "A state's mean is its probability."
        elif self._draws:
            caption += (
                " The gap is the largest difference between the two cumulative probabilities."
            )
            caption += " The widest comes first." * self._is_sorted
        if not self._draws:
            table = table.filter(like="exact")
        if any(law.marginal is None for law in self._laws):
            caption += (
                " Where SciPy has no marginal, the exact side comes from the claim's own draws."
            )
        table = table.round({"gap": 3}).dropna(axis="columns", how="all")
        return Exhibit(
            "Side by side" if self._draws else "The claim's marginals", caption, table=table
        )

    def densities(self) -> Exhibit:
        laws = self._laws
        shown = varied(laws, MOST_DENSITIES) if self._passed else laws[:MOST_DENSITIES]
        if self._draws:
            title = "The exact density over the draws"
            caption = (
                "The outline is the claim, and the histogram is the draws. They should coincide."
            )
        else:
            title, caption = "The claim's densities", "The marginal of each scalar, as claimed."
        if len(shown) < len(laws):
            caption += f" These are {len(shown)} of {len(laws):,} scalars."
        caption += " The widest gap comes first." * self._is_sorted
        return Exhibit(title, caption, density_figure(shown, [self._of(law) for law in shown]))

    @cached_property
    def _laws(self) -> list[Law]:
        laws = laws_of(self._claim)
        if self._is_sorted:
            laws.sort(key=lambda law: -np.nan_to_num(_gap(law, self._of(law)), nan=2))
        return laws

    @property
    def _is_sorted(self) -> bool:
        return len(self._draws) > (_FEW if self._passed else 1)

    def _of(self, law: Law) -> Array:
        return self._draws.get((law.variable, law.entry), np.empty(0))


def _row(law: Law, draws: Array) -> dict[str, list[float]]:
    exact = [*law.mean_and_sd(), *law.quantile(_INTERVAL)]
    sampled = [np.nan] * len(exact)
    if draws.size:
        sampled = [draws.mean(), draws.std(ddof=1), *np.quantile(draws, _INTERVAL)]
    return {law.label: [*np.ravel([exact, sampled], order="F"), _gap(law, draws)]}


def _state_rows(law: Law, draws: Array) -> dict[str, list[float]]:
    chances = law.marginal.pmf(np.arange(len(law.states)))  # type: ignore[union-attr]
    return {
        f"{law.label}[{state}]": [chance, np.mean(draws == at), *[np.nan] * 7]
        for at, (state, chance) in enumerate(zip(law.states, chances, strict=True))
    }


def _gap(law: Law, draws: Array) -> float:
    if not draws.size:
        return np.nan
    ordered = np.sort(draws)
    at = np.append(law.quantile(_GAP_AT), ordered[(_GAP_AT * draws.size).astype(int)])
    return float(np.abs(np.searchsorted(ordered, at, "right") / draws.size - law.cdf(at)).max())
