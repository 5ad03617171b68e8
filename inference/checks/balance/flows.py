"""How much more probable each move makes each draw, forwards and backwards."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from ....core.types import Array
from ...draws.means import Means
from .cloud import Cloud
from .moves import Move


class Flows:
    """On every `stride`th draw of each chain. Arrays are [row, move]."""

    def __init__(self, cloud: Cloud, kept: Array, moves: Sequence[Move], stride: int) -> None:
        self.cloud, self.moves, self.stride = cloud, moves, stride
        self.rows = np.arange(len(cloud.x)).reshape(cloud.draws.shape)[:, ::stride].ravel()
        self.columns = np.array([move.column for move in moves])
        self.steps = np.array([move.step for move in moves], dtype=float)
        self.single = np.array([move.maps is None for move in moves])
        self.level = cloud.x[self.rows][:, self.columns]
        ratios = self._heights() - cloud.heights[self.rows, np.newaxis]
        self.undefined = float(np.mean(~(ratios < np.inf)))
        usable = kept[self.rows, np.newaxis] & (ratios < np.inf)
        self.log_up, self.log_down = np.where(usable, ratios, -np.inf)

    @cached_property
    def up(self) -> Array:
        """Barker's chance of accepting the move. For right draws it has the mean of `down`."""
        return np.asarray(expit(self.log_up))

    @cached_property
    def down(self) -> Array:
        return np.asarray(expit(self.log_down))

    def means(self, columns: Array) -> Means:
        return self.cloud.draws.means(self.cloud.by_chain(columns), self.stride)

    def average(self, columns: Array) -> Array:
        weights = self.cloud.draws.weights
        shares = np.ones(len(self.rows)) if weights is None else weights.ravel()[self.rows]
        return np.asarray(shares @ columns / shares.sum())

    def _heights(self) -> Array:
        cloud, x = self.cloud, self.cloud.x[self.rows]
        heights = np.full((2, *self.level.shape), -np.inf)
        if self.single.any():
            columns, steps = np.tile(self.columns[self.single], 2), self.steps[self.single]
            new = x[:, columns] + np.concatenate([steps, -steps])
            inside = np.clip(new, cloud.low[columns], cloud.high[columns])
            found = np.where(inside == new, cloud.space.changed(x, columns, inside), -np.inf)
            heights[:, :, self.single] = np.split(found, 2, axis=1)
        is_late = self.rows % cloud.draws.shape[1] >= cloud.draws.shape[1] // 2
        joint = [(at, move.maps) for at, move in enumerate(self.moves) if move.maps]
        for at, maps in joint:
            moved, log_jacobian = np.empty((2, *x.shape)), np.empty((2, len(x)))
            for side, way in enumerate((1, -1)):
                for half, mapping in zip((~is_late, is_late), maps, strict=True):
                    moved[side, half], log_jacobian[side, half] = mapping(x[half], way)
            moved = moved.reshape(-1, x.shape[1])
            found = cloud.heights_at(moved)
            heights[:, :, at] = found.reshape(2, -1) + log_jacobian
        return heights
