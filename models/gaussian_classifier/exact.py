"""Normal-inverse-Wishart prior, Gaussian classes: pool the means and add the scatter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.classifiers.features import undetermined
from ...core.errors import InputError
from ...core.laws.families.conjugate import Factor
from ...core.laws.families.covariances import cholesky
from ...core.laws.families.means import Means
from ...core.laws.families.normal_inverse_wishart import NormalInverseWishart
from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.statistics.moments import JointMoments
from ...core.tables.chunk import Chunk
from ...core.types import Array
from . import predictive


class JointGaussians:
    """A member of the family is the classes that share a covariance: all of them, or one."""

    def __init__(self, names: Sequence[str], stated: NormalInverseWishart, data: JointMoments):
        self.names, self.data = names, data
        self.scatter = data.scatter.reshape(-1, len(names), len(names))
        self.count, mean, remainder, *means = map(
            self._by_member,
            (data.count[:, 0], data.mean, data.remainder, stated.mean, stated.kappa),
        )
        prior = UnknownNoise(Means(*means), stated.df, stated.scale)
        self.family = prior.updated(self.count, mean, remainder, self.scatter)
        if cholesky(self.family.scale) is None:
            raise InputError(
                "Some features are collinear, and beside their spread the prior's scale is lost in "
                "rounding. Use the default prior or a larger scale, or drop the redundant features."
            )
        mu = {"class": data.groups.names, "feature": list(names)}
        Sigma = ({"feature": list(names)} if data.pooled else mu) | {"paired": list(names)}
        self.factors: Sequence[Factor] = [Factor({"mu": mu, "Sigma": Sigma}, self.family, prior)]

    @property
    def distribution(self) -> Any:
        family, means = self.family, self.family.means
        members = zip(means.mean, means.kappa[..., 0], family.df, family.scale, strict=True)
        if self.data.pooled:
            return NormalInverseWishart(*next(members))
        alone = [NormalInverseWishart(mean[0], kappa[0], *rest) for mean, kappa, *rest in members]
        return dict(zip(self.data.groups.labels, alone, strict=True))

    def estimate(self, kind: str) -> dict[str, Array]:
        return self.factors[0].named(self._estimate(kind))

    def plug_in(self, kind: str) -> tuple[Array, Array]:
        """Each member's means and covariance at an estimate that can be predicted from."""
        mu, Sigma = self._estimate(kind)
        for at in np.flatnonzero(self.count.any(axis=1) & (kind != "map")):
            label = None if self.data.pooled else self.data.groups.names[at]
            _require_invertible(Sigma[at], kind, label)
        return mu, Sigma

    def log_plug_in(self, chunk: Chunk, kind: str) -> Array:
        return predictive.gaussian(self._columns(chunk), *self.plug_in(kind))

    def log_predictive(self, chunk: Chunk) -> Array:
        return predictive.student(self._columns(chunk), self.family)

    def log_left_out(self, chunk: Chunk, classes: Array) -> tuple[Array, Array]:
        return predictive.student_left_out(self._columns(chunk), self.family, classes)

    def generate(
        self, points: Mapping[str, Array], classes: Array, rng: np.random.Generator
    ) -> dict[str, Array]:
        own = np.arange(len(classes)), classes
        Sigma = points["Sigma"] if self.data.pooled else points["Sigma"][own]
        # A draw from a vague prior can be so nearly singular that rounding makes it indefinite.
        root = np.linalg.cholesky(Sigma * (1 + 1e-12 * np.eye(len(self.names))))
        values = points["mu"][own] + np.matvec(root, rng.standard_normal(root.shape[:2]))
        return dict(zip(self.names, values.T, strict=True))

    def _estimate(self, kind: str) -> tuple[Array, Array]:
        if kind == "map":
            return self.family.mode()
        rows = (self.count - (self.count > 0) * (kind == "unbiased")).sum(axis=1, keepdims=True)
        return self._by_member(self.data.determined_mean), self.scatter / rows

    def _by_member(self, by_class: Array) -> Array:
        return by_class.reshape(len(self.scatter), len(by_class) // len(self.scatter), -1)

    def _columns(self, chunk: Chunk) -> Array:
        absent = np.full(len(chunk), np.nan)
        return np.stack([chunk.numbers(name) if name in chunk else absent for name in self.names])


def _require_invertible(Sigma: Array, kind: str, label: str | None) -> None:
    """Judged on correlations, so that units do not matter."""
    sd = np.sqrt(np.diag(Sigma))
    if not np.all((sd > 0) & np.isfinite(sd)) or np.linalg.cond(Sigma / np.outer(sd, sd)) > 1e13:
        whose = "the shared covariance" if label is None else f"the covariance of {label!r}"
        causes = "constant or collinear features, or too few rows"
        raise undetermined(kind, f"{whose} is singular, from {causes}")
