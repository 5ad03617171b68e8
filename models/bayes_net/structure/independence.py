"""The G test of conditional independence, and the tests that a graph invites."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ....core.errors import require_chance
from ....core.types import Array
from ..graph import Graph
from .observations import Cells, Observations
from .rules import edges_of

SIGNIFICANCE = 0.05


class Outcome(NamedTuple):
    statistic: float
    df: int
    p_value: float


def g_test(data: Observations, x: int, y: int, given: int) -> Outcome:
    """A G test in each configuration of the nodes `given`, with Williams' correction, summed.

    A configuration counts only the states that occur in it, so sparse tables keep their power.
    """
    strata = data.cells(given)
    by_x = data.refine(strata, x)
    totals = np.bincount(strata.of_row, data.weights)
    used = totals > 0
    totals = totals[used]
    filled_x, fit_x, inverse_x = _by_stratum(data, by_x, strata)[:, used]
    filled_y, fit_y, inverse_y = _by_stratum(data, data.refine(strata, y), strata)[:, used]
    fit = _by_stratum(data, data.refine(by_x, y), strata)[1, used]
    g = 2 * (fit - fit_x - fit_y + totals * np.log(totals))
    df = (filled_x - 1) * (filled_y - 1)
    excess = (totals * inverse_x - 1) * (totals * inverse_y - 1) / (6 * totals * np.maximum(df, 1))
    statistic, freedom = max(float((g / (1 + excess))[df > 0].sum()), 0.0), int(df.sum())
    return Outcome(statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else 1.0)


def implied_tests(data: Observations, edges: Array, significance: float) -> pd.DataFrame:
    """Each node against each earlier one that is not its parent, given its parents."""
    require_chance("significance", significance, SIGNIFICANCE)
    graph = Graph.of(edges_of(edges, data.nodes))
    at = {node: position for position, node in enumerate(data.nodes)}
    lines = []
    for position, node in enumerate(graph.nodes):
        parents = graph.parents[node]
        given = sum(1 << at[parent] for parent in parents)
        for other in graph.nodes[:position]:
            if other not in parents:
                lines.append((other, node, parents, *g_test(data, at[other], at[node], given)))
    table = pd.DataFrame(lines, columns=["x", "y", "given", *Outcome._fields])
    table = table.sort_values(["p_value", "statistic"], ascending=[True, False], ignore_index=True)
    holm = np.maximum.accumulate(table["p_value"].to_numpy(float) * np.arange(len(table), 0, -1))
    return table.assign(adjusted_p_value=np.minimum(holm, 1), holds=holm > significance)


def _by_stratum(data: Observations, cells: Cells, strata: Cells) -> Array:
    """Over each stratum's occupied cells: their number, the sum of n log n, and that of 1 / n."""
    counts = np.bincount(cells.of_row, data.weights)
    stratum = np.empty(len(counts), dtype=np.intp)
    stratum[cells.of_row] = strata.of_row
    stratum, counts = stratum[counts > 0], counts[counts > 0]
    terms = (None, counts * np.log(counts), 1 / counts)
    return np.array([np.bincount(stratum, each) for each in terms])
