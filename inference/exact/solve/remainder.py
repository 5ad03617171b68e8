"""The unknowns that no block covers, in coordinates that have no edge."""

from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt
from scipy.special import expit, log_expit

from ....core.laws.quadrature import LINEAR, LOGARITHMIC, MOST_COORDINATES
from ....core.types import Array
from ....core.variables import Values
from ...programs.start import all_states
from .bounds import bounds_of, breaks_of, slacks
from .circuit import ONE, ZERO
from .function import Function
from .graph import Graph

_SCALAR_TRANSFORMS = None, "log", "logodds", "interval"


class _Bounded:
    """One scalar, between bounds that may depend on earlier ones."""

    def __init__(self, graph: Graph, inputs: Array, row: int, lower: Array, upper: Array) -> None:
        self.rows, self.size, self._sides = np.array([row]), 1, (len(lower) > 0, len(upper) > 0)
        self.is_alone = graph.circuit.fixed[np.append(lower, upper)].all()
        self._bounds, self._lower = (
            Function(graph.circuit, inputs, np.append(lower, upper)),
            len(lower),
        )

    def natural(self, u: Array, values: Array) -> tuple[Array, Array]:
        low, high = self._range(values)
        if all(self._sides):
            x = np.where(u < 0, low + (high - low) * expit(u), high - (high - low) * expit(-u))
            return x, np.log(high - low) + log_expit(u[0]) + log_expit(-u[0])
        if any(self._sides):
            return (low + np.exp(u) if self._sides[0] else high - np.exp(-u)), u[0] * (
                1 if self._sides[0] else -1
            )
        return u, 0 * u[0]

    def free(self, values: Array) -> Array:
        (low, high), x = self._range(values), values[self.rows]
        if not any(self._sides):
            return np.asarray(x)
        return np.asarray(
            (np.log(x - low) if self._sides[0] else 0) - (np.log(high - x) if self._sides[1] else 0)
        )

    def _range(self, values: Array) -> tuple[Array, Array]:
        lower, upper = np.split(self._bounds.in_batches(values), [self._lower])
        return lower.max(axis=0, initial=-np.inf), upper.min(axis=0, initial=np.inf)


class _Transformed:
    """A whole variable, by PyMC's transform."""

    is_alone = False

    def __init__(self, graph: Graph, inputs: Array, rows: Array, name: str) -> None:
        rv, transform, circuit = graph.rvs[name], graph.transform(name), graph.circuit
        free = natural = inputs[rows]
        own, jacobian = free, ZERO
        if transform is not None:
            variable, given = graph.model.rvs_to_values[rv].type(), rv.owner.inputs
            (free,) = graph.trace([transform.forward(rv, *given)])
            own = circuit.inputs(circuit.values[free])
            outputs = [
                transform.backward(variable, *given),
                transform.log_jac_det(variable, *given).sum(),
            ]
            natural, jacobian = graph.trace(outputs, {variable: own})
        self.rows, self.size = rows, free.size
        self._natural = Function(circuit, np.append(inputs, own), np.append(natural, jacobian))
        self.free = Function(circuit, inputs, free.ravel())

    def natural(self, u: Array, values: Array) -> tuple[Array, Array]:
        result = self._natural(np.vstack([values, u]))
        return result[:-1], result[-1]


class Remainder:
    """Its values have a row for each of `slots`, the discrete ones first, and a column a point."""

    def __init__(self, graph: Graph, entries: dict[str, Array], terms: set[int]) -> None:
        """`entries` masks each variable. Bounds are sought in `terms`."""
        program = graph.program
        self.names = sorted(entries, key=lambda name: not program.variables[name].discrete)
        self._entries, ends = entries, np.cumsum([entries[name].sum() for name in self.names])
        self.rows = {
            n: np.arange(end - entries[n].sum(), end)
            for n, end in zip(self.names, ends, strict=True)
        }
        self.slots = np.concatenate(
            [np.empty(0, np.intp), *(graph.values[n][entries[n]] for n in self.names)]
        )
        self.labels = [
            (n, program.variables[n].labels[at])
            for n in self.names
            for at in np.flatnonzero(entries[n])
        ]
        ranges = {
            name: program.range_of(name) for name in self.names if program.variables[name].discrete
        }
        self.states = np.transpose(
            [np.concatenate([[], *map(np.ravel, s.values())]) for s in all_states(ranges)]
        )
        self._pieces = self._find_pieces(graph, [n for n in self.names if n not in ranges], terms)
        self._cuts = np.cumsum([piece.size for piece in self._pieces], dtype=int)
        self.dimension = sum(piece.size for piece in self._pieces)
        self.owners = np.array(
            [row for piece in self._pieces for row in piece.rows[: piece.size]], int
        )
        """For each coordinate, a row that it moves."""
        self.alone = {
            int(p.rows[0]): int(end) - 1
            for p, end in zip(self._pieces, self._cuts, strict=True)
            if p.is_alone
        }
        """The coordinate of each row that is an increasing function of that coordinate only."""
        self.start = np.nan_to_num(self.free(self.flatten([graph.start]))[0], posinf=0, neginf=0)
        self._graph = graph

    @cached_property
    def breaks(self) -> dict[int, Array]:
        found, everything = {}, np.concatenate(self._graph.terms)
        for row, axis in self.alone.items():
            places = breaks_of(self._graph.circuit, self.slots[row], everything)
            values = self.natural(np.tile(self.start, (len(places), 1)))[0]
            values[row] = places
            found[axis] = (u := self.free(values)[:, axis])[np.isfinite(u)]
        return found

    @cached_property
    def limits(self) -> Array:
        """A coordinate is plain if its row keeps pace with it."""
        moves = [
            self.natural(self.start + step * np.eye(self.dimension))[0] for step in (1e3, -1e3)
        ]
        with np.errstate(all="ignore"):
            paces = np.abs(moves[0] - moves[1])[self.owners, np.arange(self.dimension)] / 2e3
        is_plain = (
            (paces > 0.1)
            & (paces < 10)
            & np.isfinite(self.natural(self.start + 1e9 * np.eye(self.dimension))[1])
        )
        jacobians = (
            self.natural(self.start + 1e3 * np.eye(self.dimension))[1]
            - self.natural(self.start[None])[1]
        )
        return np.where(is_plain & ~(np.abs(jacobians) > 1), LINEAR, LOGARITHMIC)

    @np.errstate(all="ignore")
    def natural(self, points: Array, states: Array | None = None) -> tuple[Array, Array]:
        """Values and log Jacobians, from points (a row each) and the number of each one's state."""
        values, jacobian = np.zeros((len(self.slots), len(points))), np.zeros(len(points))
        values[: len(self.states)] = self.states[:, [0] if states is None else states]
        for piece, u in zip(self._pieces, np.split(points.T, self._cuts), strict=False):
            values[piece.rows], part = piece.natural(u, values)
            jacobian += part
        return values, jacobian

    @np.errstate(all="ignore")
    def free(self, values: Array) -> Array:
        return np.vstack([values[:0], *(piece.free(values) for piece in self._pieces)]).T

    def flatten(self, points: list[Values]) -> Array:
        rows = [
            np.concatenate([[], *(np.asarray(x[n])[self._entries[n]] for n in self.names)])
            for x in points
        ]
        return np.reshape(rows, (len(points), len(self.slots))).T

    def _find_pieces(
        self, graph: Graph, names: list[str], terms: set[int]
    ) -> list[_Bounded | _Transformed]:
        is_small = sum(len(self.rows[name]) for name in names) <= 2 * MOST_COORDINATES
        scalar = [
            n
            for n in names
            if is_small and getattr(graph.transform(n), "name", None) in _SCALAR_TRANSFORMS
        ]
        circuit, pieces = graph.circuit, list[_Bounded | _Transformed]()
        positive = np.concatenate(
            [slacks(circuit, graph.slots_of(terms)), *(_support(graph, n) for n in scalar)]
        )
        others = np.setdiff1d(
            np.concatenate([x.ravel() for x in graph.values.values()]), self.slots
        )
        positive = positive[~circuit.spread(others)[positive]]
        for name in reversed(names):
            if name not in scalar:
                pieces.append(_Transformed(graph, self.slots, self.rows[name], name))
                positive = positive[~circuit.spread(self.slots[self.rows[name]])[positive]]
                continue
            for row in self.rows[name][::-1]:
                lower, upper, positive = bounds_of(circuit, self.slots[row], positive)
                pieces.append(_Bounded(graph, self.slots, row, lower, upper))
        return pieces[::-1]


def _support(graph: Graph, name: str) -> Array:
    """What a variable's transform keeps positive."""
    transform, x, circuit = graph.transform(name), graph.values[name], graph.circuit
    if transform is None:
        return np.empty(0, np.intp)
    limits: Any = {"log": [ZERO, None], "logodds": [ZERO, ONE]}.get(transform.name) or [
        each if each is None else graph.trace([pt.as_tensor(each)])[0]
        for each in transform.args_fn(*graph.rvs[name].owner.inputs)
    ]
    pairs = [(x, limits[0]), (limits[1], x)]
    return np.concatenate(
        [
            circuit.apply(np.subtract, a, b).ravel()
            for a, b in pairs
            if a is not None and b is not None
        ]
    )
