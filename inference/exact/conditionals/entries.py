"""The terms in which one entry of a variable occurs. For a discrete one, they are its formula."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy as sp

from ...programs.program import UnboundedError
from . import laws
from .algebra.atoms import (
    ONE,
    ZERO,
    Expr,
    equal,
    free,
    index,
    indices_for,
)
from .algebra.collecting import (
    at_entry,
    by_cases,
)
from .algebra.powers import exponential
from .algebra.sums import summands
from .formula import Formula, NoFormulaError, Parameter
from .reading.joint import Joint

type Place = tuple[Expr, ...]
type Terms = Sequence[tuple[str, Expr]]

_MOST_STATES = 1_000_000


def for_entry(joint: Joint, name: str, place: Place, value: Expr, terms: Terms) -> Terms:
    """The terms in which one entry occurs, with `value` in its place."""
    entry, symbol = joint.names.entry(name, place), joint.names.symbols[name]
    return [
        (source, at_entry(part, entry, value))
        for source, term in terms
        for part in summands(term, {symbol})
    ]


def categorical(joint: Joint, name: str, terms: Terms) -> Formula:
    try:
        low, high = joint.range_of(name)
    except UnboundedError:
        raise NoFormulaError("states") from None
    states = range(int(low.min()), int(high.max()) + 1)
    if states.start < 0 or len(states) > _MOST_STATES:
        raise NoFormulaError("states")
    names, place, state = joint.names, indices_for(joint.variables[name].shape), index(states.stop)
    unknowns = {state, *(names.symbols[each] for each in joint.variables)}
    letters = names.letters([at for at in place if at != 0])
    letters |= names.letters([state], letters.values(), "k")

    def cases(term: Expr) -> Expr:
        if joint.kind(name) == "Bernoulli":
            return sum(equal(state, x) * term.xreplace({state: x}) for x in (ZERO, ONE))
        return by_cases(term, {state}, names.binary)

    log_weight = sp.Add(*(
        names.finished(piece, letters)
        for _, term in for_entry(joint, name, place, state, terms)
        for part in summands(cases(term), {state})
        for piece in summands(part, unknowns)
        if state in free(piece)
    ))  # fmt: skip
    ranges = {letters[at]: range(at.length) for at in letters} | {letters[state]: states}
    weight = Parameter(exponential(log_weight), (letters[state],))
    make = partial(laws.Categorical, first=states.start)
    letter_place = tuple(letters.get(at, at) for at in place)
    formula = Formula(joint, name, letter_place, ranges, "Categorical", {"weight": weight}, make)
    return replace(formula, collected=[(log_weight, ONE)])
