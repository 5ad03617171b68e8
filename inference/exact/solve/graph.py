"""A PyMC model's log density as a circuit, term by term."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors
from pytensor.tensor.extra_ops import CumOp

from ....core.types import Array
from ....core.variables import Values
from ...programs.pymc.graphs import in_double_precision
from ...programs.pymc.internals import replace_rvs_by_values
from ...programs.pymc.interpreter import quiet_function
from ...programs.pymc.natural import PyMCProgram
from .circuit import Circuit
from .tracing import Traced, evaluate, trace

_LONG = 30


class Graph:
    """The terms are the free variables', the observed ones' and the potentials', in that order."""

    def __init__(self, program: PyMCProgram) -> None:
        self.program, self.model, self.circuit = program, program.model, Circuit()
        self.rvs = {rv.name: rv for rv in self.model.free_RVs}
        self.inputs, self._outputs = program._values, program._terms
        self.term_names = [
            x.name for x in (*self.rvs.values(), *self.model.observed_RVs, *self.model.potentials)
        ]
        self.values: dict[str, Array] = {}
        """The slots of each variable."""
        self.coordinates: dict[str, Array] = {}
        """For a variable that may take any real values, inputs in which it is linear."""
        self.start = program.initial_point()
        summed = [x for x in ancestors(self._outputs) if x.owner and isinstance(x.owner.op, CumOp)]
        self._summed = set(ancestors(summed))
        rng = np.random.default_rng(0)
        for name in self.rvs:
            self._add_variable(name, rng)
        self.terms = self.retrace(range(len(self._outputs)), {})
        self.aside: dict[str, Array] = {}
        """The terms of childless variables, once they are taken out of `terms`."""

    def set_aside(self, name: str) -> None:
        at = self.term_names.index(name)
        self.aside[name], self.terms[at] = self.terms[at], self.terms[at][:0]

    def transform(self, name: str) -> Any:
        return self.model.rvs_to_transforms[self.rvs[name]]

    def free_size(self, name: str) -> int:
        """How many numbers a variable has once its constraints are taken out."""
        rv, transform = self.rvs[name], self.transform(name)
        return (
            self.values[name].size
            if transform is None
            else self.trace([transform.forward(rv, *rv.owner.inputs)])[0].size
        )

    def retrace(self, terms: Iterable[int], held: Mapping[str, Array]) -> list[Array]:
        """The entries of some terms, with some variables held at constants."""
        outputs = [self._outputs[at] for at in terms]
        return [each.ravel() for each in trace(self.circuit, outputs, self._known(held))]

    def trace(self, outputs: Sequence[Any], inputs: Mapping[Any, Array] = {}) -> list[Array]:
        """Expressions in the model's random variables, and in further inputs with these slots."""
        observed = {rv: self.model.rvs_to_values[rv] for rv in self.model.observed_RVs}
        outputs = replace_rvs_by_values(outputs, rvs_to_values=self.inputs | observed)
        known = self._known({}) | {variable: Traced(slots) for variable, slots in inputs.items()}
        return trace(self.circuit, in_double_precision(outputs), known)

    def terms_with(self, marked: Array) -> set[int]:
        return {at for at, slots in enumerate(self.terms) if marked[slots].any()}

    def slots_of(self, terms: Iterable[int]) -> Array:
        return np.concatenate([np.empty(0, np.intp), *(self.terms[at] for at in sorted(terms))])

    def prior_points(self, names: list[str], count: int, rng: np.random.Generator) -> list[Values]:
        """Draws of some variables. One with a flat prior stays at its start."""
        flat = [rv for rv in self.rvs.values() if is_flat(rv)]
        draw = quiet_function(
            flat, [self.rvs[n] for n in names], random_seed=int(rng.integers(2**30))
        )
        points = []
        for _ in range(count):
            with suppress(NotImplementedError, ValueError, ArithmeticError, RuntimeError):
                points.append(
                    dict(zip(names, draw(*(self.start[rv.name] for rv in flat)), strict=True))
                )
        return points

    @cached_property
    def observations(self) -> Array:
        values = [self.model.rvs_to_values[rv] for rv in self.model.observed_RVs]
        return np.concatenate([[], *(np.ravel(x) for x in evaluate(self.circuit, values, {}))])

    def _known(self, held: Mapping[str, Array]) -> dict[Any, Any]:
        return {
            self.inputs[self.rvs[name]]: held.get(name, Traced(slots))
            for name, slots in self.values.items()
        }

    def _add_variable(self, name: str, rng: np.random.Generator) -> None:
        rv, transform, start, circuit = (
            self.rvs[name],
            self.transform(name),
            self.start[name],
            self.circuit,
        )
        if (
            transform is None or getattr(transform, "name", None) == "affine"
        ) and rv.dtype.startswith("float"):
            # An example at zero would hide whatever the variable multiplies.
            values = free = circuit.inputs(
                np.where(start == 0, rng.uniform(0.05, 0.1, start.shape), start)
            )
            if start.ndim and len(start) > _LONG and self.inputs[rv] in self._summed:
                # In terms of the running sums, each row of data involves one unknown, not all.
                values = np.concatenate([free[:1], circuit.apply(np.subtract, free[1:], free[:-1])])
            self.coordinates[name] = free
        elif getattr(transform, "name", None) == "zerosum":
            shape = np.array(start.shape)
            shape[list(transform.zerosum_axes)] -= 1
            free, variable = (
                circuit.inputs(rng.uniform(0.05, 0.1, shape)),
                self.model.rvs_to_values[rv],
            )
            (values,) = trace(circuit, [transform.backward(variable)], {variable: Traced(free)})
            self.coordinates[name] = free
        else:
            values = circuit.inputs(start)
        self.values[name] = values


def is_flat(rv: Any) -> bool:
    return getattr(rv.owner.op, "name", None) in ("flat", "half_flat", "icar")
