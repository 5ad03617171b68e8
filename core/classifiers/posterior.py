"""Dirichlet class weights times independent posteriors of the features."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError, listing, require_choice, warn
from ..laws.families.dirichlet_rows import DirichletRows, pick
from ..parameters import Parameter
from ..posterior import Posterior
from ..posterior.downdating import mend_outliers
from ..predictions import class_predictions
from ..tables.chunk import Chunk
from ..tables.levels import Levels
from ..types import Array
from .features import PLUG_INS, Features


class ClassifierPosterior(Posterior):
    """A subclass sets these three when it is made."""

    classes: Levels
    class_weights: DirichletRows
    parts: Sequence[Features]

    @cached_property
    def parameters(self) -> list[Parameter]:
        pi = self.class_weights.parameter("pi", {"class": self.classes.names})
        return [pi, *(parameter for part in self.parts for parameter in part.parameters)]

    @property
    def log_evidence(self) -> float:
        return self.class_weights.log_evidence + sum(part.log_evidence for part in self.parts)

    def log_density(self, point: Mapping[str, Array]) -> float:
        of_features = sum(part.log_density(point) for part in self.parts)
        return self.class_weights.logpdf(point["pi"]) + of_features

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        draws = {"pi": self.class_weights.rvs(count, rng)}
        for part in self.parts:
            draws |= part.draw(count, rng)
        return draws

    def mode(self) -> dict[str, Array]:
        return self._estimate("map")

    def maximum_likelihood(self) -> dict[str, Array]:
        return self._estimate("ml")

    def predict_rows(self, chunk: Chunk, level: float, plug_in: str | None = None) -> pd.DataFrame:
        self._notice_absent_features(chunk)
        with np.errstate(all="ignore"):
            joint = self.log_joint(chunk) if plug_in is None else self._plugged_in(chunk, plug_in)
            predictions = class_predictions(self.classes, joint.T)
        if (ruled_out := np.flatnonzero(~np.isfinite(joint.max(axis=0)))).size:
            warn(
                f"No prediction for {len(ruled_out):,} of {len(chunk):,} rows, whose features are "
                f"impossible in every class (the first is {chunk.place(ruled_out[0])})."
            )
        return predictions

    def log_joint(self, chunk: Chunk) -> Array:
        """The predictive log density of each class together with each row's features."""
        of_features = sum(part.log_predictive(chunk) for part in self.parts)
        return np.asarray(np.log(self.class_weights.mean)[:, None] + of_features)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        self._notice_absent_features(chunk)
        return _of_own_class(self.log_joint(chunk), chunk.codes(self.classes), target)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        own, weights = chunk.codes(self.classes), self.class_weights
        total = self.rows - 1 + len(self.classes) * weights.alpha
        (joint, kept), *others = (part.log_left_out(chunk, own) for part in self.parts)
        for densities, kept_here in others:
            joint += densities
            kept = np.minimum(kept, kept_here)
        joint += np.log(weights.concentration / total)[:, None]
        correction = np.log(weights.mean_without_one * total / weights.concentration)
        joint[own, np.arange(len(own))] += correction[own]
        return mend_outliers(self, chunk, target, _of_own_class(joint, own, target), kept)

    def score_whole_left_out(self, chunk: Chunk) -> Array:
        return self.score_left_out(chunk, None)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        classes = pick(points["pi"], rng)
        columns = {self.model.target: self.classes.take(classes)}
        for part in self.parts:
            columns |= part.generate(points, classes, rng)
        return pd.DataFrame({name: columns[name] for name in self.model.columns})

    def _estimate(self, kind: str) -> dict[str, Array]:
        point = {"pi": self.class_weights.estimate(kind)}
        for part in self.parts:
            point |= part.estimate(kind)
        return point

    def _plugged_in(self, chunk: Chunk, kind: str) -> Array:
        require_choice("plug_in", kind, PLUG_INS)
        pi = self.class_weights.estimate(kind)[:, None]
        of_features = sum(part.log_plug_in(chunk, kind) for part in self.parts)
        return np.where(pi > 0, np.log(pi) + of_features, -np.inf)

    def _notice_absent_features(self, chunk: Chunk) -> None:
        absent = [name for name in self.model.features if name not in chunk]
        lack = f"There is no column {listing(absent)} in {chunk.header.source}"
        if len(absent) == len(self.model.features):
            raise InputError(f"{lack}, and a prediction needs at least one feature.")
        if absent:
            warn(f"{lack}, so predictions use the other features alone.")


def _of_own_class(joint: Array, own: Array, target: str | None) -> Array:
    """Each row's joint log density or, with a target, its label's log probability.

    Overwrites `joint`.
    """
    if target is not None:
        joint -= joint.max(axis=0)
    scores: Array = joint[own, np.arange(len(own))]
    return scores if target is None else scores - np.log(np.exp(joint, out=joint).sum(axis=0))
