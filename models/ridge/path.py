"""Ridge at every penalty, from one singular value decomposition. derivation.md has the algebra."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.special import gammaln

from ...core.errors import InputError, require_positive
from ...core.statistics.reduction import reduce_table, refuse_tiny_columns
from ...core.tables.table import Table
from ...core.types import Array, Source
from ..linear_regression.least_squares import LeastSquares
from ..linear_regression.rank import plain_fit
from ..linear_regression.statistics import RegressionFactor
from . import Ridge

_MOST_PENALTIES = 10_000
_ALONE = 1e-11
"""A row whose least-squares leverage is this close to 1 has a direction to itself."""


class RidgePath:
    """The penalised columns as U diag(lengths) Vᵀ, with `projection` Uᵀy.

    A free intercept is taken out first, by centring. Results have a row for each penalty.
    """

    def __init__(self, model: Ridge, statistics: Any) -> None:
        self.model, self.statistics = model, statistics
        self.rows, self.free = statistics.count, int(model.has_free_intercept)
        if len(model.design.labels) == self.free:
            raise InputError(f"The formula {model.formula!r} has no weight to penalise.")
        has_intercept, basis = model.design.has_intercept, None
        if model.is_wide:
            # The penalty is the same along any direction, so turn to those that the rows span.
            rows, has_intercept = statistics.matrix, bool(self.free)
            basis, turned = np.linalg.qr(rows[:, self.free : -1].T)
            columns = [*rows.T[: self.free], *turned, rows[:, -1]]
            statistics = RegressionFactor.of(columns, has_intercept)
        system = LeastSquares.of(statistics, has_intercept)
        triangle = system.rows[self.free :, self.free :]
        self.means = statistics.means if self.free else np.zeros(len(triangle))
        self.least_squares = plain_fit(statistics, has_intercept)
        rank = self.least_squares.rank - self.free
        if not rank:
            raise InputError("No penalised column varies, so every penalty gives the same fit.")
        # Jacobi's method keeps the short directions accurate when the columns' units differ widely.
        lengths, left, right, scaling, *_ = lapack.dgejsv(triangle[:, :-1], joba=0)
        self.lengths = lengths[:rank] * scaling[0] / scaling[1]
        self.directions = right[:, :rank]
        self.projection = triangle[:, -1] @ left[:, :rank]
        if basis is not None:
            self.directions = basis @ self.directions
            self.means = self.free * rows[:, self.free :].mean(axis=0)

    @classmethod
    def of(cls, formula: str, table: Source, penalize_intercept: bool) -> "tuple[RidgePath, Table]":
        """The path, and the opened table for a further pass."""
        model = Ridge(formula, 1.0, penalize_intercept=penalize_intercept)
        table = model.open(table)
        model = model.prepare(table)
        digest = reduce_table(model, table)
        refuse_tiny_columns(digest.preview)
        return cls(model, digest.statistics), table

    @property
    def noise_variance(self) -> float:
        """As least squares estimates it: 0 for an exact fit."""
        return self.least_squares.residual / max(self.rows - self.least_squares.rank, 1)

    def grid(self, per_decade: int, margin: int, least: float = np.inf, given: Any = None) -> Array:
        """The `given` penalties, or from `least` to `margin` decades past those that matter."""
        if given is not None:
            return _checked(given)
        low, high = np.log10(self.lengths[[-1, 0]] ** 2).round() + np.array([-margin, margin])
        low = min(low, np.floor(np.log10(least or np.inf)))
        return np.logspace(low, high, int(high - low) * per_decade + 1)

    def below_the_best(self, weights: Array, noise_variance: float) -> float:
        """If these are the truth, the expected error falls until the penalty passes σ² / |w|²."""
        size = float(np.square(weights[self.free :]).sum())
        return noise_variance / size / 10 if size else np.inf

    def kept(self, penalties: Array) -> Array:
        """The share of the least-squares fit that is left along each direction."""
        return np.asarray(self.lengths**2 / np.add.outer(penalties, self.lengths**2))

    def lost(self, penalties: Array) -> Array:
        """1 - kept, without the cancellation."""
        return np.asarray(penalties[:, np.newaxis] / np.add.outer(penalties, self.lengths**2))

    def weights(self, penalties: Array) -> pd.DataFrame:
        weights = (self.kept(penalties) * self.projection / self.lengths) @ self.directions.T
        if self.free:
            weights = np.column_stack([self.means[-1] - weights @ self.means[:-1], weights])
        return by_penalty(weights, penalties, columns=self.model.design.labels)

    def misfit(self, penalties: Array) -> Array:
        """The least value of |y - Xw|² + penalty |w|²."""
        return np.asarray(self.least_squares.residual + self.lost(penalties) @ self.projection**2)

    def log_evidence(self, penalties: Array) -> Array:
        """With the densities 1/σ² on σ², and 1 on a free intercept, taken as they stand."""
        half = (self.rows - self.free) / 2
        occam = (np.log(self.lost(penalties)).sum(axis=1) - self.free * np.log(self.rows)) / 2
        return np.asarray(occam + gammaln(half) - half * np.log(np.pi * self.misfit(penalties)))

    def left_out_errors(self, block: Array, penalties: Array) -> Array:
        """For fitted rows [X y], a column each: the error of the fit to all the other rows."""
        centred = block[:, self.free :] - self.means
        left = centred[:, :-1] @ (self.directions / self.lengths)
        # Both start from least squares and add what the penalty loses, so neither cancels.
        errors = centred[:, -1] - left @ self.projection
        slack = 1 - self.free / self.rows - np.square(left).sum(axis=1)
        shared, lost = slack > _ALONE, self.lost(penalties)
        errors = errors * shared + (lost * self.projection) @ left.T
        return np.asarray(errors / (slack * shared + lost @ np.square(left).T))


def _checked(given: Any) -> Array:
    values = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if not 0 < len(values) <= _MOST_PENALTIES:
        raise InputError(f"Give from 1 to {_MOST_PENALTIES:,} penalties, not {len(values):,}.")
    for value in values:
        require_positive("A penalty", value)
    return np.unique(np.array(values, dtype=float))


def by_penalty(values: Any, penalties: Array, **keywords: Any) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index(penalties, name="penalty"), **keywords)
