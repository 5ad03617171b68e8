"""Nearest neighbours whose probabilities can stand a log score."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar

from ...core.types import Array
from ..checks import splits_of
from ..knn import KNNClassifier


class HedgedKNNClassifier(KNNClassifier):
    """Vote shares mixed with an even guess, since one share of zero ruins a log score.

    `doubt_`, the weight of the guess, has the best log score on the folds that chose k.
    """

    def fit(self, X: Any, y: Any) -> Self:
        super().fit(X, y)
        X, y = np.asarray(X), np.asarray(y)
        plain = KNNClassifier(**self.get_params(deep=False) | {"k": self.k_})
        # One imagined row that no neighbour votes for keeps the doubt above zero.
        of_truth = [0.0]
        for train, test in splits_of(self.cv, X, y, stratified=True):
            shares = plain.fit(X[train], y[train]).predict_proba(X[test])
            of_truth.extend(shares.sum(axis=1, where=plain.classes_ == y[test, None]))
        found = minimize_scalar(
            lambda doubt: -np.log(self._hedged(np.array(of_truth), doubt)).sum(), bounds=(0, 1)
        )
        self.doubt_ = float(found.x)
        return self

    def predict_proba(self, X: Any) -> Array:
        return self._hedged(super().predict_proba(X), self.doubt_)

    def _hedged(self, shares: Array, doubt: float) -> Array:
        return (1 - doubt) * shares + doubt / len(self.classes_)
