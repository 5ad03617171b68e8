"""A directed acyclic graph drawn in layers, with arrows running downwards.

A node has a `label` and may have a `box`, and an edge may have a `look`: matplotlib's keywords.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from .plotting import BLUE, WIDTH, literal, subplots

# Widths are in letters. The narrowest page is a phone's.
_LAYER, _NARROWEST_PAGE, _WIDEST_PAGE = 84, 58, 100
_TYPE, _MOST_NODES, _SWEEPS = 9.7, 60, 24
_BOX = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": BLUE}
_LINE = {"color": "#525c6b", "linewidth": 0.8}


def graph_figure(graph: nx.DiGraph, most_layers: int = _MOST_NODES) -> Any:
    """None if the graph is too large for a picture."""
    if not 0 < len(graph) <= _MOST_NODES or not nx.is_directed_acyclic_graph(graph):
        return None
    depth = _depths(graph)
    if max(depth.values()) >= most_layers:
        return None
    # A long edge keeps a place of its own in each layer that it crosses.
    links, stops = nx.empty_graph(graph), {}
    for edge in graph.edges:
        stops[edge] = [(edge, at) for at in range(depth[edge[0]] + 1, depth[edge[1]])]
        depth |= {stop: stop[1] for stop in stops[edge]}
        nx.add_path(links, [edge[0], *stops[edge], edge[1]])
    layers = [
        {item: _width(graph, item) for item in depth if depth[item] == at}
        for at in range(max(depth.values()) + 1)
    ]
    widest = max(sum(layer.values()) for layer in layers)
    page = np.clip(1.05 * widest, _NARROWEST_PAGE, _WIDEST_PAGE)
    places = {item: (x, -depth[item]) for item, x in _untangled(layers, links, page).items()}
    lines = max(label.count("\n") + 1 for _, label in graph.nodes(data="label"))
    figure, axes = subplots(height=0.2 + (0.42 + 0.18 * lines) * min(len(layers), 20))
    # With no ticks or titles to make room for, a layout pass would only cost time.
    figure.set(figwidth=WIDTH * page / _NARROWEST_PAGE, layout_engine="none")
    axes.set_position((0, 0, 1, 1))
    draw_graph(axes, graph, places, stops, _TYPE)
    axes.set(xlim=(-0.02, 1.02), ylim=(0.6 - len(layers), 0.4))
    return figure


def draw_graph(
    axes: Any, graph: nx.DiGraph, places: Mapping[Any, Any], stops: Mapping[Any, Any], size: float
) -> None:
    """`places` has those of the nodes and of any edge's `stops`. `size` is the type's."""
    boxes = {}
    for name, node in graph.nodes.items():
        look = {"ha": "center", "va": "center", "size": size, "bbox": _BOX | node.get("box", {})}
        boxes[name] = axes.text(*places[name], literal(node["label"]), **look).get_bbox_patch()
    for parent, child, look in graph.edges(data="look", default={}):
        route = [places[item] for item in (parent, *stops.get((parent, child), ()))]
        axes.plot(*np.transpose(route), **_LINE)
        ends = {"patchA": boxes[parent], "patchB": boxes[child], "shrinkA": 0}
        arrow = {"arrowstyle": "-|>", **ends, **_LINE, **look}
        axes.annotate("", places[child], route[-1], arrowprops=arrow, size=10, in_layout=False)
    axes.set_axis_off()


def _depths(graph: nx.DiGraph) -> dict[Any, int]:
    """Each node in the first layer below its parents that has room; roots just above a child."""
    depth: dict[Any, int] = {}
    order, room = list(nx.topological_sort(graph)), np.full(len(graph), _LAYER)
    for node in order:
        first = max((depth[parent] + 1 for parent in graph.pred[node]), default=0)
        depth[node] = first + int((room[first:] >= _width(graph, node)).argmax())
        room[depth[node]] -= _width(graph, node)
    for node in reversed(order):
        if graph.out_degree(node) > graph.in_degree(node):
            room[depth[node]] += _width(graph, node)
            last = min(depth[child] for child in graph.succ[node])
            depth[node] = int(np.flatnonzero(room[:last] >= _width(graph, node))[-1])
            room[depth[node]] -= _width(graph, node)
    used = sorted(set(depth.values()))
    return {node: used.index(at) for node, at in depth.items()}


def _width(graph: nx.DiGraph, item: Any) -> int:
    """What is not a node is an edge passing by."""
    return max(map(len, graph.nodes[item]["label"].split("\n"))) + 4 if item in graph else 2


def _untangled(layers: list[dict[Any, int]], links: nx.Graph, page: float) -> dict[Any, float]:
    """Sweep down and up, putting each item at the mean of its neighbours as room allows."""
    x: dict[Any, float] = {}
    for layer in layers:
        x |= _spread({item: (at + 0.5) / len(layer) for at, item in enumerate(layer)}, layer, page)
    for sweep in range(_SWEEPS):
        for before, layer in pairwise(layers[:: -1 if sweep % 2 else 1]):
            # Looking one way undoes crossings; looking both ways then straightens the edges.
            pulls = before if sweep < _SWEEPS - 4 else x
            near = {item: [x[n] for n in links[item] if n in pulls] for item in layer}
            x |= _spread({item: np.mean(near[item] or x[item]) for item in layer}, layer, page)
    halves = {item: width / page / 2 for layer in layers for item, width in layer.items()}
    sides = [at + side * halves[item] for item, at in x.items() for side in (-1, 1)]
    return {item: at + (1 - min(sides) - max(sides)) / 2 for item, at in x.items()}


def _spread(wanted: dict[Any, Any], letters: dict[Any, int], page: float) -> dict[Any, float]:
    """The nearest places from 0 to 1 that keep this order and do not overlap."""
    items = sorted(wanted, key=wanted.__getitem__)
    widths = np.array([letters[item] for item in items], dtype=float)
    widths /= max(widths.sum(), min(2 * widths.sum(), page))
    packed = widths.cumsum() - widths / 2
    gaps = isotonic_regression([wanted[item] for item in items] - packed, weights=widths).x
    return dict(zip(items, packed + gaps.clip(0, 1 - widths.sum()), strict=True))
