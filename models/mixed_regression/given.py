"""All that is a formula once the groups' covariance is given, for a batch of covariances.

A covariance is sigma² L Lᵀ over the effects, and `roots` holds the lower-triangular L. Variances
here are in units of sigma². Stacks of small matrices are kept as [row, column, pattern, point].
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...core.types import Array
from .statistics import Cases, System

_NUMBERS_AT_ONCE = 400_000


class Prior(NamedTuple):
    """A normal-inverse-gamma prior, as rows to set beneath a system's weights and response."""

    rows: Array
    shape: float
    scale: float

    @classmethod
    def of(cls, system: System, mean: Array, root: Array, shape: float, scale: float) -> "Prior":
        rows = root @ np.column_stack([system.basis, mean - system.origin])
        return cls(rows, shape, scale)


def batches(count: int, numbers_each: int) -> list[slice]:
    step = 1 + _NUMBERS_AT_ONCE // numbers_each
    return [slice(at, at + step) for at in range(0, max(count, 1), step)]


class Given:
    @np.errstate(all="ignore")
    def __init__(self, system: System, prior: Prior, roots: Array) -> None:
        self.system, self.prior, self.roots = system, prior, roots
        self._own_root = roots[:, system.own[:, None], system.own]
        self._reach = system.triangles.transpose(1, 0, 2)[:, None] @ self._own_root.T
        self._identity = np.eye(len(system.own))[..., None, None]
        spread = np.einsum("ac...,bc...->ab...", self._reach, self._reach)
        kept, log_spread = _inverted(self._identity + spread)
        self._log_spread = system.counts @ log_spread
        gram = kept.reshape(-1, len(roots)).T @ system.products
        gram = gram.reshape(-1, system.width, system.width)
        gram += system.within
        start = system.of_weights.start
        gram[:, start:, start:] += prior.rows.T @ prior.rows
        gram[:, -1, -1] += 2 * prior.scale
        if system.pairs:
            precision = _inverted((roots @ roots.mT).T)[0]
            for a, b in system.pairs:
                gram[:, system.places[a], system.places[b]] += precision[a, b][:, None]
        self._factor = _cholesky(gram)
        self._diagonal = np.diagonal(self._factor, axis1=1, axis2=2)
        self._cancelled = np.diagonal(gram, axis1=1, axis2=2) / self._diagonal**2
        self.shape, self.scale = prior.shape + system.rows / 2, self._diagonal[:, -1] ** 2 / 2
        """Of the inverse-gamma posterior of sigma²."""

    @property
    def log_marginal(self) -> Array:
        """The log density of y, with the weights, the groups' values and sigma integrated out."""
        system, prior = self.system, self.prior
        before = prior.shape * math.log(prior.scale) - gammaln(prior.shape)
        before += np.log(np.abs(np.diag(prior.rows))).sum()
        after = self.shape * np.log(self.scale) - gammaln(self.shape) + self._log_root
        volumes = self._log_spread / 2 + self._log_volume(system.others)
        return np.asarray(before - after - volumes - system.rows * math.log(2 * math.pi) / 2)

    @property
    def rounding(self) -> Array:
        """Of `log_marginal`, from the digits that its Cholesky factor lost."""
        lost = self._cancelled[:, :-1].sum(axis=1) + self.shape * self._cancelled[:, -1]
        return np.asarray(np.finfo(float).eps * lost)

    def moments(self, cases: Cases) -> Array:
        """The mean and the variance of each row's expected response: [2, row, point]."""
        numbers = len(self.roots) * self.system.width * len(self.system.own)
        return np.hstack([self._moments(cases.take(x)) for x in batches(len(cases.X), numbers)])

    def draw(self, rng: np.random.Generator) -> tuple[Array, list[Array], Array]:
        """The weights, each effect's values and sigma: one draw a point."""
        system, count = self.system, len(self.roots)
        sigma = np.sqrt(self.scale / rng.gamma(self.shape, size=count))
        white = sigma[:, None, None] * rng.normal(size=(count, system.width - 1, 1))
        dense = self._mean + (self._spread @ white)[..., 0]
        # Noise added to the data and to the prior's mean makes a posterior mean a posterior draw.
        in_data, in_prior = sigma * rng.normal(
            size=(2, len(system.own), len(system.between), count)
        )
        pull = _times(self._reach.swapaxes(0, 1)[:, :, system.pattern], self._left(dense) + in_data)
        unit = _times(self._covariance[:, :, system.pattern], pull + in_prior)
        own = np.einsum("nab,bgn->ang", self._own_root, unit)
        values = dict(zip(system.own, own, strict=True))
        values |= {effect: dense[:, places] for effect, places in system.places.items()}
        w = system.origin + dense[:, system.of_weights] @ system.basis.T
        return w, [values[effect] for effect in sorted(values)], sigma

    def log_density(self, w: Array, values: list[Array], sigma: float) -> float:
        """Of one such draw, for a batch of one point."""
        system = self.system
        shift = np.linalg.solve(system.basis, w - system.origin)
        dense = np.concatenate([*(values[effect] for effect in system.others), shift])
        squares = np.sum(((dense - self._mean[0]) @ self._factor[0, :-1, :-1]) ** 2)
        reach = self._reach[:, :, system.pattern]
        pull = _times(reach.swapaxes(0, 1), self._left(dense[None]))
        unit = np.linalg.solve(self._own_root[0], np.array([values[at] for at in system.own]))
        gap = unit[..., None] - _times(self._covariance[:, :, system.pattern], pull)
        squares += np.sum(gap**2) + np.sum(_times(reach, gap) ** 2)
        log_root = self._log_root + self._log_spread / 2 - self._log_volume(system.own)
        log_root -= np.log(np.diag(system.basis)).sum()
        count, variance = len(dense) + gap.size, sigma**2
        normal = log_root - (squares / variance + count * np.log(2 * np.pi * variance)) / 2
        rate = self.scale / variance
        noise = self.shape * np.log(rate) - rate - gammaln(self.shape) + np.log(2 / sigma)
        return float((normal + noise)[0])

    def _moments(self, cases: Cases) -> Array:
        system, is_new = self.system, cases.groups < 0
        codes = cases.groups[:, system.own[0]]
        loading = ((cases.Z * ~is_new)[:, system.own] @ self._own_root).T
        shared = _times(self._covariance[:, :, system.pattern[codes]], loading)
        gain = _times(self._reach[:, :, system.pattern[codes]], shared)
        # What the group's own values take over, the dense columns no longer have to explain.
        rows = system.dense(cases)[:, None] - gain.transpose(1, 2, 0) @ system.between[codes]
        rows = rows.swapaxes(0, 1)
        mean = (rows[..., :-1] @ self._mean[..., None])[..., 0] - rows[..., -1]
        variance = _squares(rows[..., :-1] @ self._spread)
        if is_new.any():
            variance += _squares((cases.Z * is_new) @ self.roots)
        variance = variance.T + (loading * shared).sum(axis=0)
        return np.array([mean.T + (cases.X @ system.origin)[:, None], variance])

    def _left(self, dense: Array) -> Array:
        """What the dense columns leave of y, along each group's own: [effect, group, point]."""
        between = self.system.between.swapaxes(0, 1)
        return np.asarray(between[..., -1:] - between[..., :-1] @ dense.T)

    def _log_volume(self, effects: Array) -> Array:
        return np.asarray(np.log(self.roots[:, effects, effects]) @ self.system.sizes[effects])

    @property
    def _log_root(self) -> Array:
        return np.asarray(np.log(self._diagonal[:, :-1]).sum(axis=1))

    @cached_property
    def _spread(self) -> Array:
        """A root of the covariance of the dense unknowns."""
        return np.linalg.inv(self._factor[:, :-1, :-1].mT)

    @cached_property
    def _mean(self) -> Array:
        return np.asarray((self._spread @ self._factor[:, -1, :-1, None])[..., 0])

    @cached_property
    def _covariance(self) -> Array:
        """Of a group's own values given the dense unknowns, in units in which their prior is I."""
        information = np.einsum("ca...,cb...->ab...", self._reach, self._reach)
        return _inverted(self._identity + information)[0]


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("ab...,b...->a...", matrices, vectors))


def _squares(rows: Array) -> Array:
    return np.asarray(np.einsum("...a,...a->...", rows, rows))


def _inverted(matrices: Array) -> tuple[Array, Array]:
    """Inverses and log determinants, in place. LAPACK would take a call for each small matrix."""
    log_determinant = np.zeros(matrices.shape[2:])
    for at in range(len(matrices)):
        pivot, column = matrices[at, at].copy(), matrices[:, at].copy()
        matrices[:, at], matrices[at, at], column[at] = 0, 1, 0
        matrices[at] /= pivot
        matrices -= column[:, None] * matrices[at]
        log_determinant += np.log(pivot)
    return matrices, log_determinant


def _cholesky(matrices: Array) -> Array:
    """NaN for a matrix that rounding has made indefinite, as it does at absurd covariances."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full(matrices.shape, np.nan)
        return np.concatenate([_cholesky(half) for half in np.array_split(matrices, 2)])
