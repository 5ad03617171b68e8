"""The Bayes net in PyMC."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...core.errors import InputError
from ...core.types import Coords, Rows
from . import BayesNet
from .names import Names, names_of
from .statistics import FamilyCounts


def rowwise(model: BayesNet, rows: Rows, coords: Coords) -> pm.Model:
    names = names_of(model.nodes)
    with pm.Model(coords=coords) as program:
        state = {n: pm.Data(names[n].codes, rows[names[n].codes], dims="row") for n in model.nodes}
        # Parents come first, so a node picks its row of the table by their random variables.
        for node, table in _priors(model, names, coords).items():
            p = table[tuple(state[parent] for parent in model.graph.parents[node])]
            state[node] = pm.Categorical(names[node].observed, p, observed=state[node], dims="row")
    return program


def collapsed(model: BayesNet, statistics: FamilyCounts, coords: Coords) -> pm.Model:
    names = names_of(model.nodes)
    with pm.Model(coords=coords) as program:
        terms = []
        for node, table in _priors(model, names, coords).items():
            counts = pm.Data(names[node].counts, statistics.families[node].sums)
            terms.append(pt.special.xlogy(counts, table).sum())
        pm.Potential("likelihood", sum(terms))
    return program


def _priors(model: BayesNet, names: dict[str, Names], coords: Coords) -> dict[str, Any]:
    """A table for each node that has a choice of states."""
    tables = {}
    for node in model.nodes:
        dims = [names[each].state for each in model.graph.family(node)]
        shape = [len(coords[dim]) for dim in dims]
        if shape[-1] > 1:
            size = model.equivalent_sample_size
            alpha = model.alpha if size is None else size / np.prod(shape)
            prior = pm.Data(names[node].prior, np.full(shape[-1], float(alpha)))
            tables[node] = pm.Dirichlet(names[node].table, prior, shape=shape, dims=dims)
    if not tables:
        raise InputError("Every node has a single state, so nothing is unknown. Declare states.")
    return tables
