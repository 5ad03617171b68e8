"""One scalar against its exact distribution: location, spread, quartiles, tails and states."""

import math
from collections.abc import Iterator

import numpy as np

from ....core.types import Array
from .findings import Finding, frequency_z, mean_z
from .mixing import Mixing, mixing_of
from .scalars import Scalar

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


def marginal_findings(scalar: Scalar) -> Iterator[Finding]:
    yield from location_and_spread(scalar)
    yield from _quantiles(scalar)
    if scalar.discrete:
        yield from _states(scalar)
    elif len(scalar.values) > 1:
        yield _stray_chain(scalar)


def location_and_spread(scalar: Scalar) -> tuple[Finding, Finding]:
    label, scores, (location, spread) = scalar.label, scalar.scores, scalar.mixing
    (mean, sd), (exact_mean, exact_sd) = scalar.sampled_moments, scalar.exact_moments

    shift = float(scores.mean())
    z, df = shift * math.sqrt(scalar.effective_draws(location)), location.df
    # However slowly they move, independent chains are worth one draw each.
    surely = shift * math.sqrt(scalar.effective_draws(Mixing(scores.shape[1])))
    if abs(surely) > 6:
        z, df = surely if abs(z) < abs(surely) else z, np.inf
    digits = _digits_to_tell_apart(mean, exact_mean)
    where = (
        f"the mean of {label} is {mean:.{digits}g} in the draws and {exact_mean:.{digits}g} claimed"
    )
    if not math.isfinite(exact_mean):
        where = f"the draws of {label} lie too {'high' if shift > 0 else 'low'}"

    width = mean_z(np.abs(scores), *_FOLDED, scalar.effective_draws(spread))
    how_wide = f"the sd of {label} is {sd:.3g} in the draws and {exact_sd:.3g} claimed"
    if not math.isfinite(exact_sd):
        how_wide = f"the draws of {label} are spread too {'widely' if width > 0 else 'narrowly'}"
    return (
        Finding((label,), "location", "location", z, df, where),
        Finding((label,), "spread", "spread", width, spread.df, how_wide),
    )


def _quantiles(scalar: Scalar) -> Iterator[Finding]:
    levels = np.array(list(_QUANTILES.values()))
    below = scalar.uniform < levels[:, np.newaxis, np.newaxis]
    location, spread = scalar.mixing
    for (name, level), series, own in zip(
        _QUANTILES.items(), below, mixing_of(below.astype(float)), strict=True
    ):
        # A run that happens to miss its longest excursions also looks as if it mixed well.
        mixing = own.no_better_than(spread if "tail" in name else location)
        share = float(series.mean())
        z = float(frequency_z(share, level, scalar.effective_draws(mixing)))
        description = (
            f"{share:.1%} of the draws of {scalar.label} lie below its claimed {level:.1%} point"
        )
        yield Finding((scalar.label,), "shape", name, z, mixing.df, description)


def _states(scalar: Scalar) -> Iterator[Finding]:
    states, exact = _state_probabilities(scalar)
    ordered = np.sort(scalar.values, axis=None)
    counts = np.searchsorted(ordered, states, "right") - np.searchsorted(ordered, states, "left")
    shares = counts / ordered.size
    rough = frequency_z(shares, exact, scalar.effective_draws(scalar.stickiness))
    worst = np.argsort(-np.abs(rough))[:_STATES_EXAMINED]
    visits = (scalar.values == states[worst, np.newaxis, np.newaxis]).astype(float)
    for at, own in zip(worst, mixing_of(visits), strict=True):
        mixing = own.no_better_than(scalar.stickiness)
        z = float(frequency_z(shares[at], exact[at], scalar.effective_draws(mixing)))
        # A few visits are enough to show that a state is not as rare as claimed.
        df = own.df if z > 0 and exact[at] < 0.5 and scalar.stickiness.time < 2 else mixing.df
        state = scalar.name_of(states[at])
        description = (
            f"the draws have {scalar.label} = {state} {100 * shares[at]:.3g}% of the time, and "
            f"the claim {100 * exact[at]:.3g}%"
        )
        statistic, picked_from = f"frequency of {state}", len(states) / len(worst)
        yield Finding((scalar.label,), "shape", statistic, z, df, description, picked_from)


def _state_probabilities(scalar: Scalar) -> tuple[Array, Array]:
    """Of the states that were visited, and those that should have been."""
    if scalar.marginal is not None:
        states = np.union1d(scalar.values, scalar.marginal.ppf(np.linspace(0.001, 0.999, 200)))
        return states, scalar.marginal.pmf(states)
    states = np.union1d(scalar.values, scalar.reference)
    counts = np.bincount(np.searchsorted(states, scalar.reference), minlength=len(states))
    return states, (counts + 1) / (len(scalar.reference) + 2)


def _stray_chain(scalar: Scalar) -> Finding:
    """A chain that mixes well in the wrong place, which pooled errors put down to slow mixing."""
    scores, label = scalar.scores, scalar.label
    z, df, description = 0.0, np.inf, ""
    stray = (np.abs(scores.mean(axis=1)) > 1) | (scores.std(axis=1) < 1 / 3)
    for chain in np.flatnonzero(stray & scalar.moves.any(axis=1)):
        series = np.stack([scores[chain], np.abs(scores[chain])])
        mixing = Mixing.no_better_than(*mixing_of(series[:, np.newaxis]))
        for each, moments in zip(series, ((0, 1), _FOLDED), strict=True):
            candidate = mean_z(each, *moments, len(each) / mixing.time)
            if abs(candidate) > abs(z):
                z, df = candidate, min(mixing.df, scalar.moves[chain].sum())
                low, high = np.quantile(scalar.uniform[chain], [0.05, 0.95])
                description = (
                    f"chain {chain} is stuck in one region, with nine in ten of its draws of "
                    f"{label} between the claimed {low:.1%} and {high:.1%} points"
                )
    return Finding((label,), "chain", "one chain apart", z, df, description, 2 * len(scores))


def _digits_to_tell_apart(one: float, other: float) -> int:
    return next((n + 1 for n in range(3, 16) if f"{one:.{n}g}" != f"{other:.{n}g}"), 4)
