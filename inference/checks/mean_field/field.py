"""Expectations under a mean field, by quasi-Monte Carlo: the error falls about as 1 / draws."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.stats import qmc

from ....core.types import Array
from ...programs.program import Program
from .factors import Factor, Probes

REPLICATES = 16


class Gap(NamedTuple):
    """Twice the difference of root probabilities, optimum less factor, at each probe.

    Its length is the Fisher distance: for a shift of a normal's mean, that shift in sds.
    """

    parts: Array
    errors: Array

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.parts))

    def bounds(self, errors: float) -> tuple[float, float]:
        sizes, slack = np.abs(self.parts), errors * self.errors
        return float(np.linalg.norm(np.maximum(sizes - slack, 0))), float(
            np.linalg.norm(sizes + slack)
        )


class Field:
    """Draws of all the factors, as flat rows: independent replicates of `size` rows each."""

    def __init__(
        self,
        program: Program,
        factors: Sequence[Factor],
        size: int,
        rng: np.random.Generator,
        replicates: int = REPLICATES,
    ) -> None:
        self.program, self._factors, self._replicates = program, factors, replicates
        scalars = program.layout.size
        self.rows = np.vstack([qmc.Sobol(scalars, rng=rng).random(size) for _ in range(replicates)])
        # Sobol's points lie on a grid that includes zero.
        self.rows += 2.0**-31
        for factor in factors:
            self.rows[:, factor.places] = factor.draw(self.rows[:, factor.places], rng)

    def heights(self, places: Array | None = None, value: Array | None = None) -> Array:
        """The model's log density at each row, with some entries replaced."""
        rows = self.rows
        if places is None:
            return self.program.log_densities(rows)
        kept = rows[:, places]
        try:
            rows[:, places] = value
            return self.program.log_densities(rows)
        finally:
            rows[:, places] = kept

    def elbo(self) -> tuple[float, float]:
        """With its standard error."""
        entropies = sum(-each.log_densities(self.rows[:, each.places]) for each in self._factors)
        means = self._means(self.heights() + entropies)
        return float(means.mean()), float(means.std(ddof=1) / np.sqrt(len(means)))

    @np.errstate(invalid="ignore")
    def gap(self, factor: Factor, probes: Probes) -> Gap:
        """The optimum's log density is the model's, averaged over the other factors."""
        means = np.array([self._means(self.heights(factor.places, x)) for x in probes.values])
        count = self._replicates
        allowed = np.isfinite(means).all(axis=1, keepdims=True)
        left_out = (means.sum(axis=1, keepdims=True) - means) / (count - 1)
        logs = (
            np.hstack([means.mean(axis=1, keepdims=True), left_out]) + probes.log_volumes[:, None]
        )
        optimum = special.softmax(np.where(allowed, logs, -np.inf), axis=0)
        parts = 2 * (np.sqrt(optimum) - np.sqrt(probes.chances)[:, None])
        return Gap(parts[:, 0], np.sqrt((count - 1) * parts[:, 1:].var(axis=1)))

    def _means(self, values: Array) -> Array:
        return np.asarray(values.reshape(self._replicates, -1).mean(axis=1))
