"""Coordinate ascent as the textbooks derive it, each with slips to switch on.

A function returns a model and its mean field.
"""

import numpy as np
import pymc as pm
from scipy import special, stats

SWEEPS = 300


def normal_gamma(slip=None, rows=30, sweeps=SWEEPS):
    y = np.random.default_rng(0).normal(2, 1.5, rows)
    with pm.Model() as model:
        tau = pm.Gamma("tau", 2, 3)
        pm.Normal("y", pm.Normal("mu", 1, tau=2 * tau), tau=tau, observed=y)
    mean, expected = (2 + y.sum()) / (2 + rows), 1.0
    shape = 2 + (rows + (slip != "shape lacks the prior's half")) / 2
    for _ in range(sweeps):
        variance = 1 / (expected * (rows + 2 * (slip != "precision lacks the prior's")))
        squares = ((y - mean) ** 2).sum() + 2 * (mean - 1) ** 2
        rate = 3 + (squares + (slip != "mean plugged in") * (rows + 2) * variance) / 2
        expected = shape / rate
    return model, {"mu": stats.norm(mean, variance**0.5), "tau": stats.gamma(shape, scale=1 / rate)}


def regression(slip=None, rows=50):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, 4)) + rng.normal(size=(rows, 1))
    y = x @ [1, -1, 0.5, 0] + rng.normal(size=rows)
    with pm.Model() as model:
        w = pm.Normal("w", 0, tau=pm.Gamma("alpha", 1e-3, 1e-3), shape=4)
        pm.Normal("y", x @ w, pm.InverseGamma("sigma2", 2, 2) ** 0.5, observed=y)
    alpha = precision = 1.0
    shape = 2 + rows / 2
    for _ in range(SWEEPS):
        covariance = np.linalg.inv(alpha * np.eye(4) + precision * x.T @ x)
        mean = precision * covariance @ x.T @ y
        rate = 1e-3 + (mean @ mean + (slip != "trace dropped") * np.trace(covariance)) / 2
        scale = 2 + (((y - x @ mean) ** 2).sum() + np.sum(x.T @ x * covariance)) / 2
        alpha, precision = 2.001 / rate, (shape - (slip == "1 / E for E of 1 /")) / scale
    w = stats.multivariate_normal(mean, covariance)
    if slip == "marginal variances":
        w = stats.norm(mean, np.diag(covariance) ** 0.5)
    alpha, sigma2 = stats.gamma(2.001, scale=1 / rate), stats.invgamma(shape, scale=scale)
    return model, {"w": w, "alpha": alpha, "sigma2": sigma2}


def mixture(slip=None, rows=60, concentration=1.0):
    rng = np.random.default_rng(2)
    y = rng.normal(rng.choice([-3, 0, 2.5], rows, p=[0.2, 0.3, 0.5]))
    with pm.Model() as model:
        z = pm.Categorical("z", pm.Dirichlet("w", np.full(3, concentration)), shape=rows)
        pm.Normal("y", pm.Normal("mu", 0, 5, shape=3)[z], 1, observed=y)
    mean, variance, alpha = np.array([-3, 0, 3.0]), np.ones(3), np.ones(3)
    for _ in range(10 * SWEEPS):
        square = mean**2 + (slip != "square of the mean") * variance
        weights = np.log(alpha) if slip == "log E for E log" else special.digamma(alpha)
        chances = special.softmax(weights + np.outer(y, mean) - square / 2, axis=1)
        alpha = concentration * (slip != "prior counts dropped") + chances.sum(axis=0)
        variance = 1 / (1 / 25 + chances.sum(axis=0))
        mean = variance * (y @ chances)
    labels = [stats.rv_discrete(values=([0, 1, 2], each)) for each in chances]
    return model, {"w": stats.dirichlet(alpha), "mu": stats.norm(mean, variance**0.5), "z": labels}


def wishart(slip=None, rows=20):
    y = np.random.default_rng(3).multivariate_normal([1, -1], [[1, 0.6], [0.6, 2]], rows)
    with pm.Model() as model:
        precision = pm.Wishart("precision", nu=4, V=np.eye(2))
        pm.MvNormal("y", pm.Normal("mu", 0, 2, shape=2), tau=precision, observed=y)
    expected = np.eye(2)
    for _ in range(SWEEPS):
        covariance = np.linalg.inv(np.eye(2) / 4 + rows * expected)
        mean = covariance @ expected @ y.sum(axis=0)
        scatter = (y - mean).T @ (y - mean) + (slip != "mean plugged in") * rows * covariance
        scale = np.linalg.inv(np.eye(2) + scatter)
        expected = (4 + rows) * scale
    mu = stats.multivariate_normal(mean, covariance)
    return model, {"mu": mu, "precision": stats.wishart(4 + rows, scale)}


SLIPS = {
    normal_gamma: (
        "shape lacks the prior's half",
        "precision lacks the prior's",
        "mean plugged in",
    ),
    regression: ("trace dropped", "1 / E for E of 1 /", "marginal variances"),
    mixture: ("square of the mean", "log E for E log", "prior counts dropped"),
    wishart: ("mean plugged in",),
}
