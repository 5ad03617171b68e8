"""Penguins with unknown noise, and a simulated line with known noise."""

import numpy as np
import pandas as pd
from scipy import stats

from ...core.exhibits import Example, Shelf
from ...core.exhibits.datasets import PENGUINS_CREDIT, penguins
from . import LinearRegression


def _line() -> pd.DataFrame:
    rng = np.random.default_rng(3)
    x = rng.uniform(-1, 1, 30)
    return pd.DataFrame({"x": x, "y": rng.normal(0.5 + 1.5 * x, 0.4)})


EXAMPLES = (
    Example(
        "penguin-mass",
        "Bayesian linear regression",
        "How does a penguin's mass depend on its flipper length and its species?",
        LinearRegression("body_mass_g ~ flipper_length_mm + species"),
        lambda: penguins("body_mass_g", "flipper_length_mm", "species"),
        PENGUINS_CREDIT,
        Shelf.CORE,
        order=3,
    ),
    Example(
        "known-noise-line",
        "A line through points of known noise",
        "Which straight lines could have produced these points?",
        LinearRegression(
            "y ~ x", prior=stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 4]]), noise_sd=0.4
        ),
        _line,
        "30 points simulated with a fixed seed from y = 0.5 + 1.5 x, with noise of sd 0.4.",
        Shelf.PREDICTORS,
    ),
)
