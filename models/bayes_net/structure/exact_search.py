"""The best graph of all, by dynamic programming over sets of nodes (Silander and Myllymäki)."""

import numpy as np

from ....core.limits import MAX_TABLE_CELLS
from ....core.types import Array
from .observations import Cells
from .rules import Rules, graph_of, parent_masks
from .scores import Scorer

MAX_EXACT_NODES = 20


def exact_search(scorer: Scorer, rules: Rules) -> Array:
    """Every graph has a node with no children. Try each as that one, in every set of nodes."""
    count = len(rules.nodes)
    sets = np.arange(1 << count)
    best_parents = [_best_within(each, count) for each in _local_scores(scorer, rules)]
    best, last = np.where(sets == 0, 0.0, -np.inf), np.zeros(len(sets), dtype=np.int8)
    set_sizes = np.bitwise_count(sets)
    for size in range(1, count + 1):
        layer = sets[set_sizes == size]
        for node in reversed(range(count)):
            within = layer[layer >> node & 1 == 1]
            scores = best[within ^ 1 << node] + best_parents[node][within ^ 1 << node]
            better = scores > best[within] + scorer.tolerance
            best[within[better]], last[within[better]] = scores[better], node

    parents, remaining = [0] * count, (1 << count) - 1
    while remaining:
        node = int(last[remaining])
        remaining ^= 1 << node
        scores, mask = best_parents[node], remaining
        for other in range(count):
            if scores[mask & ~(1 << other)] >= scores[remaining] - scorer.tolerance:
                mask &= ~(1 << other)
        parents[node] = mask
    return graph_of(parents)


def _local_scores(scorer: Scorer, rules: Rules) -> list[Array]:
    """For each node, its score under every set of parents: -inf where that is not allowed."""
    sets = np.arange(1 << len(rules.nodes))
    terms, table_sizes = _terms(scorer, rules.max_parents + 1)
    limits = zip(parent_masks(rules.required), parent_masks(rules.allowed), strict=True)
    scores = []
    for node, (required, allowed) in enumerate(limits):
        fit = terms[1][sets | 1 << node] - terms[scorer.pooling(node)]
        is_open = (sets & required == required) & (sets & ~allowed == 0) & ~np.isnan(fit)
        scores.append(np.where(is_open, fit - scorer.penalty(node, table_sizes), -np.inf))
    return scores


def _terms(scorer: Scorer, most: int) -> tuple[dict[int, Array], Array]:
    """The terms and table size of each set of nodes: NaN past `most` nodes or the largest table."""
    data, count = scorer.data, len(scorer.data.nodes)
    table_sizes = np.full(1 << count, np.nan)
    terms = {pooled: table_sizes.copy() for pooled in {1, *map(scorer.pooling, range(count))}}

    def visit(mask: int, cells: Cells, table_size: int) -> None:
        counts, table_sizes[mask] = data.counts(cells), table_size
        for pooled, values in terms.items():
            values[mask] = scorer.term(counts, table_size, pooled)
        if mask.bit_count() < most:
            for node in range(mask.bit_length(), count):
                if (larger := table_size * data.sizes[node]) <= MAX_TABLE_CELLS:
                    visit(mask | 1 << node, data.refine(cells, node), larger)

    visit(0, data.cells(0), 1)
    return terms, table_sizes


def _best_within(scores: Array, count: int) -> Array:
    """Turn each set's score, in place, into the best score of any of its subsets."""
    for node in range(count):
        pairs = scores.reshape(-1, 2, 1 << node)
        np.maximum(pairs[:, 0], pairs[:, 1], out=pairs[:, 1])
    return scores
