"""Normal-inverse-Wishart prior, Gaussian classes: pool the means and add the scatter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.classifiers.features import undetermined
from ...core.errors import InputError
from ...core.laws.families.normal_inverse_wishart import NormalInverseWishart
from ...core.parameters import Parameter
from ...core.statistics.moments import JointMoments
from ...core.tables.chunk import Chunk
from ...core.types import Array
from . import predictive
from .marginals import joint_marginals


def updated(
    prior: NormalInverseWishart, count: Array, gap: Array, scatter: Array
) -> NormalInverseWishart:
    """For classes that share a covariance. `gap` is each one's mean less its prior mean."""
    kappa = prior.kappa + count
    mean = prior.mean + (count / kappa)[:, None] * gap
    surprise = np.sqrt(prior.kappa * count / kappa)[:, None] * gap
    scale = prior.scale + scatter + surprise.T @ surprise
    try:
        return NormalInverseWishart(mean, kappa, prior.df + count.sum(), scale)
    except InputError as error:
        raise InputError(
            "Some features are collinear, and beside their spread the prior's scale is lost in "
            "rounding. Use the default prior or a larger scale, or drop the redundant features."
        ) from error


class JointGaussians:
    """A block is the classes that share a covariance: all of them, or one."""

    def __init__(self, names: Sequence[str], prior: NormalInverseWishart, data: JointMoments):
        self.names, self.data = names, data
        self.count, self.gap = data.count[:, 0], data.gap_from(prior.mean)
        classes = len(data.groups)
        self.blocks = (
            [slice(0, classes)] if data.pooled else [slice(k, k + 1) for k in range(classes)]
        )
        self.scatters = data.scatter.reshape(-1, *prior.scale.shape)
        self.priors = [
            replace(prior, mean=prior.mean[b], kappa=prior.kappa[b]) for b in self.blocks
        ]
        self.posteriors = [
            updated(before, self.count[block], self.gap[block], scatter)
            for before, block, scatter in zip(self.priors, self.blocks, self.scatters, strict=True)
        ]
        self.kappa_without_one = prior.kappa + np.maximum(self.count - 1, 0)
        # The posterior means less their block's first, with the digits that rounding would lose.
        firsts = np.stack([each.mean[0] for each in self.posteriors])
        pull = (prior.kappa / (prior.kappa + self.count))[:, None] * self.gap
        self.offsets = data.gap_from(firsts) - pull

    @property
    def distribution(self) -> Any:
        if self.data.pooled:
            return self.posteriors[0]
        alone = [replace(each, mean=each.mean[0], kappa=each.kappa[0]) for each in self.posteriors]
        return dict(zip(self.data.groups.labels, alone, strict=True))

    @property
    def parameters(self) -> list[Parameter]:
        return joint_marginals(
            self.posteriors, self.data.groups.names, self.names, self.data.pooled
        )

    @property
    def log_evidence(self) -> float:
        after = sum(each.log_normaliser for each in self.posteriors)
        before = sum(each.log_normaliser for each in self.priors)
        return float(after - before - self.data.count.sum() / 2 * np.log(2 * np.pi))

    def log_density(self, point: Mapping[str, Array]) -> float:
        pairs = zip(self.posteriors, self._split(point), strict=True)
        return sum(posterior.logpdf(mu, Sigma) for posterior, (mu, Sigma) in pairs)

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return self._joined([each.rvs(count, rng) for each in self.posteriors])

    def estimate(self, kind: str) -> dict[str, Array]:
        pairs = []
        for each, block, scatter in zip(self.posteriors, self.blocks, self.scatters, strict=True):
            if kind == "map":
                power = each.df + each.dimension + 1 + len(each.kappa)
                pairs.append((each.mean, each.scale / power))
            else:
                spent = np.count_nonzero(self.count[block]) if kind == "unbiased" else 0
                rows = self.count[block].sum() - spent
                pairs.append((self.data.determined_mean[block], scatter / rows))
        return self._joined(pairs)

    def plug_in(self, kind: str) -> list[tuple[Array, Array]]:
        """Each block's means and covariance at an estimate that can be predicted from."""
        pairs = self._split(self.estimate(kind))
        for block, (_, Sigma) in zip(self.blocks, pairs, strict=True):
            if kind != "map" and self.count[block].any():
                label = None if self.data.pooled else self.data.groups.names[block.start]
                _require_invertible(Sigma, kind, label)
        return pairs

    def log_plug_in(self, chunk: Chunk, kind: str) -> Array:
        rows = predictive.Rows(chunk, self.names)
        return np.vstack([predictive.gaussian(rows, *pair) for pair in self.plug_in(kind)])

    def log_predictive(self, chunk: Chunk) -> Array:
        return np.vstack([predictive.student(each, far) for each, _, far in self._measured(chunk)])

    def log_left_out(self, chunk: Chunk, classes: Array) -> tuple[Array, Array]:
        densities, kept = np.empty((len(self.count), len(classes))), np.empty(len(classes))
        for each, block, distances in self._measured(chunk):
            members: Array | slice = slice(None)
            if not self.data.pooled:
                densities[block] = predictive.student(each, distances)
                members = np.flatnonzero(classes == block.start)
            if self.count[block].any():
                densities[block, members], kept[members] = predictive.student_left_out(
                    each,
                    self.offsets[block],
                    self.kappa_without_one[block],
                    distances.squares[:, members],
                    classes[members] - block.start,
                )
        return densities, kept

    def generate(
        self, points: Mapping[str, Array], classes: Array, rng: np.random.Generator
    ) -> dict[str, Array]:
        own = np.arange(len(classes)), classes
        Sigma = points["Sigma"] if self.data.pooled else points["Sigma"][own]
        # A draw from a vague prior can be so nearly singular that rounding makes it indefinite.
        root = np.linalg.cholesky(Sigma * (1 + 1e-12 * np.eye(len(self.names))))
        values = points["mu"][own] + np.matvec(root, rng.standard_normal(root.shape[:2]))
        return dict(zip(self.names, values.T, strict=True))

    def _measured(
        self, chunk: Chunk
    ) -> Iterator[tuple[NormalInverseWishart, slice, predictive.Distances]]:
        """Each block's posterior and classes, and how far the rows lie from their means."""
        rows = predictive.Rows(chunk, self.names)
        for each, block in zip(self.posteriors, self.blocks, strict=True):
            yield each, block, rows.distances(each.mean[0], self.offsets[block], each.scale)

    def _split(self, point: Mapping[str, Array]) -> list[tuple[Array, Array]]:
        covariances = point["Sigma"].reshape(self.scatters.shape)
        return [(point["mu"][b], Sigma) for b, Sigma in zip(self.blocks, covariances, strict=True)]

    def _joined(self, pairs: Sequence[tuple[Array, Array]]) -> dict[str, Array]:
        means, covariances = zip(*pairs, strict=True)
        Sigma = covariances[0] if self.data.pooled else np.stack(covariances, axis=-3)
        return {"mu": np.concatenate(means, axis=-2), "Sigma": Sigma}


def _require_invertible(Sigma: Array, kind: str, label: str | None) -> None:
    """Judged on correlations, so that units do not matter."""
    sd = np.sqrt(np.diag(Sigma))
    if not np.all((sd > 0) & np.isfinite(sd)) or np.linalg.cond(Sigma / np.outer(sd, sd)) > 1e13:
        whose = "the shared covariance" if label is None else f"the covariance of {label!r}"
        causes = "constant or collinear features, or too few rows"
        raise undetermined(kind, f"{whose} is singular, from {causes}")
