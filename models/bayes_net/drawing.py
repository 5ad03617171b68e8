"""A graph drawn in layers, with arrows running downwards."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from scipy.optimize import isotonic_regression

from ...core.exhibits.plotting import BLACK, BLUE, RED, literal, subplots
from .graph import Edge, Graph

MOST_NODES_DRAWN = 60
_LETTERS_A_LAYER, _ROOM, _SWEEPS = 80, 100, 24

type Point = tuple[float, float]


@dataclass(frozen=True)
class Placement:
    """Where the nodes stand, and the points at which long edges cross the layers between."""

    places: dict[str, Point]
    routes: dict[Edge, list[Point]]
    depth: int

    @classmethod
    def of(cls, graph: Graph) -> "Placement":
        depth: dict[Any, int] = {**_depths(graph)}
        chains = {
            edge: [(edge, at) for at in range(depth[edge[0]] + 1, depth[edge[1]])]
            for edge in graph.edges
        }
        links = nx.empty_graph(graph.nodes)
        for (parent, child), stops in chains.items():
            depth |= {stop: stop[1] for stop in stops}
            nx.add_path(links, [parent, *stops, child])
        layers = [[n for n in depth if depth[n] == at] for at in range(max(depth.values()) + 1)]
        x = _untangled(layers, links)
        points: dict[Any, Point] = {item: (x[item], -depth[item]) for item in x}
        routes = {edge: [points[stop] for stop in stops] for edge, stops in chains.items()}
        return cls({node: points[node] for node in graph.nodes}, routes, len(layers))

    @classmethod
    def ring(cls, graph: Graph) -> "Placement":
        """For a few nodes, between any two of which an edge may run."""
        angles = np.linspace(0, 2 * np.pi, len(graph.nodes), endpoint=False)
        places = zip(0.5 + 0.36 * np.sin(angles), np.cos(angles) - 1, strict=True)
        return cls(dict(zip(graph.nodes, places, strict=True)), {}, 3)


def graph_figure(graph: Graph, undirected: Collection[Edge] = ()) -> Figure:
    placement = Placement.of(graph)
    figure, axes = subplots(height=0.3 + 0.7 * min(placement.depth, 20))
    is_small = len(graph.nodes) <= 8 and max(map(len, graph.nodes)) <= 12
    draw_graph(axes, graph, placement, undirected, size=11 if is_small else 8)
    return figure  # type: ignore[no-any-return]


def draw_graph(
    axes: Any,
    graph: Graph,
    placement: Placement,
    undirected: Collection[Edge] = (),
    marked: Collection[Edge] = (),
    size: float = 8,
) -> None:
    """`undirected` edges get no head, and `marked` ones are dashed. `size` is the font's."""
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": BLUE}
    places, boxes = placement.places, {}
    for node, place in places.items():
        label = literal("\n".join(_lines(node)))
        boxes[node] = axes.text(*place, label, ha="center", va="center", bbox=box, size=size)
    for edge in graph.edges:
        look: Any = {"color": RED, "linestyle": "--"} if edge in marked else {"color": BLACK}
        route = [places[edge[0]], *placement.routes.get(edge, ())]
        axes.plot(*np.transpose(route), linewidth=0.8, **look)
        last_leg = FancyArrowPatch(
            route[-1],
            places[edge[1]],
            arrowstyle="-" if edge in undirected else "-|>",
            patchA=boxes[edge[0]].get_bbox_patch(),
            patchB=boxes[edge[1]].get_bbox_patch(),
            shrinkA=0,
            mutation_scale=10,
            linewidth=0.8,
            # After the boxes, whose sizes are known only once they have been drawn.
            zorder=4,
            **look,
        )
        axes.add_patch(last_leg).set_in_layout(False)
    axes.set(xlim=(-0.02, 1.02), ylim=(0.6 - placement.depth, 0.4))
    axes.set_axis_off()


def _lines(node: str) -> list[str]:
    return textwrap.wrap(node, 18, max_lines=3, placeholder="…")


def _width(item: Any) -> float:
    """In letters. What is not a node is an edge passing by."""
    return max(map(len, _lines(item))) + 4 if isinstance(item, str) else 2


def _depths(graph: Graph) -> dict[str, int]:
    """Each node in the first layer below its parents that has room; roots just above a child."""
    depth: dict[str, int] = {}
    room = np.full(len(graph.nodes), float(_LETTERS_A_LAYER))
    for node in graph.nodes:
        first = max((depth[parent] + 1 for parent in graph.parents[node]), default=0)
        depth[node] = first + int((room[first:] >= _width(node)).argmax())
        room[depth[node]] -= _width(node)
    for node in reversed(graph.nodes):
        if len(graph.children[node]) > len(graph.parents[node]):
            room[depth[node]] += _width(node)
            last = min(depth[child] for child in graph.children[node])
            depth[node] = int(np.flatnonzero(room[:last] >= _width(node))[-1])
            room[depth[node]] -= _width(node)
    used = sorted(set(depth.values()))
    return {node: used.index(at) for node, at in depth.items()}


def _untangled(layers: list[list[Any]], links: Any) -> dict[Any, float]:
    """Sweep down and up, putting each item at the mean of its neighbours as room allows."""
    x: dict[Any, float] = {}
    for layer in layers:
        x |= _spread({item: (at + 0.5) / len(layer) for at, item in enumerate(layer)})
    for sweep in range(_SWEEPS):
        for before, layer in pairwise(layers[:: -1 if sweep % 2 else 1]):
            # Looking one way undoes crossings; looking both ways then straightens the edges.
            pulls = set(before) if sweep < _SWEEPS - 4 else x
            near = {item: [x[n] for n in links[item] if n in pulls] for item in layer}
            x |= _spread({item: float(np.mean(near[item] or x[item])) for item in layer})
    edges = [at + side * _width(item) / _ROOM for item, at in x.items() for side in (-0.5, 0.5)]
    return {item: at + (1 - min(edges) - max(edges)) / 2 for item, at in x.items()}


def _spread(wanted: dict[Any, float]) -> dict[Any, float]:
    """The nearest places from 0 to 1 that keep this order and do not overlap."""
    items = sorted(wanted, key=wanted.__getitem__)
    widths = np.array([_width(item) for item in items], dtype=float)
    widths /= max(widths.sum(), min(2 * widths.sum(), _ROOM))
    packed = widths.cumsum() - widths / 2
    gaps = isotonic_regression([wanted[item] for item in items] - packed, weights=widths).x
    return dict(zip(items, packed + gaps.clip(0, 1 - widths.sum()), strict=True))
