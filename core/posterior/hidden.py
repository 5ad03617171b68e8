"""A hidden Gaussian curve, measured with normal noise, under a few positive hyperparameters."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special, stats

from ..errors import require_choice
from ..fit_checks import FitCheck
from ..laws.integrated import Hyperparameter, Integrated, Link
from ..predictions import mixed_predictions, numeric_predictions
from ..statistics import KeptRows
from ..statistics.reduction import Digest
from ..tables.chunk import Chunk
from ..types import Array
from ..variables import Values, Variable
from . import Posterior

_RIM_SHARE = 8
"""Leaving out a row may move this many times `aim` onto the lightest nodes, or it is refitted."""


def spread(deviations: Array, values: Array) -> float:
    """The root mean square of the deviations; if they are all 0, the size of the values, or 1."""
    size, squares = float(np.abs(values).max()), np.square(deviations)
    found = math.sqrt(squares.sum() / max(len(squares), 1))
    return found if found > 1e-14 * size else size or 1.0


def positive(name: str, typical: float, least: float = 0.0) -> Hyperparameter:
    link = Link(
        lambda x: least + typical * np.exp(x),
        lambda value: np.log((value - least) / typical),
        lambda x: x + math.log(typical),
    )
    return Hyperparameter(Variable(name), link, typical)


def log_half_normal(value: Array, scale: float, least: float = 0.0) -> Array:
    """The density of a normal with mean 0, cut off below `least`."""
    constant = math.log(scale * math.sqrt(2 * math.pi) * special.ndtr(-least / scale))
    return np.asarray(-((value / scale) ** 2) / 2 - constant)


class HiddenCurve(Integrated, Posterior):
    """The model has a `target`, a `noise_sd` and the `least_noise` that its prior allows.

    Arrays have a row for each row of the table, and a column for each node.
    """

    @cached_property
    def aim(self) -> float:  # type: ignore[override]
        return {3: 1e-4, 4: 1e-3}.get(len(self.hyperparameters), 1e-5)

    @abstractmethod
    def curve(self, chunk: Chunk) -> tuple[Array, Array]:
        """The mean and variance of the hidden curve at these rows, NaN where a cell is missing."""

    @abstractmethod
    def left_out(self) -> tuple[Array, Array]:
        """For measured rows: P times the residuals and the diagonal of P, the data's precision."""

    @abstractmethod
    def curve_in(self, points: Mapping[str, Array], design: Chunk) -> Array:
        """The i-th point's curve at the i-th row, or NaN where the points do not reach."""

    def rows_without(self, measurement: int) -> pd.DataFrame:
        return pd.DataFrame(self.statistics.frame.drop(index=measurement)).reset_index(drop=True)

    def predict_rows(self, chunk: Chunk, level: float, kind: str = "observation") -> pd.DataFrame:
        require_choice("kind of prediction", kind, ("observation", "mean"))
        parts = [
            self.intervals(*each, level, kind == "observation") for _, each in self._curves(chunk)
        ]
        return pd.concat(parts, ignore_index=True)

    def intervals(
        self, means: Array, variances: Array, level: float, noisy: bool = True
    ) -> pd.DataFrame:
        """Those of a curve with these moments, or of new measurements of it."""
        sds = self._with_noise(variances) if noisy else np.sqrt(variances)
        if not self.hyperparameters:
            return numeric_predictions(stats.norm, level, loc=means[:, 0], scale=sds[:, 0])
        return mixed_predictions(stats.norm, level, self.nodes.weights, loc=means, scale=sds)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        scores = []
        for part, (means, variances) in self._curves(chunk.complete(self.model.columns)):
            y = self.model.observed(part)[:, np.newaxis]
            logs = stats.norm.logpdf(y, means, self._with_noise(variances))
            scores.append(special.logsumexp(logs + np.log(self.nodes.weights), axis=1))
        return np.concatenate(scores)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        """Without a row, the nodes are reweighted by one over its predictive density."""
        (scaled, precision), weights = self.left_out(), self.nodes.weights
        logs = np.log(weights) + (scaled**2 / precision - np.log(precision / (2 * np.pi))) / 2
        scores = -special.logsumexp(logs, axis=1)
        lightest = np.argsort(weights)
        rim = lightest[np.cumsum(weights[lightest]) < self.aim]
        shares = np.exp(logs[:, rim] + scores[:, np.newaxis]).sum(axis=1)
        for row in np.flatnonzero(shares > _RIM_SHARE * self.aim):
            rest = self.rows_without(int(row))
            refit = self.model.posterior(Digest(KeptRows(rest), len(rest)))
            scores[row] = self.log_evidence - refit.log_evidence
        return np.asarray(scores)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        """A row that the points do not reach is drawn from its posterior predictive."""
        model = self.model
        y = rng.normal(self.curve_in(points, design), points.get("noise_sd", model.noise_sd))
        beyond, drawn = np.isnan(y), []
        for part, (means, variances) in self._curves(design.take(beyond)) if beyond.any() else ():
            at = np.arange(len(part)), rng.choice(means.shape[1], len(part), p=self.nodes.weights)
            drawn.append(rng.normal(means[at], self._with_noise(variances)[at]))
        y[beyond] = np.concatenate([[], *drawn])
        return design.to_frame(model.given_columns, model.time_columns).assign(**{model.target: y})

    @cached_property
    def likeliest(self) -> Values:
        """The heaviest node, as a batch of one."""
        at = [self.nodes.weights.argmax()]
        return {name: values[at] for name, values in self.nodes.given.items()}

    @property
    def finds_no_noise(self) -> bool:
        least = self.model.least_noise
        return self.model.noise_sd is None and self.likeliest["noise_sd"][0] < 1.5 * least

    def no_noise(self) -> FitCheck:
        return FitCheck(
            "noise",
            False,
            f"The data show no noise: noise_sd lies at {self.model.least_noise:.3g}, the least "
            "that its prior allows, so the intervals may be too wide. If rows were entered twice, "
            "drop the copies; if the values are exact, give a small noise_sd.",
        )

    def _curves(self, chunk: Chunk) -> Iterator[tuple[Chunk, tuple[Array, Array]]]:
        for part in map(chunk.take, self.batches_of_rows(len(chunk))):
            yield part, self.curve(part)

    def _with_noise(self, variances: Array) -> Array:
        return np.asarray(np.sqrt(variances + self.nodes.given["noise_sd"] ** 2))
