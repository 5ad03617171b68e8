"""A PyMC model's prior and likelihood, apart, and in terms of some of its named variables."""

from collections.abc import Callable, Sequence

import numpy as np
import pymc as pm
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

from ....core.errors import listing
from ....core.types import Point
from ....core.variables import Values
from ..simulator import cannot_simulate
from .interpreter import quiet_function
from .simulation import checked_drawer


def prior_drawer(
    model: pm.Model, names: Sequence[str]
) -> Callable[[int, np.random.Generator], Values]:
    """Draws of free or deterministic variables. A Potential may only stand for the likelihood."""
    if model.potentials and model.observed_RVs:
        potentials = listing(each.name for each in model.potentials)
        raise cannot_simulate(f"a Potential ({potentials}) cannot be drawn from")
    return checked_drawer([model[name] for name in names])


def log_likelihood_of(model: pm.Model, names: Sequence[str]) -> Callable[[Point], float] | None:
    """None if the data depend on more than these. Later `set_data` calls are followed."""
    terms = [pm.logp(rv, model.rvs_to_values[rv], warn_rvs=False) for rv in model.observed_RVs]
    inputs = {model[name]: model[name].type(name=name) for name in names}
    total = sum(term.sum() for term in terms + model.potentials)
    read = set(ancestors([total], blockers=list(inputs)))
    if read & (set(model.free_RVs) - set(inputs)):
        return None
    replaced = graph_replace([total], {x: new for x, new in inputs.items() if x in read})
    function = quiet_function(list(inputs.values()), replaced)
    return lambda point: float(
        function(*(np.asarray(point[x.name], x.dtype) for x in inputs.values()))[0]
    )
