"""One scalar against its exact distribution: location, spread, quartiles, tails and states."""

import math
from collections.abc import Iterator

import numpy as np

from ....core.types import Array
from ...draws.means import means_of
from .differences import Difference, Frequency, Moment, Region, Share, frequency_z, mean_z
from .scalars import Mixing, Scalar

# The mean and variance of the absolute value of a standard normal.
_FOLDED = math.sqrt(2 / math.pi), 1 - 2 / math.pi
_QUANTILES = {
    "lower tail": 0.025,
    "lower quartile": 0.25,
    "median": 0.5,
    "upper quartile": 0.75,
    "upper tail": 0.975,
}
_STATES_EXAMINED = 8


def marginal_differences(scalar: Scalar) -> Iterator[Difference]:
    yield from location_and_spread(scalar)
    yield from _quantiles(scalar)
    if scalar.discrete:
        yield from _states(scalar)
    elif len(scalar.values) > 1 and scalar.draws.weights is None:
        yield _stray_chain(scalar)


def location_and_spread(scalar: Scalar) -> tuple[Difference, Difference]:
    label, scores, (location, spread) = scalar.label, scalar.scores, scalar.mixing
    (mean, sd), (exact_mean, exact_sd) = scalar.sampled_moments, scalar.exact_moments

    shift, _ = scalar.moments_of(scores)
    z, df = shift * math.sqrt(scalar.effective_draws(location)), location.df
    # However slowly they move, independent chains are worth one draw each.
    surely = shift * math.sqrt(scalar.effective_draws(Mixing(scores.shape[1])))
    if abs(surely) > 6 and scalar.draws.weights is None:
        z, df = surely if abs(z) < abs(surely) else z, np.inf

    width = mean_z(scalar.moments_of(np.abs(scores)), _FOLDED, scalar.effective_draws(spread))
    return (
        Difference((label,), "location", "location", z, df, Moment(label, True, mean, exact_mean)),
        Difference(
            (label,), "spread", "spread", width, spread.df, Moment(label, False, sd, exact_sd)
        ),
    )


def _quantiles(scalar: Scalar) -> Iterator[Difference]:
    levels = np.array(list(_QUANTILES.values()))
    below = scalar.uniform < levels[:, np.newaxis, np.newaxis]
    location, spread = scalar.mixing
    shares = scalar.draws.means(below)
    for (name, level), share, own in zip(
        _QUANTILES.items(), shares.mean.tolist(), Mixing.of_each(shares), strict=True
    ):
        # A run that happens to miss its longest excursions also looks as if it mixed well.
        mixing = own.no_better_than(spread if "tail" in name else location)
        z = float(frequency_z(share, level, scalar.effective_draws(mixing)))
        yield Difference((scalar.label,), "shape", name, z, mixing.df, Share(share, level))


def _states(scalar: Scalar) -> Iterator[Difference]:
    states, exact = _state_probabilities(scalar)
    visited, weights = np.searchsorted(states, scalar.values.ravel()), scalar.draws.weights
    weights = None if weights is None else weights.ravel()
    shares = np.bincount(visited, weights, len(states)) / len(visited)
    rough = frequency_z(shares, exact, scalar.effective_draws(scalar.stickiness))
    worst = np.argsort(-np.abs(rough))[:_STATES_EXAMINED]
    visits = (scalar.values == states[worst, np.newaxis, np.newaxis]).astype(float)
    for at, own in zip(worst, scalar.mixing_of(visits), strict=True):
        mixing = own.no_better_than(scalar.stickiness)
        z = float(frequency_z(shares[at], exact[at], scalar.effective_draws(mixing)))
        # A few visits are enough to show that a state is not as rare as claimed.
        df = own.df if z > 0 and exact[at] < 0.5 and scalar.stickiness.time < 2 else mixing.df
        state = scalar.name_of(states[at])
        seen = Frequency(state, shares[at], exact[at])
        statistic, picked_from = f"frequency of {state}", len(states) / len(worst)
        yield Difference((scalar.label,), "shape", statistic, z, df, seen, picked_from)


def _state_probabilities(scalar: Scalar) -> tuple[Array, Array]:
    """Of the states that were visited, and those that should have been."""
    if scalar.marginal is not None:
        states = np.union1d(scalar.values, scalar.marginal.ppf(np.linspace(0.001, 0.999, 200)))
        return states, scalar.marginal.pmf(states)
    states = np.union1d(scalar.values, scalar.reference)
    counts = np.bincount(np.searchsorted(states, scalar.reference), minlength=len(states))
    return states, (counts + 1) / (len(scalar.reference) + 2)


def _stray_chain(scalar: Scalar) -> Difference:
    """A chain that mixes well in the wrong place, which pooled errors put down to slow mixing."""
    scores, label = scalar.scores, scalar.label
    z, df, region = 0.0, np.inf, Region(0, 0, 1)
    stray = (np.abs(scores.mean(axis=1)) > 1) | (scores.std(axis=1) < 1 / 3)
    for chain in np.flatnonzero(stray & scalar.moves.any(axis=1)):
        series = np.stack([scores[chain], np.abs(scores[chain])])
        mixing = Mixing.no_better_than(*Mixing.of_each(means_of(series[:, np.newaxis])))
        for each, moments in zip(series, ((0, 1), _FOLDED), strict=True):
            candidate = mean_z((each.mean(), each.var()), moments, len(each) / mixing.time)
            if abs(candidate) > abs(z):
                z, df = candidate, min(mixing.df, scalar.moves[chain].sum())
                region = Region(int(chain), *np.quantile(scalar.uniform[chain], [0.05, 0.95]))
    return Difference((label,), "chain", "one chain apart", z, df, region, 2 * len(scores))
