"""What a pooled posterior says of rows: of old groups and of new ones."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ..errors import InputError
from ..fit_checks import FitCheck, findings
from ..laws.families.family import Marginal
from ..laws.integrated import Nodes
from ..posterior import conclusions
from ..posterior.downdating import mend_outliers
from ..predictions import mixed_predictions
from ..statistics.reduction import Digest
from ..tables.chunk import Chunk
from ..types import Array
from ..variables import Values
from .population import MEAN, SPREAD, Population
from .sums import distinct_rows

_CHEAP_SCORES, _NUMBERS_AT_ONCE = 4_000_000, 200_000


class Pooled(Population):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        if model.pool and len(self.groups) < 2:
            raise InputError(
                f"Pooling needs two groups or more, and column {model.by!r} has one. "
                "Leave out pool (--pool)."
            )

    @abstractmethod
    def totals_of_rows(self, chunk: Chunk) -> tuple[Array, Array]: ...

    @abstractmethod
    def sizes_of_rows(self, chunk: Chunk) -> Array:
        """Of rows whose outcome is not known."""

    @abstractmethod
    def log_row(self, given: Values, own: tuple[Array, ...], amounts: Array, sizes: Array) -> Array:
        """The log density of rows whose groups have the arguments `own`."""

    @abstractmethod
    def predictive(self, given: Values, own: tuple[Array, ...], sizes: Array) -> Marginal: ...

    @abstractmethod
    def outcomes(
        self, own: Array, sizes: Array, given: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        """A draw for each row, whose group's parameter is `own`."""

    def codes(self, chunk: Chunk) -> Array:
        """Each row's group, or -1 for a new one. A row with no group is an error or is left out."""
        return chunk.codes(self.groups, unknown_as_missing=True)

    def totals_of_groups(self, chunk: Chunk) -> list[Array]:
        codes, known = self.codes(chunk), ~chunk.incomplete(self.model.given_columns)
        return [np.where(known, np.append(x, 0)[codes], np.nan) for x in (self.amounts, self.sizes)]

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        columns = np.array([*self.totals_of_groups(chunk), self.sizes_of_rows(chunk)])
        firsts, kinds = distinct_rows(*columns)
        (given, weights), tables = self.nodes_for(40 * len(firsts)), []
        for *totals, sizes in _batches(columns[:, firsts], len(weights)):
            new = self.predictive(given, self.arguments(given, *totals), sizes)
            tables.append(mixed_predictions(new.family, level, weights, **new.arguments))
        return pd.concat(tables).iloc[kinds]

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self._scores(chunk, self.totals_of_groups(chunk), 1)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        """1 / E[1 / p(row | population, other rows)]; or a refit, where two rules disagree."""
        amounts, sizes = np.subtract(self.totals_of_groups(chunk), self.totals_of_rows(chunk))
        others = [amounts * (sizes > 0), np.maximum(sizes, 0)]
        scores, rough = (self._scores(chunk, others, -1, rough) for rough in (False, True))
        is_thin = len(chunk) * len(self.finest_nodes.weights) > _CHEAP_SCORES
        doubts = np.abs(scores - rough) / (1e-3 if is_thin else 1e-6)
        return mend_outliers(self, chunk, target, scores, 1e-5 / (doubts + 1e-9))

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        codes, by_group = (
            self.codes(design),
            points[self.name].reshape(len(design), len(self.sizes)),
        )
        own = by_group[np.arange(len(design)), codes]
        if (is_new := codes < 0).any():
            own[is_new] = self.component.scipy(*self.arguments(points, 0, 0)).rvs(len(own), rng)[
                is_new
            ]
        target = self.outcomes(own, self.sizes_of_rows(design), points, rng)
        return design.to_frame(self.model.given_columns).assign(**{self.model.target: target})

    def conclusion(self) -> str:
        if not self.hyperparameters:
            return super().conclusion()
        mean, spread = map(conclusions.estimate, self.summary().loc[[MEAN, SPREAD]].iloc)
        population = f"The population of groups has a mean of {mean} and a spread of {spread}."
        both = [super().conclusion(), population]
        # A meta-analysis asks for the effect that the studies share, not for the highest study.
        return " ".join(both[::-1] if getattr(self.model, "standard_error", None) else both)

    def fit_checks(self) -> Iterator[FitCheck]:
        if self.hyperparameters:
            yield self._population_check()
        yield from super().fit_checks()

    def _population_check(self) -> FitCheck:
        """Whether a new group could lie as far out as the lowest and the highest do."""
        means, (given, weights) = self.parameters[0].mean_and_sd()[0], self.nodes
        ends = np.array([means.argmin(), means.argmax()])
        below = self.component.cdf(means[ends, None], *self.arguments(given, 0, 0)) @ weights
        chances = 2 * len(means) * np.array([below[0], 1 - below[1]])
        if not chances.min() < findings.CHANCE:
            return FitCheck("population", True, "The groups could all come from one population.")
        return FitCheck(
            "population",
            False,
            f"Group {self.groups.names[ends[chances.argmin()]]!r} is an outlier: it lies too far "
            "from the others to come from their population. Pooling pulls it towards them, and "
            "them too little towards each other. Fit it apart, or leave out pool (--pool).",
        )

    def _scores(self, chunk: Chunk, totals: list[Array], power: int, rough: bool = False) -> Array:
        columns = np.array([*totals, *self.totals_of_rows(chunk)])
        firsts, kinds = distinct_rows(*columns)
        given, weights = self._nodes_to_score(len(firsts), rough)
        scores = []
        for *before, amounts, sizes in _batches(columns[:, firsts], len(weights)):
            logs = self.log_row(given, self.arguments(given, *before), amounts, sizes)
            scores.append(power * logsumexp(power * logs + np.log(weights), axis=1))
        return np.concatenate(scores)[kinds]

    def _nodes_to_score(self, rows: int, rough: bool) -> Nodes:
        if not self.hyperparameters:
            return self.nodes
        if rows * len(self.finest_nodes.weights) <= _CHEAP_SCORES:
            return self._nodes(-2) if rough else self.finest_nodes
        most = int(np.clip(10 * _CHEAP_SCORES / rows, 24, 80))
        return self.thinned(most * 2 // 3 if rough else most, 0)


def _batches(columns: Array, nodes: int) -> list[Array]:
    """Of rows, with an axis for the nodes."""
    count = 1 + columns.shape[1] * nodes // _NUMBERS_AT_ONCE
    return np.array_split(columns[..., np.newaxis], count, axis=1)
