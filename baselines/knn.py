"""k nearest neighbours, for classes and for numbers."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from ..core.errors import InputError, require_choice, require_count
from ..core.types import Array
from .checks import checked_new, checked_pair, require_neighbours, splits_of
from .neighbours import TIE
from .votes import Voters


@dataclass(eq=False, repr=False)
class _KNN(BaseEstimator, ABC):
    k: int | Iterable[int] = 5
    _: KW_ONLY
    p: float = 2
    weights: str = "uniform"
    standardize: bool = True
    cv: Any = 5

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows. Given several k, first choose `k_` by `cv`, with one search a fold."""
        ks = self._checked_ks()
        X, y = checked_pair(self, X, y, reset=True)
        require_neighbours(ks.max(), len(X))
        ballots = self._ballots(y)
        self.validation_error_ = None
        self.k_ = int(ks[0])
        if isinstance(self.k, Iterable):
            splits = splits_of(self.cv, X, y, stratified=is_classifier(self))
            smallest = min(len(train) for train, _ in splits)
            require_neighbours(ks.max(), smallest, "training rows in a fold")
            by_fold = [
                self._errors(self._voters_of(X[train], ballots[train]), X[test], y[test], ks)
                for train, test in splits
            ]
            self.validation_error_ = _by_k(np.mean(by_fold, axis=0), ks)
            least = self.validation_error_.min()
            self.k_ = int(ks[np.argmax(self.validation_error_ <= least * (1 + TIE))])
        self._ks, self._voters = ks, self._voters_of(X, ballots)
        return self

    def errors(self, X: Any, y: Any) -> pd.Series:
        """The error on these rows at each k: the share misclassified, or the mean square."""
        check_is_fitted(self)
        X, y = checked_pair(self, X, y, reset=False)
        return _by_k(self._errors(self._voters, X, y, self._ks), self._ks)

    @abstractmethod
    def _ballots(self, y: Array) -> csr_array: ...

    @abstractmethod
    def _losses(self, averages: Array, y: Array) -> Array: ...

    def _voters_of(self, X: Array, ballots: csr_array) -> Voters:
        return Voters(X, ballots, self.p, self.weights == "distance", self.standardize)

    def _errors(self, voters: Voters, X: Array, y: Array, ks: Array) -> Array:
        parts = voters.averages(X, ks)
        totals = [self._losses(averages, y[rows, None]).sum(axis=0) for rows, averages in parts]
        return np.asarray(np.sum(totals, axis=0) / len(X))

    def _averages(self, X: Any, columns: int) -> Array:
        X = checked_new(self, X)
        averages = np.empty((len(X), columns))
        for rows, block in self._voters.averages(X, np.array([self.k_])):
            averages[rows] = block[:, 0]
        return averages

    def _checked_ks(self) -> Array:
        require_choice("weights", self.weights, ("uniform", "distance"))
        if not isinstance(self.p, numbers.Real) or not self.p > 0:
            raise InputError(f"The Minkowski power p must be positive, or inf, not {self.p!r}.")
        ks = list(self.k) if isinstance(self.k, Iterable) else [self.k]
        if not ks:
            raise InputError("k is empty. Give a number of neighbours, or several to choose from.")
        for k in ks:
            require_count("k", k)
        return np.unique(ks)


class KNNClassifier(ClassifierMixin, _KNN):
    """The class with most votes among the k nearest training rows.

    Distance is Minkowski's with power `p`, on columns that are z-normalised by the training
    rows unless `standardize` is false. `weights` is "uniform", or "distance" for votes weighted
    by 1/distance, where rows at distance zero alone decide. Rows as far away as the k-th share
    the remaining votes equally, and a tied vote goes to the class that sorts first.

    Given several `k`, `cv` (a number of folds, a scikit-learn splitter or a list of splits)
    chooses `k_`, the smallest with the least `validation_error_`.
    """

    def predict(self, X: Any) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return _with_exact_ties(self._averages(X, len(self.classes_)))

    def _ballots(self, y: Array) -> csr_array:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return csr_array((np.ones(len(y)), (np.arange(len(y)), codes)))

    def _losses(self, averages: Array, y: Array) -> Array:
        return np.asarray(self.classes_[_with_exact_ties(averages).argmax(axis=-1)] != y)


class KNNRegressor(RegressorMixin, _KNN):
    """The mean response of the k nearest training rows.

    Arguments and rules are those of `KNNClassifier`; `k_` has the least mean squared error.
    """

    def predict(self, X: Any) -> Array:
        return self._averages(X, 1)[:, 0]

    def _ballots(self, y: Array) -> csr_array:
        return csr_array(y[:, None])

    def _losses(self, averages: Array, y: Array) -> Array:
        return np.asarray((averages[..., 0] - y) ** 2)


def default_ks(training_rows: int) -> list[int]:
    """Every small k, then ever wider steps up to 200."""
    ks = np.unique([*range(1, 11), *np.geomspace(10, 200, 17).round().astype(int)])
    return [int(k) for k in ks if k <= training_rows]


def _with_exact_ties(shares: Array) -> Array:
    """Shares within rounding of the largest become equal to it, so that the tie rule decides."""
    largest = shares.max(axis=-1, keepdims=True)
    return np.where(shares >= largest * (1 - TIE), largest, shares)


def _by_k(errors: Array, ks: Array) -> pd.Series:
    return pd.Series(errors, pd.Index(ks, name="k"), name="error")
