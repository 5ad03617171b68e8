"""The bijections whose balance is tested. Each takes one coordinate up by a step."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from ....core.types import Array
from .cloud import Cloud

_TUNING_DRAWS, _TUNING_ROUNDS = 9, 12
_MOST_STATES = 6
_MOST_MARGINAL, WORTH_A_MARGINAL = 24, 1.3
_MOST_FOR_A_NECK, _MOST_NECKS, _LEAST_NARROWING = 80, 3, 0.15


@dataclass(frozen=True, eq=False)
class Shift:
    """With a `bend`, the coordinates follow a parabola in the one at `column`, which has none."""

    shift: Array
    bend: Array | float = 0.0
    column: int = 0
    centre: float = 0.0

    def __call__(self, x: Array, way: int) -> tuple[Array, float]:
        """Forwards or backwards, with the logarithm of the Jacobian."""
        middle = x[:, [self.column]] - self.centre + way * self.shift[self.column] / 2
        return x + way * (self.shift + self.bend * middle), 0.0


@dataclass(frozen=True, eq=False)
class Stretch:
    """x ↦ centre + matrix (x - centre) + shift, where the matrix leaves the shift as it is."""

    shift: Array
    matrix: Array
    centre: Array

    def __call__(self, x: Array, way: int) -> tuple[Array, float]:
        matrix = np.linalg.matrix_power(self.matrix, way)
        moved = (x - self.centre) @ matrix.T + self.centre + way * self.shift
        return moved, float(np.linalg.slogdet(matrix)[1])


@dataclass(frozen=True, eq=False)
class Move:
    column: int
    step: float
    maps: tuple[Shift | Stretch, ...] | None = None
    """For the first half of each chain and for the second, each fitted on the other half. Without
    them, only the one coordinate moves."""

    @property
    def is_neck(self) -> bool:
        return self.maps is not None and isinstance(self.maps[0], Stretch)


def conditional_steps(cloud: Cloud, rows: Array) -> Array:
    """About the sd of each coordinate given the others, from the density's own curvature."""
    rows = rows[np.linspace(0, len(rows) - 1, _TUNING_DRAWS).astype(int)]
    x, steps = cloud.x[rows], np.where(cloud.discrete, 1.0, cloud.sd)
    columns = np.flatnonzero(~cloud.discrete)
    for _ in range(_TUNING_ROUNDS):
        if not len(columns):
            break
        sides = (
            cloud.space.changed(x, columns, x[:, columns] + way * steps[columns]) for way in (1, -1)
        )
        bends = np.nan_to_num(2 * cloud.heights[rows, np.newaxis] - sum(sides), nan=4, posinf=4)
        bend = np.median(bends, axis=0)
        steps[columns] /= np.sqrt(np.clip(bend, 1, 100))
        columns = columns[bend > 2]
    return steps


def single_moves(cloud: Cloud, steps: Array) -> Iterator[Move]:
    """A discrete entry is moved between each pair of its states, or by one and by its sd."""
    for column, step in enumerate(steps):
        if not cloud.discrete[column]:
            yield Move(column, step)
            continue
        reach = min(cloud.high[column] - cloud.low[column], np.ptp(cloud.x[:, column]) + 2)
        if cloud.high[column] - cloud.low[column] < _MOST_STATES:
            reach = cloud.high[column] - cloud.low[column]
        sizes = (
            range(1, int(reach) + 1)
            if reach < _MOST_STATES
            else {1, max(round(cloud.sd[column]), 2)}
        )
        yield from (Move(column, size) for size in sorted(sizes))


def joint_moves(cloud: Cloud, steps: Array, rows: Array) -> Iterator[Move]:
    """Along the marginal of each coordinate that the others hem in, and through any funnel."""
    free = np.flatnonzero(~cloud.discrete & cloud.moves)
    rows = rows[cloud.is_fresh[rows]]
    is_late = rows % cloud.draws.shape[1] >= cloud.draws.shape[1] // 2
    z = ((cloud.x[rows] - cloud.centre) / cloud.sd)[:, free]
    halves = z[is_late], z[~is_late]
    if len(free) < 2 or min(map(len, halves)) < 20:
        return
    hemmed_in = cloud.sd[free] / steps[free]
    chosen = [
        at for at in np.argsort(-hemmed_in)[:_MOST_MARGINAL] if hemmed_in[at] > WORTH_A_MARGINAL
    ]
    for at in chosen:
        along = tuple(_along_marginal(cloud, free, half, at) for half in halves)
        yield Move(free[at], cloud.sd[free[at]], along)
    for at in _necks(z) if len(free) <= _MOST_FOR_A_NECK else ():
        with suppress(np.linalg.LinAlgError, ValueError):
            for size in (1, 2, 3):
                first, second = (_through_neck(cloud, free, half, at, size) for half in halves)
                yield Move(free[at], size * cloud.sd[free[at]], (first, second))


def _along_marginal(cloud: Cloud, free: Array, z: Array, at: int) -> Shift:
    """Move one coordinate, and the others by their regression on it: a line, or a parabola."""
    weights = 1 / np.sqrt(1 + np.maximum((z**2).mean(axis=1, keepdims=True) - 4, 0))
    design, z = weights * np.vander(z[:, at], 3, increasing=True), weights * z
    fits = [np.linalg.pinv(design[:, :terms]) @ z for terms in (2, 3)]
    straight, curved = (np.sum((z - design[:, : len(fit)] @ fit) ** 2, axis=0) for fit in fits)
    is_curved = np.delete(curved < straight / 2, at).any()
    shift, bend, column = np.zeros(len(cloud.sd)), np.zeros(len(cloud.sd)), free[at]
    shift[free] = fits[int(is_curved)][1] * cloud.sd[free]
    bend[free] = is_curved * 2 * fits[1][2] * cloud.sd[free] / cloud.sd[column]
    shift[column], bend[column] = cloud.sd[column], 0
    return Shift(shift, bend, column, cloud.centre[column])


def _necks(z: Array) -> list[int]:
    """The coordinates with which the spread of the others changes most."""
    level, size = np.clip(z, -2.5, 2.5), np.log(np.abs(z) + 0.3)
    others = size.sum(axis=1, keepdims=True) - size
    both = [(each - each.mean(axis=0)) / each.std(axis=0) for each in (level, others)]
    narrowing = np.nan_to_num(np.abs(np.mean(both[0] * both[1], axis=0)))
    return [at for at in np.argsort(-narrowing)[:_MOST_NECKS] if narrowing[at] > _LEAST_NARROWING]


def _through_neck(cloud: Cloud, free: Array, z: Array, at: int, size: float) -> Stretch:
    """Move one coordinate, and stretch the others as their spread changes with it.

    In a hierarchical model this finds the non-centred move: the groups' departures from their mean
    grow with the scale, and the mean itself stays.
    """
    level, rest, others = z[:, at], np.delete(z, at, axis=1), np.delete(free, at)
    groups = [level <= np.quantile(level, 0.3), level >= np.quantile(level, 0.7)]
    groups.sort(key=lambda group: np.linalg.slogdet(np.atleast_2d(np.cov(rest[group].T)))[1])
    narrow, wide = (np.atleast_2d(np.cov(rest[group].T)) for group in groups)
    axes, centre = eigh(narrow, wide)[1], rest[groups[0]].mean(axis=0)
    near = ~groups[1]
    sizes = np.log(np.abs((rest[near] - centre) @ axes) + 1e-12)
    rates = np.polyfit(level[near], sizes, 1)[0]
    local = np.linalg.solve(axes.T, np.exp(np.clip(size * rates, -8, 8))[:, np.newaxis] * axes.T)

    stretch, shift, middle = np.eye(len(cloud.sd)), np.zeros(len(cloud.sd)), np.zeros(len(cloud.sd))
    stretch[np.ix_(others, others)] = local * np.divide.outer(cloud.sd[others], cloud.sd[others])
    middle[others] = cloud.centre[others] + cloud.sd[others] * centre
    shift[free[at]] = size * cloud.sd[free[at]]
    return Stretch(shift, stretch, middle)
