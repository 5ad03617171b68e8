"""Draws that the claim rules out, by more than their rounding explains."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ....core.laws.law import Law
from ....core.system.exclusive import quietly
from ....core.types import Array
from ....core.variables import Values
from ...draws.draws import Draws
from .findings import Outside, OutsideJointly
from .scalars import Scalar

_JOINT_POINTS = 40


def outside_support(scalar: Scalar) -> Outside | None:
    values = scalar.values
    slack = 0 if scalar.rounding.exact else scalar.rounding.step(values)
    if scalar.fixed_value is not None:
        outside = ~np.isclose(values, scalar.fixed_value, rtol=1e-6, atol=1e-12 + slack)
    elif scalar.marginal is None:
        outside = (values % 1 != 0) & scalar.discrete
    elif scalar.discrete:
        states = np.unique(values)
        with np.errstate(divide="ignore"):
            outside = np.isin(values, states[scalar.marginal.logpmf(states) == -np.inf])
    else:
        low, high = scalar.marginal.support()
        outside = (values + slack < low - 1e-12 * abs(low)) | (
            values - slack > high + 1e-12 * abs(high)
        )
    if not outside.any():
        return None
    chain, draw = np.argwhere(outside)[0]
    first = scalar.name_of(values[chain, draw])
    return Outside(scalar.label, int(outside.sum()), first, chain, scalar.draws.burn_in + draw)


def outside_joint_support(
    claim: Law,
    draws: Draws,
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
        point = {name: draws.values[name][chain, draw] for name in reference}
        point = {name: _unrounded(point[name], reference[name]) for name in reference}
        floats = [value for value in point.values() if value.dtype.kind == "f"]
        if any((value == 0).any() or ((value == 1).any() and value.size > 1) for value in floats):
            continue
        try:
            with quietly():
                impossible = claim.log_density(point) == -math.inf
                impossible &= claim.log_density(_inwards(point, draws, reference)) == -math.inf
        except ValueError:
            continue
        if impossible:
            return OutsideJointly(point, int(chain), draws.burn_in + int(draw))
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


def _inwards(point: Values, draws: Draws, reference: Mapping[str, Array]) -> Values:
    """A few steps of rounding towards the centre, from where a stored draw may have come."""
    real = {name: each[:200] for name, each in reference.items() if each.dtype.kind == "f"}
    steps = [
        np.max(draws.rounding[name].step(point[name]) / np.where(sd > 0, sd, np.inf))
        for name, each in real.items()
        if not draws.rounding[name].exact and (sd := each.std(axis=0)).any()
    ]
    share = min(10 * max(steps, default=0), 0.5)
    return point | {
        x: point[x] + share * (each.mean(axis=0) - point[x]) for x, each in real.items()
    }
