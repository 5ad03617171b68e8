"""Simulated annealing: random moves, downhill ones accepted ever more rarely."""

import math

import numpy as np

from ....core.types import Array
from .observations import members
from .rules import Rules, graph_of, parent_masks
from .scores import Scorer

_STAGES = 100
_LAST_TEMPERATURE = 0.5


def anneal(
    scorer: Scorer, rules: Rules, start: Array, steps: int | None, rng: np.random.Generator
) -> Array:
    """The best graph met in `steps` proposals."""
    parents, count = parent_masks(start), len(start)
    steps = min(max(200 * count**2, 60_000), 2_000_000) if steps is None else steps
    required, allowed = parent_masks(rules.required), parent_masks(rules.allowed)
    score = best_score = scorer.of_graph(start)
    best = list(parents)
    # What an edge is worth grows with the rows, so the first temperature does too.
    first = max(scorer.data.rows / 20, 5 * _LAST_TEMPERATURE)
    for stage, temperature in enumerate(np.geomspace(first, _LAST_TEMPERATURE, _STAGES).tolist()):
        for chances in rng.random(((steps + stage) // _STAGES, 4)).tolist():
            changes = _proposal(parents, int(chances[0] * count), *chances[1:3])
            if not changes or not all(
                required[node] & ~mask == 0 == mask & ~allowed[node]
                and mask.bit_count() <= rules.max_parents
                for node, mask in changes.items()
            ):
                continue
            gain = sum(
                scorer.local(node, mask) - scorer.local(node, parents[node])
                for node, mask in changes.items()
            )
            if gain >= temperature * math.log1p(-chances[3]):
                score += gain
                for node, mask in changes.items():
                    parents[node] = mask
                if score > best_score + scorer.tolerance:
                    best_score, best = score, list(parents)
    return graph_of(best)


def _proposal(parents: list[int], child: int, kind: float, which: float) -> dict[int, int]:
    """New parents for the nodes that a move changes; none if it would close a cycle."""
    own = list(members(parents[child]))
    # Few pairs of nodes have an edge, so those that do are proposed on their own.
    other = own[int(which * len(own))] if own and kind < 0.5 else int(which * len(parents))
    toggled = parents[child] ^ 1 << other
    if other not in own:
        return {} if _leads(child, 1 << other, parents) else {child: toggled}
    if kind > 0.35:
        return {child: toggled}
    reversed_edge = {child: toggled, other: parents[other] | 1 << child}
    return {} if _leads(other, toggled, parents) else reversed_edge


def _leads(node: int, ends: int, parents: list[int]) -> bool:
    """Whether `node` is among `ends` or their ancestors."""
    seen = frontier = ends
    while frontier and not seen >> node & 1:
        lowest = frontier & -frontier
        above = parents[lowest.bit_length() - 1] & ~seen
        frontier, seen = frontier ^ lowest | above, seen | above
    return bool(seen >> node & 1)
