"""The numerical posterior of a logistic regression."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...core.fit_checks import FitCheck
from ...core.glm import findings
from ...core.glm.likelihood import sigmoid
from ...core.glm.posterior import GeneralisedPosterior
from ...core.glm.predictive import mixtures
from ...core.glm.rows import Observations
from ...core.predictions import class_predictions
from ...core.tables.chunk import Chunk
from ...core.types import Array

_INSTEAD = (
    "If a term is not missing, the rows differ in ways of their own: BetaBinomial with by= and "
    "pool=True allows for that."
)


class LogisticPosterior(GeneralisedPosterior):
    ratio = "odds"

    @property
    def scale(self) -> str:
        return f"the logit of {self.model.event}"

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """For each term, exp(w): its median `ratio`, `lower`, `upper` and `p_above_1`."""
        return self.ratios(level)

    def checks_of_spread(self) -> Iterator[FitCheck]:
        if self.model.trials is not None:
            yield findings.dispersion(self.density, True, _INSTEAD)

    def predict_rows(self, chunk: Chunk, level: float, kind: str = "observation") -> pd.DataFrame:
        if kind != "observation" or not self.model.predicts_labels:
            return super().predict_rows(chunk, level, kind)
        return class_predictions(self.model.outcomes, np.log(self.by_row(chunk, self._chances)))

    def as_outcomes(self, counts: Array) -> Array:
        return (
            np.asarray(self.model.outcomes.take(counts)) if self.model.predicts_labels else counts
        )

    def _chances(self, rows: Observations) -> Array:
        chances = np.empty((len(rows), 2))
        for at, eta, _, weights in mixtures(self.density, self.answer, rows):
            chances[at] = np.column_stack([weights @ sigmoid(-eta), weights @ sigmoid(eta)])
        return chances
