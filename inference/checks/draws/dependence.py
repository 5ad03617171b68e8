"""How scalars move together in the draws, against how they do in exact reference draws."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import norm

from ....core.laws.law import Law
from ....core.types import Array
from ....core.variables import Values
from ...draws.draws import Draws
from .differences import Correlation, Difference, mean_z
from .marginal import location_and_spread
from .scalars import Mixing, Scalar

GROUP_SIZE = 256
"""Pairs are compared within groups of this many scalars, so that the work grows linearly."""

_KNOTS = np.linspace(-3, 3, 25)
_PAIRS_EXAMINED = 12
_THIN_DIRECTIONS = 4
_HARMLESS_ROUNDING = 0.1


def dependence_differences(
    scalars: Sequence[Scalar], rng: np.random.Generator
) -> Iterator[Difference]:
    groups = -(-len(scalars) // GROUP_SIZE)
    for group in range(groups):
        members = scalars[group * len(scalars) // groups : (group + 1) * len(scalars) // groups]
        if len(members) > 1:
            yield from _pairs(members)
            yield from _directions([each for each in members if not each.discrete], rng)


def conditional_differences(
    scalars: Mapping[str, Sequence[Scalar]], draws: Draws, claim: Law, rng: np.random.Generator
) -> Iterator[Difference]:
    """Each entry against its claimed conditional, which shows a dependence of any form."""
    standard = norm()
    for name, scores, sound in _conditional_scores(draws, claim, rng):
        for scalar, own in compress(zip(scalars[name], scores, strict=True), sound):
            label = f"{scalar.label}, standardised by its conditional,"
            residual = Scalar(label, own.reshape(draws.shape), draws, standard, own, rng)
            residual.stickiness = scalar.stickiness
            for each in location_and_spread(residual):
                statistic = f"conditional {each.statistic}"
                yield replace(
                    each, labels=(scalar.label,), family="dependence", statistic=statistic
                )


def _conditional_scores(
    draws: Draws, claim: Law, rng: np.random.Generator
) -> Iterator[tuple[str, Array, Array]]:
    """Normal scores[entry, draw], and the entries whose scores rounding has left sound."""

    def scores_at(values: Values, rng: np.random.Generator) -> Values:
        return {
            name: ndtri(np.clip(cdfs, 1e-12, 1 - 1e-12)).reshape(len(cdfs), -1).T
            for name, cdfs in claim.conditional_cdfs(values, rng).items()
        }

    same_rng, nudged = deepcopy(rng), draws.pooled
    scores = others = scores_at(draws.pooled, rng)
    rounded = {name: each for name, each in draws.rounding.items() if not each.exact}
    if scores and (continuous := [name for name in rounded if not claim.variables[name].discrete]):
        for name in continuous:
            # Inwards, to stay in the support, and alike within a draw, to keep a matrix symmetric.
            values = nudged[name].astype(float)
            inwards = np.sign(values.mean(axis=0) - values) * rounded[name].step(values)
            nudged[name] = values + (inwards.T * rng.random(len(values))).T
        others = scores_at(nudged, same_rng)
    for name, own in scores.items():
        moved = np.sqrt(np.mean((own - others.get(name, np.nan)) ** 2, axis=1))
        yield name, own, moved < _HARMLESS_ROUNDING


def _pairs(scalars: Sequence[Scalar]) -> Iterator[Difference]:
    """Products of the scalars' levels and sizes: correlation, and one's spread on the other."""
    count = len(scalars)
    features = [_level_and_size(scalar) for scalar in scalars]
    drawn = np.array([each[side][0] for side in (0, 1) for each in features], dtype=np.float32)
    exact = np.array([each[side][1] for side in (0, 1) for each in features], dtype=np.float32)
    expected = exact @ exact.T / exact.shape[1]
    squares = exact**2
    variance = np.maximum(squares @ squares.T / exact.shape[1] - expected**2, 1e-6)
    draws = scalars[0].draws
    weighted = drawn if draws.weights is None else drawn * draws.weights.ravel()
    observed = weighted @ drawn.T / drawn.shape[1]

    # Only the pairs that look worst are worth an autocorrelation time of their own.
    first, second = np.triu_indices(2 * count, 1)
    distinct = first % count != second % count
    first, second = first[distinct], second[distinct]
    times = np.array([scalar.mixing[side].time for side in (0, 1) for scalar in scalars])
    roughly = (observed - expected) ** 2 / variance / np.minimum.outer(times, times)
    worst = np.argsort(-roughly[first, second])[:_PAIRS_EXAMINED]
    products = (drawn[first[worst]] * drawn[second[worst]]).astype(float)
    means = draws.means(products.reshape(len(worst), *draws.shape))
    moments, mixings = zip(means.mean, means.variance, strict=True), Mixing.of_each(means)

    for i, j, sampled, own in zip(first[worst], second[worst], moments, mixings, strict=True):
        one, other = scalars[i % count], scalars[j % count]
        (_, one_spread), (_, other_spread) = one.mixing, other.mixing
        floor = Mixing(min(one_spread.time, other_spread.time), min(one_spread.df, other_spread.df))
        mixing = own.no_better_than(floor).no_better_than(one.stickiness)
        mixing = mixing.no_better_than(other.stickiness)
        effective = 1 / (mixing.time / means.draws + 1 / exact.shape[1] + one.claim_error**2)
        z = mean_z(sampled, (float(expected[i, j]), float(variance[i, j])), effective)
        seen = Correlation((i >= count, j >= count), observed[i, j], expected[i, j])
        statistic = "correlation" if j < count else "dependence of spread"
        labels, picked_from = (one.label, other.label), len(first) / len(worst)
        yield Difference(labels, "dependence", statistic, z, mixing.df, seen, picked_from)


def _level_and_size(scalar: Scalar) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """Nearly a normal score and its absolute value, of the draws and of the reference alike."""
    ordered = np.sort(scalar.reference).astype(float)
    knots, which = np.unique(
        ordered[(ndtr(_KNOTS) * len(ordered)).astype(int)], return_inverse=True
    )
    heights = np.bincount(which, _KNOTS) / np.bincount(which)
    drawn, exact = (
        np.clip(np.nan_to_num(np.interp(values, knots, heights)), -3, 3)
        for values in (scalar.values.ravel(), scalar.reference)
    )
    return _standardised(drawn, exact), _standardised(np.abs(drawn), np.abs(exact))


def _standardised(drawn: Array, exact: Array) -> tuple[Array, Array]:
    mean, sd = exact.mean(), float(exact.std())
    sd = sd if sd > 1e-9 else np.inf
    return (drawn - mean) / sd, (exact - mean) / sd


def _directions(scalars: Sequence[Scalar], rng: np.random.Generator) -> Iterator[Difference]:
    """The thinnest and the widest linear combinations.

    A correlation of 0.99 taken for 0.999 barely moves a product, but triples the width of a ridge.
    """
    if len(scalars) < 2:
        return
    draws = scalars[0].draws
    exact = np.array([scalar.reference for scalar in scalars], dtype=float)
    drawn = np.array([scalar.values.ravel() for scalar in scalars])
    # Directions fitted to the very draws that judge them would look thinner than they are.
    fitting, exact = np.split(exact, [exact.shape[1] // 4], axis=1)
    low, centre, high = np.quantile(fitting, [0.16, 0.5, 0.84], axis=1, keepdims=True)
    scale = np.where(high - low > 1e-100, (high - low) / 2, np.inf)
    fitting, exact, drawn = (
        np.clip((each - centre) / scale, -1e6, 1e6) for each in (fitting, exact, drawn)
    )
    fitting /= np.sqrt(1 + (fitting**2).mean(axis=0))
    vectors = np.linalg.eigh(fitting @ fitting.T).eigenvectors.T
    for vector in [*vectors[:-1][:_THIN_DIRECTIONS], vectors[-1]]:
        # Blur hides the rounding of stored draws where there is no width at all, as in a simplex.
        blur = 0.01 + 1e-5 * np.abs(vector) @ np.abs(centre / scale).ravel()
        values, reference = (vector @ x + rng.normal(0, blur, x.shape[1]) for x in (drawn, exact))
        heaviest = [scalars[at] for at in np.argsort(-np.abs(vector))[:2]]
        labels = tuple(scalar.label for scalar in heaviest)
        label = f"a combination of {' and '.join(labels)}" + " with others" * (len(scalars) > 2)
        combined = Scalar(label, values.reshape(draws.shape), draws, None, reference, rng)
        combined.claim_error = heaviest[0].claim_error
        combined.stickiness = heaviest[0].stickiness.no_better_than(heaviest[1].stickiness)
        for difference in location_and_spread(combined):
            statistic = f"{difference.statistic} of a combination"
            yield replace(difference, labels=labels, family="dependence", statistic=statistic)
