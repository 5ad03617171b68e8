"""The right formula, for a verdict that failed. Only then does a verdict load SymPy."""

from collections.abc import Sequence
from contextlib import suppress
from textwrap import indent

from ..programs.program import Program

_MOST_VARIABLES, _MOST_ROWS = 12, 200_000


def is_quick_to_derive(program: Program, count: int) -> bool:
    """Whether there is a graph to read, and `count` of its variables are worth the wait."""
    return hasattr(program, "graph") and count <= _MOST_VARIABLES and program.rows <= _MOST_ROWS


def right_formulas(program: Program, labels: Sequence[str] = ()) -> list[str]:
    """A note with the full conditional of one variable or, given none, the posterior."""
    names = [x if x in program.variables else x.rpartition("[")[0] for x in labels]
    if len(names) > 1 or not is_quick_to_derive(program, len(names or program.variables)):
        return []
    from ..exact.conditionals import find

    text = ""
    with suppress(Exception):  # The verdict stands without a formula.
        found = find(program, names or list(program.variables))
        text = "".join(map(str, found.values())) if names else found.posterior()
    return [f"The right formula is\n{indent(text, '    ')}"] if text else []
