"""Counts whose log mean is the linear predictor."""

import numpy as np
from scipy import stats
from scipy.special import betaln, digamma, gammaln, logsumexp

from ...core.glm.likelihood import Likelihood, sigmoid, softplus
from ...core.glm.rows import Observations
from ...core.types import Array


class Poisson(Likelihood):
    scipy = stats.poisson

    def kernel(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(rows.y * eta - np.exp(eta))

    def constant(self, u: Array, rows: Observations) -> Array:
        return np.asarray(-gammaln(rows.y + 1))

    def slope(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(rows.y - np.exp(eta))

    def curvature(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(np.exp(eta))

    def moments(self, eta: Array, u: Array, rows: Observations) -> tuple[Array, Array]:
        return (means := np.exp(eta)), means

    def arguments(self, eta: Array, u: Array, rows: Observations) -> dict[str, Array]:
        return {"mu": np.exp(eta)}

    def rough_predictors(self, rows: Observations) -> Array:
        return np.asarray(np.log(rows.y + 0.5))

    def level(self, rows: Observations) -> float:
        return float(np.log(rows.repeats @ rows.y + 0.5) - logsumexp(rows.offset, b=rows.repeats))


class NegativeBinomial(Poisson):
    """The variance is mean + dispersion × mean². The shape is 1 / dispersion."""

    is_dispersed = True
    scipy = stats.nbinom

    def kernel(self, eta: Array, u: Array, rows: Observations) -> Array:
        odds = eta + u
        return np.asarray(rows.y * odds - (rows.y + np.exp(-u)) * softplus(odds))

    def constant(self, u: Array, rows: Observations) -> Array:
        shape = np.exp(-u)
        return np.asarray(-betaln(rows.y + 1, shape) - np.log(rows.y + shape))

    def slope(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(rows.y - (rows.y + np.exp(-u)) * sigmoid(eta + u))

    def curvature(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray((rows.y + np.exp(-u)) * sigmoid(eta + u) * sigmoid(-eta - u))

    def kernel_by_u(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(self.slope(eta, u, rows) + np.exp(-u) * softplus(eta + u))

    def constant_by_u(self, u: Array, rows: Observations) -> Array:
        shape = np.exp(-u)
        return np.asarray(shape * (digamma(shape) - digamma(rows.y + shape)))

    def moments(self, eta: Array, u: Array, rows: Observations) -> tuple[Array, Array]:
        return (means := np.exp(eta)), means * (1 + np.exp(eta + u))

    def arguments(self, eta: Array, u: Array, rows: Observations) -> dict[str, Array]:
        # Closer to the Poisson than this, SciPy's p would round to 1.
        u = np.maximum(u, -20 - eta)
        return {"n": np.exp(-u), "p": sigmoid(-eta - u)}
