"""What a mixed regression says of rows: new ones, fitted ones left out, and simulated ones."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import special

from ...core.errors import require_choice, tail_probability
from ...core.fit_checks import FitCheck
from ...core.posterior import conclusions
from ...core.predictions import on_scale
from ...core.statistics import KeptRows
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .checks import checks_of
from .exact import MixedLaw
from .statistics import Cases

_MOST_SHIFT = 3.0
"""Of the mean squared ratio of a node's weight without a row to its weight with it."""


class MixedPosterior(MixedLaw):
    def predict_rows(
        self, chunk: Chunk, level: float, kind: str = "observation", scale: str = "fitted"
    ) -> pd.DataFrame:
        require_choice("kind of prediction", kind, ("observation", "mean"))
        complete = np.flatnonzero(~chunk.incomplete(self.model.given_columns))
        cases = self.model.cases(chunk.take(complete), self.groupings, response=False)
        tail, weights = tail_probability(level), self.nodes.weights
        chances = [tail, 1 - tail, *[0.5] * (scale == "original")]
        table = np.full((len(chunk), 2 + len(chances)), np.nan)
        for rows, means, variances, scales in self._by_batches(cases):
            variances = variances + 1 if kind == "observation" else np.maximum(variances, 1e-300)
            widths = np.sqrt(variances * scales / self.shape)
            mean, entries = means @ weights, np.arange(len(means))
            spread = self.student.moments(means, widths)[1] + (means - mean[:, None]) ** 2
            mixtures = self.student.mixed(weights, means, widths)
            with np.errstate(all="ignore"):
                ends = [mixtures.ppf(np.full(len(mean), p), entries) for p in chances]
            table[complete[rows]] = np.column_stack([mean, np.sqrt(spread @ weights), *ends])
        fitted = pd.DataFrame(table[:, :4], columns=["mean", "sd", "lower", "upper"])
        return on_scale(scale, self.model.design, fitted, table[:, -1])

    def score(self, chunk: Chunk, target: str | None) -> Array:
        cases, scores = self.model.cases(chunk, self.groupings), np.empty(len(chunk))
        for rows, means, variances, scales in self._by_batches(cases):
            errors = cases.response[rows, None] - means
            logs = _log_student(errors, 1 + variances, self.shape, scales)
            scores[rows] = special.logsumexp(logs, 1, self.nodes.weights)
        return scores

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        """By weighting the nodes afresh, or by a refit for a row that moves them too far."""
        scores, shifts, weights = np.empty(self.rows), np.empty(self.rows), self.nodes.weights
        for rows, means, leverages, scales in self._by_batches(self.cases):
            with np.errstate(all="ignore"):
                errors = (self.cases.response[rows, None] - means) / (1 - leverages)
                without = scales - errors**2 * (1 - leverages) / 2
                logs = _log_student(errors, 1 / (1 - leverages), self.shape - 0.5, without)
                scores[rows] = -special.logsumexp(-logs, 1, weights)
                shifts[rows] = np.exp(2 * (scores[rows, None] - logs)) @ weights
        for row in np.flatnonzero(~(shifts < _MOST_SHIFT)) if self.rows > 1 else ():
            frame = self.statistics.frame
            rest = Digest(KeptRows(frame.drop(index=frame.index[row])), self.rows - 1)
            refit = self.model.posterior(rest)
            scores[row] = self.integral.log_integral - refit.integral.log_integral
        return scores

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        """A row of a group that was not fitted gets a new group of its own."""
        cases, rows = self.model.cases(design, self.groupings, response=False), len(design)
        y = rng.normal(np.einsum("ij,ij->i", cases.X, points["w"]), points["sigma"])
        white = np.zeros(rows)
        for effect, z, codes in zip(self.effects, cases.Z.T, cases.groups.T, strict=True):
            cor = points[effect.cor] if effect.cor else 0.0
            white = cor * white + np.sqrt(1 - cor**2) * rng.normal(size=rows)
            fitted = points[effect.u][np.arange(rows), codes]
            y += z * np.where(codes < 0, points[effect.sd] * white, fitted)
        name, values = self.model.design.response_column(y)
        return design.to_frame(self.model.given_columns).assign(**{name: values})

    def fit_checks(self) -> Iterator[FitCheck]:
        return checks_of(self)

    def conclusion(self) -> str:
        summary = self.summary()
        sds = "; ".join(
            f"{'the level' if x.term == 'Intercept' else f'the weight of {x.term}'} has an sd of "
            f"{conclusions.estimate(summary.loc[x.sd])} between groups of {':'.join(x.by)}"
            for x in self.effects
        )
        weights = summary.iloc[: self.system.weights].set_axis(self.model.design.labels)
        return f"{conclusions.of_weights(self.model.response, weights)} T{sds[1:]}."

    def _by_batches(self, cases: Cases) -> Iterator[tuple[slice, Array, Array, Array]]:
        for rows in self.batches_of_rows(len(cases.X)) if len(cases.X) else ():
            yield rows, *self.moments(cases.take(rows), self.nodes.given)


def _log_student(errors: Array, variances: Array, shape: float, scales: Array) -> Array:
    """Of normal errors with these variances in sigmas², when sigma² is inverse-gamma."""
    spread = 2 * scales * variances
    constant = np.log(special.poch(shape, 0.5)) - np.log(np.pi * spread) / 2
    return np.asarray(constant - (shape + 0.5) * np.log1p(errors**2 / spread))
