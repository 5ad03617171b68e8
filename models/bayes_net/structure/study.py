"""Pictures of learned graphs, and the heuristics judged against exact search."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ....core.exhibits import Exhibit
from ....core.exhibits.graphs import draw_graph, graph_figure
from ....core.exhibits.plotting import RED, subplots
from ....core.tables.levels import Levels
from ..graph import Graph
from ..network import Network
from . import Structure, learn_structure
from .scores import SCORES

_ROWS = 2_000
_NETWORKS, _NODES = 6, 10
_HEURISTICS: dict[str, dict[str, Any]] = {
    "hill climbing alone": {"tabu": 0, "restarts": 0},
    "with a tabu list of 10": {"tabu": 10, "restarts": 0},
    "with that and 10 restarts": {"tabu": 10, "restarts": 10},
    "annealing, 10,000 steps": {"method": "anneal", "steps": 10_000},
    "PC": {"method": "pc"},
}


def exhibits(truth: Network) -> list[Exhibit]:
    rows = truth.simulate(_ROWS, random_seed=0)
    best = {score: learn_structure(rows, "exact", score) for score in SCORES}
    return [_fit_alone(truth, best), _by_score(truth, best), _heuristics()]


def learned_graph(result: Structure) -> list[Exhibit]:
    undirected = set(result.undirected)
    figure = graph_figure(Graph.of(result).picture(undirected))
    lines = [(*edge, "no" if edge in undirected else "yes") for edge in result.edges]
    table = pd.DataFrame(lines, columns=["parent", "child", "direction determined"])
    caption = (
        f"Found by {result.method} on {result.rows:,} rows; {result.score_name} "
        f"{result.score:,.2f}. An edge with no arrowhead points the other way in some graph with "
        "the same independences. An arrow is not by itself evidence of a cause."
    )
    return [Exhibit("The learned graph", caption, figure, table)]


def random_network(nodes: int, rng: np.random.Generator) -> Network:
    """Each node has two or three states, and up to three parents among the nodes before it."""
    names = [f"x{number}" for number in rng.permutation(nodes)]
    edges = [
        (names[parent], child)
        for at, child in enumerate(names)
        for parent in rng.permutation(at)[: rng.integers(1, 4)]
    ]
    graph = Graph.of(edges, names)
    levels = {name: Levels.declare(name, "abc"[: rng.integers(2, 4)]) for name in names}
    tables = {}
    for node in graph.nodes:
        *configurations, size = (len(levels[each]) for each in graph.family(node))
        tables[node] = rng.dirichlet(np.ones(size), configurations)
    return Network(graph, levels, tables)


def _extra(result: Structure, truth: Network) -> list[tuple[str, str]]:
    links = set(map(frozenset, truth.edges))
    return [edge for edge in result.edges if frozenset(edge) not in links]


def _fit_alone(truth: Network, best: dict[str, Structure]) -> Exhibit:
    pictures = {"the truth": truth.graph.picture()}
    for title, found in (("BIC", best["bic"]), ("log-likelihood", best["loglik"])):
        pictures[title] = Graph.of(found).picture(found.undirected)
        for edge in _extra(found, truth):
            pictures[title].edges[edge]["look"] |= {"color": RED, "linestyle": "--"}
    figure, grid = subplots(1, 3, height=2.7)
    for axes, (title, picture) in zip(grid, pictures.items(), strict=True):
        draw_graph(axes, picture, nx.circular_layout(truth.nodes), {}, size=8)
        axes.set(xlim=(-1.4, 1.4), ylim=(-1.2, 1.2), title=f"{title}: {len(picture.edges)} edges")
    pairs = len(truth.nodes) * (len(truth.nodes) - 1) // 2
    caption = (
        f"The best graphs for {_ROWS:,} rows simulated from the first. Another edge never lowers "
        f"the likelihood, so that score links {len(best['loglik'].edges)} of the {pairs} pairs, "
        "while BIC charges for each parameter. Dashed edges are not in the truth; an edge with no "
        "arrowhead could point either way."
    )
    return Exhibit("Likelihood alone ends fully connected", caption, figure)


def _by_score(truth: Network, best: dict[str, Structure]) -> Exhibit:
    table = pd.DataFrame({"best score": {score: found.score for score, found in best.items()}})
    extra = np.array([len(_extra(found, truth)) for found in best.values()])
    table[f"true edges, of {len(truth.edges)}"] = [len(x.edges) for x in best.values()] - extra
    table["other edges"] = extra
    caption = (
        "Exact search under each score, on the same rows. AIC and BIC subtract a penalty from the "
        "log-likelihood. BDeu and K2 are log evidences, which pay for parameters unprompted."
    )
    return Exhibit("Five scores", caption, table=table)


def _heuristics() -> Exhibit:
    rng, gaps = np.random.default_rng(0), []
    for _ in range(_NETWORKS):
        rows = random_network(_NODES, rng).simulate(_ROWS, rng)
        best = learn_structure(rows, "exact").score
        gaps.append([best - learn_structure(rows, **how).score for how in _HEURISTICS.values()])
    short = pd.DataFrame(gaps, columns=list(_HEURISTICS)).round(6).abs()
    table = pd.DataFrame(
        {
            f"reached the best, of {_NETWORKS}": (short == 0).sum(),
            "median BIC short": short.median(),
            "most BIC short": short.max(),
        }
    )
    caption = (
        f"{_ROWS:,} rows from each of {_NETWORKS} random networks of {_NODES} nodes, where exact "
        "search gives the best BIC. Climbing stops at the first peak; a tabu list, restarts and "
        "annealing are ways off it. PC follows independence tests and does not aim at the score."
    )
    return Exhibit("The heuristics against exact search", caption, table=table)
