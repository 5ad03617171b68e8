import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln

from ...core.parameters import Parameter
from ...core.posterior import Posterior
from ...core.predictions import numeric_predictions


class ExponentialPosterior(Posterior):
    def __init__(self, model, digest):
        super().__init__(model, digest)
        self.shape = model.shape + self.statistics.count
        self.rate = model.rate + self.statistics.total

    @property
    def parameters(self):
        return [Parameter("rate", stats.gamma, {"a": self.shape, "scale": 1 / self.rate})]

    @property
    def log_evidence(self):
        before = gammaln(self.model.shape) - self.model.shape * np.log(self.model.rate)
        return gammaln(self.shape) - self.shape * np.log(self.rate) - before

    def log_density(self, point):
        return stats.gamma.logpdf(point["rate"], self.shape, scale=1 / self.rate)

    def draw(self, count, rng):
        return {"rate": rng.gamma(self.shape, 1 / self.rate, count)}

    def mode(self):
        return {"rate": max(self.shape - 1, 0) / self.rate}

    def maximum_likelihood(self):
        return {"rate": np.divide(self.statistics.count, self.statistics.total)}

    def predict_rows(self, chunk, level):
        shapes = np.full(len(chunk), self.shape)
        return numeric_predictions(stats.lomax, level, c=shapes, scale=self.rate)

    def score(self, chunk, target):
        return stats.lomax.logpdf(chunk.numbers(target), self.shape, scale=self.rate)

    def score_left_out(self, chunk, target):
        times = chunk.numbers(target)
        return stats.lomax.logpdf(times, self.shape - 1, scale=self.rate - times)

    def generate(self, points, design, rng):
        return pd.DataFrame({self.model.target: rng.exponential(1 / points["rate"])})
