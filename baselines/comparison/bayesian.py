"""A zoo model's part in a comparison: exact scores, and refits from merged statistics."""

from bisect import bisect_left
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, warn
from ...core.model import Model
from ...core.posterior import Posterior
from ...core.posterior.loo import LeaveOneOut
from ...core.statistics.reduction import Digest
from ...core.types import Array
from ..dataset import Dataset
from . import outcomes
from .entry import modelled_columns
from .evidence import ExactScores


class Bayesian:
    def __init__(self, model: Model, data: Dataset) -> None:
        model.require("leave one out", "score")
        self._model, self._data = model, data
        self._everything = self._digest(slice(None))
        posterior = self._posterior(self._everything)
        if model.prior_kind == "data-dependent" and posterior.model is model:
            warn(
                "its prior was scaled to the rows of an earlier fit, and is held fixed in the "
                "folds. If those were these rows, pass the model as it was before that fit."
            )
        self.exact = ExactScores(
            LeaveOneOut(posterior.score_left_out(data.rows, data.target), data.target),
            posterior.log_evidence,
            posterior.model.prior_kind,
            modelled_columns(model, data.rows),
        )

    def held_out(self, fold_of_row: Array, level: float) -> pd.DataFrame:
        digests = {fold: self._digest(fold_of_row == fold) for fold in np.unique(fold_of_row)}

        def of_fold(fold: int, rows: Array) -> pd.DataFrame:
            training = [digest for other, digest in digests.items() if other != fold]
            return self._outcomes(self._posterior(*training), rows, level)

        return outcomes.over_folds(fold_of_row, of_fold)

    def indispensable_rows(self, fold_of_row: Array) -> list[int]:
        """Held-out rows without which an improper prior leaves a fold with no posterior."""
        if self.exact.prior_kind != "improper":
            return []
        needed: list[int] = []
        for fold in np.unique(fold_of_row[fold_of_row >= 0]):
            training = self._digest(fold_of_row != fold)
            rows = np.flatnonzero(fold_of_row == fold)
            # The shortest run of rows that mends the fit ends with a row that it needs.
            while count := bisect_left(
                range(len(rows)), True, key=partial(self._can_fit, training, rows)
            ):
                needed.append(rows[count - 1])
                training = training.merge(self._digest(rows[count - 1 : count]))
                rows = rows[: count - 1]
        return needed

    def _can_fit(self, training: Digest, rows: Array, count: int) -> bool:
        try:
            self._posterior(training, self._digest(rows[:count]))
        except InputError:
            return False
        return True

    def _digest(self, rows: Any) -> Digest:
        chunk = self._data.rows.take(rows)
        return Digest(self._model.statistics(chunk), len(chunk))

    def _posterior(self, *parts: Digest) -> Posterior:
        """A label that occurs only outside these rows is kept, with nothing but its prior."""
        labels = Digest(self._everything.statistics.emptied(), 0)
        digest = reduce(Digest.merge, parts, labels)
        return self._model.resolve(digest.statistics).posterior(digest)

    def _outcomes(self, posterior: Posterior, rows: Array, level: float) -> pd.DataFrame:
        data = self._data
        chunk = data.rows.take(rows)
        log_score = posterior.score(chunk, data.target)
        if data.target is None:
            return pd.DataFrame({"log_score": log_score})
        options = {} if self._model.response else {"target": data.target}
        predicted = posterior.predict_rows(chunk, level, **options)
        if not data.has_classes:
            ends = predicted[["mean", "lower", "upper"]].to_numpy().T
            return outcomes.of_numbers(log_score, data.y[rows], *ends)
        labels = predicted.pop("label")
        codes = labels.map({label: data.classes.find(label) for label in labels.unique()})
        correct = codes.to_numpy() == data.y[rows]
        return outcomes.of_classes(log_score, correct, predicted.to_numpy().max(axis=1))
