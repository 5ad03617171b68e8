"""A map that bends standard normal points into the shape of a density, and how it is fitted."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...types import Array
from .density import Whitened

_KNEE = 1.5
"""The width over which a coordinate's slope passes from that of one tail to that of the other."""
_PAIRS, _PACE = 96, 0.08
_MOMENTUM, _MEMORY = 0.8, 0.95
_FARTHEST_START = 2.0


class Proposal(NamedTuple):
    """Each coordinate is skewed, then scaled and shifted by the earlier ones; then all are mixed.

    The skew follows a wall, as beside a category with no events. The scaling follows a funnel, as
    under separation, where larger weights may point in more directions.
    """

    shift: Array
    mixing: Array
    skews: Array
    knees: Array
    scalings: Array
    bends: Array

    @classmethod
    def plain(cls, density: Whitened) -> "Proposal":
        """Laplace's normal, moved to where the third derivatives put the mean."""
        axes, zeros = np.eye(density.size), np.zeros(density.size)
        gradients = density.log_and_gradient(np.vstack([axes, -axes]) / 2)[1]
        shift = np.nan_to_num(2 * gradients.sum(axis=0)).clip(-1e6, 1e6)
        shift /= max(1, float(np.linalg.norm(shift)) / _FARTHEST_START)
        return cls(shift, axes, zeros, zeros, 0 * axes, 0 * axes)

    @classmethod
    def fitted(cls, density: Whitened, steps: int) -> "Proposal":
        """By Adam on seeded batches. The shift and the mixing move in their own units."""
        proposal, size, rng = cls.plain(density), density.size, np.random.default_rng(0)
        means, squares = ([np.zeros_like(each) for each in proposal] for _ in range(2))
        for step in range(steps):
            half = rng.standard_normal((_PAIRS, size))
            pace, moves = _PACE / np.sqrt(size) * min(1, 1.5 * (1 - step / steps)), []
            gradients = proposal._gradients(density, np.vstack([half, -half]))
            for gradient, mean, square in zip(gradients, means, squares, strict=True):
                mean += (1 - _MOMENTUM) * (gradient - mean)
                square += max(1 - _MEMORY, 1 / (step + 1)) * (gradient**2 - square)
                moves.append(pace * mean / (np.sqrt(square) + 1e-8))
            moves[:2] = (proposal.mixing @ each for each in moves[:2])
            moves[2:4] = (np.sqrt(size) * each for each in moves[2:4])
            proposal = cls(*map(np.add, proposal, moves))
        return proposal

    @staticmethod
    def seconds_to_fit(density: Whitened, steps: int) -> float:
        return steps * (5e-4 + 4 * _PAIRS * density.seconds)

    def apply(self, normal: Array) -> tuple[Array, Array]:
        """The points, and the logarithm of the volume that the map gives each."""
        return self._pass(normal)[:2]

    def _pass(self, normal: Array) -> tuple[Array, Array, tuple[Array, ...]]:
        skews, reach = np.tanh(self.skews), np.sqrt((normal - self.knees) ** 2 + _KNEE**2)
        usual = np.sqrt(self.knees**2 + _KNEE**2 + 1)
        hinge, side = reach - usual, (normal - self.knees) / reach
        skewed, slopes = normal + skews * hinge, 1 + skews * side
        logs = normal @ self.scalings.T
        scales = np.exp(logs)
        bent = skewed * scales + hinge @ self.bends.T
        volumes = (logs + np.log(slopes)).sum(axis=1) + np.linalg.slogdet(self.mixing)[1]
        steps = skews, reach, usual, hinge, side, skewed, slopes, scales, bent
        return self.shift + bent @ self.mixing.T, volumes, steps

    def _gradients(self, density: Whitened, normal: Array) -> list[Array]:
        """Of the mean of a small power of the weights, which rewards covering the whole density."""
        points, volumes, steps = self._pass(normal)
        skews, reach, usual, hinge, side, skewed, slopes, scales, bent = steps
        logs, gradients = density.log_and_gradient(points)
        known = np.isfinite(logs + gradients.sum(axis=1))
        logs = np.where(known, logs + volumes + (normal**2).sum(axis=1) / 2, -1e300)
        middle, high = np.quantile(logs, [0.5, 0.9])
        shares = softmax(logs / max(2, 2 * (high - middle)))[:, np.newaxis]

        by_bent = shares * np.where(known[:, np.newaxis], gradients, 0) @ self.mixing
        by_skewed, by_slope = by_bent * scales, shares / slopes
        by_hinge = by_skewed * skews + by_bent @ self.bends
        by_knee = by_hinge * (side + self.knees / usual) + by_slope * skews * (1 - side**2) / reach
        return [
            by_bent.sum(axis=0),
            by_bent.T @ bent + np.eye(density.size),
            (1 - skews**2) * (by_skewed * hinge + by_slope * side).sum(axis=0),
            -by_knee.sum(axis=0),
            np.tril((by_skewed * skewed + shares).T @ normal, -1),
            np.tril(by_bent.T @ hinge, -1),
        ]
