"""Gibbs samplers of continuous variables."""

from typing import ClassVar

import numpy as np
import pymc as pm

from .case import Case, column, inverse_gamma


class Pumps(Case):
    """Failures of ten pumps in thousands of hours (Gaver and O'Muircheartaigh, 1987)."""

    name = "Pumps, Gibbs"
    y = np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22])
    hours = np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])
    start: ClassVar = {"beta": 1.0, "theta": np.ones(10)}
    slips = ("rate as scale", "alpha left out of a shape", "prior rate dropped", "stale theta")

    def model(self):
        with pm.Model() as model:
            beta = pm.Gamma("beta", 0.1, 1)
            theta = pm.Gamma("theta", 1.8, beta, shape=10)
            pm.Poisson("y", theta * self.hours, observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        theta = rng.gamma(1.8 + y, 1 / (column(point["beta"]) + self.hours))
        total = (point["theta"] if slip == "stale theta" else theta).sum(-1)
        shape = 0.1 + (10 if slip == "alpha left out of a shape" else 18)
        rate = total + (slip != "prior rate dropped")
        beta = rng.gamma(shape, rate if slip == "rate as scale" else 1 / rate)
        return {"beta": beta, "theta": theta}


class EightSchools(Case):
    """Coaching effects (Rubin, 1981), with an inverse-gamma prior on their variance."""

    name = "Eight schools, Gibbs"
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    sd = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
    start: ClassVar = {"mu": 0.0, "tau2": 25.0, "theta": np.zeros(8)}
    slips = (
        "sd as variance",
        "squares not halved",
        "prior of mu dropped",
        "squares about the mean",
    )

    def model(self):
        with pm.Model() as model:
            mu, tau2 = pm.Normal("mu", 0, 5), pm.InverseGamma("tau2", 2, 40)
            theta = pm.Normal("theta", mu, tau2**0.5, shape=8)
            pm.Normal("y", theta, self.sd, observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        mu, tau2 = point["mu"], point["tau2"]
        noise = self.sd if slip == "sd as variance" else self.sd**2
        precision = 1 / noise + 1 / column(tau2)
        theta = rng.normal((y / noise + column(mu / tau2)) / precision, precision**-0.5)
        precision = 8 / tau2 + (slip != "prior of mu dropped") / 25
        mu = rng.normal(theta.sum(-1) / tau2 / precision, precision**-0.5)
        centre = theta.mean(-1) if slip == "squares about the mean" else mu
        squares = ((theta - column(centre)) ** 2).sum(-1)
        scale = 40 + squares / (1 if slip == "squares not halved" else 2)
        return {"mu": mu, "tau2": inverse_gamma(2 + 8 / 2, scale, rng), "theta": theta}


class Regression(Case):
    """The weights' prior does not scale with the noise, so the pair is not conjugate."""

    name = "Regression, blocked Gibbs"
    _rng = np.random.default_rng(1)
    x = np.column_stack([np.ones(20), _rng.normal(1, 1, 20), _rng.normal(0, 2, 20)])
    y = x @ [1.0, -0.5, 0.3] + _rng.normal(size=20)
    start: ClassVar = {"tau": 1.0, "w": np.zeros(3)}
    slips = ("Cholesky factor transposed", "n - p for n", "weights drawn independently")

    def model(self):
        with pm.Model() as model:
            tau, w = pm.Gamma("tau", 2, 2), pm.Normal("w", 0, 3, shape=3)
            pm.Normal("y", self.x @ w, tau=tau, observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        tau = column(point["tau"])
        covariance = np.linalg.inv(column(tau) * (self.x.T @ self.x) + np.eye(3) / 9)
        root = np.linalg.cholesky(covariance)
        if slip == "Cholesky factor transposed":
            root = root.mT
        if slip == "weights drawn independently":
            root = np.sqrt(covariance * np.eye(3))
        mean = np.matvec(covariance, tau * (y @ self.x))
        w = mean + np.matvec(root, rng.normal(size=mean.shape))
        rows = 17 if slip == "n - p for n" else 20
        squares = ((y - w @ self.x.T) ** 2).sum(-1)
        return {"tau": rng.gamma(2 + rows / 2, 1 / (2 + squares / 2)), "w": w}


class StateSpace(Case):
    """A random walk seen through noise. Odd and even times are drawn in turn."""

    name = "State space, Gibbs"
    _rng = np.random.default_rng(2)
    y = _rng.normal(size=20).cumsum() + _rng.normal(size=20)
    start: ClassVar = {"q": 1.0, "level": np.zeros(20)}
    slips = ("all times at once", "last time given two neighbours", "first step left out")

    def model(self):
        with pm.Model() as model:
            q = pm.InverseGamma("q", 3, 2)
            first = pm.Normal.dist(0, q**0.5)
            level = pm.GaussianRandomWalk("level", sigma=q**0.5, init_dist=first, shape=20)
            pm.Normal("y", level, 1, observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        q, level = column(point["q"]), point["level"].copy()
        neighbours = np.append(np.full(19, 2), 2 if slip == "last time given two neighbours" else 1)
        precision = 1 + neighbours / q
        for times in [np.s_[:]] if slip == "all times at once" else [np.s_[::2], np.s_[1::2]]:
            around = np.zeros_like(level)
            around[..., 1:] += level[..., :-1]
            around[..., :-1] += level[..., 1:]
            drawn = rng.normal((y + around / q) / precision, precision**-0.5)
            level[..., times] = drawn[..., times]
        squares = (np.diff(level) ** 2).sum(-1)
        squares += (slip != "first step left out") * level[..., 0] ** 2
        return {"q": inverse_gamma(3 + 20 / 2, 2 + squares / 2, rng), "level": level}
