"""Successes in a number of trials, whose log odds are the linear predictor."""

import numpy as np
from scipy import stats
from scipy.special import betaln

from ...core.glm.likelihood import Likelihood, sigmoid, softplus
from ...core.glm.rows import Observations
from ...core.types import Array


class Binomial(Likelihood):
    scipy = stats.binom

    def kernel(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(rows.y * eta - rows.trials * softplus(eta))

    def constant(self, u: Array, rows: Observations) -> Array:
        return np.asarray(-np.log1p(rows.trials) - betaln(rows.y + 1, rows.trials - rows.y + 1))

    def slope(self, eta: Array, u: Array, rows: Observations) -> Array:
        return np.asarray(rows.y - rows.trials * sigmoid(eta))

    def curvature(self, eta: Array, u: Array, rows: Observations) -> Array:
        return self.moments(eta, u, rows)[1]

    def moments(self, eta: Array, u: Array, rows: Observations) -> tuple[Array, Array]:
        means = rows.trials * sigmoid(eta)
        return means, means * sigmoid(-eta)

    def arguments(self, eta: Array, u: Array, rows: Observations) -> dict[str, Array]:
        return {"n": rows.trials.astype(np.int64), "p": sigmoid(eta)}

    def rough_predictors(self, rows: Observations) -> Array:
        return np.asarray(np.log((rows.y + 0.5) / (rows.trials - rows.y + 0.5)))

    def level(self, rows: Observations) -> float:
        odds = (rows.repeats @ rows.y + 0.5) / (rows.repeats @ (rows.trials - rows.y) + 0.5)
        counts = rows.repeats * np.maximum(rows.trials, 1)
        return float(np.log(odds) - np.average(rows.offset, weights=counts))
