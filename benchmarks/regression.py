"""Regression against scikit-learn, a bare XᵀX and Bambi: python benchmarks/regression.py"""

import logging
import warnings

import arviz as az
import bambi
import numpy as np
import pandas as pd
from measure import best_seconds, print_speeds, speed_row
from sklearn.linear_model import BayesianRidge, Ridge

import bayeszoo as bz
from bayeszoo.core.exhibits.datasets import penguins

PENGUIN_FORMULA = "body_mass_g ~ flipper_length_mm + species"


def simulated(rows, columns):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((rows, columns))).add_prefix("x")
    return X, X @ rng.standard_normal(columns) + rng.standard_normal(rows)


def large_table():
    X, y = simulated(1_000_000, 50)
    table, matrix = X.assign(y=y), X.to_numpy()
    ours = best_seconds(lambda: bz.LinearRegression("y ~ .").fit(table).summary(), repeats=5)
    work = "Regression posterior, 1,000,000 × 50"
    peer = best_seconds(lambda: BayesianRidge().fit(X, y), repeats=2)
    yield speed_row(work, ours, "BayesianRidge", peer, 8)
    yield speed_row(work, ours, "Ridge", best_seconds(lambda: Ridge().fit(X, y), repeats=5), 1)
    yield speed_row(work, ours, "bare XᵀX", best_seconds(lambda: matrix.T @ matrix))


def leave_one_out(columns):
    X, y = simulated(100_000, columns)
    table, model = X.assign(y=y), bz.LinearRegression("y ~ .")
    posterior = model.fit(table)
    ours = best_seconds(lambda: posterior.loo(table), repeats=7)
    fit = best_seconds(lambda: model.fit(table), repeats=7)
    return speed_row(f"Exact leave-one-out, 100,000 × {columns}", ours, "five fits", 5 * fit, 1)


def penguin_regression():
    table = penguins("body_mass_g", "flipper_length_mm", "species")

    def exact():
        posterior = bz.LinearRegression(PENGUIN_FORMULA).fit(table)
        return posterior.summary(), posterior.loo(table).elpd

    def sampled():
        model = bambi.Model(PENGUIN_FORMULA, table)
        draws = model.fit(chains=4, random_seed=0, progressbar=False)
        model.compute_log_likelihood(draws)
        return az.summary(draws), az.loo(draws).elpd

    # The better of two runs gives Bambi a warm compile cache.
    ours, peer = best_seconds(exact, repeats=30), best_seconds(sampled, repeats=2)
    return speed_row("Penguins, posterior and leave-one-out", ours, "Bambi with az.loo", peer, 500)


def rows():
    yield from large_table()
    yield from map(leave_one_out, (3, 50))
    yield penguin_regression()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_speeds(rows())
