"""The claim's marginals beside the draws, with the widest gap first when something is wrong."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.exhibits import Exhibit
from ..core.laws.law import Law
from ..core.types import Array
from .densities import MOST_DENSITIES, density_sketch
from .marginals import Marginal, marginals_of
from .panels import Panel, sketch_panel
from .scalars import Scalar, varied

_INTERVAL = (0.025, 0.975)
_GAP_AT = np.linspace(0, 1, 41)[1:-1]
_QUANTITIES = ("mean", "sd", "lower", "upper")
_FEW = 15


class Agreement:
    def __init__(
        self, claim: Law, scalars: Sequence[Scalar], passed: bool, most: int | None = None
    ) -> None:
        """At `most` so many scalars are compared."""
        self._claim = claim
        self.side = "numerical" if claim.error else "exact"
        self._most = most
        self._passed = passed
        self._draws = {(each.variable, each.entry): each.finite for each in scalars}

    def table(self) -> Exhibit:
        rows: dict[str, list[float]] = {}
        for exact in self._marginals:
            rows |= (
                _state_rows(exact, self._of(exact))
                if exact.states
                else _row(exact, self._of(exact))
            )
        sides = [f"{side} {each}" for each in _QUANTITIES for side in (self.side, "sampled")]
        table = pd.DataFrame.from_dict(rows, "index", columns=[*sides, "gap"])
        caption = "Lower and upper bound the 95% equal-tailed interval."
        if all(exact.states for exact in self._marginals):
            caption = "A state's mean is its probability."
        elif self._draws:
            caption += (
                " The gap is the largest difference between the two cumulative probabilities."
            )
            caption += " The widest comes first." * self._is_sorted
        if not self._draws:
            table = table.filter(like=self.side)
        if any(exact.marginal is None for exact in self._marginals):
            caption += " Where SciPy has no marginal, the claim's side comes from its own draws."
        if len(self._marginals) < len(self._all):
            caption += f" It covers {len(self._marginals)} of the {len(self._all):,} scalars."
        table = table.round({"gap": 3}).dropna(axis="columns", how="all")
        return Exhibit(
            "Side by side" if self._draws else "The claim's marginals", caption, table=table
        )

    def densities(self) -> Panel:
        marginals = self._marginals
        shown = varied(marginals, MOST_DENSITIES) if self._passed else marginals[:MOST_DENSITIES]
        if self._draws:
            title = f"The {self.side} density over the draws"
            caption = (
                "The orange line is the claim, and the blue bars the draws. They should coincide."
            )
        else:
            title, caption = "The claim's densities", "The marginal of each scalar, as claimed."
        if len(shown) < len(self._all):
            caption += f" These are {len(shown)} of {len(self._all):,} scalars."
        caption += " The widest gap comes first." * self._is_sorted
        return sketch_panel(title, caption, [density_sketch(x, self._of(x)) for x in shown])

    @cached_property
    def _all(self) -> list[Marginal]:
        return marginals_of(self._claim)

    @cached_property
    def _marginals(self) -> list[Marginal]:
        marginals = varied(self._all, self._most or len(self._all))
        if self._is_sorted:
            marginals.sort(key=lambda exact: -np.nan_to_num(_gap(exact, self._of(exact)), nan=2))
        return marginals

    @property
    def _is_sorted(self) -> bool:
        return len(self._draws) > (_FEW if self._passed else 1)

    def _of(self, exact: Marginal) -> Array:
        return self._draws.get((exact.variable, exact.entry), np.empty(0))


def _row(exact: Marginal, draws: Array) -> dict[str, list[float]]:
    claimed = [*exact.mean_and_sd(), *exact.quantile(_INTERVAL)]
    sampled = [np.nan] * len(claimed)
    if draws.size:
        sampled = [draws.mean(), draws.std(ddof=1), *np.quantile(draws, _INTERVAL)]
    return {exact.label: [*np.ravel([claimed, sampled], order="F"), _gap(exact, draws)]}


def _state_rows(exact: Marginal, draws: Array) -> dict[str, list[float]]:
    chances = exact.marginal.pmf(np.arange(len(exact.states)))  # type: ignore[union-attr]
    return {
        f"{exact.label}[{state}]": [chance, np.mean(draws == at), *[np.nan] * 7]
        for at, (state, chance) in enumerate(zip(exact.states, chances, strict=True))
    }


def _gap(exact: Marginal, draws: Array) -> float:
    if not draws.size:
        return np.nan
    ordered = np.sort(draws)
    at = np.append(exact.quantile(_GAP_AT), ordered[(_GAP_AT * draws.size).astype(int)])
    return float(np.abs(np.searchsorted(ordered, at, "right") / draws.size - exact.cdf(at)).max())
