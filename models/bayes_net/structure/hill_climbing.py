"""Greedy search by adding, removing and reversing edges, with a tabu list and restarts."""

from collections import deque

import numpy as np

from ....core.types import Array
from .observations import mask_of
from .restarts import Restarts
from .rules import Rules, reachable
from .scores import Scorer

_TOGGLE, _REVERSE = 0, 1


def hill_climb(
    scorer: Scorer, rules: Rules, start: Array, tabu: int, restarts: int, rng: np.random.Generator
) -> Array:
    """The best graph met. Each restart rearranges the best so far, and climbs again."""
    record, best = _climb(_Walk(scorer, rules, start), tabu)
    starts = Restarts(scorer, rules, rng)
    for number in range(restarts):
        graph = starts.near(best, keep_directions=number % 2 == 0)
        score, found = _climb(_Walk(scorer, rules, graph), tabu)
        if score > record + scorer.tolerance:
            record, best = score, found
    return best


class _Walk:
    """A graph, and what each move from it would gain."""

    def __init__(self, scorer: Scorer, rules: Rules, graph: Array) -> None:
        self.scorer, self.rules, self.graph = scorer, rules, graph.copy()
        self.score = scorer.of_graph(graph)
        self._gains = np.empty(graph.shape)
        self._stale = set(range(len(graph)))

    def gains(self) -> Array:
        """At [_TOGGLE or _REVERSE, parent, child]; -inf for a move that is not open."""
        while self._stale:
            self._rescore(self._stale.pop())
        graph, reach = self.graph, reachable(self.graph)
        has_detour = graph.astype(np.float32) @ reach.astype(np.float32) > 0
        toggle = np.where(reach.T, -np.inf, self._gains)
        reverse = np.where(graph & ~has_detour, self._gains + self._gains.T, -np.inf)
        return np.stack([toggle, reverse])

    def move(self, kind: int, parent: int, child: int) -> None:
        for source, sink in [(parent, child), (child, parent)][: 1 + (kind == _REVERSE)]:
            self.score += self._gains[source, sink]
            self.graph[source, sink] ^= True
            self._stale.add(sink)

    def _rescore(self, child: int) -> None:
        """A move changes only its child's term, so only that child's gains go stale."""
        rules, local, present = self.rules, self.scorer.local, self.graph[:, child]
        has_room = present.sum() < rules.max_parents
        movable = np.where(present, ~rules.required[:, child], rules.allowed[:, child] & has_room)
        parents, others = mask_of(present), np.flatnonzero(movable).tolist()
        self._gains[:, child] = -np.inf
        self._gains[others, child] = [local(child, parents ^ 1 << n, 1 << n) for n in others]
        self._gains[:, child] -= local(child, parents)


def _climb(walk: _Walk, tabu: int) -> tuple[float, Array]:
    """Take the best move, even downhill, until `tabu` moves in a row have set no record.

    The last `tabu` pairs of nodes that were changed are left alone, unless that sets a record.
    """
    best, idle, tolerance = (walk.score, walk.graph.copy()), 0, walk.scorer.tolerance
    recent: deque[tuple[int, int]] = deque(maxlen=tabu)
    while True:
        gains, record = walk.gains(), best[0] - walk.score + tolerance
        if gains.max() <= record:
            if idle == tabu:
                return best
            for one, other in recent:
                gains[:, one, other] = gains[:, other, one] = -np.inf
            if gains.max() == -np.inf:
                return best
        # Equivalent graphs tie but for rounding, which must not decide between them.
        kind, parent, child = np.argwhere(gains >= gains.max() - tolerance / 2)[0].tolist()
        walk.move(kind, parent, child)
        recent.append((parent, child))
        idle += 1
        if walk.score > best[0] + tolerance / 4:
            best, idle = (walk.score, walk.graph.copy()), 0
