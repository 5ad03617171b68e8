"""Variances, precisions and their matrices, with any normals whose spread they set.

All are one family. The precision Q is Wishart(df, Ψ⁻¹), which in one dimension is
Gamma(shape df / 2, rate Ψ / 2); the variable is Q or its inverse. Given Q, the rows of the
means are normal with covariance Q⁻¹, and correlated with each other through `spread`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import stats
from scipy.linalg import solve_triangular
from scipy.special import multigammaln

from ....core.types import Array
from .block import OUTSIDE, Marginal, log_step
from .descriptions import NEGLIGIBLE, Description, scale_description, student_description
from .target import Surveyed, improper

_FAR = 1e50
_PASSES = 6
_FLOOR = 1e-12
_FARTHEST_SHAPE = 3.0


@dataclass(frozen=True, eq=False)
class Scale:
    """Ψ is `root @ root.T`, with `root` lower triangular. `mean` has a row for each normal."""

    matrix_places: Array
    is_variance: bool
    df: float
    root: Array
    mean_places: Array
    mean: Array
    spread: Array

    @property
    def size(self) -> int:
        return len(self.root)

    @property
    def places(self) -> Array:
        return np.append(self.mean_places, self.matrix_places)

    @cached_property
    def psi(self) -> Array:
        return np.asarray(self.root @ self.root.T)

    @cached_property
    def inverse_root(self) -> Array:
        return np.asarray(solve_triangular(self.root, np.eye(self.size), lower=True))

    @cached_property
    def _row_root(self) -> Array:
        return np.asarray(solve_triangular(self.spread, np.eye(len(self.spread))))

    @cached_property
    def _constants(self) -> list[float]:
        return [
            self.df * np.log(np.diag(self.root) / math.sqrt(2)).sum(),
            -multigammaln(self.df / 2, self.size),
            -self.size * np.log(math.sqrt(2 * math.pi) * np.diag(self.spread)).sum(),
        ]

    def terms(self, x: Array) -> Array:
        factor = _cholesky(x[self.matrix_places])
        if factor is None:
            return OUTSIDE
        offsets = self._row_root @ (x[self.mean_places] - self.mean)
        columns = np.hstack([self.root, offsets.T])
        if self.is_variance:
            white = solve_triangular(factor, columns, lower=True, check_finite=False)
            power = -(self.df + len(self.mean) + self.size + 1)
        else:
            white, power = factor.T @ columns, self.df + len(self.mean) - self.size - 1
        kernel = [power * np.log(np.diag(factor)).sum(), -np.square(white).sum() / 2]
        return np.array(kernel + self._constants)

    def draw(self, draws: Array, rng: np.random.Generator) -> None:
        steps = np.arange(self.size)
        bartlett = np.tril(rng.standard_normal((len(draws), self.size, self.size)), -1)
        squares = rng.chisquare(self.df - steps, (len(draws), self.size))
        bartlett[:, steps, steps] = np.sqrt(np.maximum(squares, 1e-250))
        white = rng.standard_normal((len(draws), *self.mean.shape))
        draws[:, self.matrix_places] = _matrix(self.root, bartlett, self.is_variance)
        rows = white @ np.linalg.inv(bartlett) @ self.root.T
        draws[:, self.mean_places] = self.mean + self.spread @ rows

    def stray(self, x: Array, step: Array) -> None:
        own, typical = step[self.matrix_places], math.sqrt(max(self.df, 1))
        # The size goes far, but the shape only so far as a Cholesky factor keeps its digits.
        logs, axes = np.linalg.eigh((own + own.T) / 2)
        sizes = typical * np.exp((log_step(logs, _FARTHEST_SHAPE) + log_step(own[0, 0])) / 2)
        x[self.matrix_places] = _matrix(self.root, axes * sizes, self.is_variance)
        rows = step[self.mean_places] @ self.root.T / typical
        x[self.mean_places] = self.mean + self.spread @ rows

    def diagonal_centre(self) -> Array:
        """A typical value with its correlations left out."""
        variances = np.diag(self.psi) / max(self.df, 1)
        return np.diag(variances if self.is_variance else 1 / variances)

    def marginals(self) -> Iterator[Marginal]:
        df = self.df - self.size + 1
        scales = np.outer(np.linalg.norm(self.spread, axis=1), np.sqrt(np.diag(self.psi) / df))
        for mean, scale in zip(self.mean.flat, scales.flat, strict=True):
            yield Marginal(stats.t, {"df": df, "loc": mean, "scale": scale})
        family, matrix = stats.invgamma, self.psi
        diagonal = [{"a": df / 2, "scale": entry / 2} for entry in np.diag(matrix)]
        if not self.is_variance:
            family, matrix = stats.gamma, self.inverse_root.T @ self.inverse_root
            diagonal = [{"a": self.df / 2, "scale": 2 * entry} for entry in np.diag(matrix)]
        for i, j in np.ndindex(matrix.shape):
            if i == j:
                yield Marginal(family, diagonal[i])
            else:
                moments = self._moments(matrix.item(i, j), matrix.item(i, i) * matrix.item(j, j))
                yield Marginal(family, {"a": math.nan, "scale": math.nan}, moments)

    def parts(self) -> list[Array]:
        return [self.places]

    def describe(self, part: Array) -> Description | None:
        scale = self.psi if self.is_variance else self.inverse_root.T @ self.inverse_root
        rows = self.spread @ self.spread.T
        if np.isin(part, self.mean_places).all():
            row, column = np.transpose([np.argwhere(self.mean_places == at)[0] for at in part])
            if len(set(row)) > 1 and len(set(column)) > 1:
                return None  # A matrix t.
            df, shape = (
                self.df - self.size + 1,
                rows[np.ix_(row, row)] * self.psi[np.ix_(column, column)],
            )
            return student_description(df, self.mean[row, column], shape / df)
        if set(part) == set(self.matrix_places.flat):
            return scale_description(self.is_variance, self.df, scale, np.empty(0), rows)
        if set(part) != set(self.places):
            return None
        sds = np.sqrt(np.outer(np.diag(rows), np.diag(self.psi) / self.df))
        mean = np.where(np.abs(self.mean) < NEGLIGIBLE * sds, 0, self.mean)
        precision = self._row_root.T @ self._row_root
        return scale_description(self.is_variance, self.df, scale, mean, precision)

    def _moments(self, entry: float, diagonal_product: float) -> tuple[float, float]:
        """The mean and sd of an entry off the diagonal."""
        if not self.is_variance:
            return self.df * entry, math.sqrt(self.df * (entry**2 + diagonal_product))
        excess = self.df - self.size
        mean = entry / (excess - 1) if excess > 1 else math.nan
        if excess <= 3:
            return mean, math.inf
        spread = (excess + 1) * entry**2 + (excess - 1) * diagonal_product
        return mean, math.sqrt(spread / (excess * (excess - 1) ** 2 * (excess - 3)))


def fit_scale(target: Surveyed, x: Array, places: Array) -> Scale:
    """The conditional distribution of one scale, with no normals attached.

    Where the precision is huge only tr(ΨQ) matters, and where it is tiny only log det Q.
    """
    size, unit = len(places), np.eye(len(places))
    if target.is_censored and size == 1:
        return _fit_nearby(target, x, places)
    is_variance = target.at(x, places, x[places] / _FAR) < target.at(x, places, x[places] * _FAR)
    root = np.diag(np.diag(x[places]) ** (0.5 if is_variance else -0.5))

    def at(factor: Array, multiple: float) -> float:
        return target.at(x, places, _matrix(root, factor * math.sqrt(multiple), is_variance))

    def trace(*entries: int) -> float:
        lift = unit[list(entries)].sum(axis=0)
        return -2 * at(np.linalg.cholesky(unit + np.outer(lift, lift)), _FAR) / _FAR

    for _ in range(_PASSES):
        whole = trace()
        psi = np.diag([trace(i) - whole for i in range(size)])
        if not psi.trace() > 1e-6 * abs(whole) > 1e-40:
            break
        for i, j in combinations(range(size), 2):
            psi[i, j] = psi[j, i] = (trace(i, j) - whole - psi[i, i] - psi[j, j]) / 2
        smallest = np.linalg.eigvalsh(psi)[0]
        if smallest < -1e-6 * whole:
            break
        settled = smallest > 0.1 * psi.trace() / size
        floor = 0 if settled else _FLOOR * whole + 2 * max(-smallest, 0)
        root = root @ np.linalg.cholesky(psi + floor * unit)
        if settled:
            power = (at(unit, _FAR**-0.5) - at(unit, _FAR**-1.5)) / (size * math.log(_FAR))
            df = 2 * power + (-size - 1 if is_variance else size + 1)
            return _alone(places, is_variance, df, root)
    name = target.layout.name(places)
    raise improper(f"its log density is not that of a Gamma, a Wishart or their inverse in {name}")


def _fit_nearby(target: Surveyed, x: Array, places: Array) -> Scale:
    """A Gamma or its inverse by least squares, where the far points would underflow."""
    ratios, here = np.geomspace(1 / 4, 4, 9), x[places].item()
    values = [target.at(x, places, np.array(here * ratio)) for ratio in ratios]
    features = np.column_stack([np.ones(len(ratios)), np.log(ratios), -ratios, -1 / ratios])
    _, power, rate, scale = np.linalg.lstsq(features, values)[0]
    is_variance = scale > rate
    if not max(rate, scale) > 0:
        raise improper(f"its log density does not fall in {target.layout.name(places)}")
    shape, half_psi = (-power - 1, scale * here) if is_variance else (power + 1, rate / here)
    return _alone(places, is_variance, 2 * shape, np.sqrt([[2 * half_psi]]))


def _alone(places: Array, is_variance: bool, df: float, root: Array) -> Scale:
    nowhere = np.empty((0, len(root)), dtype=np.intp)
    return Scale(places, is_variance, df, root, nowhere, nowhere * 0.0, np.eye(0))


def _matrix(root: Array, factor: Array, is_variance: bool) -> Array:
    """The variable whose precision is `factor @ factor.T` in the units that make Ψ the identity."""
    if is_variance:
        half = root @ np.linalg.inv(factor).mT
    else:
        half = solve_triangular(root, np.eye(len(root)), lower=True).T @ factor
    square = half @ half.mT
    return np.asarray((square + square.mT) / 2)


def _cholesky(matrix: Array) -> Array | None:
    sds = np.sqrt(np.abs(np.diag(matrix)))
    if not (np.abs(matrix - matrix.T) <= 1e-8 * np.outer(sds, sds)).all():
        return None
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
