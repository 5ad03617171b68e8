"""The tables' posteriors, their independence, and the graph."""

import textwrap
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLUE, GREY, literal, subplots
from .drawing import MOST_NODES_DRAWN, graph_figure
from .exact import BayesNetPosterior

_MOST_DENSITIES, _MOST_INTERVALS, _DRAWS = 6, 40, 1_000


class _Entry(NamedTuple):
    node: str
    cell: tuple[int, ...]
    label: str
    own: float
    rest: float


def exhibits(posterior: BayesNetPosterior) -> list[Exhibit]:
    entries = _entries(posterior)
    graph = [_graph(posterior)] if len(posterior.model.nodes) <= MOST_NODES_DRAWN else []
    if not entries:
        return graph
    if len(entries) > _MOST_DENSITIES:
        return [*graph, _intervals(entries)]
    return [_densities(posterior, entries), *_independence(posterior, entries), *graph]


def _entries(posterior: BayesNetPosterior) -> list[_Entry]:
    """The first entries, less the second of two states, which says nothing new."""
    states = posterior.statistics.states
    entries: list[_Entry] = []
    for node, table in posterior.tables.items():
        *configurations, size = table.counts.shape
        family = posterior.model.graph.family(node)
        cells = np.ndindex(*configurations, size if size > 2 else size - 1)
        for cell in islice(cells, _MOST_INTERVALS + 1 - len(entries)):
            *given, own = (states[each].names[at] for each, at in zip(family, cell, strict=True))
            label = f"P({node} = {own}{' | ' * bool(given)}{', '.join(given)})"
            row = table.counts[cell[:-1]] + table.alpha
            rest = float(np.delete(row, cell[-1]).sum())
            entries.append(_Entry(node, cell, label, float(row[cell[-1]]), rest))
    return entries


def _wrapped(entry: _Entry, width: int = 30) -> str:
    return literal(textwrap.fill(entry.label, width, max_lines=2, placeholder="…"))


def _densities(posterior: BayesNetPosterior, entries: list[_Entry]) -> Exhibit:
    columns = min(len(entries), 3)
    figure, grid = subplots(-(-len(entries) // columns), columns, height=2.6, squeeze=False)
    for axes, entry in zip(grid.flat, entries, strict=False):
        table, belief = posterior.tables[entry.node], stats.beta(entry.own, entry.rest)
        peak = belief.ppf(np.linspace(0.001, 0.999, 100))
        x = np.union1d(np.linspace(0, 1, 202)[1:-1], peak[(peak > 1e-6) & (peak < 1 - 1e-6)])
        prior = stats.beta.pdf(x, table.alpha, table.alpha * (table.counts.shape[-1] - 1))
        axes.fill_between(x, belief.pdf(x), color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(x, belief.pdf(x), color=BLUE)
        axes.plot(x, prior, "--", color=GREY)
        axes.set(xlim=(0, 1), ylim=(0, None), title=f"Beta({entry.own:g}, {entry.rest:g})")
        axes.set_xlabel(_wrapped(entry), size=9)
    for axes in grid.flat[len(entries) :]:
        axes.set_axis_off()
    grid[0, 0].set_ylabel("density")
    caption = (
        "Each probability has a Beta posterior (solid) that adds its own counts to its prior "
        "(dashed). A conditional one learns only from the rows with those parent states, so the "
        "rarer they are, the wider it stays."
    )
    return Exhibit("A posterior for each probability", caption, figure)


def _independence(posterior: BayesNetPosterior, entries: list[_Entry]) -> list[Exhibit]:
    # Entries of one row sum to 1, so only different rows are independent.
    pairs = list(combinations([entry for entry in entries if entry.cell[-1] == 0], 2))[:3]
    if not pairs:
        return []
    draws, names = posterior.draw(_DRAWS, np.random.default_rng(0)), posterior.layout.unknown
    figure, grid = subplots(1, len(pairs), height=2.8, squeeze=False)
    for axes, pair in zip(grid.flat, pairs, strict=True):
        x, y = (np.moveaxis(draws[names[entry.node]], 0, -1)[entry.cell] for entry in pair)
        axes.scatter(x, y, s=5, alpha=0.35, linewidths=0)
        axes.set_title(f"correlation {np.corrcoef(x, y)[0, 1]:+.2f}")
        axes.set_xlabel(_wrapped(pair[0]), size=9)
        axes.set_ylabel(_wrapped(pair[1]), size=9)
    caption = (
        f"{_DRAWS:,} exact draws, two probabilities at a time. No cloud is tilted: the likelihood "
        "has a separate factor for each row of each table, so independent priors stay "
        f"independent. Chance alone moves a correlation by about {_DRAWS**-0.5:.2f}."
    )
    return [Exhibit("The posteriors are independent", caption, figure)]


def _intervals(entries: list[_Entry]) -> Exhibit:
    shown = entries[:_MOST_INTERVALS]
    belief = stats.beta([entry.own for entry in shown], [entry.rest for entry in shown])
    figure, axes = subplots(height=0.8 + 0.19 * len(shown))
    rows = np.arange(len(shown))
    axes.hlines(rows, *belief.interval(0.95), color=BLUE)
    axes.plot(belief.mean(), rows, "o", color=BLUE, markersize=4)
    labels = [each.label if len(each.label) < 60 else f"{each.label[:58]}…" for each in shown]
    axes.set_yticks(rows, list(map(literal, labels)), size=8)
    axes.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xlabel="probability")
    caption = (
        f"Posterior means and 95% equal-tailed intervals{_part(shown, entries)}. Each row of a "
        "table learns only from the rows with its parent states, so rare ones stay wide."
    )
    return Exhibit("The tables' entries", caption, figure)


def _part(shown: list[_Entry], entries: list[_Entry]) -> str:
    return f", for the first {len(shown)} entries" if len(shown) < len(entries) else ""


def _graph(posterior: BayesNetPosterior) -> Exhibit:
    graph = posterior.model.graph
    edges = textwrap.shorten(", ".join(map(" → ".join, graph.edges)), 400) or "there are none"
    caption = f"An arrow runs from each parent to its child: {edges}."
    return Exhibit("The network", caption, graph_figure(graph))
