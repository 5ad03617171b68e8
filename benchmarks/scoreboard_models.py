"""Four models, each in the languages of PyMC, NumPyro, Stan and JAGS, and as a plain function.

The schools are Rubin's (1981), and the pumps those of Gaver and O'Muircheartaigh (1987).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln


class Case(NamedTuple):
    data: dict
    pymc: Callable
    """Takes the pymc module and the data, inside a model."""
    numpyro: Callable
    """Takes numpyro.sample, numpyro.distributions and the data."""
    stan: str
    jags: str
    coordinates: dict
    """Where each unknown lies in emcee's vector, which holds the logarithms of `positive`."""
    positive: tuple
    log_density: Callable
    """Of a column of points for each unknown, and the data."""


SCHOOLS = {
    "y": np.array([28.0, 8, -3, 7, -1, 1, 18, 12]),
    "se": np.array([15.0, 10, 16, 11, 9, 11, 10, 18]),
}
PUMPS = {
    "failures": np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22]),
    "hours": np.array([94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48]),
}
_rng = np.random.default_rng(0)
_X = np.column_stack([np.ones(60), _rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 60)])
LOGISTIC = {"X": _X, "y": _rng.binomial(1, expit(_X @ [-0.5, 1.5, -1]))}


def normal(x, mean, sd):
    return (-0.5 * ((x - mean) / sd) ** 2 - np.log(sd)).sum(axis=1)


def population(mu, tau):
    return normal(mu, 0, 5) - np.log1p((tau / 5) ** 2).sum(axis=1)


def centred_pymc(pm, y, se):
    theta = pm.Normal("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), shape=8)
    pm.Normal("y", theta, se, observed=y)


def centred_numpyro(sample, dist, y, se):
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    sample("y", dist.Normal(sample("theta", dist.Normal(mu, tau).expand([8])), se), obs=y)


def non_centred_pymc(pm, y, se):
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    pm.Normal("y", mu + tau * pm.Normal("z", shape=8), se, observed=y)


def non_centred_numpyro(sample, dist, y, se):
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    sample("y", dist.Normal(mu + tau * sample("z", dist.Normal().expand([8])), se), obs=y)


def pumps_pymc(pm, failures, hours):
    rate = pm.Gamma("rate", pm.Exponential("a", 1), pm.Gamma("b", 0.1, 1), shape=10)
    pm.Poisson("failures", rate * hours, observed=failures)


def pumps_numpyro(sample, dist, failures, hours):
    a, b = sample("a", dist.Exponential(1)), sample("b", dist.Gamma(0.1, 1))
    rate = sample("rate", dist.Gamma(a, b).expand([10]))
    sample("failures", dist.Poisson(rate * hours), obs=failures)


def pumps_density(a, b, rate, failures, hours):
    each = a * np.log(b) - gammaln(a) + (a + failures - 1) * np.log(rate) - (b + hours) * rate
    return each.sum(axis=1) - (a + b + 0.9 * np.log(b)).sum(axis=1)


def logistic_pymc(pm, X, y):
    pm.Bernoulli("y", logit_p=X @ pm.Normal("w", 0, 2.5, shape=3), observed=y)


def logistic_numpyro(sample, dist, X, y):
    sample("y", dist.Bernoulli(logits=X @ sample("w", dist.Normal(0, 2.5).expand([3]))), obs=y)


def logistic_density(w, X, y):
    return normal(w, 0, 2.5) - np.logaddexp(0, (1 - 2 * y) * (w @ X.T)).sum(axis=1)


CASES = {
    "centred": Case(
        SCHOOLS,
        centred_pymc,
        centred_numpyro,
        """data { vector[8] y; vector[8] se; }
        parameters { real mu; real<lower=0> tau; vector[8] theta; }
        model { mu ~ normal(0, 5); tau ~ cauchy(0, 5);
                theta ~ normal(mu, tau); y ~ normal(theta, se); }""",
        """mu ~ dnorm(0, 0.04); tau ~ dt(0, 0.04, 1) T(0,)
        for (j in 1:8) { theta[j] ~ dnorm(mu, tau^-2); y[j] ~ dnorm(theta[j], se[j]^-2) }""",
        {"mu": 0, "tau": 1, "theta": slice(2, 10)},
        ("tau",),
        lambda mu, tau, theta, y, se: (
            population(mu, tau) + normal(theta, mu, tau) + normal(y, theta, se)
        ),
    ),
    "non-centred": Case(
        SCHOOLS,
        non_centred_pymc,
        non_centred_numpyro,
        """data { vector[8] y; vector[8] se; }
        parameters { real mu; real<lower=0> tau; vector[8] z; }
        model { mu ~ normal(0, 5); tau ~ cauchy(0, 5);
                z ~ normal(0, 1); y ~ normal(mu + tau * z, se); }""",
        """mu ~ dnorm(0, 0.04); tau ~ dt(0, 0.04, 1) T(0,)
        for (j in 1:8) { z[j] ~ dnorm(0, 1); y[j] ~ dnorm(mu + tau * z[j], se[j]^-2) }""",
        {"mu": 0, "tau": 1, "z": slice(2, 10)},
        ("tau",),
        lambda mu, tau, z, y, se: (
            population(mu, tau) + normal(z, 0, 1) + normal(y, mu + tau * z, se)
        ),
    ),
    "pumps": Case(
        PUMPS,
        pumps_pymc,
        pumps_numpyro,
        """data { array[10] int failures; vector[10] hours; }
        parameters { real<lower=0> a; real<lower=0> b; vector<lower=0>[10] rate; }
        model { a ~ exponential(1); b ~ gamma(0.1, 1);
                rate ~ gamma(a, b); failures ~ poisson(rate .* hours); }""",
        """a ~ dexp(1); b ~ dgamma(0.1, 1)
        for (i in 1:10) { rate[i] ~ dgamma(a, b); failures[i] ~ dpois(rate[i] * hours[i]) }""",
        {"a": 0, "b": 1, "rate": slice(2, 12)},
        ("a", "b", "rate"),
        pumps_density,
    ),
    "logistic": Case(
        LOGISTIC,
        logistic_pymc,
        logistic_numpyro,
        """data { matrix[60, 3] X; array[60] int y; }
        parameters { vector[3] w; }
        model { w ~ normal(0, 2.5); y ~ bernoulli_logit(X * w); }""",
        """for (j in 1:3) { w[j] ~ dnorm(0, 0.16) }
        for (i in 1:60) { y[i] ~ dbern(ilogit(inprod(X[i, ], w))) }""",
        {"w": slice(0, 3)},
        (),
        logistic_density,
    ),
}
