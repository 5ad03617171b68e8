"""Checks of arrays and folds that every baseline shares."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.errors import InputError, require_count
from ..core.types import Array

type Split = tuple[Array, Array]


def checked(estimator: Any, X: Any, y: Any = "no_validation", **rules: Any) -> Any:
    """scikit-learn's validation, raising InputError and naming the place of a missing value."""
    try:
        arrays = validate_data(estimator, X, y, dtype=np.float64, ensure_all_finite=False, **rules)
    except ValueError as error:
        raise InputError(str(error)) from error
    features = arrays[0] if isinstance(arrays, tuple) else arrays
    unusable = ~np.isfinite(features)
    if unusable.any():
        row, column = np.unravel_index(unusable.argmax(), unusable.shape)
        what = "a missing value (NaN)" if np.isnan(features[row, column]) else "an infinite value"
        name = getattr(estimator, "feature_names_in_", range(features.shape[1]))[column]
        raise InputError(
            f"Column {name!r} has {what} at position {row}, which {type(estimator).__name__} "
            "cannot take. Drop such rows, or put an imputer before it in a Pipeline."
        )
    return arrays


def checked_new(estimator: Any, X: Any) -> Array:
    check_is_fitted(estimator)
    return np.asarray(checked(estimator, X, reset=False))


def require_not_negative(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a finite number, 0 or more, not {value!r}.")


def require_neighbours(k: int, rows: int, where: str = "training rows") -> None:
    if k > rows:
        raise InputError(
            f"k={k} is more than the number of {where} (n_samples={rows}). Choose a smaller k."
        )


def require_folds(folds: int, rows: int, labels: Array | None = None) -> None:
    """Each fold needs a row and, if there are `labels`, a row of each class."""
    require_count("The number of folds", folds, least=2)
    if folds > rows:
        raise InputError(
            f"There are more folds ({folds}) than rows (n_samples={rows}). Ask for fewer folds."
        )
    if labels is None:
        return
    counts = pd.Series(labels).value_counts()
    rarest, count = counts.index.tolist()[-1], int(counts.iloc[-1])
    if count < folds:
        fewer = f"Ask for {count} folds, or merge" if count > 1 else "Merge"
        raise InputError(
            f"Class {rarest!r} has only {count} row{'s' * (count > 1)}, too rare for {folds} "
            f"folds. {fewer} that class with another or leave it out."
        )


def splits_of(cv: Any, X: Array, y: Array, stratified: bool) -> list[Split]:
    """The training and validation rows that scikit-learn's `cv` argument stands for."""
    if isinstance(cv, numbers.Real):
        require_folds(cv, len(X), y if stratified else None)  # type: ignore[arg-type]
    rows = np.arange(len(X))
    try:
        splitter = check_cv(cv, y, classifier=stratified)
        splits = [(rows[train], rows[test]) for train, test in splitter.split(X, y)]
    except (ValueError, IndexError) as error:
        raise InputError(f"Cannot split {len(X):,} rows into folds: {error}") from error
    if not splits or not all(len(test) for _, test in splits):
        raise InputError("cv must give at least one split, and validation rows in each.")
    return splits
