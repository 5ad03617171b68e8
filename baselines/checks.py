"""Checks of arrays and folds that every baseline shares."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..core.errors import InputError, require_count
from ..core.types import Array

type Split = tuple[Array, Array]

_LARGEST_VALUE = 1e150
"""Distances and gradients square the values."""


def checked(estimator: Any, X: Any, **more: Any) -> Any:
    """scikit-learn's validation, raising InputError and naming the place of a bad value."""
    try:
        arrays = validate_data(estimator, X, dtype=np.float64, ensure_all_finite=False, **more)
    except ValueError as error:
        advice = " Encode categories first, as with OneHotEncoder." * ("string" in str(error))
        raise InputError(f"{str(error).rstrip('.')}.{advice}") from error
    features = arrays[0] if isinstance(arrays, tuple) else arrays
    usable = (features < _LARGEST_VALUE) & (features > -_LARGEST_VALUE)
    if usable.all():
        return arrays
    row, column = np.unravel_index(usable.argmin(), usable.shape)
    name = getattr(estimator, "feature_names_in_", range(features.shape[1]))[column]
    what, remedy = f"the value {features[row, column]:g}", "Correct it, or rescale the column"
    if np.isnan(features[row, column]):
        what = "a missing value (NaN)"
        remedy = "Drop such rows, or put an imputer before it in a Pipeline"
    raise InputError(
        f"Column {name!r} has {what} at position {row}, which {type(estimator).__name__} cannot "
        f"take. {remedy}."
    )


def checked_pair(estimator: Any, X: Any, y: Any, reset: bool) -> tuple[Array, Array]:
    missing = np.flatnonzero(pd.isna(y))
    if y is not None and len(missing):
        raise InputError(f"y has a missing value (NaN) at position {missing[0]}. Drop such rows.")
    X, y = checked(estimator, X, y=y, reset=reset)
    if is_classifier(estimator):
        return X, y
    try:
        return X, check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    except ValueError as error:
        raise InputError(f"{type(estimator).__name__} needs numbers for y: {error}") from error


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
