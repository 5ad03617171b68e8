"""A full conditional in symbols, and the distribution that it gives at a point."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....core.types import Array
from .algebra.atoms import Expr, Log
from .laws import Members
from .reading.joint import Function, Joint


class NoFormulaError(Exception):
    """What prevents one. `terms` pairs the name of a term with a statistic that it holds."""

    def __init__(self, cause: str, terms: Sequence[tuple[str, Expr]] = ()) -> None:
        self.cause, self.terms = cause, terms


class Parameter(NamedTuple):
    expr: Expr
    own: tuple[Expr, ...] = ()
    """Its indices, besides those that tell the independent entries of the variable apart."""


@dataclass(frozen=True, eq=False)
class Formula:
    joint: Joint
    name: str
    place: tuple[Expr, ...]
    """The letter of each axis of the variable; 0 for an axis of one entry."""
    ranges: dict[Expr, range]
    family: str
    parameters: dict[str, Parameter]
    make: Callable[..., Members]
    event: tuple[Expr, ...] = ()
    """The letters along which entries depend on each other."""
    power: Expr = 1
    """The family is that of the variable to this power."""
    collected: Sequence[tuple[Expr, Expr]] = ()
    """The log density, as coefficients of statistics."""
    cancelled: Sequence[tuple[str, Expr]] = ()
    """Statistics that were left out, since their terms add up to a constant."""
    at_estimates: bool = False
    """Whether the variables that it mentions stand for their means."""
    changing: Sequence[str] = ()
    """The data that come with each point."""

    @cached_property
    def batch(self) -> list[Expr]:
        return [at for at in self.place if at in self.ranges and at not in self.event]

    @cached_property
    def given(self) -> set[str]:
        return self.joint.unknowns_in(each.expr for each in self.parameters.values())

    @property
    def one_at_a_time(self) -> bool:
        """Whether it is for one entry, given the other entries too."""
        return self.name in self.given

    @property
    def is_bounded(self) -> bool:
        """Whether a constraint confines it, where its own distribution's transform does not."""
        return (
            self.family == "TruncatedNormal" and self.joint.variables[self.name].support == "real"
        )

    @cached_property
    def function(self) -> Function:
        outputs = [
            (Log(expr) if name == "weight" else expr, [*self.batch, *own])
            for name, (expr, own) in self.parameters.items()
        ]
        return self.joint.function(outputs, self.ranges, self.changing)

    def arguments(self, points: Mapping[str, Array], count: int) -> list[Array]:
        arrays = self.function(points, count)
        if self.family == "MultivariateNormal" and len(self.event) > 1:
            lead, size = (
                arrays[0].shape[: 1 + len(self.batch)],
                math.prod(self._shape[len(self.batch) :]),
            )
            return [arrays[0].reshape(*lead, size, size), arrays[1].reshape(*lead, size)]
        return arrays

    def at(self, points: Mapping[str, Array], count: int = 1) -> Members:
        """Every value has a first axis, of `count` points or of one that they share."""
        return self.make(*self.arguments(points, count))

    def for_members(self, values: Array) -> Array:
        """Values of the variable, with their axes as the members have them."""
        moved = values.reshape(len(values), *np.take(self._shape, self._back)).transpose(
            0, *self._order + 1
        )
        if self.family == "MultivariateNormal":
            return moved.reshape(*moved.shape[: 1 + len(self.batch)], -1)
        return moved

    def for_model(self, values: Array) -> Array:
        if self.event:
            values = values.reshape(len(values), *self._shape).transpose(0, *self._back + 1)
        return values.reshape(len(values), *self.joint.variables[self.name].shape)

    @cached_property
    def _shape(self) -> list[int]:
        return [len(self.ranges[at]) for at in (*self.batch, *self.event)]

    @cached_property
    def _order(self) -> Array:
        letters = [at for at in self.place if at in self.ranges]
        return np.array([letters.index(at) for at in (*self.batch, *self.event)], dtype=int)

    @cached_property
    def _back(self) -> Array:
        return np.argsort(self._order)

    @property
    def keeps_axes(self) -> bool:
        """Whether the members' axes are the variable's own."""
        is_flattened = self.family == "MultivariateNormal" and len(self.event) > 1
        has_ones = len(self._order) < len(self.place)
        return not (is_flattened or has_ones) and bool(np.all(np.diff(self._order) > 0))
