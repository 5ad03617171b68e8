"""A scikit-learn estimator's part in a comparison, and the baselines that join by default."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder

from ...core.errors import InputError
from ...core.types import Array
from ..adapter import ZooEstimator
from ..dataset import Dataset
from ..descent import GradientDescentRegressor
from ..knn import KNNRegressor, default_ks
from . import outcomes
from .hedged_knn import HedgedKNNClassifier

_INNER_FOLDS, _ENOUGH_VALIDATION_ROWS = 5, 1_000
_READ_LABELS = ColumnTransformer | OneHotEncoder | OrdinalEncoder | TargetEncoder | ZooEstimator


def default_baselines(data: Dataset, training_rows: int, seed: int) -> dict[str, Any]:
    if np.ptp(data.y) == 0:
        raise InputError(f"{data.target!r} has one value only, so there is nothing to predict.")
    inner = _inner_splits(training_rows, seed)
    ks = default_ks(training_rows // 2)
    if data.has_classes:
        blind = {"class shares, no features": DummyClassifier()}
        methods = {
            "k nearest neighbours": [HedgedKNNClassifier(ks, cv=inner)],
            "logistic regression": [StandardScaler(), LogisticRegression(max_iter=1_000)],
        }
    else:
        blind = {"mean, no features": DummyRegressor()}
        methods = {
            "k nearest neighbours": [KNNRegressor(ks, cv=inner)],
            "gradient descent": [GradientDescentRegressor(max_iter=5_000, tol=1e-3)],
            "ridge regression": [StandardScaler(), RidgeCV(np.geomspace(1e-3, 1e5, 17))],
        }
    if not data.features:
        return blind
    filling = [SimpleImputer(keep_empty_features=True)] if data.X.isna().any(axis=None) else []
    return {name: make_pipeline(*filling, *steps) for name, steps in methods.items()} | blind


def _inner_splits(rows: int, seed: int) -> Any:
    """How a training fold is divided again, to tune on and to measure the noise."""
    if rows < 2:
        raise InputError("There are too few rows to tune the baselines inside the folds.")
    if rows > _INNER_FOLDS * _ENOUGH_VALIDATION_ROWS:
        return ShuffleSplit(1, test_size=_ENOUGH_VALIDATION_ROWS, random_state=seed)
    return KFold(min(_INNER_FOLDS, rows), shuffle=True, random_state=seed)


class Classical:
    def __init__(self, estimator: Any, data: Dataset, seed: int) -> None:
        self._estimator, self._data, self._seed = estimator, data, seed
        reads_labels = any(isinstance(x, _READ_LABELS) for x in estimator.get_params().values())
        self._X = data.rows.to_frame(data.features) if reads_labels else data.X

    def held_out(self, fold_of_row: Array, level: float) -> pd.DataFrame:
        if self._data.has_classes:
            return outcomes.over_folds(fold_of_row, lambda _, rows: self._of_classes(rows))
        return outcomes.over_folds(fold_of_row, lambda _, rows: self._of_numbers(rows, level))

    def _of_classes(self, rows: Array) -> pd.DataFrame:
        X, labels = self._X, np.asarray(self._data.labels)
        fitted = clone(self._estimator).fit(X[~rows], labels[~rows])
        correct = fitted.predict(X[rows]) == labels[rows]
        if not hasattr(fitted, "predict_proba"):
            return outcomes.of_classes(np.nan, correct, np.nan)
        probabilities = fitted.predict_proba(X[rows])
        of_truth = np.sum(probabilities, axis=1, where=fitted.classes_ == labels[rows, None])
        with np.errstate(divide="ignore"):
            return outcomes.of_classes(np.log(of_truth), correct, probabilities.max(axis=1))

    def _of_numbers(self, rows: Array, level: float) -> pd.DataFrame:
        """A point prediction becomes a normal, as wide as its errors inside the training fold."""
        X, y = self._X, self._data.y
        fitted = clone(self._estimator).fit(X[~rows], y[~rows])
        mean = np.ravel(fitted.predict(X[rows]))
        variance = self._inner_squared_error(fitted, X[~rows], y[~rows])
        predictive = stats.norm(mean, max(np.sqrt(variance), np.spacing(np.abs(y).max() or 1.0)))
        log_score = predictive.logpdf(y[rows])
        return outcomes.of_numbers(log_score, y[rows], mean, *predictive.interval(level))

    def _inner_squared_error(self, fitted: Any, X: pd.DataFrame, y: Array) -> float:
        last = fitted[-1] if isinstance(fitted, Pipeline) else fitted
        if isinstance(last, KNNRegressor) and last.validation_error_ is not None:
            return float(last.validation_error_[last.k_])
        inner = _inner_splits(len(y), self._seed)
        scores = cross_val_score(
            self._estimator, X, y, cv=inner, scoring="neg_mean_squared_error", error_score="raise"
        )
        return float(-scores.mean())
