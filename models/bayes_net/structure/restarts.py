"""Where to climb from next: the graph that goes with a good order of the nodes.

Climbing is mostly trapped by directions chosen early, which no single reversal mends. Moving one
node along an order turns many edges at once (Teyssier and Koller's ordering search).
"""

from functools import cache

import numpy as np

from ....core.types import Array
from .observations import members
from .rules import Rules, graph_of, parent_masks, reachable
from .scores import Scorer

_MOST_CANDIDATES = 12


class Restarts:
    def __init__(self, scorer: Scorer, rules: Rules, rng: np.random.Generator) -> None:
        self.scorer, self.rules, self.rng = scorer, rules, rng
        self._required, self._allowed = parent_masks(rules.required), parent_masks(rules.allowed)
        self._best_among = cache(self._choose_parents)

    def near(self, graph: Array, keep_directions: bool) -> Array:
        """A graph on much the same links, from a random order that may or may not be its own."""
        candidates = self._candidates(graph)
        order = _random_order(graph if keep_directions else self.rules.required, self.rng)
        improved = True
        while improved:
            nodes = self.rng.permutation(len(order)).tolist()
            improved = sum(self._move(node, order, candidates) for node in nodes) > 0
        parents, earlier = [0] * len(order), 0
        for node in order:
            parents[node] = self._best_among(node, earlier & candidates[node])[1]
            earlier |= 1 << node
        return graph_of(parents)

    def _candidates(self, graph: Array) -> list[int]:
        """For each node, the most telling of the nodes within two links of it, nearest first."""
        linked = graph | graph.T
        near = linked | (linked.astype(np.float32) @ linked > 0)
        masks = []
        for node, mask in enumerate(parent_masks(near)):
            others = members(mask & self._allowed[node])
            ranked = sorted((linked[node, n], self.scorer.local(node, 1 << n), n) for n in others)
            masks.append(sum(1 << n for *_, n in ranked[-_MOST_CANDIDATES:]))
        return masks

    def _move(self, node: int, order: list[int], candidates: list[int]) -> bool:
        """Put a node in one of its best places in the order, and say whether that gained."""
        best, tolerance, bit = self._best_among, self.scorer.tolerance, 1 << node
        before = order.index(node)
        del order[before]
        scores, earlier, lost = [best(node, 0)[0]], 0, 0.0
        first, last = 0, len(order)
        for place, other in enumerate(order):
            if candidates[other] & bit:
                without = earlier & candidates[other]
                lost += best(other, without | bit)[0] - best(other, without)[0]
            if self._required[node] >> other & 1:
                first = place + 1
            if self._required[other] & bit:
                last = min(last, place)
            earlier |= 1 << other
            scores.append(best(node, earlier & candidates[node])[0] - lost)
        top = max(scores[first : last + 1])
        places = [at for at in range(first, last + 1) if scores[at] >= top - tolerance / 2]
        order.insert(places[self.rng.integers(len(places))], node)
        return top > scores[before] + tolerance

    def _choose_parents(self, node: int, candidates: int) -> tuple[float, int]:
        """Greedily add, drop or swap parents, from the required ones. Gives the score and set."""
        local, required = self.scorer.local, self._required[node]

        def toggles(parents: int) -> list[tuple[float, int]]:
            is_full = parents.bit_count() >= self.rules.max_parents
            bits = (1 << n for n in members((parents if is_full else candidates) & ~required))
            return [(local(node, parents ^ bit, bit), parents ^ bit) for bit in bits]

        best = local(node, required), required
        while True:
            enough, parents = best[0] + self.scorer.tolerance, best[1]
            move = max([best, *toggles(parents)])
            if move[0] <= enough:
                swaps = (max(toggles(parents ^ 1 << n)) for n in members(parents & ~required))
                move = max([best, *swaps])
            if move[0] <= enough:
                return best
            best = move


def _random_order(graph: Array, rng: np.random.Generator) -> list[int]:
    """Each node waits for its own random turn and for those of its ancestors."""
    lineage = reachable(graph) | np.eye(len(graph), dtype=bool)
    turns = (lineage * rng.random((len(graph), 1))).max(axis=0)
    return [int(node) for node in np.lexsort((lineage.sum(axis=0), turns))]
