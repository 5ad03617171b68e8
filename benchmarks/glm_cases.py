"""Regressions from the easy to the hostile: few rows, rare events, separation, empty cells."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulated(rows, terms, family="logistic", intercept=0.0, signal=1.0, seed=0):
    """Correlated normal predictors, whose linear predictor has an sd of about `signal`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, terms)) + 0.5 * rng.normal(size=(rows, 1))
    eta = intercept + X @ rng.normal(0, signal / np.sqrt(terms), terms)
    if family == "logistic":
        y = (rng.random(rows) < expit(eta)).astype(int)
    else:
        y = rng.poisson(np.exp(eta) * (rng.gamma(2, 0.5, rows) if family == "dispersed" else 1))
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def with_empty_cells(rows, cells, empty, family="logistic"):
    """The first `empty` categories have 8 rows each and no event."""
    table, rng = simulated(rows, 1, family), np.random.default_rng(1)
    cell = np.append(np.repeat(np.arange(empty), 8), rng.integers(empty, cells, rows - 8 * empty))
    return table.assign(g=[f"c{99 - each}" for each in cell], y=table["y"] * (cell >= empty))


# By name: the likelihood, prior_sd and the table.
CASES = {
    "5,000 × 10": ("logistic", None, lambda: simulated(5000, 9)),
    "300 × 30": ("logistic", 2.5, lambda: simulated(300, 29, signal=2)),
    "100 × 30": ("logistic", 2.5, lambda: simulated(100, 29)),
    "20 × 5": ("logistic", 10, lambda: simulated(20, 4)),
    "12 events in 2,000 × 10": ("logistic", 5, lambda: simulated(2000, 9, intercept=-5.6)),
    "separated, 40 × 2": ("logistic", 100, lambda: simulated(40, 1, signal=1e6)),
    "separated, 60 × 6": ("logistic", 10, lambda: simulated(60, 5, signal=1e6)),
    "separated, 100 × 30": ("logistic", None, lambda: simulated(100, 29, signal=1e6)),
    "separated, 100 × 30, wide": ("logistic", 5, lambda: simulated(100, 29, signal=1e6)),
    "10 empty cells of 29": ("logistic", 10, lambda: with_empty_cells(400, 29, 10)),
    "Poisson, 60 × 30": ("poisson", 2.5, lambda: simulated(60, 29, "poisson")),
    "Poisson, 10 empty cells": ("poisson", None, lambda: with_empty_cells(300, 20, 10, "poisson")),
    "overdispersed, 80 × 20": ("dispersed", None, lambda: simulated(80, 19, "dispersed", 1)),
    "not overdispersed, 200 × 5": ("dispersed", None, lambda: simulated(200, 4, "poisson", 2)),
}
