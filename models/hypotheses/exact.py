"""Bayes' rule over a finite table, in logarithms so that no amount of data underflows."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import log_softmax, logsumexp

from ...core.exhibits import Exhibit
from ...core.parameters import Parameter
from ...core.posterior import Posterior
from ...core.predictions import class_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array, Source
from . import tables


class HypothesesPosterior(Posterior):
    """The value of `h` is a position in `model.hypotheses`."""

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        counts = self.statistics.sums
        model.require_possible(counts)
        with np.errstate(divide="ignore"):
            self.log_prior = np.log(model.prior_vector)
            self.log_table = np.log(model.likelihood_matrix)
        # Zeros are counted apart, so that leaving a row out can revive a hypothesis.
        self._forbids = np.isinf(self.log_table)
        self._log_allowed = np.where(self._forbids, 0, self.log_table)
        self._refutations = self._forbids @ counts
        self._fit = self._log_allowed @ counts

        self.log_likelihood = np.where(self._refutations > 0, -np.inf, self._fit)
        self.log_posterior = log_softmax(self.log_prior + self.log_likelihood)
        self.probabilities = np.exp(self.log_posterior)

    @cached_property
    def parameters(self) -> list[Parameter]:
        family = stats.rv_discrete(values=(np.arange(len(self.probabilities)), self.probabilities))
        return [Parameter("h", family, states=self.model.hypotheses)]

    @property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_prior + self.log_likelihood))

    def log_density(self, point: Mapping[str, Array]) -> float:
        h = point["h"].item()
        states = self.model.hypotheses if isinstance(h, str) else range(len(self.probabilities))
        return float(self.log_posterior[states.index(h)]) if h in states else -np.inf

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"h": rng.choice(len(self.probabilities), count, p=self.probabilities)}

    def mode(self) -> dict[str, Any]:
        return {"h": self.log_posterior.argmax()}

    def maximum_likelihood(self) -> dict[str, Any]:
        return {"h": self.log_likelihood.argmax()}

    @cached_property
    def log_next(self) -> Array:
        """The log probability of each outcome in a new row."""
        return np.asarray(logsumexp(self.log_posterior[:, None] + self.log_table, axis=0))

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        return class_predictions(self.model.outcomes, np.tile(self.log_next, (len(chunk), 1)))

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self.log_next[chunk.codes(self.model.outcomes)]

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        refuted = self._refutations[:, None] > self._forbids
        fit = np.where(refuted, -np.inf, self._fit[:, None] - self._log_allowed)
        without_one = log_softmax(self.log_prior[:, None] + fit, axis=0)
        by_outcome: Array = logsumexp(without_one + self.log_table, axis=0)
        return by_outcome[chunk.codes(self.model.outcomes)]

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        one_hot = rng.multinomial(1, self.model.likelihood_matrix[points["h"]])
        return pd.DataFrame({self.model.target: self.model.outcomes.take(one_hot.argmax(axis=1))})

    def description_lengths(self) -> pd.DataFrame:
        """Bits to state each hypothesis, to state the data given it, and both. MAP is shortest."""
        return tables.description_lengths(self)

    def history(self, table: Source) -> pd.DataFrame:
        """From the prior on, the posterior and the three predictions after each row of `table`.

        The columns are grouped: "posterior" by hypothesis; "bayes", "map" and "ml" by outcome.
        """
        return tables.history(self, self._complete(table))

    def findings(self) -> list[Exhibit]:
        return tables.findings(self)
