"""Small tables under priors that are not the default, with no two hyperparameters alike."""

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
    return table.assign(k=rng.binomial(table.n, 0.3), gaps=table.x.mask(table.index % 4 == 1))


TABLES = {rows: simulated(rows) for rows in (10, 1900, 2500)}


def stated_models():
    """By name: a model, and its table. Each is fitted on half the rows and updated on the rest."""
    few, line = TABLES[10], "y ~ x + z"
    one = bz.NormalInverseGamma(1.7, 0.6, 2.5, 1.3)
    weights = bz.NormalInverseGamma(MEAN, MATRIX, 2.5, 1.3)
    diagonal = bz.NormalInverseGamma(MEAN[:2], [0.4, 1.9], 2.5, 1.3)
    joint = bz.NormalInverseWishart(MEAN[:2], 0.6, 5.5, MATRIX[:2, :2])
    by_class = bz.NormalInverseWishart(MATRIX[:, :2], [0.6, 1.7, 3.1], 5.5, 1.3)
    correlated = stats.multivariate_normal(MEAN, MATRIX)
    coins = {"fair": {"u": 0.5, "v": 0.5}, "bent": {"u": 0.3, "v": 0.7}, "false": {"u": 1}}
    models = {
        "beta": bz.BetaBinomial("k", trials="n", by="h", a=2.5, b=1.3),
        "beta, outcomes": bz.BetaBinomial("h", "v", a=2.5, b=1.3),
        "gamma": bz.GammaPoisson("k", "t", by="h", shape=2.5, rate=1.3),
        "hypotheses": bz.Hypotheses("h", coins, [0.5, 0.3, 0.2]),
        "normal": bz.Normal("x", "h", one),
        "normal, reference": bz.Normal("x", prior="reference"),
        "normal, sd": bz.Normal("x", "h", stats.norm(1.7, 0.6), 1.3),
        "normal, variance": bz.Normal("x", None, stats.multivariate_normal(1.7, 0.6), 1.3),
        "normal, flat": bz.Normal("x", None, "reference", 1.3),
        "regression": bz.LinearRegression(line, weights),
        "regression, numbers": bz.LinearRegression(line, one),
        "regression, no intercept": bz.LinearRegression(line + " - 1", diagonal),
        "regression, reference": bz.LinearRegression(line, "reference"),
        "regression, covariance": bz.LinearRegression(line, correlated, 0.7),
        "regression, variance": bz.LinearRegression(line, stats.norm(1.7, 0.6), 0.7),
        "ridge": bz.Ridge(line, 2.5, 0.7),
        "ridge, intercept too": bz.Ridge(line, 2.5, 0.7, penalize_intercept=True),
        "shared": bz.GaussianClassifier("g", ["x", "z"], "shared", by_class, 1.3),
        "full": bz.GaussianClassifier("h", ["x", "z"], "full", joint, 1.3),
        "diagonal": bz.GaussianClassifier("h", ["x", "z"], "diagonal", diagonal, 1.3),
        "naive Bayes": bz.NaiveBayes("h", ["gaps", "g"], None, 1.3, 2.5, one),
        "net": bz.BayesNet("h->g", alpha=0.6),
        "net, BDeu": bz.BayesNet("h->g", equivalent_sample_size=7.5),
    }
    long = {
        f"regression, {rows} rows": (models["regression"], TABLES[rows]) for rows in (1900, 2500)
    }
    return {name: (model, few) for name, model in models.items()} | long
