"""A model with its blocks integrated out."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ....core.laws.quadrature import Integrand, Measured
from ....core.types import Array
from ....core.variables import Values
from .block import Block
from .childless import Childless
from .entrywise import Entrywise
from .expansion import Total
from .function import SECONDS_A_NUMBER, batches
from .gaussian import Gaussian
from .graph import Graph
from .remainder import Remainder
from .structure import Structure

_PRIOR_DRAWS = 64


class Collapsed:
    """Points are rows of the remainder's coordinates; its discrete variables are summed over."""

    def __init__(self, graph: Graph, structure: Structure) -> None:
        self.graph, self.layout = graph, graph.program.layout
        everything = set(range(len(graph.terms)))
        self.remainder = Remainder(graph, structure.left, everything)
        inputs = self.remainder.slots
        self.gaussian = Gaussian(graph, structure.linear, inputs) if structure.linear else None
        self.parts: list[Block] = [self.gaussian] if self.gaussian else []
        self.parts += [Entrywise(graph, *each, inputs) for each in structure.entries]
        self.blocks = [name for part in self.parts for name in part.names]
        self._rest = Total.of(
            graph.circuit,
            inputs,
            graph.slots_of(everything.difference(*(p.terms for p in self.parts))),
        )
        self.slots = np.concatenate([graph.values[name].ravel() for name in self.layout.places])
        """Those of all the unknowns, as the program's layout orders them."""
        places = pd.Index(self.slots)
        self._places = [places.get_indexer(x) for x in (inputs, *(p.slots for p in self.parts))]
        self._childless = [Childless(graph, name, self.slots) for name in graph.aside]
        self.states: int = self.remainder.states.shape[1]

    @property
    def size(self) -> float:
        return self._rest.features.size + sum(part.size for part in self.parts)

    @property
    def seconds(self) -> float:
        """Roughly what a point costs."""
        work = self._rest.features.work + sum(part.work for part in self.parts)
        return self.states * (3e-6 + SECONDS_A_NUMBER * work)

    @cached_property
    def joint(self) -> Total:
        """The log density of all the unknowns, from their values as they lie in `slots`."""
        terms = np.concatenate([*self.graph.terms, *self.graph.aside.values()])
        return Total.of(self.graph.circuit, self.slots, terms)

    def integrand(self) -> Integrand:
        left = self.remainder
        return Integrand(
            self.measure, left.start, left.limits, self._hints, self.seconds, left.breaks
        )

    def log_density(self, points: Array) -> Array:
        """Unnormalised, with the Jacobian."""
        with np.errstate(all="ignore"):
            return np.nan_to_num(
                self.measure(points, False).log_density, nan=-np.inf, posinf=-np.inf, neginf=-np.inf
            )

    def measure(self, points: Array, watching: bool) -> Measured:
        if not len(points):
            return Measured(np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
        parts = []
        for found in self._by_state(points, watching):
            if self.states == 1:
                parts.append([each[..., 0] for each in found])
                continue
            total = logsumexp(found.log_density, axis=-1)
            shares = np.exp(found.log_density - total[:, None])
            noise, means = (
                np.where(shares > 0, shares * each, 0).sum(axis=-1) for each in found[1:3]
            )
            squares = np.where(
                shares > 0, shares * (found.spreads**2 + (found.means - means[..., None]) ** 2), 0
            )
            parts.append([total, noise, means, np.sqrt(squares.sum(axis=-1))])
        return Measured(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))

    @np.errstate(all="ignore")
    def state_chances(self, points: Array) -> Array:
        if self.states == 1 or not len(points):
            return np.ones((len(points), self.states))
        logs = np.vstack([each.log_density for each in self._by_state(points, False)])
        return np.asarray(np.exp(logs - logsumexp(logs, axis=1, keepdims=True)))

    def choose_states(self, points: Array, rng: np.random.Generator) -> Array:
        """The remainder's values at these points, with a draw of its discrete variables."""
        chances = self.state_chances(points if self.remainder.dimension else points[:1])
        below = chances.cumsum(axis=1)[:, :-1] < rng.random((len(points), 1))
        return self.remainder.natural(points, below.sum(axis=1))[0]

    def draw_given(self, points: Array, rng: np.random.Generator) -> Values:
        """All the unknowns, with one draw of the rest at each point, along a first axis."""
        values = self.choose_states(points, rng)
        drawn = [
            self.complete(values[:, part], rng)[0]
            for part in batches(len(points), self.size + self.layout.size)
        ]
        return self.layout.unflatten(np.hstack(drawn).T)

    @np.errstate(all="ignore")
    def complete(
        self, values: Array, rng: np.random.Generator, reach: float = 1.0
    ) -> tuple[Array, Array, Array]:
        """All the unknowns, the joint log density that the blocks imply there, and its noise."""
        (total, noise), x = self._rest(values), np.zeros((len(self.slots), values.shape[1]))
        x[self._places[0]] = values
        for part, places in zip(self.parts, self._places[1:], strict=True):
            given = part.given(values)
            drawn, log_density = given.draw(rng, reach)
            x[places] = drawn[: len(places)]
            total, noise = total + given.log_integral + log_density, noise + given.noise
        return x, total + sum(each.fill(x, rng) for each in self._childless), noise

    def _by_state(self, points: Array, watching: bool) -> Iterator[Measured]:
        """For a few points at a time, with two last axes: the point and the state."""
        for chunk in batches(len(points), self.size * self.states):
            count = len(points[chunk])
            values, jacobian = self.remainder.natural(
                np.repeat(points[chunk], self.states, 0), np.tile(np.arange(self.states), count)
            )
            parts = [
                self._at(values[:, part], jacobian[part], watching)
                for part in batches(len(jacobian), self.size)
            ]
            joined = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
            yield Measured(*(each.reshape(*each.shape[:-1], count, self.states) for each in joined))

    def _at(self, values: Array, jacobian: Array, watching: bool) -> Measured:
        (total, noise), watched = (
            self._rest(values),
            [(values, 0 * values) if watching else (values[:0], values[:0])],
        )
        for part in self.parts:
            given = part.given(values)
            total, noise = total + given.log_integral, noise + given.noise
            watched += [given.glance()] if watching else []
        total = np.where(total + jacobian < np.inf, total + jacobian, -np.inf)
        return Measured(total, noise, *map(np.vstack, zip(*watched, strict=True)))

    @cached_property
    def _hints(self) -> Array:
        """Draws from the prior; and the data, where the peaks of a location are apt to lie."""
        remainder, rng = self.remainder, np.random.default_rng(0)
        if not remainder.dimension:
            return np.empty((0, 0))
        hints = remainder.free(
            remainder.flatten(self.graph.prior_points(remainder.names, _PRIOR_DRAWS, rng))
        )
        if len(data := self.graph.observations[:: 1 + len(self.graph.observations) // 5000]):
            values = remainder.natural(np.tile(remainder.start, (_PRIOR_DRAWS, 1)))[0]
            for rows in remainder.rows.values():
                picked = np.quantile(data, rng.random((len(rows), _PRIOR_DRAWS)), method="nearest")
                values[rows] = np.sort(picked, axis=0)
            hints = np.vstack([hints, remainder.free(values)])
        return np.asarray(rng.permutation(np.where(np.isfinite(hints), hints, remainder.start)))
