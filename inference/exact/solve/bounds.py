"""The limits that a model puts on a scalar, given the scalars before it, however it states them.

A rule converges slowly across a jump to -inf. So `a + b < 1` in a potential, or a uniform
likelihood, must shape the coordinates just as a prior's support does.
"""

import numpy as np
from scipy import sparse

from ....core.types import Array
from .circuit import ONE, Circuit, Whole, checked, select
from .expansion import degrees, expand

_MOST_PAIRS = 100
_SIGNS = {np.greater: 1, np.greater_equal: 1, np.less: -1, np.less_equal: -1}


def slacks(circuit: Circuit, terms: Array) -> Array:
    """Slots that are positive wherever all the terms are finite."""
    finite, holds, fails = np.zeros((3, circuit.size), dtype=bool)
    finite[terms] = True
    impossible = circuit.fixed & (circuit.values == -np.inf)
    found = [np.empty(0, np.intp)]
    for step in circuit.steps[::-1]:
        function, operands = step.function, step.operands
        needed, true, false = finite[step.slots], holds[step.slots], fails[step.slots]
        if sparse.issparse(function):
            finite[operands[0][(function.T @ needed) > 0]] = True
        elif function is np.add or function is np.subtract:
            finite[operands[0][needed]] = True
            finite[operands[function is np.add][needed]] = True
        elif function is checked:
            finite[operands[0][needed]] = holds[operands[1][needed]] = True
        elif function is select:
            for marks, kept, other in ((holds, *operands[1:]), (fails, *operands[:0:-1])):
                at = needed & impossible[other]
                marks[operands[0][at]] = finite[kept[at]] = True
        elif function is np.log:
            holds[operands[0][needed]] = True
            found.append(operands[0][needed])
        elif function is np.logical_and or function is np.multiply:
            holds[operands[0][true]] = holds[operands[1][true]] = True
        elif function is np.logical_or:
            fails[operands[0][false]] = fails[operands[1][false]] = True
        elif function is np.logical_not:
            fails[operands[0][true]] = holds[operands[0][false]] = True
        elif function in _SIGNS:
            high, low = operands[:: _SIGNS[function]]
            found.append(circuit.apply(np.subtract, high[true], low[true]))
            found.append(circuit.apply(np.subtract, low[false], high[false]))
    return np.unique(np.concatenate(found))


def breaks_of(circuit: Circuit, slot: Array, terms: Array) -> Array:
    """The values of one input at which the terms may have a kink or a jump, whatever the others."""
    used, found = np.zeros(circuit.size, dtype=bool), [np.empty(0, np.intp)]
    used[terms] = True
    for step in circuit.steps[::-1]:
        at = used[step.slots]
        is_elementwise = callable(step.function) and not isinstance(step.function, Whole)
        for each in step.operands if at.any() else ():
            used[each[at] if is_elementwise else each] = True
        if step.function is np.absolute or step.function is np.sign:
            found.append(step.operands[0][at])
        elif is_elementwise and step.function in (*_SIGNS, np.maximum, np.minimum):
            found.append(circuit.apply(np.subtract, *(each[at] for each in step.operands)))
    roots = _roots(circuit, slot, np.unique(np.concatenate(found)))[0]
    return np.unique(circuit.values[roots[circuit.fixed[roots]]])


def bounds_of(circuit: Circuit, slot: Array, positive: Array) -> tuple[Array, Array, Array]:
    """Lower and upper bounds of one input, and what must be positive whatever that input is."""
    roots, slopes, remaining = _roots(circuit, slot, positive)
    lower, upper = _binding(circuit, roots[slopes > 0], 1), _binding(circuit, roots[slopes < 0], -1)
    if len(lower) * len(upper) <= _MOST_PAIRS:
        remaining = np.append(remaining, circuit.apply(np.subtract, upper[:, None], lower))
    return lower, upper, remaining


def _roots(circuit: Circuit, slot: Array, slots: Array) -> tuple[Array, Array, Array]:
    """The roots and slopes of those slots that are linear in an input; and those free of it."""
    degree = degrees(circuit, slot)
    linear = slots[degree[slots] == 1]
    terms = expand(circuit, linear, degree > 0)
    own, rest = terms.where(terms.leaves != ONE), terms.where(terms.leaves == ONE)
    slopes = np.bincount(own.rows, own.weights, len(linear))
    slopes[own.rows[own.features != ONE]] = 0
    rest = rest.where(slopes[rest.rows] != 0)
    roots = circuit.combine(
        rest.rows, -rest.weights / slopes[rest.rows], rest.features, len(linear)
    )
    return roots[slopes != 0], slopes[slopes != 0], slots[degree[slots] == 0]


def _binding(circuit: Circuit, limits: Array, sign: int) -> Array:
    """Of the constants, only the tightest."""
    tightest = np.max(sign * circuit.values[limits[circuit.fixed[limits]]], initial=-np.inf)
    constant = circuit.constant([sign * tightest] * bool(np.isfinite(tightest)))
    return np.append(np.unique(limits[~circuit.fixed[limits]]), constant).astype(np.intp)
