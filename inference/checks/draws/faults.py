"""What no working sampler does: leave the support, stand still, or repeat itself.

These need no Monte Carlo error, which is just what they would make meaningless.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import betaln

from ....core.laws.law import Law
from ....core.system.exclusive import quietly
from ....core.types import Array
from .findings import Copied, Outside, OutsideJointly, Repeated, Stuck, Wild
from .mixing import mixing_of
from .scalars import Scalar

_SHORTEST_STANDSTILL = 20
_SLOWEST_UNSEEN = 10
_REPEATED_STRETCH = 32
_JOINT_POINTS = 40


def outside_support(scalar: Scalar) -> Outside | None:
    values = scalar.values
    if scalar.fixed_value is not None:
        outside = ~np.isclose(values, scalar.fixed_value, rtol=1e-6, atol=1e-12)
    elif scalar.marginal is None:
        outside = (values % 1 != 0) & scalar.discrete
    elif scalar.discrete:
        states = np.unique(values)
        with np.errstate(divide="ignore"):
            outside = np.isin(values, states[scalar.marginal.logpmf(states) == -np.inf])
    else:
        low, high = scalar.marginal.support()
        outside = (values < low - 1e-12 * abs(low)) | (values > high + 1e-12 * abs(high))
    if not outside.any():
        return None
    chain, draw = np.argwhere(outside)[0]
    return Outside(
        scalar.label, int(outside.sum()), scalar.name_of(values[chain, draw]), chain, draw
    )


def outside_joint_support(
    claim: Law,
    draws: Mapping[str, Array],
    reference: Mapping[str, Array],
    scalars: Sequence[Scalar],
) -> OutsideJointly | None:
    """For scalars with no marginal to ask: the joint density at their most extreme draws."""
    lacking = [
        each.values for each in scalars if each.marginal is None and each.fixed_value is None
    ]
    if not lacking:
        return None
    extremes = [int(pick(values)) for values in lacking for pick in (np.argmin, np.argmax)]
    spaced = np.linspace(0, lacking[0].size - 1, _JOINT_POINTS).astype(int)
    for at in dict.fromkeys([*extremes[:_JOINT_POINTS], *spaced]):
        chain, draw = np.unravel_index(at, lacking[0].shape)
        point = {name: _unrounded(draws[name][chain, draw], reference[name]) for name in reference}
        floats = [value for value in point.values() if value.dtype.kind == "f"]
        if any((value == 0).any() or ((value == 1).any() and value.size > 1) for value in floats):
            continue
        try:
            with quietly():
                impossible = claim.log_density(point) == -math.inf
        except ValueError:
            continue
        if impossible:
            return OutsideJointly(point, int(chain), int(draw))
    return None


def _unrounded(value: Array, reference: Array) -> Array:
    """A stored simplex sums to one only as far as its digits go."""
    value = np.asarray(value).astype(reference.dtype)
    simplex = (
        value.ndim and value.dtype.kind == "f" and np.allclose(reference[:20].sum(-1), 1, 0, 1e-12)
    )
    if simplex and np.allclose(value.sum(-1), 1, 0, 1e-2):
        return np.asarray(value / value.sum(-1, keepdims=True))
    return value


def wild_draw(scalar: Scalar, false_alarm_rate: float) -> Wild | None:
    """A draw too far out to occur even once. The union bound holds under any autocorrelation."""
    if scalar.marginal is None:
        return None
    below, upto = scalar.cdf_step
    wild = np.minimum(upto, 1 - below) < false_alarm_rate / (2 * scalar.values.size)
    if not scalar.discrete:
        # Stored draws round onto an edge from much further in.
        low, high = scalar.marginal.support()
        wild &= (low < scalar.values) & (scalar.values < high)
    if not wild.any():
        return None
    chain, draw = np.argwhere(wild)[0]
    return Wild(scalar.label, wild.sum(), scalar.name_of(scalar.values[chain, draw]), chain, draw)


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
        time = mixing_of(visits[np.newaxis].astype(float))[0].time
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
    if scalar.discrete:
        return None
    visited = scalar.values[:, 1:][scalar.moves]
    distinct = len(np.unique(visited))
    if distinct > 0.9 * len(visited) or len(visited) < 2 * _REPEATED_STRETCH or distinct < 3:
        return None
    stretches = sliding_window_view(visited, _REPEATED_STRETCH)
    repeated = 1 - len({stretch.tobytes() for stretch in stretches}) / len(stretches)
    return Repeated(scalar.label, repeated) if repeated >= 0.1 else None
