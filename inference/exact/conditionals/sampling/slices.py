"""Slice steps (Neal, 2003) for variables with no formula, on the terms that involve them."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import sympy as sp

from .....core.types import Array
from .....core.variables import Values
from ..algebra.atoms import free, indices_for
from ..algebra.sums import summands
from ..confirming import BROKEN, agree, batched
from ..entries import for_entry
from ..formula import Formula
from ..reading.joint import Joint
from .moves import Draw, Move

type Density = Callable[[Values, int], Array]

_MOST_IN_TURN, _MOST_SHRINKS = 6, 200
_WIDTH_IN_STEPS, _LEARNING = 10, 0.1


class Slice(Move):
    """`density` gives a value for each entry if they are independent, and otherwise their total."""

    kind = "slice steps for"

    def __init__(self, joint: Joint, name: str, density: Density, in_turn: bool) -> None:
        self.names, self.density = [name], density
        size = joint.variables[name].size
        self._in_logs, self._widths = joint.names.symbols[name].is_positive, np.full(size, 3.0)
        self._turns = [slice(at, at + 1) for at in range(size)] if in_turn else [slice(None)]

    def update(self, state: Values, count: int, rng: np.random.Generator) -> None:
        for turn in self._turns:
            self._step(state, count, turn, rng)

    def _step(self, state: Values, count: int, turn: slice, rng: np.random.Generator) -> None:
        name = self.names[0]
        entries = state[name].reshape(count, -1).copy()
        state[name] = entries.reshape(state[name].shape)

        def height(u: Array) -> Array:
            entries[:, turn] = np.exp(u) if self._in_logs else u
            return self.density(state, count).reshape(u.shape) + (u if self._in_logs else 0)

        start = np.log(entries[:, turn]) if self._in_logs else entries[:, turn].copy()
        level = height(start) - rng.standard_exponential(start.shape)
        low = start - self._widths[turn] * rng.uniform(size=start.shape)
        high, found, waiting = low + self._widths[turn], start, np.ones(start.shape, bool)
        for _ in range(_MOST_SHRINKS):
            trial = np.where(waiting, low + (high - low) * rng.uniform(size=start.shape), found)
            heights = height(trial)
            accepted = waiting & (heights >= level) & (heights < np.inf)
            found, waiting = np.where(accepted, trial, found), waiting & ~accepted
            if not waiting.any():
                break
            low, high = np.where(trial < start, trial, low), np.where(trial < start, high, trial)
        entries[:, turn] = np.exp(found) if self._in_logs else found
        if self.is_tuning:
            wanted = _WIDTH_IN_STEPS * np.abs(found - start).mean(axis=0)
            self._widths[turn] += _LEARNING * (wanted - self._widths[turn])


class CollapsedSlice(Slice):
    """A scalar's marginal is the joint over the conditional of `inner`, at any value of that."""

    def __init__(self, name: str, inner: Formula, changing: Sequence[str]) -> None:
        whole = _total(inner.joint, [name, inner.name], changing)

        def marginal(state: Values, count: int) -> Array:
            try:
                members = inner.at(state, count)
            except np.linalg.LinAlgError:
                # One chain's trial is out of range, which must not decide for the others.
                each = [
                    {x: v[at % len(v)][np.newaxis] for x, v in state.items()} for at in range(count)
                ]
                return (
                    np.hstack([marginal(x, 1) for x in each]) if count > 1 else np.full(1, -np.inf)
                )
            x = members.mean if "Normal" in inner.family else inner.for_members(state[inner.name])
            joint = whole(state | {inner.name: inner.for_model(x)}, count)
            return np.asarray(joint - members.log_density(x).reshape(count, -1).sum(axis=1))

        super().__init__(inner.joint, name, marginal, in_turn=False)
        self._inner = Draw(inner)

    @staticmethod
    def suits(name: str, inner: Formula) -> bool:
        variables = inner.joint.variables
        is_whole = inner.family in (
            "Normal",
            "MultivariateNormal",
            "Gamma",
            "InverseGamma",
            "Beta",
            "Dirichlet",
        )
        is_array = variables[inner.name].size > 1 and not inner.one_at_a_time
        return is_whole and is_array and name in inner.given and not variables[name].discrete

    def update(self, state: Values, count: int, rng: np.random.Generator) -> None:
        super().update(state, count, rng)
        self._inner.update(state, count, rng)

    def __str__(self) -> str:
        return f"{self.names[0]} (with {self._inner} integrated out)"


def slice_for(
    joint: Joint, name: str, changing: Sequence[str], points: list[Values]
) -> Slice | None:
    """None if slices do not suit it, or its terms differ from the program's between two points."""
    variable = joint.variables[name]
    if variable.support not in ("real", "positive", "interval") or name in joint.unreadable:
        return None
    with suppress(*BROKEN, MemoryError), np.errstate(all="ignore"):
        density = _by_entry(joint, name, changing)
        if density or variable.size <= _MOST_IN_TURN:
            move = Slice(
                joint, name, density or _total(joint, [name], changing), in_turn=not density
            )
            pair = points[0], points[0] | {name: points[1][name]}
            data = {each: joint.names.data[each] for each in changing}
            here, there = (move.density(batched(point | data), 1).sum() for point in pair)
            return move if agree(there - here, *map(joint.evaluate, pair)) else None
    return None


def _by_entry(joint: Joint, name: str, changing: Sequence[str]) -> Density | None:
    names, place, value = joint.names, indices_for(joint.variables[name].shape), sp.Dummy()
    terms = [(term.source, term.log_density) for term in joint.involving(name)]
    if not place or any(name in joint.hidden_in(term) for _, term in terms):
        return None
    expr = sp.Add(*(term for _, term in for_entry(joint, name, place, value, terms)))
    if names.symbols[name] in free(expr):
        return None
    letters = names.letters([at for at in place if at != 0])
    expr = names.finished(expr.xreplace({value: names.entry(name, place)}), letters)
    ranges = {letter: range(at.length) for at, letter in letters.items()}
    function = joint.function([(expr, list(ranges))], ranges, changing)
    return lambda state, count: function(state, count)[0]


def _total(joint: Joint, variables: list[str], changing: Sequence[str]) -> Density:
    symbols = {joint.names.symbols[name] for name in (*variables, *joint.graph.opaque)}
    parts = [x for term in joint.involving(*variables) for x in summands(term.log_density, symbols)]
    function = joint.function([(joint.names.finished(sp.Add(*parts), {}), [])], {}, changing)
    return lambda state, count: function(state, count)[0]
