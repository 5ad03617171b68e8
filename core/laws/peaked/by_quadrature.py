"""A few unknowns, by the shared quadrature."""

from functools import cached_property

import numpy as np

from ...types import Array
from ..quadrature import LINEAR, Integrand, Measured, integrate, typical_points
from ..quadrature.climbing import Peak
from .density import NODES, Answer, Nodes, Whitened

_MOST_UNKNOWNS, _TYPICAL_SECONDS, _MOST_CONDITION, _STEEPEST = 3, 0.2, 1e5, 40
_SECONDS_A_NODE, _NO_ACCOUNT = 2e-6, 1e-16


class ByQuadrature(Answer):
    """The axes are the unknowns themselves, since the quadrature gives each axis its marginal."""

    @staticmethod
    def suits(density: Whitened) -> bool:
        """Not beside a sharp wall, which a lattice resolves only slowly."""
        stencil = 2 * np.vstack(
            [np.zeros(density.size), np.eye(density.size), -np.eye(density.size)]
        )
        return bool(
            density.size <= _MOST_UNKNOWNS
            and typical_points(density.size) * density.seconds < _TYPICAL_SECONDS
            and np.linalg.cond(density.directions) < _MOST_CONDITION
            and np.ptp(density.log(stencil)) < _STEEPEST
        )

    def __init__(self, density: Whitened) -> None:
        """Raises `Unresolved`."""
        self.density, self._to_z = density, np.linalg.inv(density.directions).T
        start, limits = np.zeros(density.size), np.full(density.size, LINEAR)
        hints = np.empty((0, density.size))
        seconds = density.seconds + _SECONDS_A_NODE
        integrand = Integrand(self._measure, start, limits, hints, seconds)
        peak = Peak(start, float(integrand.log_density(start)), density.directions)
        most = 0.3 + 8 * typical_points(density.size) * seconds
        found = self._integral = integrate(integrand, seconds=most, peaks=[peak])
        points, weights = self.rule = Nodes(found.rule.points @ self._to_z, found.rule.weights)
        self.mean = weights @ points
        self.covariance = (points - self.mean).T * weights @ (points - self.mean)
        self.log_integral = found.log_integral + np.linalg.slogdet(self._to_z)[1]
        self.error = self.log_error = found.error
        self.seconds = 0.03 + 4 * len(weights) * seconds

    def distribution(self, axis: int) -> tuple[Array, Array]:
        return self._integral.distribution(axis)[:2]

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(self._integral.draw(count, rng) @ self._to_z)

    @cached_property
    def nodes(self) -> Nodes:
        for rule in reversed(self._integral.rules):
            if (kept := rule.weights > _NO_ACCOUNT).sum() <= NODES:
                break
        return Nodes(rule.points[kept] @ self._to_z, rule.weights[kept])

    def _measure(self, points: Array, watching: bool) -> Measured:
        logs = self.density.log(points @ self._to_z)
        noise = self.density.noise + np.finfo(float).eps * np.abs(logs)
        return Measured(logs, noise, points.T, np.zeros(points.T.shape))
