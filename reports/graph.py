"""The graph of any PyMC model, drawn in layers with the data at the bottom."""

from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pymc as pm
from matplotlib.figure import Figure
from pymc.model_graph import ModelGraph

from ..core.exhibits import Exhibit
from ..core.exhibits.plotting import BLUE, GREY, literal, shortened, subplots

# Widths are in characters.
_PAGE, _LINE, _SPACING = 100, 24, 6
_SMALLEST_TYPE, _MOST_LAYERS = 0.75, 9
_BOXES: dict[str, dict[str, Any]] = {
    "unknown": {"boxstyle": "round,pad=0.55,rounding_size=1", "fc": "white", "ec": BLUE, "lw": 1.5},
    "observed": {"boxstyle": "round,pad=0.55,rounding_size=1", "fc": "#dde1e7", "ec": "#525c6b"},
    "computed": {"boxstyle": "square,pad=0.5", "fc": "white", "ec": "#525c6b"},
    "given": {"boxstyle": "square,pad=0.2", "fc": "none", "ec": "none"},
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
        layers, routes = _layered(shown)
        if 0 < len(layers) <= _MOST_LAYERS and _type_size(shown, layers) >= _SMALLEST_TYPE:
            has_inputs = len(shown) > len(variables)
            caption += ", and bare names are fixed inputs." if has_inputs else "."
            return Exhibit("Graph", caption, _drawn(shown, layers, routes))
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
        kind = kinds.get(variable, "given")
        graph.add_node(name, kind=kind, law=law, size=_size(program, name))
    graph.add_edges_from((one, name) for name in parents for one in sorted(parents[name]))
    # PyMC draws the container of a variable's observations as its child. They are one thing.
    for name in [name for name, kind in graph.nodes(data="kind") if kind == "given"]:
        for owner in graph.predecessors(name):
            graph.add_edges_from((owner, child) for child in graph[name] if child != owner)
        if graph.in_degree(name) or not graph.out_degree(name):
            graph.remove_node(name)
    return graph


def _size(program: pm.Model, name: str) -> str:
    dims = [dim for dim in program.named_vars_to_dims.get(name, ()) if dim is not None]
    lengths = [f"{len(program.coords[dim]):,}" if program.coords[dim] else "n" for dim in dims]
    named = " × ".join(f"{dim} ({length})" for dim, length in zip(dims, lengths, strict=True))
    return named if len(named) <= _LINE else " × ".join(lengths)


def _layered(graph: nx.DiGraph) -> tuple[list[list[Any]], list[list[Any]]]:
    """Layers from the bottom, and each edge's route. An edge keeps a slot in a layer it crosses."""
    if not nx.is_directed_acyclic_graph(graph):
        return [], []
    layers = [list(layer) for layer in nx.topological_generations(graph.reverse())]
    depth = {name: level for level, layer in enumerate(layers) for name in layer}
    routes = []
    for parent, child in graph.edges:
        slots = [(parent, level) for level in range(depth[parent] - 1, depth[child], -1)]
        for slot in slots:
            if slot not in layers[slot[1]]:
                layers[slot[1]].append(slot)
        routes.append([parent, *slots, child])
    steps = nx.DiGraph(step for route in routes for step in pairwise(route))
    steps.add_nodes_from(graph)
    _untangle(layers, steps)
    return layers, routes


def _untangle(layers: list[list[Any]], steps: nx.DiGraph) -> None:
    """Sweep up and down, putting each node near the middle of its neighbours in the last layer."""
    up, down = (layers, steps.succ), (layers[::-1], steps.pred)
    for order, neighbours in (up, down, up, down, up):
        for settled, layer in pairwise(order):
            place = _fractions(settled) | _fractions(layer)
            middle = {
                name: np.mean([place[n] for n in neighbours[name] or [name]]) for name in layer
            }
            layer.sort(key=middle.__getitem__)


def _fractions(layer: list[Any]) -> dict[Any, float]:
    return {name: (at + 0.5) / len(layer) for at, name in enumerate(layer)}


def _drawn(graph: nx.DiGraph, layers: list[list[Any]], routes: list[list[Any]]) -> Figure:
    figure, axes = subplots(height=1.05 * len(layers) - 0.15)
    axes.set(xlim=(-0.5, 0.5), ylim=(-0.45, len(layers) - 0.6))
    axes.set_axis_off()
    places, boxes, shrink = {}, {}, _type_size(graph, layers)
    for level, layer in enumerate(layers):
        widths = _widths(graph, layer)
        centres = (widths.cumsum() - widths / 2 - widths.sum() / 2) * shrink / _PAGE
        for name, x in zip(layer, centres, strict=True):
            places[name] = x, level
            if name in graph:
                kind = graph.nodes[name]["kind"]
                look = {"size": 9.5 * shrink, "bbox": _BOXES[kind], "linespacing": 1.3}
                look["color"] = "#525c6b" if kind == "given" else "black"
                text = literal(_label(graph, name))
                label = axes.text(x, level, text, ha="center", va="center", **look)
                boxes[name] = label.get_bbox_patch()
    for start, end in dict.fromkeys(step for route in routes for step in pairwise(route)):
        arrow = {
            "arrowstyle": "-|>" if end in boxes else "-",
            "color": GREY,
            "patchA": boxes.get(start),
            "patchB": boxes.get(end),
            "shrinkA": 0,
            "shrinkB": 2 if end in boxes else 0,
        }
        axes.annotate("", places[end], places[start], arrowprops=arrow)
    return figure  # type: ignore[no-any-return]


def _label(graph: nx.DiGraph, name: str) -> str:
    node = graph.nodes[name]
    title = shortened(name, _LINE)
    if node["kind"] == "given":
        return title
    law = f"~ {node['law']}" if node["law"] else ""
    first = [f"{title} {law}".strip()] if len(title + law) < _LINE - 4 else [title, law]
    return "\n".join(filter(None, [*first, node["size"]]))


def _widths(graph: nx.DiGraph, layer: list[Any]) -> np.ndarray:
    labels = [_label(graph, name) if name in graph else "" for name in layer]
    return np.array([max(map(len, label.split("\n"))) + _SPACING for label in labels])


def _type_size(graph: nx.DiGraph, layers: list[list[Any]]) -> float:
    """The share of full size at which the widest layer fits the page."""
    return min(1.0, *(_PAGE / float(_widths(graph, layer).sum()) for layer in layers))
