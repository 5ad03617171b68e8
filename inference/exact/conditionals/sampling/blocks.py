"""Variables that are jointly normal, drawn together: a few small ones and one of any size."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import sympy as sp

from .....core.types import Array
from .....core.variables import Values
from ..algebra.collecting import monomials
from ..formula import Formula
from ..laws import MultivariateNormal
from .moves import Draw, Move

_MOST_SCALARS, _MOST_WORK = 24, 2_000_000
_STEP = 1e4
"""The gradient is linear, so a long step finds its slope with the least rounding."""


class GaussianBlock(Move):
    """With `large` at its conditional mean, the gradient in the others is their marginal's."""

    kind = "joint normal draws of"

    def __init__(self, large: Formula, small: Sequence[Formula]) -> None:
        self._large, self._small = large, small
        self.names = [each.name for each in (*small, large)]
        self._ends = np.cumsum([each.joint.variables[each.name].size for each in small])
        self._draws = [Draw(each) for each in (*small, large)]

    def update(self, state: Values, count: int, rng: np.random.Generator) -> None:
        draws = self._draws
        # Where rounding leaves the marginal precision indefinite, they move one by one.
        with suppress(np.linalg.LinAlgError):
            self._place(state, self._marginal_draw(state, count, rng))
            draws = draws[-1:]
        for draw in draws:
            draw.update(state, count, rng)

    def _marginal_draw(self, state: Values, count: int, rng: np.random.Generator) -> Array:
        here = np.hstack([state[each.name].reshape(count, -1) for each in self._small])
        size, steps = here.shape[1], _STEP * (1 + np.abs(here))
        needed = set().union(
            *(each.given | {*each.changing} for each in (self._large, *self._small))
        )
        trial = state | {name: np.repeat(state[name], size + 1, axis=0) for name in needed}
        self._place(
            trial,
            (here[:, np.newaxis] + np.eye(size + 1, size, -1) * steps[:, np.newaxis]).reshape(
                -1, size
            ),
        )
        points = count * (size + 1)
        trial[self._large.name] = self._large.for_model(self._large.at(trial, points).mean)
        slopes = np.hstack([_gradient(each, trial, points) for each in self._small]).reshape(
            count, -1, size
        )
        precision = (slopes[:, :1] - slopes[:, 1:]) / steps[..., np.newaxis]
        return np.asarray(
            here + MultivariateNormal((precision + precision.mT) / 2, slopes[:, 0]).draw(rng)
        )

    def _place(self, state: Values, flat: Array) -> None:
        for each, part in zip(self._small, np.split(flat, self._ends[:-1], axis=1), strict=True):
            state[each.name] = part.reshape(len(flat), *each.joint.variables[each.name].shape)


def _gradient(formula: Formula, points: Values, count: int) -> Array:
    first, second = formula.arguments(points, count)
    x = formula.for_members(points[formula.name])
    slope = second * (first - x) if formula.family == "Normal" else second - np.matvec(first, x)
    return formula.for_model(slope).reshape(count, -1)


def gaussian_blocks(formulas: Mapping[str, Formula]) -> list[GaussianBlock]:
    """Each of the larger normal variables, with the small ones that it is linked to."""
    normal = [
        x
        for x in formulas.values()
        if x.family in ("Normal", "MultivariateNormal") and not x.one_at_a_time
    ]
    sizes = {each.name: each.joint.variables[each.name].size for each in normal}
    normal.sort(key=lambda each: sizes[each.name])
    blocks: list[GaussianBlock] = []
    for large in reversed(normal):
        chosen = [large]
        for each in normal * 2 if not any(large.name in block.names for block in blocks) else ():
            scalars = sum(sizes[x.name] for x in (*chosen[1:], each))
            is_cheap = (
                scalars <= _MOST_SCALARS
                and scalars * len(chosen) * large.joint.program.rows <= _MOST_WORK
            )
            is_linked = each not in chosen and any(each.name in x.given for x in chosen)
            if is_cheap and is_linked and _is_quadratic([*chosen, each]):
                chosen.append(each)
        if len(chosen) > 1:
            blocks.append(GaussianBlock(large, chosen[1:]))
    return blocks


def _is_quadratic(formulas: Sequence[Formula]) -> bool:
    """Given that all but the last are jointly normal already."""
    joint = formulas[0].joint
    symbols = {joint.names.symbols[each.name] for each in formulas}
    return all(
        sum(factor.as_base_exp()[1] for factor in sp.Mul.make_args(monomial.statistic)) <= 2
        for term in joint.involving(formulas[-1].name)
        for monomial in monomials(term.log_density, symbols, joint.names.binary)
    )
