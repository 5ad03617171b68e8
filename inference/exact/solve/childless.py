"""Unknowns on which nothing depends, such as missing counts. Their densities integrate to one."""

import numpy as np
from pytensor.tensor.random.op import RandomVariable

from ....core.types import Array
from ...programs.pymc.internals import default_transform
from .function import Function
from .graph import Graph, is_flat


def childless(graph: Graph) -> list[str]:
    found = []
    for at, (name, rv) in enumerate(graph.rvs.items()):
        op, transform = rv.owner.op, graph.transform(name)
        is_plain = isinstance(op, RandomVariable) and not op.ndim_supp and not is_flat(rv)
        is_usual = getattr(transform, "name", None) == getattr(
            default_transform(op, rv), "name", None
        )
        if (
            is_plain
            and is_usual
            and graph.terms_with(graph.circuit.spread(graph.values[name])) <= {at}
        ):
            found.append(name)
    return found


class Childless:
    """Drawn from its prior, once all the other unknowns are."""

    def __init__(self, graph: Graph, name: str, unknowns: Array) -> None:
        rv, self.places = graph.rvs[name], graph.program.layout.places[name].ravel()
        given = graph.trace(rv.owner.op.dist_params(rv.owner))
        self._op, self._given = rv.owner.op, []
        for slots, axes, parameter in zip(
            given, self._op.ndims_params, self._op.dist_params(rv.owner), strict=True
        ):
            core = slots.shape[slots.ndim - axes :]
            slots = np.broadcast_to(slots, graph.values[name].shape + core)
            self._given.append(
                (Function(graph.circuit, unknowns, slots.ravel()), core, parameter.dtype)
            )
        self._term = Function(graph.circuit, unknowns, graph.aside[name])

    def fill(self, x: Array, rng: np.random.Generator) -> Array:
        """Write draws into x[unknown, point], and return their log density."""
        size = x.shape[1], len(self.places)
        given = [f(x).T.reshape(size + core).astype(dtype) for f, core, dtype in self._given]
        try:
            x[self.places] = self._op.rng_fn(rng, *given, size).T
        except ValueError:  # Far in the tails, a parameter may be too large to draw with.
            x[self.places] = np.nan
        return np.asarray(self._term(x).sum(axis=0))
