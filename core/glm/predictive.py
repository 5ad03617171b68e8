"""Each row's outcome as a mixture over the posterior, and its moments and intervals."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..laws.peaked.density import NODES, Answer
from ..laws.quantiles import whole_quantiles
from ..types import Array
from .density import Density
from .rows import Observations

_NARROW, _CELLS, _STRATA = 0.2, 250_000, 256
_CROSS = np.sqrt(3) * np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])[..., np.newaxis]
_CROSS_WEIGHTS = np.array([2, 1, 1, 1, 1]) / 6


class Mixture(NamedTuple):
    """The linear predictor and the log dispersion, a row a weight, for the rows at `places`."""

    places: Array
    eta: Array
    u: Array
    weights: Array


@np.errstate(all="ignore")
def mixtures(density: Density, answer: Answer, rows: Observations) -> Iterator[Mixture]:
    """Five points serve a row whose likelihood barely changes over the posterior."""
    likelihood, (centres, loadings) = density.likelihood, density.predictors(rows)
    eta, spreads = centres + loadings @ answer.mean, loadings @ answer.covariance
    sds = np.sqrt(np.einsum("ij,ij->i", spreads, loadings))
    by_z, u = density.dispersion[1], density.log_dispersions(answer.mean[np.newaxis])[0]
    along, u_sd = np.nan_to_num(spreads @ by_z / sds), np.sqrt(by_z @ answer.covariance @ by_z)
    across = np.sqrt(np.maximum(u_sd**2 - along**2, 0))

    means, variances = likelihood.moments(eta, u, rows)
    seen = replace(rows, y=np.where(np.isnan(rows.y), means, rows.y))
    bend = 1 + likelihood.curvature(eta, u, seen) + likelihood.slope(eta, u, seen) ** 2
    widening = likelihood.moments(eta, u + 2 * u_sd, rows)[1] / variances
    is_narrow = (sds**2 * bend < _NARROW**2) & ~(widening > 1 + 2 * _NARROW)
    for at in _batches(is_narrow, len(_CROSS_WEIGHTS)):
        own_u = u + along[at] * _CROSS[0] + across[at] * _CROSS[1]
        yield Mixture(at, eta[at] + sds[at] * _CROSS[0], own_u, _CROSS_WEIGHTS)
    for at in _batches(~is_narrow, NODES):
        points, weights = answer.nodes
        yield Mixture(
            at, centres[at] + points @ loadings[at].T, density.log_dispersions(points), weights
        )


@np.errstate(all="ignore")
def count_predictions(density: Density, answer: Answer, rows: Observations, tail: float) -> Array:
    """Columns of the mean, the sd and the two ends of the interval."""
    likelihood, table = density.likelihood, np.empty((len(rows), 4))
    for at, eta, u, weights in mixtures(density, answer, rows):
        means, variances = likelihood.moments(eta.clip(max=300), u, own := rows[at])
        mean = weights @ means
        sd = np.sqrt(weights @ (variances + (means - mean) ** 2))
        if len(weights) > len(_CROSS_WEIGHTS):
            eta, u, weights = _strata(density, answer, own)
        arguments = likelihood.arguments(eta.clip(-300, 300), u.clip(-300, 30), own)

        def cdf(
            x: Array, some: Array, given: dict[str, Array] = arguments, w: Array = weights
        ) -> Array:
            return np.asarray(w @ likelihood.scipy.cdf(x, **_of_rows(given, some)))

        step, ends = np.ceil(sd / 4).clip(1, 1e12), []
        for chance in (tail, 1 - tail):
            start = np.round(mean + ndtri(chance) * sd).clip(0, 1e12) + 0.0
            ends.append(whole_quantiles(cdf, chance, start, step, np.arange(len(at))))
        table[at] = np.column_stack([mean, sd, *ends])
    return _unclipped(table)


@np.errstate(all="ignore")
def mean_predictions(density: Density, answer: Answer, rows: Observations, tail: float) -> Array:
    """The same of the expected outcome."""
    table = np.empty((len(rows), 4))
    for at in _batches(np.full(len(rows), True), NODES):
        eta = _at_even_points(density, answer, rows[at])
        means = density.likelihood.moments(eta.clip(max=300), np.zeros(1), rows[at])[0]
        ends = np.quantile(means, [tail, 1 - tail], axis=0)
        table[at] = np.column_stack([means.mean(axis=0), means.std(axis=0), *ends])
    return _unclipped(table)


def _unclipped(table: Array) -> Array:
    """A figure that a clipped predictor may have reached is past all reckoning."""
    return np.where(table > 1e100, np.inf, table)


def _strata(density: Density, answer: Answer, rows: Observations) -> tuple[Array, Array, Array]:
    """A few points, since a cdf is dear. Their predictors take, by rank, the quantiles of all."""
    eta, step = _at_even_points(density, answer, rows), NODES // _STRATA
    ranks = eta[:_STRATA].argsort(axis=0).argsort(axis=0)
    few = np.take_along_axis(np.sort(eta, axis=0)[step // 2 :: step], ranks, axis=0)
    u = density.log_dispersions(answer.even_points)
    few_u = np.sort(u, axis=0)[step // 2 :: step][u[:_STRATA, 0].argsort().argsort()]
    return few, few_u, np.full(_STRATA, 1 / _STRATA)


def _at_even_points(density: Density, answer: Answer, rows: Observations) -> Array:
    centres, loadings = density.predictors(rows)
    return np.asarray(centres + (loadings @ answer.even_points.T).T)


def _of_rows(arguments: dict[str, Array], rows: Array) -> dict[str, Array]:
    arrays = np.broadcast_arrays(*arguments.values())
    return {name: each[:, rows] for name, each in zip(arguments, arrays, strict=True)}


def _batches(chosen: Array, points: int) -> Iterator[Array]:
    places, size = np.flatnonzero(chosen), _CELLS // points
    return (places[at : at + size] for at in range(0, len(places), size))
