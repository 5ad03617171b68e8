import numpy as np
from scipy import stats
from scipy.special import gammaln

from ...core.parameters import Parameter
from ...core.posterior import Posterior
from ...core.predictions import numeric_predictions


def log_normaliser(shape, rate):
    return gammaln(shape) - shape * np.log(rate)


class CensoredPosterior(Posterior):
    def __init__(self, model, digest):
        super().__init__(model, digest)
        self.shape = model.shape + self.statistics.events
        self.rate = model.rate + self.statistics.total

    @property
    def parameters(self):
        return [Parameter("rate", stats.gamma, {"a": self.shape, "scale": 1 / self.rate})]

    @property
    def log_evidence(self):
        before = log_normaliser(self.model.shape, self.model.rate)
        return log_normaliser(self.shape, self.rate) - before

    def log_density(self, point):
        return stats.gamma.logpdf(point["rate"], self.shape, scale=1 / self.rate)

    def draw(self, count, rng):
        return {"rate": rng.gamma(self.shape, 1 / self.rate, count)}

    def predict_rows(self, chunk, level):
        shapes = np.full(len(chunk), self.shape)
        return numeric_predictions(stats.lomax, level, c=shapes, scale=self.rate)

    def score(self, chunk, target):
        return self._gain(chunk, target, 1)

    def score_left_out(self, chunk, target):
        return -self._gain(chunk, target, -1)

    def _gain(self, chunk, target, sign):
        events, times = sign * chunk.counts(self.model.event), sign * chunk.numbers(target)
        after = log_normaliser(self.shape + events, self.rate + times)
        return after - log_normaliser(self.shape, self.rate)
