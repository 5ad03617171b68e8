"""Coordinates in which a posterior is nearly standard normal, found from its own density.

Newton's method runs in the coordinates found so far and improves them at each step. So it copes
with scales and correlations that no single Hessian could hold in floating point.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.optimize import minimize

from ...core.types import Array
from ..programs.space import Gradient

MAX_DIMENSIONS = 1200
"""Above this, dense coordinates cost more than they save."""

_STEPS = 30
_PROBE = 0.01
_MOST_GROWTH = 1e3


@dataclass(frozen=True)
class Frame:
    """The points `centre + basis @ z`. The map is linear, so the density needs no Jacobian."""

    centre: Array
    basis: Array

    def whitened(self, density: Gradient) -> Gradient:
        """The density as a function of z."""
        if in_frame := getattr(density, "in_frame", None):  # A tape does it without Python.
            return cast(Gradient, in_frame(self.centre, self.basis))

        @np.errstate(all="ignore")
        def of_z(z: Array) -> tuple[float, Array]:
            value, gradient = density(self.centre + self.basis @ z)
            return value, gradient @ self.basis

        return of_z


@np.errstate(all="ignore")
def whiten(density: Gradient, start: Array) -> Frame | None:
    """The frame of the mode that lies uphill of `start`, or None if there is none (a funnel)."""
    point, basis = start, np.eye(len(start))
    for _ in range(_STEPS):
        value, gradient = density(point)
        probes = _PROBE * basis.T
        changes = np.array(
            [density(point - probe)[1] - density(point + probe)[1] for probe in probes]
        )
        curvature = changes @ basis / (2 * _PROBE)
        if not (finite := np.isfinite(curvature).all(axis=1)).all():
            basis = basis * np.where(finite, 1, 1 / _MOST_GROWTH)
            continue
        curvature = (curvature + curvature.T) / 2
        basis = basis @ _inverse_root(curvature)
        step = gradient @ basis
        if step @ step < 0.01 and np.linalg.norm(curvature - np.eye(len(point)), 2) < 0.5:
            return Frame(point, basis)
        point = _ascend(density, _climb(density, point, value, basis @ step), basis)
    return None


def _inverse_root(curvature: Array) -> Array:
    """Away from the mode, curvature of the wrong sign or next to none still gives a scale."""
    scales = np.maximum(np.abs(np.diag(curvature)), _MOST_GROWTH**-2) ** -0.5
    values, vectors = np.linalg.eigh(scales[:, np.newaxis] * curvature * scales)
    root = vectors / np.sqrt(np.maximum(np.abs(values), _MOST_GROWTH**-2))
    return np.asarray(scales[:, np.newaxis] * root @ vectors.T)


def _climb(density: Gradient, point: Array, value: float, step: Array) -> Array:
    """Halve the step until it gains, then double it while it gains more."""

    def height(length: float) -> float:
        value, gradient = density(point + length * step)
        return value if np.isfinite(value) and np.isfinite(gradient).all() else -np.inf

    length = 1.0
    while (best := height(length)) <= value:
        length /= 2
        if length < 1e-12:
            return point
    while length < 1e3 and (further := height(2 * length)) > best:
        length, best = 2 * length, further
    return point + length * step


def _ascend(density: Gradient, point: Array, basis: Array) -> Array:
    """L-BFGS for about the price of one Hessian. It follows a curved ridge, where Newton creeps."""

    def depth(z: Array) -> tuple[float, Array]:
        value, gradient = density(point + basis @ z)
        if np.isfinite(value) and np.isfinite(gradient).all():
            return -value, -gradient @ basis
        return np.inf, np.zeros_like(z)

    options = {"maxfun": 20 + 2 * len(point)}
    found = minimize(depth, np.zeros_like(point), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(point + basis @ found.x)
