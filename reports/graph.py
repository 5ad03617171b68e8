"""The graph of any PyMC model."""

import networkx as nx
import pandas as pd
import pymc as pm
from pymc.model_graph import ModelGraph

from ..core.exhibits import Exhibit
from ..core.exhibits.graphs import graph_figure
from ..core.exhibits.plotting import shortened

_LINE, _MOST_LAYERS = 24, 9
_BOXES = {
    "unknown": {"linewidth": 1.5},
    "observed": {"facecolor": "#dde1e7", "edgecolor": "#525c6b"},
    "computed": {"boxstyle": "square,pad=0.4", "edgecolor": "#525c6b"},
    "given": {"edgecolor": "none"},
}


def model_graph(program: pm.Model) -> Exhibit:
    """A picture if one fits, without the fixed inputs if need be, and otherwise a table."""
    graph = _dependencies(program)
    caption = (
        "Read from the PyMC model itself. Arrows lead from each quantity to those that depend on "
        "it. Blue outlines are unknowns, shaded ones are observed"
    )
    variables = graph.subgraph(name for name, kind in graph.nodes(data="kind") if kind != "given")
    for shown in (graph, variables):
        if figure := graph_figure(shown, _MOST_LAYERS):
            has_inputs = len(shown) > len(variables)
            caption += ", and bare names are fixed inputs." if has_inputs else "."
            return Exhibit("Graph", caption, figure)
    rows = {
        name: (node["kind"], node["law"], node["size"], ", ".join(variables.predecessors(name)))
        for name, node in variables.nodes.items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["role", "law", "size", "depends on"])
    return Exhibit("Graph", "This model has too many variables to draw.", table=table)


def _dependencies(program: pm.Model) -> nx.DiGraph:
    parents = ModelGraph(program).make_compute_graph()
    kinds = dict.fromkeys(program.deterministics, "computed")
    kinds |= dict.fromkeys(program.free_RVs, "unknown")
    kinds |= dict.fromkeys(program.observed_RVs + program.potentials, "observed")
    graph = nx.DiGraph()
    for name, variable in program.named_vars.items():
        law = "Potential" if variable in program.potentials else ""
        if variable in program.basic_RVs:
            op = variable.owner.op
            law = getattr(op, "_print_name", [type(op).__name__])[0].removesuffix("RV")
            law = law.removesuffix(f"_{name}")  # As in "CustomDist_w".
        kind, size = kinds.get(variable, "given"), _size(program, name)
        label = _label(name, law, "" if kind == "given" else size)
        graph.add_node(name, kind=kind, law=law, size=size, label=label, box=_BOXES[kind])
    graph.add_edges_from((one, name) for name in parents for one in sorted(parents[name]))
    # PyMC draws the container of a variable's observations as its child. They are one thing.
    for name in [name for name, kind in graph.nodes(data="kind") if kind == "given"]:
        for owner in graph.predecessors(name):
            # The observations may also guide the sampler of a parent, which is no dependency.
            above = nx.ancestors(graph, owner) | {owner}
            graph.add_edges_from((owner, child) for child in graph[name] if child not in above)
        if graph.in_degree(name) or not graph.out_degree(name):
            graph.remove_node(name)
    return graph


def _size(program: pm.Model, name: str) -> str:
    dims = [dim for dim in program.named_vars_to_dims.get(name, ()) if dim is not None]
    lengths = [f"{len(program.coords[dim]):,}" if program.coords[dim] else "n" for dim in dims]
    named = " × ".join(f"{dim} ({length})" for dim, length in zip(dims, lengths, strict=True))
    return named if len(named) <= _LINE else " × ".join(lengths)


def _label(name: str, law: str, size: str) -> str:
    title, law = shortened(name, _LINE), law and shortened(f"~ {law}", _LINE)
    first = [f"{title} {law}".strip()] if len(title + law) < _LINE - 4 else [title, law]
    return "\n".join(filter(None, [*first, size]))
