"""Ridge's noise, bias² and variance in closed form, and a simulation that shares none of it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, require_count, require_positive
from ...core.laws.families.stated import finite_numbers
from ...core.types import Array, Seed, Source
from .path import RidgePath, by_penalty

_PER_DECADE, _MARGIN = 4, 2
_FEWEST_SIMULATIONS, _MOST_SIMULATED_NUMBERS = 20, 20_000_000


def ridge_bias_variance(
    formula: str,
    table: Source,
    *,
    weights: Iterable[float] | None = None,
    noise_sd: float | None = None,
    penalties: Iterable[float] | None = None,
    penalize_intercept: bool = False,
    simulations: int = 0,
    random_seed: Seed = None,
) -> pd.DataFrame:
    """Split ridge's expected squared error, for new responses at the table's rows, into its parts.

    `weights`, in the order of the formula's terms, and `noise_sd` are the truth; least squares
    stands in for whichever is left out. The result has a row a penalty: noise, bias_squared,
    variance and total. With `simulations`, scikit-learn's Ridge is refitted to that many sets of
    responses, which adds simulated_bias_squared, simulated_variance and their standard errors.
    """
    path, table = RidgePath.of(formula, table, penalize_intercept)
    truth, sd = _true_weights(path, weights), _true_noise_sd(path, noise_sd)
    least = path.below_the_best(truth, sd**2)
    tried = path.grid(_PER_DECADE, _MARGIN, least, penalties)
    signal = path.lengths * (truth[path.free :] @ path.directions)
    parts = {
        "noise": sd**2,
        "bias_squared": path.lost(tried) ** 2 @ signal**2 / path.rows,
        "variance": sd**2 * (path.free + np.square(path.kept(tried)).sum(axis=1)) / path.rows,
    }
    result = by_penalty(parts | {"total": sum(parts.values())}, tried)
    if simulations == 0:
        return result
    require_count("simulations, unless it is 0,", simulations, _FEWEST_SIMULATIONS)
    if simulations * path.rows > _MOST_SIMULATED_NUMBERS:
        raise InputError(
            f"{simulations:,} simulations of {path.rows:,} rows are past the limit of "
            f"{_MOST_SIMULATED_NUMBERS:,} responses. Ask for fewer, or 0 for the closed form alone."
        )
    X = path.model.design.matrix(path.model.complete_rows(table.whole()))[:, :-1]
    means = (X @ truth)[:, np.newaxis]
    responses = np.random.default_rng(random_seed).normal(means, sd, (len(X), simulations))
    simulated = [_simulated(X[:, path.free :], means, responses, each, path.free) for each in tried]
    return result.join(by_penalty(simulated, tried))


def simulation_gap(parts: pd.DataFrame) -> str:
    """A sentence on how far the simulation lies from the closed form."""
    gap = max(
        ((parts[f"simulated_{part}"] - parts[part]).abs() / parts[f"{part}_se"]).max()
        for part in ("bias_squared", "variance")
    )
    return f"The simulation is at most {gap:.1f} standard errors from the closed form."


def _true_weights(path: RidgePath, weights: Any) -> Array:
    if weights is None:
        if path.model.is_wide:
            raise InputError("So wide a table has no least-squares fit: state the true weights.")
        return path.least_squares.weights
    labels, truth = path.model.design.labels, np.atleast_1d(finite_numbers("weights", weights, 1))
    if len(truth) != len(labels):
        raise InputError(f"Give a true weight for each of {listing(labels)}, not {len(truth)}.")
    return np.asarray(truth)


def _true_noise_sd(path: RidgePath, noise_sd: float | None) -> float:
    if noise_sd is not None:
        require_positive("noise_sd", noise_sd)
        return noise_sd
    if not path.noise_variance:
        raise InputError("Least squares fits these rows exactly, so give noise_sd (--noise-sd).")
    return float(np.sqrt(path.noise_variance))


def _simulated(
    X: Array, means: Array, responses: Array, penalty: float, free_intercept: int
) -> dict[str, float]:
    from sklearn.linear_model import Ridge

    ridge = Ridge(penalty, fit_intercept=bool(free_intercept), solver="svd").fit(X, responses)
    errors, pairs = ridge.predict(X) - means, responses.shape[1] // 2
    # Two independent fits share only their bias, so each pair estimates both parts without bias.
    first, second = errors[:, :pairs], errors[:, pairs : 2 * pairs]
    result = {}
    for part, products in (
        ("bias_squared", first * second),
        ("variance", (first - second) ** 2 / 2),
    ):
        estimates = products.mean(axis=0)
        result[f"simulated_{part}"] = estimates.mean()
        result[f"{part}_se"] = estimates.std(ddof=1) / np.sqrt(pairs)
    return result
