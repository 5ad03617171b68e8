"""The trapezoid rule on a body-centred lattice, grown outwards for as long as its nodes count.

A node is a vector of integers that are all even or all odd. In four dimensions this lattice needs
a half to an eighth of the nodes that a cubic one does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import logsumexp

from ...types import Array
from .frame import Frame
from .integrand import Integrand, Measured, Unresolved


@dataclass(frozen=True)
class Lattice:
    frame: Frame
    volume: float
    """Of one node's cell, in the frame's coordinates."""
    shift: Array

    @property
    def unit(self) -> float:
        size = max(len(self.shift), 1)
        return float((self.volume / 2 ** (size - 1)) ** (1 / size))

    def coordinates(self, nodes: Array) -> Array:
        return np.asarray(self.unit * (nodes + self.shift))

    def nearest(self, points: Array) -> Array:
        exact = self.frame.coordinates(points) / self.unit - self.shift
        even, odd = 2 * np.round(exact / 2), 2 * np.floor(exact / 2) + 1
        closer = np.abs(even - exact).sum(axis=1) < np.abs(odd - exact).sum(axis=1)
        return np.where(closer[:, None], even, odd).astype(np.int64)

    def keys(self, nodes: Array) -> Array:
        """One integer for each node. The key of a sum is the sum of the keys."""
        return np.asarray(nodes @ self._radix ** np.arange(len(self.shift)))

    def nodes(self, keys: Array) -> Array:
        half = np.full(len(self.shift), self._radix // 2)
        digits = (keys + self.keys(half))[:, None] // self._radix ** np.arange(len(half))
        return np.asarray(digits % self._radix - half)

    @property
    def to_neighbours(self) -> Array:
        return self.keys(np.array(list(product((-1, 1), repeat=len(self.shift))), dtype=np.int64))

    @property
    def _radix(self) -> int:
        return int(2 ** (60 // max(len(self.shift), 1)))


@dataclass(frozen=True)
class Rule:
    """Nodes with weights that sum to one."""

    lattice: Lattice
    keys: Array
    points: Array
    weights: Array
    log_integral: float
    noise: float
    inner: Array
    """Which nodes had their neighbours added. The others are the rim."""
    walled: Array
    """Which inner nodes have a neighbour with no density: past a limit, an edge or an overflow."""


def grow(
    integrand: Integrand,
    lattice: Lattice,
    seeds: Array,
    sizes: Callable[[Measured], Array],
    least: float,
    most_nodes: float,
) -> tuple[Rule, Measured]:
    """A node counts if it adds a share of `least`, a unit of volume, to the integral of a size."""
    wave, seen = np.unique(lattice.keys(lattice.nearest(seeds))), np.empty(0, np.int64)
    waves, totals, top = [], np.zeros((1, 1)), -np.inf
    while len(wave):
        if len(seen) + len(wave) > most_nodes:
            raise Unresolved("costly", 0, seeds[0])
        points, log_volumes = lattice.frame.points(lattice.coordinates(lattice.nodes(wave)))
        found = integrand.at(points)
        logs = found.log_density + log_volumes + np.log(lattice.volume)
        former, top = top, max(top, logs.max(), -1e300)
        parts = sizes(found) * np.exp(logs - top)
        totals = totals * np.exp(former - top) + parts.sum(axis=1, keepdims=True)
        # Where nodes crowd each weighs little, but growth must pass through to what lies behind.
        parts *= lattice.frame.crowding(points)
        inner = (parts > least * lattice.volume * totals).any(axis=0)
        waves.append((wave, points.T, logs, inner, *found))
        seen = np.concatenate([seen, wave])
        wave = np.unique((wave[inner, None] + lattice.to_neighbours).ravel())
        wave = wave[~np.isin(wave, seen)]
    keys, points, logs, inner, *rest = (
        np.concatenate(x, axis=-1) for x in zip(*waves, strict=True)
    )
    beside_void = (keys[logs == -np.inf, None] + lattice.to_neighbours).ravel()
    kept = np.flatnonzero(logs > -np.inf)
    if not len(kept):
        raise Unresolved("edge", 0, seeds[0])
    kept = kept[np.argsort(keys[kept])]
    found, total = Measured(*(each[..., kept] for each in rest)), float(logsumexp(logs))
    weights, walled = np.exp(logs[kept] - total), (inner & np.isin(keys, beside_void))[kept]
    weights /= weights.sum()
    noise = float(weights @ found.noise)
    return Rule(
        lattice, keys[kept], points.T[kept], weights, total, noise, inner[kept], walled
    ), found
