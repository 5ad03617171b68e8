"""Choosing k, and what irrelevant columns do to nearest neighbours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit, ShuffleSplit

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import GREY, subplots
from ...core.tables.chunk import Chunk
from ...core.types import Array, Seed
from ..dataset import Dataset, complete_rows, fewest_training_rows
from ..knn import KNNClassifier, KNNRegressor, default_ks
from . import Analysis

_ADDED_COLUMNS = (0, 1, 2, 5, 10, 20, 50, 100, 200)
_MOST_ROWS_WITH_NOISE = 1_000


def analyse(
    data: Dataset,
    ks: Sequence[int] | None = None,
    folds: int = 10,
    validation: Chunk | None = None,
    random_seed: Seed = 0,
    **settings: Any,
) -> Analysis:
    """Choose k on the `validation` rows or by cross-validation, then refit on all rows."""
    rng = np.random.default_rng(random_seed)
    X, y = data.X.to_numpy(), data.y
    if validation is None:
        fold_of_row, judge = data.folds(folds, rng), f"{folds}-fold cross-validation"
    else:
        validation = complete_rows(validation, [str(data.target), *data.features])
        X = np.vstack([X, data.encode(validation)])
        y = np.append(y, data.encode_target(validation))
        fold_of_row = np.repeat([-1, 0], [len(data.rows), len(validation)])
        judge = f"{len(validation):,} validation rows"
    if ks is None:
        ks = default_ks(fewest_training_rows(fold_of_row))
    method = KNNClassifier if data.has_classes else KNNRegressor
    model = method(ks, cv=PredefinedSplit(fold_of_row), **settings).fit(X, y)

    table = pd.DataFrame(
        {"training_error": model.errors(X, y), "validation_error": model.validation_error_}
    )
    measure = "share misclassified" if data.has_classes else "mean squared error"
    error = table["validation_error"][model.k_]
    conclusion = f"k = {model.k_}, judged by {judge}: the {measure} is {error:.4g}"
    if validation is not None and data.has_classes:
        conclusion += f", with {round((1 - error) * len(validation)):,} right"
    return Analysis(
        conclusion + ".",
        {"rows": len(X), "k": model.k_, "validation_error": error, "measure": measure},
        table,
        lambda: [
            _error_by_k(table, model.k_, measure, conclusion),
            _curse(model, X, y, measure, rng),
        ],
        {"knn": model},
    )


def _error_by_k(table: pd.DataFrame, chosen: int, measure: str, conclusion: str) -> Exhibit:
    figure, axes = subplots()
    axes.plot(table["training_error"], "o--", markersize=3, label="training rows")
    axes.plot(table["validation_error"], "o-", markersize=3, label="validation rows")
    axes.axvline(chosen, color=GREY, linewidth=1, label=f"chosen, k = {chosen}")
    axes.set(xscale="log", xlabel="k, from overfitting to underfitting", ylabel=measure)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend()
    caption = (
        "A training row is its own nearest neighbour, so a small k flatters the training error "
        "and follows the noise. A large k averages over rows that are not alike. "
        f"The choice is {conclusion}."
    )
    return Exhibit("Error against k", caption, figure)


def _curse(model: Any, X: Array, y: Array, measure: str, rng: np.random.Generator) -> Exhibit:
    rows = rng.permutation(len(X))[:_MOST_ROWS_WITH_NOISE]
    X, y, training = X[rows], y[rows], len(rows) * 3 // 4
    splits = ShuffleSplit(8, test_size=len(rows) - training, random_state=rng.integers(2**32))
    noise = rng.normal(0, X.std(axis=0).mean(), (len(X), max(_ADDED_COLUMNS)))
    k = min(model.k_, training)
    trial = clone(model).set_params(k=[k], cv=splits)
    errors = [
        trial.fit(np.hstack([X, noise[:, :added]]), y).validation_error_[k]
        for added in _ADDED_COLUMNS
    ]
    # With every training row for a neighbour, the features are ignored.
    blind = trial.set_params(k=[training], weights="uniform").fit(X, y).validation_error_[training]

    figure, axes = subplots()
    axes.plot(_ADDED_COLUMNS, errors, "o-", label=f"k = {k}")
    axes.axhline(blind, color=GREY, linestyle="--", label="ignoring every feature")
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set_xticks(_ADDED_COLUMNS, map(str, _ADDED_COLUMNS))
    axes.set(xlim=(-0.2, 260), xlabel="columns of pure noise added", ylabel=measure)
    axes.legend()
    caption = (
        "Distance counts every column alike, so irrelevant ones drown those that matter, and the "
        f"nearest rows are no longer similar. On {len(X):,} rows, with a quarter held out, the "
        f"{measure} goes from {errors[0]:.3g} to {errors[-1]:.3g} as "
        f"{_ADDED_COLUMNS[-1]} columns of noise are added."
    )
    return Exhibit("The curse of dimensionality", caption, figure)
