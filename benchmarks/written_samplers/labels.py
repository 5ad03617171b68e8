"""Gibbs samplers with discrete variables."""

from typing import ClassVar

import numpy as np
import pymc as pm

from .case import Case, column


def categorical(log_weights, rng):
    return np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=-1)


class Mixture(Case):
    """Two normal components, which the prior tells apart."""

    name = "Mixture with labels, Gibbs"
    _rng = np.random.default_rng(3)
    y = np.concatenate([_rng.normal(-1.5, 0.6, 7), _rng.normal(1.5, 1.3, 17)])
    centres = np.array([-2.0, 2.0])
    start: ClassVar = {
        "w": np.full(2, 0.5),
        "mu": centres,
        "tau": np.ones(2),
        "z": (y > 0).astype(int),
    }
    slips = ("weights left out", "normaliser left out", "likeliest label", "prior counts dropped")

    def model(self):
        with pm.Model() as model:
            w = pm.Dirichlet("w", np.array([3.0, 3.0]))
            mu, tau = pm.Normal("mu", self.centres, 1), pm.Gamma("tau", 3, 3, shape=2)
            z = pm.Categorical("z", w, shape=len(self.y))
            pm.Normal("y", mu[z], tau=tau[z], observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        w, mu, tau = (point[name][..., None, :] for name in ("w", "mu", "tau"))
        scores = -tau / 2 * (column(y) - mu) ** 2
        scores += (slip != "weights left out") * np.log(w)
        scores += (slip != "normaliser left out") * np.log(tau) / 2
        z = scores.argmax(-1) if slip == "likeliest label" else categorical(scores, rng)
        member = column(z) == [0, 1]
        counts, tau = member.sum(-2), point["tau"]
        shares = rng.gamma(counts + (1 if slip == "prior counts dropped" else 3))
        precision = 1 + counts * tau
        mean = (self.centres + tau * (member * column(y)).sum(-2)) / precision
        mu = rng.normal(mean, precision**-0.5)
        squares = (member * (column(y) - mu[..., None, :]) ** 2).sum(-2)
        tau = rng.gamma(3 + counts / 2, 1 / (3 + squares / 2))
        return {"w": shares / column(shares.sum(-1)), "mu": mu, "tau": tau, "z": z}


class ChangePoint(Case):
    """Counts whose rate changes once. The two rates share an unknown prior rate."""

    name = "Change point, Gibbs"
    y = np.random.default_rng(4).poisson(np.repeat([4.0, 1.5], [12, 18]))
    times = np.arange(30)
    start: ClassVar = {"b": 1.0, "rates": np.ones(2), "change": 15}
    slips = ("change off by one", "exposure off by one")

    def model(self):
        with pm.Model() as model:
            rates = pm.Gamma("rates", 2, pm.Gamma("b", 3, 3), shape=2)
            change = pm.DiscreteUniform("change", 1, 29)
            rate = pm.math.switch(self.times < change, rates[0], rates[1])
            pm.Poisson("y", rate, observed=self.y)
        return model

    def move(self, point, y, rng, slip):
        before = self.times < column(point["change"])
        periods = np.stack([before, ~before], axis=-2)
        exposure = periods.sum(-1) + (slip == "exposure off by one") * np.array([1, -1])
        rates = rng.gamma(2 + (periods * y).sum(-1), 1 / (column(point["b"]) + exposure))
        early, late = rates[..., :1], rates[..., 1:]
        scores = np.cumsum(y * np.log(early / late) - early + late, axis=-1)
        scores = scores[..., 1:] if slip == "change off by one" else scores[..., :-1]
        b = rng.gamma(3 + 4, 1 / (3 + rates.sum(-1)))
        return {"b": b, "rates": rates, "change": 1 + categorical(scores, rng)}
