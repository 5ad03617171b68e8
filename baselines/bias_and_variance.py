"""Noise, bias² and variance of any regressor, by refitting it to simulated responses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from ..core.errors import InputError, require_count
from ..core.types import Array, Seed
from .checks import require_not_negative


def bias_variance(
    estimator: Any,
    X: Any,
    truth: Callable[[Any], Any],
    noise_sd: float,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    X_test: Any = None,
    simulations: int = 200,
    random_seed: Seed = None,
) -> pd.DataFrame:
    """Split a scikit-learn regressor's expected squared error into its three parts.

    Each simulation fits responses `truth(X)` plus Gaussian noise, and predicts at `X_test`, by
    default at `X`. The result has a row for each setting in `vary`, such as {"k": [1, 5, 25]},
    with noise, bias_squared, variance, their total, and Monte Carlo standard errors.
    """
    if not callable(truth):
        raise InputError("truth must be a function that gives the true mean of each row of X.")
    require_not_negative("noise_sd", noise_sd)
    require_count("simulations", simulations, least=3)
    X_test = X if X_test is None else X_test
    means, test_means = _true_means(truth, X), _true_means(truth, X_test)
    # Every setting sees the same noise, which makes the curves smooth.
    responses = np.random.default_rng(random_seed).normal(means, noise_sd, (simulations, len(X)))
    settings = list(ParameterGrid({name: list(values) for name, values in (vary or {}).items()}))
    parts = []
    for setting in settings:
        varied = clone(estimator).set_params(**setting)
        predictions = [np.ravel(clone(varied).fit(X, y).predict(X_test)) for y in responses]
        parts.append(_decomposed(np.array(predictions) - test_means, noise_sd**2))
    table = pd.DataFrame(parts)
    return pd.DataFrame(settings).join(table).set_index(list(vary)) if vary else table


def _true_means(truth: Callable[[Any], Any], X: Any) -> Array:
    means = np.ravel(np.asarray(truth(X), dtype=float))
    if len(means) != len(X) or not np.isfinite(means).all():
        raise InputError(f"truth must return one finite number for each of the {len(X):,} rows.")
    return means


def _decomposed(errors: Array, noise: float) -> dict[str, float]:
    """From errors by simulation and test row. Standard errors are the jackknife's."""
    count = len(errors)
    squares = np.mean(errors**2, axis=1)
    scatter = np.mean((errors - errors.mean(axis=0)) ** 2, axis=1)
    variance = scatter.sum() / (count - 1)
    square_without = (squares.sum() - squares) / (count - 1)
    variance_without = (scatter.sum() - scatter * count / (count - 1)) / (count - 2)
    return {
        "noise": noise,
        # The square of the mean error would overstate this by variance / count.
        "bias_squared": squares.mean() - variance,
        "variance": variance,
        "total": noise + squares.mean(),
        "bias_squared_se": np.sqrt(count - 1) * np.std(square_without - variance_without),
        "variance_se": np.sqrt(count - 1) * np.std(variance_without),
        "total_se": np.sqrt(count - 1) * np.std(square_without),
    }
