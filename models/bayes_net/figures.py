"""The tables' posteriors, their independence, and the graph."""

import textwrap
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.exhibits.graphs import graph_figure
from ...core.exhibits.plotting import BLUE, GREY, literal, name_rows, panels, subplots
from .exact import BayesNetPosterior

_MOST_DENSITIES, _MOST_INTERVALS, _DRAWS = 6, 40, 1_000


class _Entry(NamedTuple):
    node: str
    cell: tuple[int, ...]
    label: str
    own: float
    rest: float


def exhibits(posterior: BayesNetPosterior) -> list[Exhibit]:
    entries, graph = _entries(posterior), _graph(posterior)
    if not entries:
        return graph
    if len(entries) > _MOST_DENSITIES or len(posterior.statistics.open_counts):
        return [*graph, _intervals(posterior, entries)]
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
    figure, grid = panels(len(entries), 2, height=1.9)
    for axes, entry in zip(grid, entries, strict=True):
        table, belief = posterior.tables[entry.node], stats.beta(entry.own, entry.rest)
        peak = belief.ppf(np.linspace(0.001, 0.999, 100))
        x = np.union1d(np.linspace(0, 1, 202)[1:-1], peak[(peak > 1e-6) & (peak < 1 - 1e-6)])
        prior = stats.beta.pdf(x, table.alpha, table.alpha * (table.counts.shape[-1] - 1))
        axes.fill_between(x, belief.pdf(x), color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(x, belief.pdf(x), color=BLUE)
        axes.plot(x, prior, "--", color=GREY)
        axes.set(xlim=(0, 1), ylim=(0, None), title=f"Beta({entry.own:g}, {entry.rest:g})")
        axes.set_xlabel(_wrapped(entry), size=10)
    grid[0].set_ylabel("density")
    caption = (
        "Each probability has a Beta posterior (solid) that adds its own counts to its prior "
        "(dashed). A conditional one learns only from the rows with those parent states, so the "
        "rarer they are, the wider it stays."
    )
    return Exhibit("A posterior for each probability", caption, figure)


def _independence(posterior: BayesNetPosterior, entries: list[_Entry]) -> list[Exhibit]:
    # Entries of one row sum to 1, so only different rows are independent.
    pairs = list(combinations([entry for entry in entries if entry.cell[-1] == 0], 2))[:2]
    if not pairs:
        return []
    draws, names = posterior.draw(_DRAWS, np.random.default_rng(0)), posterior.statistics.unknown
    figure, grid = panels(len(pairs), 2, height=2.6)
    for axes, pair in zip(grid, pairs, strict=True):
        x, y = (np.moveaxis(draws[names[entry.node]], 0, -1)[entry.cell] for entry in pair)
        axes.scatter(x, y, s=5, alpha=0.35, linewidths=0)
        axes.set_title(f"correlation {np.corrcoef(x, y)[0, 1]:+.2f}")
        axes.set_xlabel(_wrapped(pair[0]), size=10)
        axes.set_ylabel(_wrapped(pair[1]), size=10)
    caption = (
        f"{_DRAWS:,} exact draws, two probabilities at a time. No cloud is tilted: the likelihood "
        "has a separate factor for each row of each table, so independent priors stay "
        f"independent. Chance alone moves a correlation by about {_DRAWS**-0.5:.2f}."
    )
    return [Exhibit("The posteriors are independent", caption, figure)]


def _intervals(posterior: BayesNetPosterior, entries: list[_Entry]) -> Exhibit:
    shown = entries[:_MOST_INTERVALS]
    belief = stats.beta([entry.own for entry in shown], [entry.rest for entry in shown])
    means, ends = belief.mean(), belief.interval(0.95)
    if len(posterior.statistics.open_counts):
        names, summary = posterior.statistics.unknown, posterior.summary()
        tables = [posterior.parameter(names[entry.node]) for entry in shown]
        pairs = zip(tables, shown, strict=True)
        labels = [x.labels[np.ravel_multi_index(entry.cell, x.shape)] for x, entry in pairs]
        means, *ends = summary.loc[labels, ["mean", "lower", "upper"]].to_numpy().T
    figure, axes = subplots(height=0.8 + 0.19 * len(shown))
    rows = np.arange(len(shown))
    axes.hlines(rows, *ends, color=BLUE)
    axes.plot(means, rows, "o", color=BLUE, markersize=4)
    name_rows(axes, [entry.label for entry in shown], 60, size=8)
    axes.set(xlim=(0, 1), xlabel="probability")
    part = f", for the first {len(shown)} entries" * (len(shown) < len(entries))
    caption = (
        f"Posterior means and 95% equal-tailed intervals{part}. Each row of a "
        "table learns only from the rows with its parent states, so rare ones stay wide."
    )
    return Exhibit("The tables' entries", caption, figure)


def _graph(posterior: BayesNetPosterior) -> list[Exhibit]:
    graph = posterior.model.graph
    edges = textwrap.shorten(", ".join(map(" → ".join, graph.edges)), 400) or "there are none"
    caption = f"An arrow runs from each parent to its child: {edges}."
    figure = graph_figure(graph.picture())
    return [Exhibit("The network", caption, figure)] if figure else []
