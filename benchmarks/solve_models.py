"""PyMC models as their users write them, for `solve`: textbook ones, and those of posteriordb."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt

POSTERIORDB = Path(__file__).absolute().parents[2] / "shared" / "data" / "posteriordb"

# Rubin (1981); Gaver and O'Muircheartaigh (1987).
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
FAILURES = np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22])
HOURS = np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])


def eight_schools(centred=True, y=EFFECTS, errors=ERRORS):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centred:
            theta = pm.Normal("theta", mu, tau, shape=len(y))
        else:
            theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=len(y)))
        pm.Normal("y", theta, errors, observed=y)
    return model


def pumps():
    with pm.Model() as model:
        alpha, beta = pm.Exponential("alpha", 1), pm.Gamma("beta", 0.1, 1)
        rate = pm.Gamma("rate", alpha, beta, shape=len(HOURS))
        pm.Poisson("failures", rate * HOURS, observed=FAILURES)
    return model


def random_intercepts(groups, rows, centred=True):
    rng = np.random.default_rng(0)
    group, x = rng.integers(groups, size=rows), rng.normal(size=rows)
    y = 1 + 0.5 * x + 0.7 * rng.normal(size=groups)[group] + rng.normal(size=rows)
    with pm.Model() as model:
        mu, slope = pm.Normal("mu", 0, 10), pm.Normal("slope", 0, 10)
        tau, sigma = pm.HalfNormal("tau", 2), pm.HalfCauchy("sigma", 2)
        if centred:
            a = pm.Normal("a", mu, tau, shape=groups)
        else:
            a = pm.Deterministic("a", mu + tau * pm.Normal("z", shape=groups))
        pm.Normal("y", a[group] + slope * x, sigma, observed=y)
    return model


def correlated_slopes(groups=18, each=10):
    """Four hyperparameters: two sds, their correlation, and the noise."""
    rng = np.random.default_rng(0)
    group, day = np.repeat(np.arange(groups), each), np.tile(np.arange(each), groups)
    lines = rng.normal([250, 10], [25, 6], (groups, 2))[group]
    y = lines[:, 0] + lines[:, 1] * day + rng.normal(0, 25, len(day))
    with pm.Model() as model:
        chol, _, _ = pm.LKJCholeskyCov("chol", n=2, eta=2, sd_dist=pm.HalfNormal.dist(50))
        mean = pm.Normal("mean", [250, 0], 100)
        line = pm.MvNormal("line", mean, chol=chol, shape=(groups, 2))
        sigma = pm.HalfNormal("sigma", 50)
        pm.Normal("y", line[group, 0] + line[group, 1] * day, sigma, observed=y)
    return model


def crossed(sizes=(40, 12, 6), rows=1000):
    rng = np.random.default_rng(0)
    levels = [rng.integers(size, size=rows) for size in sizes]
    effects = [rng.normal(size=size)[at] for size, at in zip(sizes, levels, strict=True)]
    y = sum(effects) + rng.normal(size=rows)
    with pm.Model() as model:
        mean = pm.Normal("mu", 0, 5)
        for k, (size, at) in enumerate(zip(sizes, levels, strict=False)):
            mean += pm.Normal(f"effect{k}", 0, pm.HalfNormal(f"tau{k}", 2), shape=size)[at]
        pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=y)
    return model


def random_walk(steps=2000, centred=True):
    rng = np.random.default_rng(0)
    y = np.cumsum(rng.normal(0, 0.3, steps)) + rng.normal(size=steps)
    with pm.Model() as model:
        drift, sigma = pm.HalfNormal("drift", 1), pm.HalfNormal("sigma", 2)
        if centred:
            first = pm.Normal.dist(0, 10)
            level = pm.GaussianRandomWalk("level", 0, drift, init_dist=first, shape=steps)
        else:
            moves = pt.concatenate([[10], pt.full(steps - 1, drift)]) * pm.Normal("z", shape=steps)
            level = pm.Deterministic("level", moves.cumsum())
        pm.Normal("y", level, sigma, observed=y)
    return model


def gaussian_process(rows=60, latent=False):
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 10, rows))[:, None]
    y = np.sin(x[:, 0]) + rng.normal(0, 0.3, rows)
    with pm.Model() as model:
        length, signal = pm.Gamma("length", 2, 1), pm.HalfCauchy("signal", 2)
        kernel, sigma = signal**2 * pm.gp.cov.Matern52(1, length), pm.HalfCauchy("sigma", 1)
        if latent:
            pm.Normal("y", pm.gp.Latent(cov_func=kernel).prior("f", X=x), sigma, observed=y)
        else:
            pm.gp.Marginal(cov_func=kernel).marginal_likelihood("y", X=x, y=y, sigma=sigma)
    return model


def change_point(years=111):
    time = np.arange(years)
    counts = np.random.default_rng(0).poisson(np.where(time < 0.4 * years, 3, 1))
    with pm.Model() as model:
        change = pm.DiscreteUniform("change", 0, years - 1)
        early, late = pm.Exponential("early", 1), pm.Exponential("late", 1)
        pm.Poisson("counts", pm.math.switch(change >= time, early, late), observed=counts)
    return model


def sleepstudy(table):
    import bambi

    model = bambi.Model("Reaction ~ Days + (Days | Subject)", table)
    model.build()
    return model.backend.model


def posteriordb():
    """Each posterior's name, model, and published mean and Monte Carlo error by our labels."""
    for name, entry in json.loads((POSTERIORDB / "posteriors.json").read_text()).items():
        data = {key: np.array(value) for key, value in entry["data"].items()}
        published = {_from_zero(k): (v["mean"], v["mcse"]) for k, v in entry["reference"].items()}
        with pm.Model() as model:
            _DEFINITIONS[name.partition("-")[0]](**data)
        yield name, model, published
    table = pd.read_csv(POSTERIORDB / "kidiq.csv")
    for name, entry in json.loads((POSTERIORDB / "kidiq_reference.json").read_text()).items():
        if "cauchy" in entry["prior"].lower():
            columns = table.eval(entry["design"].split(", ")[1:])
            with pm.Model() as model:
                _regression(table["kid_score"], columns, pm.HalfCauchy("sigma", 2.5))
            figures = zip(entry["published_mean"], entry["published_mcse_mean"], strict=False)
            yield name, model, dict(zip(map(_from_zero, entry["names"]), figures, strict=False))


def _from_zero(label):
    name, _, index = label.rstrip("]").partition("[")
    return f"{name}[{int(index) - 1}]" if index else name


def _regression(y, columns, sigma):
    design = np.column_stack([np.ones(len(y)), *columns])
    pm.Normal("y", design @ pm.Flat("beta", shape=design.shape[1]), sigma, observed=y)


def _schools(J, y, sigma):
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=int(J)))
    pm.Normal("y", theta, sigma, observed=y)


def _gp(x, y):
    rho, alpha, sigma = pm.Gamma("rho", 25, 4), pm.HalfNormal("alpha", 2), pm.HalfNormal("sigma")
    covariance = alpha**2 * pm.gp.cov.ExpQuad(1, rho)(x[:, None] * 1.0) + sigma * np.eye(len(x))
    pm.MvNormal("y", np.zeros(len(x)), covariance, observed=y)


def _autoregression(K, T, y):
    lags = np.column_stack([y[K - k : T - k] for k in range(1, K + 1)])
    mean = pm.Normal("alpha", 0, 10) + lags @ pm.Normal("beta", 0, 10, shape=int(K))
    pm.Normal("y", mean, pm.HalfCauchy("sigma", 2.5), observed=y[K:])


def _blr(y, X, D, N):
    beta = pm.Normal("beta", 0, 10, shape=int(D))
    pm.Normal("y", pm.math.dot(X, beta), pm.HalfNormal("sigma", 10), observed=y)


def _mesquite(N, weight, group, **sizes):
    order = "diam1", "diam2", "canopy_height", "total_height", "density"
    _regression(np.log(weight), [*(np.log(sizes[k]) for k in order), group], pm.HalfFlat("sigma"))


def _arma(T, y):
    mu, phi, theta = pm.Normal("mu", 0, 10), pm.Normal("phi", 0, 2), pm.Normal("theta", 0, 2)
    first = y[0] - mu - phi * mu
    later = pytensor.scan(
        lambda now, before, error, mu, phi, theta: now - mu - phi * before - theta * error,
        sequences=[pt.as_tensor(y[1:]), pt.as_tensor(y[:-1])],
        outputs_info=[first],
        non_sequences=[mu, phi, theta],
        return_updates=False,
    )
    noise = pm.Normal.dist(0, pm.HalfCauchy("sigma", 2.5))
    pm.Potential("errors", pm.logp(noise, pt.concatenate([[first], later])).sum())


def _garch(T, y, sigma1):
    mu, alpha0 = pm.Flat("mu"), pm.HalfFlat("alpha0")
    alpha1, beta1 = pm.HalfFlat("alpha1", initval=0.3), pm.HalfFlat("beta1", initval=0.3)
    pm.Potential("stationary", pt.switch(alpha1 + beta1 < 1, 0, -np.inf))
    volatility = pm.GARCH11.dist(alpha0, alpha1, beta1, sigma1, shape=int(T))
    pm.Potential("returns", pm.logp(volatility, y - mu))


def _mixture(N, y):
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 2, shape=2, transform=ordered, initval=[-1, 1])
    sigma, theta = pm.HalfNormal("sigma", 2, shape=2), pm.Beta("theta", 5, 5)
    pm.NormalMixture("y", pt.stack([theta, 1 - theta]), mu, sigma, observed=y)


_DEFINITIONS = {
    "eight_schools": _schools,
    "gp_pois_regr": _gp,
    "arK": _autoregression,
    "sblrc": _blr,
    "mesquite": _mesquite,
    "earnings": lambda earn, height: _regression(earn, [height], pm.HalfFlat("sigma")),
    "arma": _arma,
    "garch": _garch,
    "low_dim_gauss_mix": _mixture,
}
