"""Dirichlet priors, complete rows: add the counts to each row of each table."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, require_count, tail_probability
from ...core.exhibits import Exhibit
from ...core.laws.families.conjugate import Conjugate, Factor
from ...core.laws.families.dirichlet import Dirichlet
from ...core.laws.summary import interval_label
from ...core.posterior import Posterior
from ...core.predictions import class_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array, Seed, Source
from .network import Network
from .prediction import conditional_scores, log_weights, predicted_node
from .query import Query
from .table_draws import log_draws

_TINY = np.finfo(float).tiny


class BayesNetPosterior(Conjugate, Posterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        data = self.statistics
        counted = [tuple(levels.column for levels in each.axes) for each in data.families.values()]
        if counted != list(map(model.graph.family, model.nodes)):
            raise InputError("The counts belong to another graph.")
        self.tables = {
            node: Dirichlet(model.pseudo_count(counts.sums.size), counts.sums)
            for node, counts in data.families.items()
        }
        self.factors = [
            Factor.of_counts(name, data.coords(model.graph.family(node)), self.tables[node])
            for node, name in data.unknown.items()
        ]

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        # An entry too small for a float stays above 0, where the density is finite.
        return {name: each.clip(_TINY) for name, each in super().draw(count, rng).items()}

    def maximum_likelihood(self) -> dict[str, Array]:
        unknown = self.statistics.unknown.items()
        return {name: self.tables[node].estimate("ml") for node, name in unknown}

    @cached_property
    def network(self) -> Network:
        """The net of posterior-mean tables, which is exactly the distribution of one new row."""
        means = {node: table.mean for node, table in self.tables.items()}
        return Network(self.model.graph, self.statistics.states, means)

    def query(
        self,
        target: str | Sequence[str],
        evidence: Mapping[str, Any] | None = None,
        *,
        level: float = 0.95,
        draws: int = 4000,
        random_seed: Seed = None,
    ) -> pd.DataFrame:
        """P(target | evidence) by state; with several targets, their joint distribution.

        `probability` is exact, for a new row that shows the evidence. `lower` and `upper` are
        quantiles of the same query over exact draws of the tables, or NaN with `draws=0`.
        """
        tail = tail_probability(level)
        require_count("draws", draws, least=0)
        query = Query.asked(self.network, target, evidence)
        if not draws:
            return query.table(np.nan, np.nan)
        rng = np.random.default_rng(random_seed)
        values = query.over_draws(
            draws, lambda node, at, n: log_draws(self.tables[node], at, n, rng)
        )
        table = query.table(*np.quantile(values, [tail, 1 - tail], axis=0))
        table.attrs["interval"] = interval_label(level)
        return table

    def predict_rows(self, chunk: Chunk, level: float, target: str | None = None) -> pd.DataFrame:
        target = predicted_node(self.model.graph, chunk, target)
        codes = self.statistics.codes(chunk, hidden=target)
        weights = log_weights(self.network, target, codes, len(chunk))
        return class_predictions(self.statistics.states[target], weights)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self._score(chunk, target, left_out=0)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        return self._score(chunk, target, left_out=1)

    def _score(self, chunk: Chunk, target: str | None, left_out: int) -> Array:
        graph, codes = self.model.graph, self.statistics.codes(chunk)
        target = None if target is None else graph.find(target)

        def log_entry(node: str) -> Array:
            table, cell = self.tables[node], tuple(codes[each] for each in graph.family(node))
            # The target's total is the same in all its states, so it cancels if left as it is.
            total = table.counts.sum(axis=-1)[cell[:-1]] - left_out * (node != target)
            total += table.alpha * table.counts.shape[-1]
            return np.asarray(np.log((table.counts[cell] - left_out + table.alpha) / total))

        if target is None:
            return np.asarray(sum(map(log_entry, graph.nodes)))
        own_state = np.asarray(sum(map(log_entry, (target, *graph.children[target]))))
        return conditional_scores(self.network, target, codes, own_state)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        tables = {node: points[name] for node, name in self.statistics.unknown.items()}
        return self.network.rows_from(tables, len(design), rng)

    def simulate(self, rows: int | Source, random_seed: Seed = None) -> pd.DataFrame:
        """Independent new rows from the posterior predictive, which needs no draws of tables."""
        rng = np.random.default_rng(random_seed)
        design = self._design(rows, rng)
        return self.network.rows_from({}, len(design), rng).set_axis(design.index)

    def to_bif(self, path: str | os.PathLike[str]) -> None:
        """Write the posterior-mean tables as BIF, which has no place for their uncertainty."""
        self.network.to_bif(path)

    def findings(self) -> Sequence[Exhibit]:
        return [self.statistics.key()]
