"""Dirichlet priors, and no seen cell below a gap: add the counts to each row of each table."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from ...core.errors import InputError, require_count, tail_probability
from ...core.exhibits import Exhibit
from ...core.laws.families.conjugate import Conjugate, Factor
from ...core.laws.families.dirichlet import Dirichlet
from ...core.laws.summary import interval_label
from ...core.posterior import Posterior
from ...core.predictions import class_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array, Label, Seed, Source
from .gaps.circuit import Cells, Circuit
from .network import Network
from .prediction import conditional_scores, log_weights, predicted_node
from .query import DEFAULT_DRAWS, Query, Tables
from .statistics import is_open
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
        draws: int = DEFAULT_DRAWS,
        random_seed: Seed = None,
        do: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """P(target | evidence) by state; with several targets, their joint distribution.

        `probability` is for a new row that shows the evidence, after `do` has set some nodes by
        intervention. `lower` and `upper` are quantiles of the same query over posterior draws of
        the tables, or NaN with `draws=0`.
        """
        tail = tail_probability(level)
        require_count("draws", draws, least=0)
        query = Query.asked(self.network, target, evidence, do)
        if not draws:
            return query.table(self._probabilities(query), np.nan, np.nan)
        draws = query.affordable(draws)
        weights = query.log_weights(draws, self._drawn(draws, np.random.default_rng(random_seed)))
        ends = np.quantile(softmax(weights, axis=1), [tail, 1 - tail], axis=0)
        table = query.table(self._probabilities(query), *ends)
        table.attrs = {"interval": interval_label(level), "draws": draws}
        return table

    def most_probable(
        self, evidence: Mapping[str, Any] | None = None, *, do: Mapping[str, Any] | None = None
    ) -> dict[str, Label]:
        """The likeliest combination of states, in a new row, of the nodes that are not given."""
        return self.network.most_probable(evidence, do=do)

    def _probabilities(self, query: Query) -> Array:
        return query.probabilities()

    def _drawn(self, count: int, rng: np.random.Generator) -> Tables:
        return lambda node, at, some: log_draws(self.tables[node], at, some.stop - some.start, rng)

    def predict_rows(self, chunk: Chunk, level: float, target: str | None = None) -> pd.DataFrame:
        target = predicted_node(self.model.graph, chunk, target)
        weights = self._log_weights(target, self.statistics.codes(chunk, hidden=target))
        return class_predictions(self.statistics.states[target], weights)

    def _log_weights(self, target: str, codes: Mapping[str, Array]) -> Array:
        return log_weights(self.network, target, codes, len(codes[target]))

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self._score(*self._scored_codes(chunk, target), left_out=False)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        return self._score(*self._scored_codes(chunk, target), left_out=True)

    def _scored_codes(self, chunk: Chunk, target: str | None) -> tuple[Any, str | None]:
        """A row that lacks the target has nothing to score."""
        if target is not None:
            target = self.model.graph.find(target)
            chunk = chunk.complete([target])
        return self.statistics.codes(chunk), target

    def _score(self, codes: Mapping[str, Array], target: str | None, left_out: bool) -> Array:
        graph = self.model.graph

        def log_entry(node: str, left_out: bool) -> Array:
            table, cell = self.tables[node], tuple(codes[each] for each in graph.family(node))
            seen = codes[node] >= 0
            less = seen if left_out else 0
            # The target's total is the same in all its states, so it cancels if left as it is.
            total = table.counts.sum(axis=-1)[cell[:-1]] - less * (node != target)
            total = total + table.alpha * table.counts.shape[-1]
            return np.asarray(seen * np.log((table.counts[cell] - less + table.alpha) / total))

        if target is not None:
            tables = (target, *graph.children[target]) if left_out else ()
            loss = sum(log_entry(node, True) - log_entry(node, False) for node in tables)
            return conditional_scores(self.network, target, codes, loss)
        scores = np.asarray(sum(log_entry(node, left_out) for node in graph.nodes))
        if (rows := np.flatnonzero(is_open(graph, codes))).size:
            cells = Cells(self.network)
            circuit = Circuit(cells, np.column_stack([codes[node][rows] for node in graph.nodes]))
            logs, _ = circuit.upwards(cells.flat(self.network.log_tables))
            scores[rows] = (circuit.rows @ logs)[:, 0]
        return scores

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
        return [self.statistics.key(), *self.statistics.note_on_gaps(self.rows, self.error)]
