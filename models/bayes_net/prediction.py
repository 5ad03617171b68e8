"""One node given the others, for many rows at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import log_softmax

from ...core.errors import InputError, listing, warn
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .graph import Graph
from .network import Network
from .query import Query

_BLOCK_CELLS = 4_000_000


def predicted_node(graph: Graph, chunk: Chunk, target: str | None) -> str:
    """The named node or, failing that, the one that the table lacks."""
    absent = [node for node in graph.nodes if node not in chunk]
    if target is None:
        if len(absent) == 1:
            return absent[0]
        lacks = f"lacks {listing(absent)}" if absent else "has a column for every node"
        raise InputError(
            f"Say which node to predict, with target= (--target): {chunk.header.source} {lacks}."
        )
    target = graph.find(target)
    unused = chunk.header.other_than(*(node for node in graph.nodes if node in chunk))
    if unused and (summed_out := [node for node in absent if node != target]):
        warn(
            f"There is no column for {listing(summed_out)}, so nothing is assumed about it. "
            f"Rename any of {listing(unused)} that is meant as evidence."
        )
    return target


def log_weights(network: Network, target: str, codes: Mapping[str, Array], rows: int) -> Array:
    """Unnormalised log P(target | the other cells), a row a row. A code of -1 is summed out."""
    unknown = _unknown_near(network.graph, target, codes, rows)
    packed = np.packbits(np.column_stack(list(unknown.values())), axis=1)
    patterns = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    order = np.argsort(patterns, kind="stable")
    starts = np.flatnonzero(patterns[order][1:] != patterns[order][:-1]) + 1
    weights = np.empty((rows, network.sizes[target]))
    for alike in np.split(order, starts) if rows else ():
        free = {node for node, mask in unknown.items() if mask[alike[0]]}
        given = {other for node in free for other in _blanket(network.graph, node)} - free
        query = Query(network, [target], {node: codes[node][alike] for node in given})
        weights[alike] = query.log_weights(len(alike))
    return weights


def conditional_scores(
    network: Network, target: str, codes: Mapping[str, Array], loss: Any
) -> Array:
    """log P(target's own state | rest of the row).

    `loss` is what leaving the row out adds to the log weight of that state. The other states read
    cells that the row was not counted in, so their weights stand.
    """
    size, scores = _BLOCK_CELLS // network.sizes[target], np.zeros(len(codes[target])) + loss
    for start in range(0, len(scores), size):
        some = {node: each[start : start + size] for node, each in codes.items()}
        rows = len(some[target])
        weights, own = log_weights(network, target, some, rows), (np.arange(rows), some[target])
        weights[own] += scores[start : start + size]
        scores[start : start + size] = log_softmax(weights, axis=1)[own]
    return np.asarray(scores)


def _blanket(graph: Graph, node: str) -> set[str]:
    """The nodes that share a table with this one, itself included."""
    return {other for table in (node, *graph.children[node]) for other in graph.family(table)}


def _unknown_near(
    graph: Graph, target: str, codes: Mapping[str, Array], rows: int
) -> dict[str, Array]:
    """By node, the rows in which a chain of missing cells links it to the target.

    Other missing cells cannot change the answer, so rows that differ only there share a query.
    """
    unknown, waiting = {target: np.ones(rows, dtype=bool)}, {target: None}
    while waiting:
        node = next(iter(waiting))
        del waiting[node]
        for other in _blanket(graph, node) - {target}:
            before = unknown.get(other, np.zeros(rows, dtype=bool))
            reached = unknown[node] & (codes[other] < 0) & ~before
            if reached.any():
                unknown[other], waiting[other] = before | reached, None
    return unknown
