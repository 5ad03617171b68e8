"""A graph drawn in layers, with arrows running downwards."""

import textwrap
from collections.abc import Collection
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.patches import FancyArrowPatch

from ...core.plotting import BLACK, BLUE, RED, literal
from .graph import Edge, Graph

MOST_NODES_DRAWN = 60
_MOST_IN_A_LAYER = 7


def layers_of(graph: Graph) -> list[list[str]]:
    """Each node below its parents, and as near its neighbours as a few sweeps can bring it."""
    directed = nx.DiGraph(graph.children)
    depth = {n: at for at, nodes in enumerate(nx.topological_generations(directed)) for n in nodes}
    for node in reversed(graph.nodes):
        if graph.children[node] and not graph.parents[node]:
            depth[node] = min(depth[child] for child in graph.children[node]) - 1
    layers = [[n for n in graph.nodes if depth[n] == at] for at in sorted(set(depth.values()))]
    for _ in range(4):
        for layer in layers:
            x = {node: place[0] for node, place in _places(layers).items()}
            near = {node: [node, *nx.all_neighbors(directed, node)] for node in layer}
            pull = {node: float(np.mean([x[each] for each in near[node]])) for node in layer}
            layer.sort(key=pull.__getitem__)
    return [
        part.tolist()
        for layer in layers
        for part in np.array_split(np.array(layer), -(-len(layer) // _MOST_IN_A_LAYER))
    ]


def draw_graph(
    axes: Any,
    graph: Graph,
    layers: list[list[str]],
    undirected: Collection[Edge] = (),
    marked: Collection[Edge] = (),
) -> None:
    """`undirected` edges get no head, and `marked` ones are dashed."""
    places = _places(layers)
    box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": BLUE}
    boxes = {}
    for layer in layers:
        for node in layer:
            lines = textwrap.wrap(node, 76 // max(len(layer), 3), max_lines=3, placeholder="…")
            label = literal("\n".join(lines))
            text = axes.text(*places[node], label, ha="center", va="center", bbox=box, size=8.5)
            boxes[node] = text.get_bbox_patch()
    for edge in graph.edges:
        bend = _bend(*edge, places)
        arrow = FancyArrowPatch(
            *(places[node] for node in edge),
            arrowstyle="-" if edge in undirected else "-|>",
            connectionstyle=f"arc3,rad={bend}",
            patchA=boxes[edge[0]],
            patchB=boxes[edge[1]],
            mutation_scale=11,
            linewidth=0.9,
            color=RED if edge in marked else BLACK,
            linestyle="--" if edge in marked else "-",
            zorder=4,
        )
        # After the boxes, whose sizes are known only once they have been drawn.
        axes.add_patch(arrow).set_in_layout(False)
    axes.set(xlim=(0, 1), ylim=(0.6 - len(layers), 0.4))
    axes.set_axis_off()


def _places(layers: list[list[str]]) -> dict[str, tuple[float, float]]:
    return {
        node: ((at + 0.5) / len(layer), -depth)
        for depth, layer in enumerate(layers)
        for at, node in enumerate(layer)
    }


def _bend(parent: str, child: str, places: dict[str, tuple[float, float]]) -> float:
    """Curve an edge only if a straight one would run through another node."""
    (x0, y0), (x1, y1) = places[parent], places[child]
    for node, (x, y) in places.items():
        if y0 == y1:
            blocked = y == y0 and min(x0, x1) < x < max(x0, x1)
        else:
            between = min(y0, y1) < y < max(y0, y1)
            blocked = between and abs(x0 + (x1 - x0) * (y - y0) / (y1 - y0) - x) < 0.06
        if blocked and node not in (parent, child):
            return 0.9 / max(abs(y1 - y0), 2)
    return 0.0
