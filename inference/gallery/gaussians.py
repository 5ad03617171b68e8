"""Slips in the posteriors of means, weights, variances and precision matrices."""

import numpy as np
import pymc as pm
from scipy import stats

from ..checks.verdict import Verdict
from .slip import Slip, by_identity

_N = 12
_rng = np.random.default_rng(0)
_X = np.column_stack([np.ones(_N), _rng.uniform(0, 4, _N)])
_Y = _X @ [2.0, 0.7] + _rng.normal(0, 1.5, _N)
_PAIRS = _rng.multivariate_normal([0, 0], [[2, 0.8], [0.8, 1]], _N)


def mean(power: float = 0.5, pull: float = 1.0, shape: tuple[int, ...] = (_N,)) -> Verdict:
    with pm.Model() as program:
        mu = pm.Normal("mu", 1, 2)
        residuals = _Y.reshape(shape) - mu * np.ones(_N)
        pm.Potential("likelihood", -(residuals**2).sum() / (2 * 1.5**2))
    variance = 1 / (1 / 2**2 + _N / 1.5**2)
    centre = variance * (pull / 2**2 + _Y.sum() / 1.5**2)
    return by_identity(program, {"mu": stats.norm(centre, variance**power)})


def positive_mean(lowest: float = 0.0) -> Verdict:
    with pm.Model() as program:
        pm.Normal("y", pm.HalfFlat("mu"), 1, observed=0.8)
    return by_identity(program, {"mu": stats.truncnorm(lowest - 0.8, np.inf, loc=0.8)})


def ridge(penalty: float = 1.5**2 * 4, inverted: bool = True, correlated: bool = True) -> Verdict:
    with pm.Model() as program:
        w = pm.Normal("w", 0, tau=4, shape=2)
        pm.Normal("y", _X @ w, 1.5, observed=_Y)
    gram = _X.T @ _X + penalty * np.eye(2)
    covariance = 1.5**2 * np.linalg.inv(gram) if inverted else gram / 1.5**2
    if not correlated:
        covariance = np.diag(np.diag(covariance))
    claim = stats.multivariate_normal(np.linalg.solve(gram, _X.T @ _Y), covariance)
    return by_identity(program, {"w": claim})


def mean_and_variance(gain: float = _N / 2, prior_term: float = 1.0, power: int = 1) -> Verdict:
    with pm.Model() as program:
        sd = pm.InverseGamma("sigma2", alpha=3, beta=2) ** 0.5
        pm.Normal("y", pm.Normal("mu", 1, sd), sd, observed=_Y)
    disagreement = _N / (_N + 1) * (_Y.mean() - 1) ** 2
    scale = 2 + (_N * _Y.var() + prior_term * disagreement) / 2
    centre = (1 + _Y.sum()) / (_N + 1)
    claim = {
        "sigma2": stats.invgamma(3 + gain, scale=scale),
        "mu": lambda sigma2: stats.norm(centre, np.sqrt(sigma2**power / (_N + 1))),
    }
    return by_identity(program, claim)


def precision_matrix(inverted: bool = True, scatter: float = 1.0) -> Verdict:
    with pm.Model() as program:
        precision = pm.Wishart("precision", nu=4, V=np.eye(2) / 4)
        pm.MvNormal("y", np.zeros(2), tau=precision, observed=_PAIRS)
    total = 4 * np.eye(2) + scatter * _PAIRS.T @ _PAIRS
    scale = np.linalg.inv(total) if inverted else total
    return by_identity(program, {"precision": stats.wishart(4 + _N, scale)})


SLIPS = (
    Slip("Variance for sd", "SciPy's normal takes an sd.", mean, power=1),
    Slip(
        "The prior's mean left out",
        "A formula for a prior centred on 0 is used with one centred on 1.",
        mean,
        pull=0,
    ),
    Slip(
        "An (n, 1) column broadcast in the likelihood",
        "Here the derivation is right and the model wrong: its residuals form an n × n matrix.",
        mean,
        shape=(_N, 1),
    ),
    Slip(
        "A support that is too narrow",
        "A normal is truncated at 0.1, and the model at 0.",
        positive_mean,
        lowest=0.1,
    ),
    Slip(
        "A constraint ignored",
        "The model's mean is positive, and the claim is a whole normal.",
        positive_mean,
        lowest=-np.inf,
    ),
    Slip(
        "σ² dropped from the ridge penalty",
        "The penalty is σ² times the prior precision, which goes unnoticed while σ = 1.",
        ridge,
        penalty=4,
    ),
    Slip("Precision for covariance", "The matrix is never inverted.", ridge, inverted=False),
    Slip(
        "Correlations dropped",
        "Each weight has its right marginal, but they are claimed to be independent.",
        ridge,
        correlated=False,
    ),
    Slip("n for n/2", "Each row adds ½ to the shape, not 1.", mean_and_variance, gain=_N),
    Slip(
        "A conditional's shape in a marginal",
        "The shape gains (n + 1)/2 given the mean, but n/2 once that is integrated out.",
        mean_and_variance,
        gain=(_N + 1) / 2,
    ),
    Slip(
        "The prior-mean term missing from the inverse-gamma scale",
        "The scale also grows with the distance between the data's mean and the prior's.",
        mean_and_variance,
        prior_term=0,
    ),
    Slip(
        "σ² missing from the spread of the mean",
        "The mean's variance is σ² / (n + 1), and is claimed as 1 / (n + 1).",
        mean_and_variance,
        power=0,
    ),
    Slip(
        "A Wishart scale not inverted",
        "The scatter adds to the inverse of the scale, and the sum must be inverted back.",
        precision_matrix,
        inverted=False,
    ),
    Slip(
        "Covariance for scatter",
        "The sum of squares is divided by n.",
        precision_matrix,
        scatter=1 / _N,
    ),
)
