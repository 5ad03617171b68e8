"""The Bayes net in PyMC."""

import math
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...core.errors import InputError
from ...core.types import Coords, Rows
from . import BayesNet
from .names import Names, names_of
from .statistics import FamilyCounts

# The log weight of a state that a row rules out. With -inf, gradients would be NaN.
_RULED_OUT = -1e30
_MOST_NUMBERS = 100_000_000


def rowwise(model: BayesNet, rows: Rows, coords: Coords) -> pm.Model:
    names = names_of(model.nodes)
    with pm.Model(coords=coords) as program:
        state = {n: pm.Data(names[n].codes, rows[names[n].codes], dims="row") for n in model.nodes}
        # Parents come first, so a node picks its row of the table by their random variables.
        for node, table in _priors(model, names, coords).items():
            p = table[tuple(state[parent] for parent in model.graph.parents[node])]
            state[node] = pm.Categorical(names[node].observed, p, observed=state[node], dims="row")
    return program


def with_gaps(model: BayesNet, rows: Rows, coords: Coords) -> pm.Model:
    """Row-wise too. A code of -1 is a missing cell, which is summed out."""
    names = names_of(model.nodes)
    with pm.Model(coords=coords) as program:
        codes = {n: pm.Data(names[n].codes, rows[names[n].codes], dims="row") for n in model.nodes}
        tables = _priors(model, names, coords)
        pm.Potential("likelihood", _summed(model, tables, codes, coords), dims="row")
    return program


def collapsed(model: BayesNet, statistics: FamilyCounts, coords: Coords) -> pm.Model:
    names = names_of(model.nodes)
    with pm.Model(coords=coords) as program:
        terms, tables = [], _priors(model, names, coords)
        for node, table in tables.items():
            counts = pm.Data(names[node].counts, statistics.families[node].sums)
            terms.append(pt.special.xlogy(counts, table).sum())
        if len(statistics.open_counts):
            columns = zip(model.nodes, statistics.open_rows.T.astype(np.int64), strict=True)
            codes = {node: pm.Data(names[node].codes, column) for node, column in columns}
            terms.append((statistics.open_counts * _summed(model, tables, codes, coords)).sum())
        pm.Potential("likelihood", sum(terms))
    return program


def _summed(model: BayesNet, tables: dict[str, Any], codes: dict[str, Any], coords: Coords) -> Any:
    """Each row's log probability: every column that has gaps is summed over what a row allows."""
    sizes = {node: len(coords[own.state]) for node, own in names_of(model.nodes).items()}
    free = [node for node in model.nodes if (codes[node].get_value() < 0).any()]
    rows = len(codes[model.nodes[0]].get_value())

    # A term has an axis of rows, and then one for each free node that it names.
    terms: list[tuple[list[str], Any]] = []
    for node, table in tables.items():
        family = model.graph.family(node)
        fixed, own = [x for x in family if x not in free], [x for x in family if x in free]
        logs = pt.log(table).transpose([family.index(x) for x in fixed + own])
        terms.append((own, logs[tuple(codes[x] for x in fixed)] if fixed else logs[None]))
    for node in free:
        code = codes[node][:, None]
        allowed = (code < 0) | pt.eq(code, np.arange(sizes[node]))
        terms.append(([node], pt.switch(allowed, 0.0, np.float64(_RULED_OUT))))

    def beside(node: str) -> list[str]:
        return sorted({x for own, _ in terms if node in own for x in own} - {node})

    while free:
        node = min(free, key=lambda node: math.prod(sizes[x] for x in beside(node)))
        axes = [*beside(node), node]
        if rows * math.prod(sizes[x] for x in axes) > _MOST_NUMBERS:
            raise InputError(f"The gaps around {node!r} are too many for the PyMC form to sum out.")
        total: Any = sum(
            logs.dimshuffle(0, *(1 + own.index(x) if x in own else "x" for x in axes))
            for own, logs in terms
            if node in own
        )
        peak = total.max(axis=-1)
        total = peak + pt.log(pt.exp(total - peak[..., None]).sum(axis=-1))
        terms = [*(term for term in terms if node not in term[0]), (axes[:-1], total)]
        free.remove(node)
    return sum(logs for _, logs in terms)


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
