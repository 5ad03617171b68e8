"""The PC algorithm, in Colombo and Maathuis' form, whose skeleton ignores the columns' order."""

import math
from itertools import combinations

import numpy as np

from ....core.errors import InputError, listing, warn
from ....core.types import Array
from .independence import g_test
from .observations import Observations, mask_of
from .orientation import Pattern
from .rules import Rules, edges_of
from .scores import Scorer

MAX_TESTS = 500_000
_ROWS_A_DEGREE_OF_FREEDOM = 5

type Separations = dict[tuple[int, int], int]
"""For a pair of nodes that lost its edge, the set of nodes that made them independent."""


def pc(scorer: Scorer, rules: Rules, significance: float) -> Array:
    linked, separations = _skeleton(scorer.data, rules, significance)
    pattern = Pattern(linked, rules)
    colliders = []
    for one, middle, other in pattern.unshielded():
        given = separations.get((one, other))
        if given is not None and not given >> middle & 1:
            # Knowing a collider links its ends. A weak chain, missed by the tests, fails this.
            p_value = g_test(scorer.data, one, other, given | 1 << middle).p_value
            if p_value <= significance:
                colliders.append((p_value, one, middle, other))
    # Tests can err, and colliders then conflict. The clearest wins.
    for _, one, middle, other in sorted(colliders):
        pattern.direct([one, other], middle)
    pattern.propagate()
    graph = _within_limits(pattern.extension(), scorer, rules)
    if lost := edges_of(np.triu(linked & ~graph & ~graph.T), rules.nodes):
        warn(
            f"The tests link {listing(lost)}, but that would close a cycle or give a node too "
            "many parents, so those edges are left out."
        )
    return graph


def _skeleton(data: Observations, rules: Rules, significance: float) -> tuple[Array, Separations]:
    """Link everything; unlink each pair that 0, 1, 2, ... of its neighbours make independent."""
    linked, kept = rules.allowed | rules.allowed.T, rules.required | rules.required.T
    separations: Separations = {}
    for size in range(rules.max_parents + 1):
        pairs = np.argwhere(np.triu(linked & ~kept)).tolist()
        near = [np.flatnonzero(line).tolist() for line in linked]
        testable = [(x, y) for x, y in pairs if _has_enough_rows(data, x, y, size, near)]
        tests = sum(math.comb(len(near[end]) - 1, size) for pair in testable for end in pair)
        if tests > MAX_TESTS:
            raise InputError(
                f"These columns are so interdependent that PC would next need {tests:,} tests; the "
                f"limit is {MAX_TESTS:,}. Set max_parents (--max-parents) to {size - 1}, lower "
                "the significance level, or use another method."
            )
        for x, y in testable:
            others = ([node for node in near[end] if node not in (x, y)] for end in (x, y))
            sets = {sum(1 << n for n in each) for own in others for each in combinations(own, size)}
            outcomes = [
                (g_test(data, x, y, given).p_value, given)
                for given in sets
                if not given or data.table_size(given) <= _most_configurations(data, x, y)
            ]
            if outcomes and max(outcomes)[0] > significance:
                linked[x, y] = linked[y, x] = False
                separations[x, y] = max(outcomes)[1]
    return linked, separations


def _most_configurations(data: Observations, x: int, y: int) -> float:
    """With more, the test would have too few rows to find a dependence, and drop a true edge."""
    freedom = max((data.sizes[x] - 1) * (data.sizes[y] - 1), 1)
    return data.rows / (_ROWS_A_DEGREE_OF_FREEDOM * freedom)


def _has_enough_rows(data: Observations, x: int, y: int, size: int, near: list[list[int]]) -> bool:
    """Whether even the smallest table over `size` neighbours can be tested."""
    if not size:
        return True
    sizes = sorted(data.sizes[node] for node in {*near[x], *near[y]} - {x, y})
    return len(sizes) >= size and math.prod(sizes[:size]) <= _most_configurations(data, x, y)


def _within_limits(graph: Array, scorer: Scorer, rules: Rules) -> Array:
    """Where a node has too many parents, keep the required ones and then the most telling."""
    for child, present in enumerate(graph.T):
        if present.sum() > rules.max_parents or scorer.local(child, mask_of(present)) == -np.inf:
            spare = np.flatnonzero(present & ~rules.required[:, child]).tolist()
            present[spare] = False
            while spare and present.sum() < rules.max_parents:
                score, parent = max(
                    (scorer.local(child, mask_of(present) | 1 << n), n) for n in spare
                )
                present[parent] = score > -np.inf
                spare.remove(parent)
    return graph
