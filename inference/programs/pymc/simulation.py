"""Drawing unknowns and data from a PyMC model, and the model with its data left open."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import ancestors

from ....core.errors import listing
from ....core.system.exclusive import quietly
from ....core.variables import Values
from ..program import Program
from ..simulator import Simulator, cannot_simulate
from .copies import unobserved
from .internals import find_rng_nodes
from .interpreter import quiet_function

_OVERFLOW = (np.linalg.LinAlgError, ValueError, ArithmeticError, RuntimeError, IndexError)


def simulator_of(model: pm.Model, program_of: Callable[[pm.Model], Program]) -> Simulator:
    if model.potentials:
        names = listing(each.name for each in model.potentials)
        raise cannot_simulate(
            f"a Potential ({names}) cannot be drawn from: write it as a prior or as observed"
        )
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    inputs = set(ancestors(model.basic_RVs))
    for rv, value in zip(model.observed_RVs, observed, strict=True):
        held = [each for each in ancestors([value]) if isinstance(each, SharedVariable)]
        if any(each in inputs and _is_read(each, model.basic_RVs) for each in held):
            raise cannot_simulate(f"the data of {rv.name} also enter the model's parameters")
    values = quiet_function([], observed)() if observed else []
    data = {
        rv.name: np.array(x, rv.dtype) for rv, x in zip(model.observed_RVs, values, strict=True)
    }

    draw = checked_drawer(model.basic_RVs)
    return Simulator(program_of(unobserved(model, data)), data, draw)


def checked_drawer(variables: Sequence[Any]) -> Callable[[int, np.random.Generator], Values]:
    draw = _drawer(variables)
    try:
        draw(1, np.random.default_rng(0))
    except NotImplementedError:
        raise cannot_simulate(
            f"{_first_undrawable(variables)} cannot be drawn: it is improper, or has no "
            "random method. Give it a proper distribution"
        ) from None
    return draw


def _is_read(container: Any, outputs: Sequence[Any]) -> bool:
    """For its values, and not for its shape alone."""
    shapes = [x for x in ancestors(outputs) if x.owner and "Shape" in type(x.owner.op).__name__]
    return container in set(ancestors(outputs, blockers=shapes))


def _drawer(variables: Sequence[Any]) -> Callable[[int, np.random.Generator], Values]:
    # The model's own generators are left as they were.
    own = {old: pytensor.shared(np.random.default_rng(0)) for old in find_rng_nodes(variables)}
    function = quiet_function([], clone_replace(list(variables), own)).__wrapped__  # type: ignore[attr-defined]

    @quietly()
    def draw(count: int, rng: np.random.Generator) -> Values:
        for generator in own.values():
            generator.set_value(np.random.default_rng(rng.integers(2**62)), borrow=True)
        rows = []
        for _ in range(count):
            try:
                rows.append(function())
            except NotImplementedError:
                raise
            except _OVERFLOW:
                continue
        return {rv.name: np.array([row[at] for row in rows]) for at, rv in enumerate(variables)}

    return draw


def _first_undrawable(variables: Sequence[Any]) -> str:
    for rv in variables:
        try:
            _drawer([rv])(1, np.random.default_rng(0))
        except NotImplementedError:
            return str(rv.name)
    return "a variable"
