"""A tape at many points. Where one input changes, only what depends on it is run again."""

import numpy as np

from ....core.types import Array
from .kernel import FIRST_INPUT, compiled, forward


@compiled
def at_each(
    instructions: Array, values: Array, partials: Array, points: Array, outputs: Array, rows: Array
) -> None:
    for row in range(len(points)):
        forward(instructions, points[row], values, partials)
        for at in range(len(outputs)):
            rows[row, at] = values[outputs[at]]


@compiled
def dependents(instructions: Array, column: int, reached: Array, found: Array) -> int:
    """Put in `found` the places of the instructions that an input reaches, and count them."""
    count, reached[FIRST_INPUT + column] = 0, True
    for at in range(len(instructions)):
        row = instructions[at]
        if reached[row[2]] or reached[row[3]] or reached[row[4]]:
            reached[row[1]], found[count] = True, at
            count += 1
    return count


@compiled
def with_one_changed(
    instructions: Array,
    states: Array,
    partials: Array,
    column: int,
    new: Array,
    output: int,
    results: Array,
) -> None:
    """`states` has all the slots of each point, and is left as it was."""
    saved, slot = np.empty(len(instructions)), FIRST_INPUT + column
    for point in range(len(states)):
        values = states[point]
        for at in range(len(instructions)):
            saved[at] = values[instructions[at, 1]]
        old, values[slot] = values[slot], new[point]
        forward(instructions, new[:0], values, partials)
        results[point], values[slot] = values[output], old
        for at in range(len(instructions)):
            values[instructions[at, 1]] = saved[at]
