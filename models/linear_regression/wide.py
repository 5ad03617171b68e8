"""Regression on more columns than a square matrix can be afforded for, and on few rows.

Under a diagonal prior, n rows inform the first weight and n directions of the others. Those make
a small least-squares problem, and every other direction keeps its prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.errors import InputError
from ...core.laws.families.means import Weights
from ...core.limits import MAX_DESIGN_COLUMNS, MAX_WIDE_ROWS
from ...core.storable import storable
from ...core.types import Array
from .least_squares import LeastSquares
from .statistics import triangle_of


@storable("wide-rows")
@dataclass(frozen=True, eq=False)
class WideRows:
    """[X y] itself, which is smaller than its triangular factor."""

    matrix: Array

    @classmethod
    def of(cls, columns: Sequence[Array], has_intercept: bool) -> "WideRows":
        return cls(np.column_stack(columns))

    def __post_init__(self) -> None:
        if self.count > MAX_WIDE_ROWS:
            raise InputError(
                f"With more than {MAX_DESIGN_COLUMNS:,} columns, the limit is {MAX_WIDE_ROWS:,} "
                "rows. Use fewer columns, and then the rows have no limit."
            )
        if not np.abs(self.matrix).max(initial=0) < 1e140:
            raise InputError("The values are too large to square. Rescale the columns.")

    @property
    def count(self) -> int:
        return len(self.matrix)

    def merge(self, other: "WideRows") -> "WideRows":
        return WideRows(np.vstack([self.matrix, other.matrix]))

    def emptied(self) -> "WideRows":
        return WideRows(self.matrix[:0])


class WideSolution:
    """Minimises |y - Xw|² + |diagonal (w - mean)|², and stands in for `LeastSquares` and `Weights`.

    The first weight may have a 0 on the diagonal. The others, in prior sds, are `basis` times the
    small problem's weights, plus a part at right angles to it that is standard normal.
    """

    def __init__(self, rows: WideRows, diagonal: Array, mean: Array) -> None:
        X, y = rows.matrix[:, :-1], rows.matrix[:, -1]
        self._scales = np.append(1, diagonal[1:])
        self._basis, rotated = np.linalg.qr((X / self._scales)[:, 1:].T)
        penalty = np.diag([diagonal[0], *np.ones(len(rotated)), 0])
        triangle = triangle_of(
            np.vstack([np.column_stack([X[:, 0], rotated.T, y - X @ mean]), penalty])
        )
        self._small = LeastSquares(triangle, np.zeros(len(triangle)))
        self.weights, self.residual = mean + self._lifted(self._small.weights), self._small.residual
        self.mean = self.weights[:, np.newaxis]

    @property
    def gaussian(self) -> Weights:
        return self  # type: ignore[return-value]

    def errors(self, block: Array) -> Array:
        return np.asarray(block @ np.append(-self.weights, 1))

    def leverages(self, block: Array) -> Array:
        seen, unseen = self._split(block[:, :-1] / self._scales)
        spread = seen @ self._small.gaussian.spread
        return np.asarray(np.square(spread).sum(axis=1) + np.square(unseen).sum(axis=1))

    @cached_property
    def variances(self) -> Array:
        unseen = np.append(0, np.maximum(1 - np.square(self._basis).sum(axis=1), 0))
        seen = np.square(self._lifted(self._small.gaussian.spread.T)).sum(axis=0)
        return np.asarray(seen + unseen / self._scales**2)[:, np.newaxis]

    @property
    def log_volume(self) -> Array:
        logs = np.log(np.append(np.diag(self._small.root), self._scales)).sum()
        return np.asarray(len(self.weights) * np.log(2 * np.pi) / 2 - logs)

    def whiten(self, values: Array) -> Array:
        seen, unseen = self._split((values - self.mean)[..., 0] * self._scales)
        return np.concatenate([seen @ self._small.root.T, unseen], axis=-1)[..., np.newaxis]

    def colour(self, white: Array) -> Array:
        seen, _ = self._split(white[..., 0])
        change = self._lifted(seen @ self._small.gaussian.spread.T - seen)
        return np.asarray(self.weights + white[..., 0] / self._scales + change)[..., np.newaxis]

    def _split(self, values: Array) -> tuple[Array, Array]:
        along = values[..., 1:] @ self._basis
        seen = np.concatenate([values[..., :1], along], axis=-1)
        return seen, values[..., 1:] - along @ self._basis.T

    def _lifted(self, small: Array) -> Array:
        whole = np.concatenate([small[..., :1], small[..., 1:] @ self._basis.T], axis=-1)
        return np.asarray(whole / self._scales)
