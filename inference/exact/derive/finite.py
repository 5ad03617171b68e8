"""Discrete variables with finitely many states: a table of probabilities."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import log_softmax

from ....core.laws.families.family import OUTSIDE, Marginal
from ....core.types import Array
from ...programs.start import MAX_STATES
from .block import Block
from .target import Surveyed, not_conjugate, too_large

_CONTEXTS = 2


class Finite(Block[Any]):
    """`states` has a row for each joint state, possible or not."""

    def __init__(self, places: Array, states: Array, log_chances: Array) -> None:
        super().__init__(None, places)
        self.states, self.log_chances = states, log_chances

    @cached_property
    def _by_state(self) -> dict[tuple[float, ...], float]:
        return dict(zip(map(tuple, self.states.tolist()), self.log_chances, strict=True))

    def terms(self, x: Array) -> Array:
        known = self._by_state.get(tuple(x[self.places].tolist()))
        return OUTSIDE if known is None else np.array([known])

    def draw(self, draws: Array, rng: np.random.Generator) -> None:
        draws[:, self.places] = rng.choice(self.states, len(draws), p=np.exp(self.log_chances))

    def mode(self, x: Array) -> None:
        x[self.places] = self.states[self.log_chances.argmax()]

    def stray(self, x: Array, step: Array) -> None:
        """Any step picks some possible state, however improbable, and none picks the mode."""
        possible = np.flatnonzero(self.log_chances > -np.inf)
        distance = step[self.places[0]]
        picked = possible[hash(distance) % len(possible)] if distance else self.log_chances.argmax()
        x[self.places] = self.states[picked]

    def marginals(self) -> Iterator[Marginal]:
        for column in self.states.T:
            values, which = np.unique(column, return_inverse=True)
            chances = np.bincount(which, np.exp(self.log_chances))
            yield Marginal(stats.rv_discrete, {"values": (values, chances / chances.sum())})


def fit_finite(target: Surveyed, x: Array) -> list[Finite]:
    """One joint table or, if that is too large, a table apiece for the independent entries."""
    places = target.layout.scalars("discrete")
    if not places.size:
        return []
    bounds = [target.ranges[each.name] for each in target.variables.values() if each.discrete]
    low, high = (np.concatenate([np.ravel(pair[end]) for pair in bounds]) for end in (0, 1))
    choices = {at: range(a, b + 1) for at, a, b in zip(places, low, high, strict=True)}
    if (total := sum(map(len, choices.values()))) > MAX_STATES:
        raise too_large(total, "states of discrete variables", MAX_STATES)

    def table(context: Array, entries: Sequence[int]) -> Finite:
        return _enumerate(target, context, np.array(entries), [choices[at] for at in entries])

    if math.prod(map(len, choices.values())) <= MAX_STATES:
        return [table(x, list(places))]
    singles = [table(x, [at]) for at in places]
    # An impossible state may be possible in company, which changing one entry would never show.
    free = [single for single in singles if np.isfinite(single.log_chances).all()]
    rng = np.random.default_rng(0)
    for _ in range(_CONTEXTS):
        context = x.copy()
        for single in free:
            context[single.places] = rng.choice(single.states)
        noise = 1e-12 * target.measure(context)[1]
        free = [
            single
            for single in free
            if np.allclose(
                table(context, [*single.places]).log_chances, single.log_chances, 0, noise
            )
        ]
    linked = sorted(set(places) - {single.places[0] for single in free})
    if (joint := math.prod(len(choices[at]) for at in linked)) > MAX_STATES:
        raise too_large(joint, "joint states of dependent discrete variables", MAX_STATES)
    return free + ([table(x, linked)] if linked else [])


def _enumerate(target: Surveyed, x: Array, places: Array, choices: Sequence[range]) -> Finite:
    states, moved = np.array(list(product(*choices))), x.copy()
    values = np.empty(len(states))
    for row, state in enumerate(states):
        moved[places] = state
        values[row] = target.measure(moved)[0]
    if not (values < np.inf).all():
        raise not_conjugate(
            f"its log density is not a number for some {target.layout.name(places)}"
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        return Finite(places, states, log_softmax(values))
