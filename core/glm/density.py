"""The log density of the weights and the data, at many points at once, and its derivatives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..laws.peaked.density import Whitened
from ..types import Array
from .likelihood import Likelihood
from .priors import Normal
from .rows import Observations

_CELLS, _POINTS = 32_768, 64
"""Of a block, which stays in the processor's cache."""
_CHEAP_ROWS, _STEP = 1_500, 1e-4


@dataclass(frozen=True, eq=False)
class Density(Whitened):
    """The unknowns are the weights and then, for a dispersed likelihood, the log dispersion."""

    likelihood: Likelihood
    prior: Normal
    rows: Observations
    outcomes: Observations
    centre: Array
    frame: Array
    tilt: Array | None = None
    """A gradient to subtract, which keeps the peak of a sample of the rows where theirs all is."""

    @cached_property
    def seconds(self) -> float:  # type: ignore[override]
        gammas = 1e-7 * len(self.outcomes) * self.likelihood.is_dispersed
        return 3e-7 + len(self.rows) * (6e-9 + 5e-11 * self.size) + gammas

    @cached_property
    def noise(self) -> float:  # type: ignore[override]
        sizes = self.rows.repeats * (self.rows.y + self.rows.trials) * (1 + np.abs(self._eta[0]))
        return float(4 * np.finfo(float).eps * sizes.sum())

    def predictors(self, rows: Observations) -> tuple[Array, Array]:
        """Each row's linear predictor at the centre, and its gradient in z."""
        terms = rows.X.shape[1]
        return rows.X @ self.centre[:terms] + rows.offset, rows.X @ self.frame[:terms]

    @cached_property
    def dispersion(self) -> tuple[float, Array]:
        """The same of the log dispersion."""
        if self.likelihood.is_dispersed:
            return self.centre[-1], self.frame[-1]
        return 0.0, np.zeros(self.frame.shape[1])

    def log_dispersions(self, z: Array) -> Array:
        return np.asarray(self.dispersion[0] + z @ self.dispersion[1])[:, np.newaxis]

    def log(self, z: Array) -> Array:
        return self._sums(z, False)[0]

    def log_and_gradient(self, z: Array) -> tuple[Array, Array]:
        return self._sums(z, True)

    def at_centre(self) -> tuple[Array, Array, Array]:
        """Each distinct row's linear predictor, and the slope and curvature of all its repeats."""
        eta, rows = self._eta[0], self.rows
        given = eta, np.array(self.dispersion[0]), rows
        slopes, curvatures = self.likelihood.slope(*given), self.likelihood.curvature(*given)
        return eta, rows.repeats * slopes, rows.repeats * curvatures

    def derivatives(self) -> tuple[Array, Array]:
        """The gradient and minus the Hessian at the centre. The dispersion's is a difference."""
        loadings, (u, by_z) = self._eta[1], self.dispersion
        bend = loadings.T * self.at_centre()[2] @ loadings + self._white[1].T @ self._white[1]
        if self.likelihood.is_dispersed:
            sides = np.array([[u + _STEP], [u - _STEP]])
            given = self._eta[0], sides, self.rows
            cross = np.subtract(*self.likelihood.slope(*given)) * self.rows.repeats @ loadings
            own = self.likelihood.kernel_by_u(*given) @ self.rows.repeats
            own += self.likelihood.constant_by_u(sides, self.outcomes) @ self.outcomes.repeats
            half = np.outer(cross + by_z * (own[0] - own[1]) / 2, by_z) / (2 * _STEP)
            bend -= half + half.T
        return self.log_and_gradient(np.zeros((1, self.size)))[1][0], bend

    def cheaper(self) -> "Density":
        """A weighted sample that favours the rows which bend the density away from a normal."""
        if len(self.rows) < 2 * _CHEAP_ROWS:
            return self
        variances = np.einsum("ij,ij->i", *[self._eta[1]] * 2)
        bends = self.at_centre()[2] * variances * np.exp(np.sqrt(variances).clip(max=3))
        chances = np.minimum(_CHEAP_ROWS * (0.8 * bends / bends.sum() + 0.2 / len(bends)), 1)
        taken = np.random.default_rng(0).random(len(chances)) < chances
        rows = replace(self.rows, repeats=self.rows.repeats / chances)[taken]
        few = replace(self, rows=rows, outcomes=rows.outcomes())
        gradient, bend = few.derivatives()
        values, vectors = np.linalg.eigh(bend)
        root = vectors / np.sqrt(np.abs(values)) @ vectors.T
        return replace(few, frame=self.frame @ root, tilt=gradient @ root)

    @cached_property
    def _eta(self) -> tuple[Array, Array]:
        return self.predictors(self.rows)

    @cached_property
    def _white(self) -> tuple[Array, Array]:
        return self.prior.root @ (self.centre - self.prior.mean), self.prior.root @ self.frame

    @np.errstate(all="ignore")
    def _sums(self, z: Array, differentiate: bool) -> tuple[Array, Array]:
        likelihood, u = self.likelihood, self.log_dispersions(z)
        white = self._white[0] + z @ self._white[1].T
        logs, gradients = self.prior.log_height - (white**2).sum(1) / 2, -white @ self._white[1]
        wants_u, by_u = differentiate and likelihood.is_dispersed, np.zeros(len(z))
        for points, part, rows in _blocks(len(z), self.rows):
            loadings = self._eta[1][part]
            given = z[points] @ loadings.T + self._eta[0][part], u[points], rows
            logs[points] += likelihood.kernel(*given) @ rows.repeats
            if differentiate:
                gradients[points] += likelihood.slope(*given) * rows.repeats @ loadings
            if wants_u:
                by_u[points] += likelihood.kernel_by_u(*given) @ rows.repeats
        for points, _, rows in _blocks(len(z), self.outcomes):
            logs[points] += likelihood.constant(u[points], rows) @ rows.repeats
            if wants_u:
                by_u[points] += likelihood.constant_by_u(u[points], rows) @ rows.repeats
        if wants_u:
            gradients += np.outer(by_u, self.dispersion[1])
        if self.tilt is not None:
            logs, gradients = logs - z @ self.tilt, gradients - self.tilt
        return np.where(np.isnan(logs), -np.inf, logs), gradients


def _blocks(points: int, rows: Observations) -> Iterator[tuple[slice, slice, Observations]]:
    height = max(1, min(len(rows), _CELLS // min(max(points, 1), _POINTS)))
    for start in range(0, len(rows), height):
        part, step = slice(start, start + height), _CELLS // height
        taken = rows[part]
        yield from ((slice(at, at + step), part, taken) for at in range(0, points, step))
