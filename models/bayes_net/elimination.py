"""Variable elimination, on log probabilities so that no amount of evidence underflows."""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError, listing
from ...core.types import Array

MAX_QUERY_CELLS = 50_000_000
_BLOCK_CELLS = 1_000_000


class Factor(NamedTuple):
    """`logs` has an axis for each node, then one along cases: draws, rows, or a single case."""

    nodes: tuple[str, ...]
    logs: Array


@dataclass(frozen=True)
class Plan:
    """The order in which to sum nodes out, and the cells that this computes for one case."""

    order: tuple[str, ...]
    targets: tuple[str, ...]
    cells: int

    def blocks(self, cases: int) -> list[slice]:
        """Runs of cases that are small enough to be eliminated together."""
        size = max(1, _BLOCK_CELLS // self.cells)
        return [slice(start, min(start + size, cases)) for start in range(0, cases, size)]

    def run(self, factors: Sequence[Factor]) -> Array:
        """Unnormalised log probabilities: an axis for each target, then the cases."""
        step_of = {node: step for step, node in enumerate(self.order)}
        buckets: list[list[Factor]] = [[] for _ in range(len(self.order) + 1)]

        def file(factor: Factor) -> None:
            steps = (step_of[node] for node in factor.nodes if node in step_of)
            buckets[min(steps, default=-1)].append(factor)

        for factor in factors:
            file(factor)
        with np.errstate(divide="ignore"):
            for node, bucket in zip(self.order, buckets, strict=False):
                nodes = tuple(dict.fromkeys([node, *(n for each in bucket for n in each.nodes)]))
                file(Factor(nodes[1:], _sum_out_first(_product(bucket, nodes))))
                bucket.clear()
        return _product(buckets[-1], self.targets)


def plan(scopes: Sequence[Sequence[str]], targets: Sequence[str], sizes: Mapping[str, int]) -> Plan:
    """Greedily take the node whose removal links the fewest others, then the smallest table."""
    linked: dict[str, set[str]] = {}
    for scope in scopes:
        for node in scope:
            linked.setdefault(node, set()).update(scope)

    def cost(node: str) -> tuple[float, int, str]:
        near = linked[node]
        # A table over more nodes than this is past the limit, and costly even to measure.
        if len(near) > MAX_QUERY_CELLS.bit_length():
            return math.inf, MAX_QUERY_CELLS + 1, node
        size = math.prod(sizes[other] for other in near)
        return sum(len(near - linked[other]) for other in near), size, node

    costs = {node: cost(node) for node in linked if node not in targets}
    queue, order = sorted(costs.values()), []
    cells = math.prod(sizes[target] for target in targets)
    while queue and cells <= MAX_QUERY_CELLS:
        _, size, node = entry = heapq.heappop(queue)
        if costs.get(node) != entry:
            continue
        order.append(node)
        cells += size
        del costs[node]
        near = linked.pop(node) - {node}
        for other in near:
            linked[other] |= near
            linked[other].remove(node)
        for other in near & costs.keys():
            costs[other] = cost(other)
            heapq.heappush(queue, costs[other])
    if cells > MAX_QUERY_CELLS:
        raise InputError(
            f"The query on {listing(targets)} is too wide for memory: summing out the other nodes "
            f"needs tables of more than {MAX_QUERY_CELLS:,} cells, which is the limit. "
            "Give evidence on more of their ancestors, or use a sparser network."
        )
    return Plan(tuple(order), tuple(targets), cells)


def _product(factors: Sequence[Factor], nodes: tuple[str, ...]) -> Array:
    total = np.zeros(1)
    for own, logs in factors:
        axes = [own.index(node) for node in nodes if node in own]
        spread = tuple(slice(None) if node in own else np.newaxis for node in nodes)
        total = np.add(total, logs.transpose(*axes, -1)[spread], order="C")
    return total


def _sum_out_first(logs: Array) -> Array:
    """SciPy's logsumexp, in place and without its overhead, which would be most of a query."""
    peak = np.maximum(logs.max(axis=0), -1e300)
    logs -= peak
    return np.asarray(np.log(np.exp(logs, out=logs).sum(axis=0)) + peak)
