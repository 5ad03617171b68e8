"""In which variables, and which of their entries, two densities differ."""

import math
from collections.abc import Sequence

import numpy as np

from ....core.types import Array
from ....core.variables import ENTRYWISE, Values
from .comparison import Comparison
from .findings import Located
from .points import MANY_ROWS

_DONORS, _SHOWN = 3, 3
_ONE_BY_ONE = 64
_NOTABLE = 0.25
"""The share of the worst entry's effect that earns another a mention."""


def locate(comparison: Comparison) -> Located | None:
    """From a typical point, each variable and then each entry moves alone to another's value."""
    program = comparison.program
    departing = [comparison.points[at] for at in comparison.worst_first[:_DONORS]]
    base = next((x for x in comparison.anchors if all(x is not y for y in departing)), None)
    if base is None:
        return None
    donors = comparison.anchors[-_DONORS:] if comparison.varies else departing
    moves = [[base | {name: donor[name]} for donor in donors] for name in program.variables]
    effects = _effects(comparison, base, moves) if len(moves) > 1 else np.ones(1)
    names = [list(program.variables)[at] for at in np.argsort(-effects) if effects[at] > 0]
    if not names:
        return None
    entries = {name: _worst_entries(comparison, base, name, donors) for name in names[:_SHOWN]}
    return Located(tuple(names), {name: found for name, found in entries.items() if found})


def culprit(comparison: Comparison, base: Values, point: Values, side: int) -> Values:
    """As little of a `point` as makes one side rule out the `base`, by name or by label."""

    def is_ruled_out(moved: Values) -> bool:
        return bool(comparison.heights([moved])[0, side] == -math.inf)

    for name, variable in comparison.program.variables.items():
        if not is_ruled_out(base | {name: point[name]}) or is_ruled_out(base):
            continue
        entries = np.arange(variable.size)
        while len(entries) > 1 and variable.support in ENTRYWISE:
            halves = np.array_split(entries, 2)
            guilty = (x for x in halves if is_ruled_out(_moved(base, name, x, point[name])))
            if (half := next(guilty, None)) is None:
                break
            entries = half
        if len(entries) > 1:
            return {name: point[name]}
        return {variable.labels[entries[0]]: np.ravel(point[name])[entries[0]]}
    return point


def _worst_entries(
    comparison: Comparison, base: Values, name: str, donors: Sequence[Values]
) -> tuple[str, ...]:
    """Nothing, if they are many and alike."""
    variable, values = comparison.program.variables[name], [donor[name] for donor in donors]
    if variable.size == 1 or variable.support not in ENTRYWISE:
        return ()
    entries = np.arange(variable.size)
    while len(entries) > (8 if comparison.program.rows > MANY_ROWS else _ONE_BY_ONE):
        halves = np.array_split(entries, 2)
        moves = [[_moved(base, name, half, each) for each in values] for half in halves]
        entries = halves[_effects(comparison, base, moves).argmax()]
    if comparison.varies:
        # So that every entry moves about as far, for its spread.
        typical = [point[name] for point in comparison.anchors]
        values = list(np.quantile(typical, [0.05, 0.95], axis=0, method="nearest"))
    moves = [[_moved(base, name, at, each) for each in values] for at in entries[:, None]]
    effects = _effects(comparison, base, moves)
    notable = [at for at in np.argsort(-effects) if effects[at] > _NOTABLE * effects.max()]
    if len(notable) > max(len(entries) / 2, 1):
        return ()
    return tuple(variable.labels[entries[at]] for at in notable[:_SHOWN])


def _effects(comparison: Comparison, base: Values, moves: Sequence[Sequence[Values]]) -> Array:
    """How much the difference varies over each row of moves, beyond what rounding allows."""
    heights = comparison.heights([base, *(point for row in moves for point in row)])
    with np.errstate(invalid="ignore"):
        model, claim = (heights[1:] - heights[0]).reshape(len(moves), -1, 2).transpose(2, 0, 1)
        rounding = 2 * comparison.resolution + comparison.relative_error * np.abs(claim)
        changes = np.where(np.abs(model - claim) > rounding, model - claim, 0)
    changes[~np.isfinite(changes)] = 0
    return np.asarray(changes.max(axis=1, initial=0) - changes.min(axis=1, initial=0))


def _moved(base: Values, name: str, entries: Array, donor: Array) -> Values:
    value = np.array(base[name], dtype=np.result_type(base[name], donor))
    value.flat[entries] = np.ravel(donor)[entries]
    return base | {name: value}
