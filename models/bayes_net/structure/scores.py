"""Scores of graphs, in natural logs and higher for better. Each is a sum over nodes.

A node's part is a term of the counts over its family, less a term of the counts over its parents,
less a penalty. A term depends only on a set of nodes, so many families share it.
"""

import math
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from scipy.special import gammaln

from ....core.errors import InputError, require_choice, require_positive
from ....core.limits import MAX_TABLE_CELLS
from ....core.types import Array
from ..graph import MAX_PARENTS
from .observations import Observations, members
from .rules import parent_masks

SCORES = ("loglik", "aic", "bic", "bdeu", "k2")
_CACHED = 1_000_000


def score_name(score: Any, equivalent_sample_size: float | None) -> str:
    """Check the two arguments together."""
    name = str(score).lower().replace("_", "-").replace("log-likelihood", "loglik")
    require_choice("score", name, SCORES)
    if equivalent_sample_size is not None:
        require_positive("equivalent_sample_size", equivalent_sample_size)
        if name != "bdeu":
            raise InputError(f"equivalent_sample_size belongs to the bdeu score, not to {name}.")
    return name


class Scorer:
    def __init__(
        self, data: Observations, name: str, equivalent_sample_size: float | None = None
    ) -> None:
        self.data, self.name = data, name
        self.per_parameter = {"aic": 1.0, "bic": math.log(data.rows) / 2}.get(name, 0.0)
        self.tolerance = 1e-12 * data.rows * math.log(data.rows + 1)
        """Scores that are closer than this differ by rounding alone."""
        self._prior_rows = equivalent_sample_size or 1.0
        self._cells = lru_cache(4)(data.cells)
        self._terms: dict[tuple[int, int], float] = {}
        self._locals: dict[tuple[int, int], float] = {}

    def of_graph(self, graph: Array) -> float:
        parents = parent_masks(graph)
        for node, mask in enumerate(parents):
            if self.local(node, mask) == -math.inf:
                raise InputError(
                    f"These edges give {self.data.nodes[node]!r} a table of more than "
                    f"{MAX_TABLE_CELLS:,} cells, the limit. Give it fewer parents."
                )
        return math.fsum(self.local(node, mask) for node, mask in enumerate(parents))

    def term(self, counts: Array, cells: float, pooled: int = 1) -> float:
        """From the occupied cells of a table with `cells` in all. `pooled` is from `pooling`."""
        if self.name not in ("bdeu", "k2"):
            return float(counts @ np.log(counts))
        prior = pooled if self.name == "k2" else self._prior_rows / cells
        return float(gammaln(counts + prior).sum() - len(counts) * math.lgamma(prior))

    def pooling(self, node: int) -> int:
        """K2's prior is 1 a cell, so a parent configuration's is the number of child states."""
        return self.data.sizes[node] if self.name == "k2" else 1

    def penalty(self, node: int, configurations: Any) -> Any:
        return self.per_parameter * configurations * (self.data.sizes[node] - 1)

    def local(self, node: int, parents: int, varying: int = 0) -> float:
        """A node's part; -inf for a table that `BayesNet` would refuse, so no search ends on one.

        Calls in a row that differ only in the nodes `varying` share the counting of the others.
        """
        if (score := self._locals.get((node, parents))) is not None:
            return score
        configurations = self.data.table_size(parents)
        cells = configurations * self.data.sizes[node]
        if cells > MAX_TABLE_CELLS or parents.bit_count() > MAX_PARENTS:
            return -math.inf
        if len(self._locals) >= _CACHED:
            self._locals, self._terms = {}, {}
        score = self._locals[node, parents] = (
            self._term_of(parents | 1 << node, varying, cells, 1)
            - self._term_of(parents, varying, configurations, self.pooling(node))
            - float(self.penalty(node, configurations))
        )
        return score

    def _term_of(self, mask: int, varying: int, size: float, pooled: int) -> float:
        if (mask, pooled) not in self._terms:
            cells = reduce(self.data.refine, members(mask & varying), self._cells(mask & ~varying))
            self._terms[mask, pooled] = self.term(self.data.counts(cells), size, pooled)
        return self._terms[mask, pooled]
