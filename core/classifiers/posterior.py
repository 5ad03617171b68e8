"""Dirichlet class weights times independent posteriors of the features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, require_choice, warn
from ..laws.families.conjugate import Conjugate, Factor
from ..laws.families.dirichlet import Dirichlet, pick
from ..posterior import Posterior, conclusions
from ..posterior.downdating import mend_outliers
from ..predictions import class_predictions
from ..statistics.reduction import Digest
from ..tables.chunk import Chunk
from ..tables.levels import Levels
from ..types import Array
from .features import PLUG_INS, Features


class ClassifierPosterior(Conjugate, Posterior):
    def __init__(
        self, model: Any, digest: Digest, classes: Levels, weights: Dirichlet, parts: list[Features]
    ) -> None:
        super().__init__(model, digest)
        self.classes, self.class_weights, self.parts = classes, weights, parts
        pi = Factor.of_counts("pi", {"class": classes.names}, weights)
        self.factors = [pi, *(factor for part in parts for factor in part.factors)]

    def maximum_likelihood(self) -> dict[str, Array]:
        point = {"pi": self.class_weights.estimate("ml")}
        for part in self.parts:
            point |= part.estimate("ml")
        return point

    def conclusion(self) -> str:
        shares = pd.Series(self.class_weights.mean, self.classes.names)
        return conclusions.of_classes(self.model.target, len(self.model.features), shares)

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
