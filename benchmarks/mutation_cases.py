"""Small tables under priors that are not the default, with no two hyperparameters alike."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import bayeszoo as bz

MEAN = [0.5, -1.3, 2.2]
MATRIX = np.array([[2.3, 0.3, -0.4], [0.3, 1.4, 0.2], [-0.4, 0.2, 0.6]])


def simulated(rows):
    rng = np.random.default_rng(rows)
    table = pd.DataFrame({"x": rng.normal(3, 1.7, rows), "z": rng.normal(-1, 0.6, rows)})
    table["y"] = rng.normal(1 + 2 * table.x - table.z, 0.7)
    table["g"], table["h"] = np.resize([*"aabac"], rows), np.resize([*"uvv"], rows)
    table["n"], table["t"] = rng.integers(3, 6, rows), rng.uniform(0.5, 2, rows)
    table["day"] = table.index + table.index // 7
    return table.assign(k=rng.binomial(table.n, 0.3), gaps=table.x.mask(table.index % 4 == 1))


TABLES = {rows: simulated(rows) for rows in (10, 1900, 2500)}
LINE, XZ = "y ~ x + z", ["x", "z"]
COINS = {"fair": {"u": 0.5, "v": 0.5}, "bent": {"u": 0.3, "v": 0.7}, "false": {"u": 1}}
one = partial(bz.NormalInverseGamma, 1.7, 0.6, 2.5, 1.3)
weights = partial(bz.NormalInverseGamma, MEAN, MATRIX, 2.5, 1.3)
diagonal = partial(bz.NormalInverseGamma, MEAN[:2], [0.4, 1.9], 2.5, 1.3)
joint = partial(bz.NormalInverseWishart, MEAN[:2], 0.6, 5.5, MATRIX[:2, :2])
by_class = partial(bz.NormalInverseWishart, MATRIX[:, :2], [0.6, 1.7, 3.1], 5.5, 1.3)
POOLED, SHARE = {"pool": True, "prior_spread": 0.6}, {"a": 2.5, "b": 1.3}
SDS = {"level_sd": 0.6, "trend_sd": 0.3, "season_sd": 0.7, "noise_sd": 1.3, "initial_sd": 2.5}
NORMAL, CORRELATED = stats.norm(1.7, 0.6), stats.multivariate_normal(MEAN, MATRIX)

# Each is made afresh, since making a prior is code that may be mutated.
MODELS = {
    "beta": lambda: bz.BetaBinomial("k", trials="n", by="h", a=2.5, b=1.3),
    "beta, outcomes": lambda: bz.BetaBinomial("h", "v", a=2.5, b=1.3),
    "gamma": lambda: bz.GammaPoisson("k", "t", by="h", shape=2.5, rate=1.3),
    "hypotheses": lambda: bz.Hypotheses("h", COINS, [0.5, 0.3, 0.2]),
    "normal": lambda: bz.Normal("x", "h", one()),
    "normal, reference": lambda: bz.Normal("x", prior="reference"),
    "normal, sd": lambda: bz.Normal("x", "h", NORMAL, 1.3),
    "normal, variance": lambda: bz.Normal("x", None, stats.multivariate_normal(1.7, 0.6), 1.3),
    "normal, flat": lambda: bz.Normal("x", None, "reference", 1.3),
    "regression": lambda: bz.LinearRegression(LINE, weights()),
    "regression, numbers": lambda: bz.LinearRegression(LINE, one()),
    "regression, no intercept": lambda: bz.LinearRegression(LINE + " - 1", diagonal()),
    "regression, reference": lambda: bz.LinearRegression(LINE, "reference"),
    "regression, covariance": lambda: bz.LinearRegression(LINE, CORRELATED, 0.7),
    "regression, variance": lambda: bz.LinearRegression(LINE, NORMAL, 0.7),
    "ridge": lambda: bz.Ridge(LINE, 2.5, 0.7),
    "ridge, intercept too": lambda: bz.Ridge(LINE, 2.5, 0.7, penalize_intercept=True),
    "mixed": lambda: bz.MixedRegression(LINE + " + (0 + z | g)", weights(), 0.6),
    "mixed, crossed": lambda: bz.MixedRegression(LINE + " + (1|g) + (1|h)", one(), [0.6, 1.7]),
    "pooled shares": lambda: bz.BetaBinomial("k", None, "n", "g", 2.5, 1.3, **POOLED),
    "pooled rates": lambda: bz.GammaPoisson("k", "t", "g", 2.5, 1.3, **POOLED),
    "pooled means": lambda: bz.Normal("x", "g", one(), **POOLED),
    "pooled studies": lambda: bz.Normal("x", "g", NORMAL, standard_error="t", **POOLED),
    "revenue": lambda: bz.Revenue("k", "h", 2.5, 1.3, 1.7, 3.1, 0.6),
    "curve": lambda: bz.GaussianProcess("y", XZ, "matern52", [1.7, 0.6], 2.5, 1.3),
    "series": lambda: bz.TimeSeries("x", "day", True, 3, initial_level=1.7, **SDS),
    "change in a mean": lambda: bz.ChangePoint("x", "day", "normal", prior=one()),
    "change in a share": lambda: bz.ChangePoint("k", "day", "binomial", None, "n", SHARE),
    "logistic": lambda: bz.LogisticRegression("h ~ x", "v", prior_sd=1.7),
    "logistic, trials": lambda: bz.LogisticRegression("k ~ x + offset(z)", trials="n"),
    "Poisson": lambda: bz.PoissonRegression("k ~ x", "t", prior_sd=1.7),
    "overdispersed": lambda: bz.PoissonRegression("k ~ x", "t", True, prior_sd=1.7),
    "shared": lambda: bz.GaussianClassifier("g", XZ, "shared", by_class(), 1.3),
    "full": lambda: bz.GaussianClassifier("h", XZ, "full", joint(), 1.3),
    "diagonal": lambda: bz.GaussianClassifier("h", XZ, "diagonal", diagonal(), 1.3),
    "naive Bayes": lambda: bz.NaiveBayes("h", ["gaps", "g"], None, 1.3, 2.5, one()),
    "net": lambda: bz.BayesNet("h->g", alpha=0.6),
    "net, BDeu": lambda: bz.BayesNet("h->g", equivalent_sample_size=7.5),
}
STATED = {name: (make, TABLES[10]) for name, make in MODELS.items()}
STATED |= {f"regression, {n} rows": (MODELS["regression"], TABLES[n]) for n in (1900, 2500)}
