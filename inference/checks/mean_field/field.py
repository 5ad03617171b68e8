"""Expectations under a mean field, by quasi-Monte Carlo: the error falls about as 1 / draws."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.stats import qmc

from ....core.types import Array
from ...programs.program import Program
from .factors import Factor, Probes

REPLICATES = 16
_SECONDS, _NUMBERS, _FEWEST_ROWS = 3.0, 2e7, 1024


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


class MeanField:
    def __init__(self, program: Program, factors: Sequence[Factor]) -> None:
        self.program, self.factors, self.space = program, factors, program.natural_space()

    def rows_for(self, seconds_a_row: float, most: int) -> int:
        """`most` rows, halved until they fit the time and the memory allowed."""
        rows, scalars = most, self.program.layout.size
        while rows > _FEWEST_ROWS and (
            rows * seconds_a_row > _SECONDS or rows * scalars > _NUMBERS
        ):
            rows //= 2
        return rows

    def seconds_to_probe(self, factor: Factor) -> float:
        """A guess, for one value in one row."""
        if len(factor.places) > 1:
            return self.space.seconds
        return float(self.space.seconds_to_change(factor.places)[0])


class Sample:
    """Draws of all the factors, as flat rows, in independent replicates of equal size."""

    def __init__(
        self, field: MeanField, rows: int, rng: np.random.Generator, replicates: int = REPLICATES
    ) -> None:
        self.field, self._replicates = field, replicates
        sequences = (qmc.Sobol(field.program.layout.size, rng=rng) for _ in range(replicates))
        # Sobol's points lie on a grid that includes zero.
        self.rows = np.vstack([each.random(rows // replicates) for each in sequences]) + 2.0**-31
        for factor in field.factors:
            self.rows[:, factor.places] = factor.draw(self.rows[:, factor.places], rng)

    @cached_property
    def heights(self) -> Array:
        return self.field.space.log_densities(self.rows)

    def averages(self, asked: Sequence[tuple[Factor, Array]]) -> list[Array]:
        """For each factor [value, replicate]: the log density, averaged over the other factors."""
        space, found = self.field.space, {}
        if scalars := [(factor, values) for factor, values in asked if len(factor.places) == 1]:
            columns = np.concatenate([np.repeat(each.places, len(x)) for each, x in scalars])
            new = np.concatenate([values[:, 0] for _, values in scalars])
            means = [
                space.changed(rows, columns, np.broadcast_to(new, (len(rows), len(new)))).mean(
                    axis=0
                )
                for rows in np.split(self.rows, self._replicates)
            ]
            parts = np.split(np.transpose(means), np.cumsum([len(x) for _, x in scalars])[:-1])
            found = {factor: part for (factor, _), part in zip(scalars, parts, strict=True)}
        return [found[each] if each in found else self._jointly(each, x) for each, x in asked]

    def elbo(self) -> tuple[float, float]:
        """With its standard error."""
        factors = self.field.factors
        claimed = sum(each.log_densities(self.rows[:, each.places]) for each in factors)
        means = self._means(self.heights - claimed)
        return float(means.mean()), float(means.std(ddof=1) / np.sqrt(len(means)))

    def _jointly(self, factor: Factor, values: Array) -> Array:
        rows, means = self.rows.copy(), []
        for value in values:
            rows[:, factor.places] = value
            means.append(self._means(self.field.space.log_densities(rows)))
        return np.array(means)

    def _means(self, values: Array) -> Array:
        return np.asarray(values.reshape(self._replicates, -1).mean(axis=1))


@np.errstate(invalid="ignore")
def gap_of(probes: Probes, averages: Array) -> Gap:
    """The optimum's log density is the average one. The errors are the jackknife's."""
    count = averages.shape[1]
    left_out = (averages.sum(axis=1, keepdims=True) - averages) / (count - 1)
    logs = np.hstack([averages.mean(axis=1, keepdims=True), left_out]) + probes.log_volumes[:, None]
    optimum = special.softmax(np.where(np.isfinite(logs[:, :1]), logs, -np.inf), axis=0)
    parts = 2 * (np.sqrt(optimum) - np.sqrt(probes.chances)[:, None])
    return Gap(parts[:, 0], np.sqrt((count - 1) * parts[:, 1:].var(axis=1)))
