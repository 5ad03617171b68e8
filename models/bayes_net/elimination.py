"""Variable elimination, on log probabilities so that no amount of evidence underflows."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError, listing
from ...core.types import Array

MAX_QUERY_CELLS = 50_000_000
_BLOCK_CELLS = 1_000_000
_SMALL_CELLS, _EINSUM_AXES, _EINSUM_ARGUMENTS = 20_000, 52, 60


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
        # NumPy is slower along a short last axis than with none.
        size = _BLOCK_CELLS // self.cells if self.cells < _BLOCK_CELLS // 32 else 1
        return [slice(start, min(start + size, cases)) for start in range(0, cases, size)]

    def run(self, factors: Sequence[Factor]) -> Array:
        """Unnormalised log probabilities: an axis for each target, then the cases."""
        return self._eliminate(factors, lambda factor: _sum_out_first(factor.logs))

    def likeliest(self, factors: Sequence[Factor]) -> tuple[dict[str, int], float]:
        """For one case and no targets: the best state of each node, and their log probability."""
        choices: list[tuple[tuple[str, ...], Array]] = []

        def best_of_first(factor: Factor) -> Array:
            choices.append((factor.nodes, factor.logs.argmax(axis=0)))
            return np.asarray(factor.logs.max(axis=0))

        height = self._eliminate(factors, best_of_first).item()
        chosen: dict[str, int] = {}
        for (node, *later), best in reversed(choices):
            chosen[node] = best[tuple(chosen[each] for each in later)].item()
        return chosen, height

    def _eliminate(self, factors: Sequence[Factor], remove: Callable[[Factor], Array]) -> Array:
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
                file(Factor(nodes[1:], remove(Factor(nodes, _product(bucket, nodes)))))
                bucket.clear()
        return _product(buckets[-1], self.targets)


def plan(scopes: Sequence[Sequence[str]], targets: Sequence[str], sizes: Mapping[str, int]) -> Plan:
    steps = greedy_steps(scopes, targets, sizes)
    order: list[str] = []
    cells = math.prod(sizes[target] for target in targets)
    while cells <= MAX_QUERY_CELLS:
        if (step := next(steps, None)) is None:
            return Plan(tuple(order), tuple(targets), cells)
        order.append(step[0])
        cells += step[1]
    raise InputError(
        f"The query on {listing(targets) or 'all the nodes'} is too wide for memory: it needs "
        f"tables of more than {MAX_QUERY_CELLS:,} cells, which is the limit. "
        "Give evidence on more of their ancestors, or use a sparser network."
    )


def greedy_steps(
    scopes: Iterable[Sequence[str]], targets: Sequence[str], sizes: Mapping[str, int]
) -> Iterator[tuple[str, int]]:
    """Take the node whose removal links the fewest others, then the one with the fewest cells."""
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
    queue = sorted(costs.values())
    while queue:
        _, size, node = entry = heapq.heappop(queue)
        if costs.get(node) != entry:
            continue
        yield node, size
        del costs[node]
        near = linked.pop(node) - {node}
        for other in near:
            linked[other] |= near
            linked[other].remove(node)
        for other in near & costs.keys():
            costs[other] = cost(other)
            heapq.heappush(queue, costs[other])


def small_sum(
    tables: Iterable[tuple[Sequence[str], Array]], nodes: Mapping[str, int], kept: int
) -> Array | None:
    """Plain probabilities, summed over `nodes` (with their sizes) in order, up to the last `kept`.

    That saves a small query its plan and its logarithms. None if it is not small, or underflows.
    """
    if len(nodes) > _EINSUM_AXES:
        return None
    axis_of, sizes = {node: at for at, node in enumerate(nodes)}, list(nodes.values())
    last = len(nodes) - kept
    buckets: list[list[Any]] = [[] for _ in range(last + 1)]
    for scope, table in tables:
        axes = [axis_of[node] for node in scope]
        buckets[min([last, *axes])] += table, axes
    for at, bucket in enumerate(buckets):
        axes = sorted(set().union(*bucket[1::2]))
        if len(bucket) > _EINSUM_ARGUMENTS or math.prod([sizes[x] for x in axes]) > _SMALL_CELLS:
            return None
        if at < last:
            buckets[min([last, *axes[1:]])] += np.einsum(*bucket, axes[1:]), axes[1:]
    weights = np.einsum(*buckets[last], axes).ravel()
    return weights / total if (total := weights.sum()) > 1e-100 else None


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
