"""What no working sampler does: go wild, stand still, or repeat itself.

These need no Monte Carlo error, which is just what they would make meaningless.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import betaln

from ....core.types import Array
from ...draws.means import means_of
from .findings import Copied, Repeated, Stuck, Wild
from .scalars import Scalar

_SHORTEST_STANDSTILL = 20
_SLOWEST_UNSEEN = 10
_REPEATED_STRETCH = 32
_TAILS = np.array([1e-2, 1e-3, 1e-4])


def wild_draw(scalar: Scalar, false_alarm_rate: float) -> Wild | None:
    """A draw too far out to occur even once. The union bound holds under any autocorrelation."""
    if scalar.marginal is None:
        return None
    below, upto = scalar.cdf_step
    wild = np.minimum(upto, 1 - below) < (chance := false_alarm_rate / (2 * scalar.values.size))
    if not scalar.discrete:
        # Stored draws round onto an edge from much further in.
        low, high = scalar.marginal.support()
        wild &= (low < scalar.values) & (scalar.values < high)
        if scalar.claim_error and wild.any():
            low, high = (_carried_on(scalar.marginal.ppf(x), chance) for x in (_TAILS, 1 - _TAILS))
            wild &= (scalar.values < low) | (high < scalar.values)
    if not wild.any():
        return None
    chain, draw = np.argwhere(wild)[0]
    first = scalar.name_of(scalar.values[chain, draw])
    return Wild(scalar.label, wild.sum(), first, chain, scalar.draws.burn_in + draw)


def _carried_on(quantiles: Array, chance: float) -> float:
    """A numerical tail ends with its last node, so its quantiles are continued by decades."""
    inner, outer = np.diff(quantiles)
    growth = max(outer / inner, 1) if inner else 1
    return float(quantiles[-1] + outer * (growth ** np.arange(1, np.log10(1e-2 / chance))).sum())


def never_moves(scalar: Scalar, false_alarm_rate: float) -> Stuck | None:
    """Constant chains, where even a slow sampler would have left.

    They say nothing of their own speed, so the sampler is credited with a fresh draw in ten steps.
    """
    if scalar.moves.any():
        return None
    below, upto = scalar.cdf_step
    mass, (chains, draws) = (upto - below)[:, 0], scalar.values.shape
    if math.exp(-np.sum(1 - mass) * draws / _SLOWEST_UNSEEN) > false_alarm_rate:
        return None
    chain = mass.argmin()
    stuck = _stuck(scalar, int(chain), scalar.values[chain, 0], mass[chain], draws)
    return replace(stuck, so_are_the_others=chains > 1)


def standstill(scalar: Scalar, false_alarm_rate: float) -> Stuck | None:
    """A value kept for half a chain, which neither its probability nor the other moves explain."""
    chains, draws = scalar.values.shape
    shortest = max(draws // 2, _SHORTEST_STANDSTILL)
    if not scalar.moves.any() or (~scalar.moves).sum(axis=1).max() < shortest - 1:
        return None
    starts = np.flatnonzero(np.column_stack([np.ones(chains, dtype=bool), scalar.moves]))
    lengths = np.diff(starts, append=scalar.values.size)
    values, long = scalar.values.ravel()[starts], lengths >= shortest
    below, upto = scalar.cdf_step
    moving = np.setdiff1d(np.arange(chains), starts[long] // draws)
    for run in np.flatnonzero(long):
        mass = float((upto - below).flat[starts[run]])
        # Visits to a state come in clusters, so a stay is worth only its effective draws.
        visits = scalar.values[moving if len(moving) else slice(None)] == values[run]
        time = means_of(visits[np.newaxis]).time[0]
        if mass ** (lengths[run] / time) > false_alarm_rate:
            continue
        # The chance of so long a stay, at the rate at which the sampler leaves elsewhere.
        others = ~long & ((values == values[run]) | (not scalar.discrete))
        left, stayed = others.sum() + 1, (lengths[others] - 1).sum() + 1
        chance = math.exp(betaln(left, stayed + lengths[run]) - betaln(left, stayed))
        if chance < false_alarm_rate:
            return _stuck(scalar, starts[run] // draws, values[run], mass, lengths[run])
    return None


def _stuck(scalar: Scalar, chain: int, value: float, mass: float, draws: int) -> Stuck:
    return Stuck(
        scalar.label, chain, scalar.name_of(value), draws, mass if scalar.discrete else None
    )


def copied_chains(scalar: Scalar) -> Copied | None:
    """Two chains with the same innovations, as when they share a seed."""
    moves = scalar.moves.sum(axis=1)
    if len(moves) < 2 or moves.max() < 40:
        return None
    steps = np.mean(scalar.cdf_step, axis=0)
    steps = steps - steps.mean(axis=1, keepdims=True)
    now, before = steps[:, 1:], steps[:, :-1]
    with np.errstate(invalid="ignore", divide="ignore"):
        memory = (now * before).sum(axis=1, keepdims=True) / (before**2).sum(axis=1, keepdims=True)
        alike = np.nan_to_num(np.corrcoef(now - memory * before))
    # A discrete chain that nearly always flips has few surprises, like one that seldom moves.
    events = np.minimum(moves, scalar.moves.shape[1] - moves) if scalar.discrete else moves
    evidence = np.triu(alike, 1) * np.sqrt(np.minimum.outer(events, events)) * (alike > 0.5)
    one, other = np.unravel_index(evidence.argmax(), evidence.shape)
    if evidence[one, other] < 7:
        return None
    return Copied(scalar.label, (int(one), int(other)), float(alike[one, other]))


def repetition(scalar: Scalar) -> Repeated | None:
    """The same stretch of values twice, within a chain or across chains at an offset."""
    if scalar.discrete or scalar.coarse:
        return None
    visited = scalar.values[:, 1:][scalar.moves]
    distinct = len(np.unique(visited))
    if distinct > 0.9 * len(visited) or len(visited) < 2 * _REPEATED_STRETCH or distinct < 3:
        return None
    stretches = sliding_window_view(visited, _REPEATED_STRETCH)
    repeated = 1 - len({stretch.tobytes() for stretch in stretches}) / len(stretches)
    return Repeated(scalar.label, repeated) if repeated >= 0.1 else None
