"""A page for each baseline, and the example that it and the method's command run on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from ..core.exhibits import Study
from ..core.exhibits.datasets import PENGUINS_CREDIT, penguins
from ..core.types import Seed
from .analyses import Analysis, bias_variance, density, descent, knn
from .dataset import Dataset


def tumours() -> pd.DataFrame:
    bunch = load_breast_cancer(as_frame=True)
    return bunch.data.filter(like="mean ").assign(diagnosis=bunch.target_names[bunch.target])


def flippers() -> pd.DataFrame:
    return penguins("flipper_length_mm")


def masses() -> pd.DataFrame:
    return penguins("body_mass_g", "flipper_length_mm", "bill_length_mm")


def sine_wave(
    ks: Sequence[int] | None = None, simulations: int = 100, random_seed: Seed = 0
) -> Analysis:
    X = np.random.default_rng(0).uniform(0, 2 * np.pi, (100, 1))
    source = "The truth is sin x at 100 points, and the noise has sd 0.4."
    return bias_variance.analyse_known(X, np.sin, 0.4, source, ks, simulations, random_seed)


KNN = Study(
    "knn",
    "k nearest neighbours",
    "How many neighbours should vote, and what do irrelevant columns cost?",
    lambda: knn.analyse(Dataset.read(tumours(), "diagnosis")).exhibits(),
    "Ten mean measurements from the Wisconsin breast cancer data (Wolberg, Street and "
    "Mangasarian), from scikit-learn.",
    answer="For these tumours, about 25 neighbours do best, and get 1 in 20 wrong. Two "
    "hundred columns of noise nearly triple the error.",
)
DENSITY = Study(
    "density",
    "Density estimation",
    "What shape do the data have, if none is assumed?",
    lambda: density.analyse(flippers()).exhibits(),
    PENGUINS_CREDIT,
    answer="Penguins' flippers have two peaks. A kernel density shows both, and a single "
    "normal cannot.",
)
DESCENT = Study(
    "gradient-descent",
    "Gradient descent",
    "Does walking downhill reach the exact solution?",
    lambda: descent.analyse(Dataset.read(masses(), "body_mass_g")).exhibits(),
    PENGUINS_CREDIT,
    answer="Yes, if each step uses all the rows, or if the rate decays. One row at a time at"
    " a constant rate never settles.",
)
BIAS_VARIANCE = Study(
    "bias-variance",
    "Bias and variance, by simulation",
    "Where does the error of nearest neighbours come from?",
    lambda: sine_wave().exhibits(),
    "Simulated with a fixed seed.",
    answer="From variance when k is small, from bias when it is large, and from noise "
    "always. Here the total is least near k = 13.",
)

STUDIES = (KNN, DENSITY, DESCENT, BIAS_VARIANCE)
