"""Samplers that need only a density: Metropolis, slice and Hamiltonian Monte Carlo."""

from typing import ClassVar

import numpy as np
import pymc as pm
from scipy import special

from .case import Case, accepted, column


class Logistic(Case):
    name = "Logistic, random-walk Metropolis"
    _rng = np.random.default_rng(5)
    x = np.column_stack([np.ones(40), _rng.normal(size=(40, 2))])
    y = _rng.binomial(1, special.expit(x @ [0.5, 1.5, -1]))
    start: ClassVar = {"w": np.zeros(3)}
    slips = ("prior dropped", "prior sd as variance", "uniform not logged", "rejections not kept")
    sweeps = 4

    def model(self):
        with pm.Model() as model:
            pm.Bernoulli("y", logit_p=self.x @ pm.Normal("w", 0, 2, shape=3), observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        variance = {"prior dropped": np.inf, "prior sd as variance": 2}.get(slip, 4)

        def density(w):
            eta = w @ self.x.T
            return (y * eta - np.logaddexp(0, eta)).sum(-1) - (w**2).sum(-1) / (2 * variance)

        w = point["w"]
        waiting = np.ones(w.shape[:-1], bool)
        while waiting.any():
            proposal = w + 0.6 * rng.normal(size=w.shape)
            gain = density(proposal) - density(w)
            takes = accepted(gain, rng)
            if slip == "uniform not logged":
                takes = rng.random(gain.shape) < gain
            w = np.where(column(takes & waiting), proposal, w)
            waiting &= ~takes & (slip == "rejections not kept")
        return {"w": w}


class StudentT(Case):
    name = "Student-t, Metropolis within Gibbs"
    y = 1 + 1.5 * np.random.default_rng(6).standard_t(3, 12)
    start: ClassVar = {"mu": 0.0, "sigma": 1.0}
    slips = ("Jacobian dropped", "stale density", "exponent nu / 2", "proposal drifts")
    sweeps = 2

    def model(self):
        with pm.Model() as model:
            mu, sigma = pm.Normal("mu", 0, 3), pm.HalfNormal("sigma", 2)
            pm.StudentT("y", nu=3, mu=mu, sigma=sigma, observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        power = 1.5 if slip == "exponent nu / 2" else 2

        def density(mu, sigma):
            rows = np.log1p(((y - column(mu)) / column(sigma)) ** 2 / 3).sum(-1)
            return -power * rows - len(y) * np.log(sigma) - mu**2 / 18 - sigma**2 / 8

        mu, sigma = point["mu"], point["sigma"]
        height = density(mu, sigma)
        steps = rng.uniform(-0.8 if slip == "proposal drifts" else -1, 1, mu.shape)
        proposal = mu + 1.5 * sigma * steps
        mu = np.where(accepted(density(proposal, sigma) - height, rng), proposal, mu)
        if slip != "stale density":
            height = density(mu, sigma)
        steps = 0.6 * rng.normal(size=mu.shape)
        gain = density(mu, sigma * np.exp(steps)) - height + (slip != "Jacobian dropped") * steps
        return {"mu": mu, "sigma": np.where(accepted(gain, rng), sigma * np.exp(steps), sigma)}


class GammaShape(Case):
    """The logarithm of the shape is slice sampled, and the rate is conjugate."""

    name = "Gamma shape, slice"
    y = np.random.default_rng(7).gamma(3, 0.5, 15)
    start: ClassVar = {"shape": 1.0, "rate": 1.0}
    slips = ("level a fixed drop", "Jacobian dropped", "level redrawn at each try")
    sweeps = 3

    def model(self):
        with pm.Model() as model:
            pm.Gamma("y", pm.LogNormal("shape", 1, 0.5), pm.Gamma("rate", 2, 1), observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        slope = len(y) * np.log(point["rate"]) + np.log(y).sum()

        def density(u):
            prior = -2 * (u - 1) ** 2 - (slip == "Jacobian dropped") * u
            return np.exp(u) * slope - len(y) * special.gammaln(np.exp(u)) + prior

        u = np.log(point["shape"])
        height = density(u)
        level = height - (1 if slip == "level a fixed drop" else rng.exponential(size=u.shape))
        low = u - 0.5 * rng.random(u.shape)
        high = low + 0.5
        while (inside := density(low) > level).any():
            low = low - 0.5 * inside
        while (inside := density(high) > level).any():
            high = high + 0.5 * inside
        waiting = np.ones(u.shape, bool)
        while waiting.any():
            tried = rng.uniform(low, high)
            if slip == "level redrawn at each try":
                level = height - rng.exponential(size=u.shape)
            takes = waiting & (density(tried) > level)
            low, high = np.where(tried < u, tried, low), np.where(tried < u, high, tried)
            u, waiting = np.where(takes, tried, u), waiting & ~takes
        return {"shape": np.exp(u), "rate": rng.gamma(2 + len(y) * np.exp(u), 1 / (1 + y.sum()))}


class PoissonHMC(Case):
    name = "Poisson regression, HMC"
    _rng = np.random.default_rng(8)
    x = np.column_stack([np.ones(25), _rng.uniform(-1, 1, 25)])
    y = _rng.poisson(np.exp(x @ [0.5, 0.7]))
    start: ClassVar = {"w": np.zeros(2)}
    slips = ("no half steps", "no accept step", "energy's sign", "mass left out of the energy")
    mass = np.array([2.0, 0.7])

    def model(self):
        with pm.Model() as model:
            w = pm.Normal("w", 0, 0.5, shape=2)
            pm.Poisson("y", pm.math.exp(self.x @ w), observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        def energy(w, p):
            eta = w @ self.x.T
            kinetic = p**2 / (1 if slip == "mass left out of the energy" else self.mass) / 2
            return (np.exp(eta) - y * eta).sum(-1) + (2 * w**2 + kinetic).sum(-1)

        def force(w):
            return (y - np.exp(w @ self.x.T)) @ self.x - 4 * w

        w = point["w"]
        p = np.sqrt(self.mass) * rng.normal(size=w.shape)
        size, before = rng.uniform(0.1, 0.25, (*w.shape[:-1], 1)), energy(w, p)
        first, last = (1, 0) if slip == "no half steps" else (0.5, 0.5)
        p = p + first * size * force(w)
        for share in (1, 1, last):
            w = w + size * p / self.mass
            p = p + share * size * force(w)
        gain = (before - energy(w, p)) * (-1 if slip == "energy's sign" else 1)
        takes = (accepted(gain, rng) | (slip == "no accept step")) & (np.abs(gain) < 1000)
        return {"w": np.where(column(takes), w, point["w"])}
