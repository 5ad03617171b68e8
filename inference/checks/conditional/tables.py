"""The conditional of a discrete variable, such as a mixture's labels, as a table of probabilities.

A right formula rounds a probability of 1 - 1e-20 to 1 and its complement to 0. So only the
likely states are compared in logarithms, and the others as probabilities.
"""

import math

import numpy as np
from scipy.special import logsumexp

from ....core.laws.law import Law
from ....core.types import Array
from ...programs.held import Held
from ...programs.program import UnboundedError
from ..check import Check, Finding
from ..identity.tolerance import EPSILON, HALF_THE_DIGITS, POWERLESS
from . import findings

_MOST_CELLS = 1_000_000
_LIKELY = 1e-3
_JOINT_POINTS, _SINGLE_MOVES = 24, 120
_ROUNDINGS = 256


def check_table(held: Held, claim: Law, rng: np.random.Generator) -> Check | None:
    """None unless the claim is of one variable with finitely many states, entry by entry."""
    (name, variable), *others = held.variables.items()
    if others or not variable.discrete:
        return None
    try:
        low, high = held.range_of(name)
    except UnboundedError:
        return None
    marginals = [each for each in claim.marginals_of(name) if hasattr(each, "pmf")]
    if len(marginals) < variable.size or variable.size * (high.max() - low.min()) > _MOST_CELLS:
        return None
    states = np.arange(low.min(), high.max() + 1)
    chances = np.array([each.pmf(states) for each in marginals if each])
    return _Table(held, name, states, chances).check(rng)


class _Table:
    """`chances` has a row an entry and a column a state. A pick is a column for each row."""

    def __init__(self, held: Held, name: str, states: Array, chances: Array) -> None:
        self.held, self.name, self.states, self.chances = held, name, states, chances
        self.variable, self.rows = held.variables[name], np.arange(len(chances))
        self.mode = chances.argmax(axis=1)
        self.top, magnitude = self._evaluate(self.mode)
        self.rounding = _ROUNDINGS * EPSILON * magnitude

    def check(self, rng: np.random.Generator) -> Check:
        total = self.chances.sum(axis=1)
        if abs(total - 1).max() > 1e-6:
            row = int(abs(total - 1).argmax())
            label, low, high = self.variable.labels[row], *self.states[[0, -1]]
            return _found(findings.StrayMass(label, low, high, total[row]))
        if self.top == -math.inf:
            return _found(findings.ImpossibleMode())
        if not self.rounding < POWERLESS:
            return _found(findings.TableSwamped())
        likely = self.chances >= _LIKELY * self.chances.max(axis=1, keepdims=True)
        picks = (rng.uniform(size=(_JOINT_POINTS, *likely.shape)) * likely).argmax(axis=2)
        # The likely states of every entry are tried at once, and the others one at a time.
        wrong_pick = next((pick for pick in picks if not self._agrees(pick)), None)
        if wrong_pick is None:
            cells = np.argwhere(~likely)
        else:
            changed = np.flatnonzero(wrong_pick != self.mode)
            cells = np.column_stack([changed, wrong_pick[changed]])
        cells = rng.permutation(cells)[:_SINGLE_MOVES]
        for row, column in cells:
            if not self._agrees(np.where(self.rows == row, column, self.mode)):
                return _found(findings.WrongChances(), *self._correction(row))
        if wrong_pick is not None:
            return _found(findings.EntriesDepend(self.name))
        points = _JOINT_POINTS + len(cells)
        return _found(findings.Proportional(1, points)).adding(points=points)

    def _agrees(self, pick: Array) -> bool:
        """Whether both give the same odds of a pick against the claim's mode."""
        with np.errstate(divide="ignore"):
            odds = np.log(self.chances[self.rows, pick] / self.chances[self.rows, self.mode])
        claimed, implied = odds.sum(), self._evaluate(pick)[0] - self.top
        slack = self.rounding + HALF_THE_DIGITS
        if odds.min() >= math.log(_LIKELY):
            return bool(abs(claimed - implied) <= slack * (1 + abs(claimed)))
        return bool(abs(math.exp(claimed) - np.exp(np.minimum(implied, 1))) <= slack)

    def _correction(self, row: int) -> list[Finding]:
        """One entry's probabilities, with the others at the claim's mode."""
        if len(self.states) > 100 * _SINGLE_MOVES:
            return []
        picks = (np.where(self.rows == row, at, self.mode) for at in range(len(self.states)))
        logs = np.array([self._evaluate(pick)[0] for pick in picks])
        implied, claimed = np.exp(logs - logsumexp(logs)), self.chances[row]
        at = np.abs(implied - claimed).argmax()
        return [
            findings.WrongChance(
                self.variable.labels[row], self.states[at], claimed[at], implied[at]
            )
        ]

    def _evaluate(self, pick: Array) -> tuple[float, float]:
        return self.held.evaluate({self.name: self.states[pick].reshape(self.variable.shape)})[:2]


def _found(*found: Finding) -> Check:
    return Check("conditional", found)
