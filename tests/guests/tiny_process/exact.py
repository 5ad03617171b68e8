import numpy as np
from scipy import stats

from ...core.parameters import Parameter
from ...core.posterior import Posterior
from ...core.predictions import numeric_predictions


class ProcessPosterior(Posterior):
    def __init__(self, model, digest):
        super().__init__(model, digest)
        self.x, self.y = self.statistics.chunk.matrix([model.place, model.target]).T
        prior = self.kernel(self.x) + 1e-3 * np.eye(self.rows)
        self.total = prior + model.noise_sd**2 * np.eye(self.rows)
        gain = np.linalg.solve(self.total, prior).T
        self.f = stats.multivariate_normal(gain @ self.y, prior - gain @ prior)

    def kernel(self, x):
        return np.exp(-((np.subtract.outer(x, self.x) / self.model.length_scale) ** 2) / 2)

    @property
    def parameters(self):
        arguments = {"loc": self.f.mean, "scale": np.sqrt(np.diag(self.f.cov))}
        return [Parameter("f", stats.norm, arguments, {"row": list(map(str, range(self.rows)))})]

    @property
    def log_evidence(self):
        return stats.multivariate_normal.logpdf(self.y, cov=self.total)

    def log_density(self, point):
        return self.f.logpdf(point["f"])

    def draw(self, count, rng):
        return {"f": rng.multivariate_normal(self.f.mean, self.f.cov, count)}

    def predict_rows(self, chunk, level):
        return numeric_predictions(stats.norm, level, **self._predictive(chunk))

    def score(self, chunk, target):
        return stats.norm.logpdf(chunk.numbers(target), **self._predictive(chunk))

    def score_left_out(self, chunk, target):
        inverse = np.linalg.inv(self.total)
        precision = np.diag(inverse)
        return stats.norm.logpdf(inverse @ self.y / precision, scale=precision**-0.5)

    def _predictive(self, chunk):
        cross = self.kernel(chunk.numbers(self.model.place))
        gain = np.linalg.solve(self.total, cross.T).T
        variance = self.total[0, 0] - (gain * cross).sum(axis=1)
        return {"loc": gain @ self.y, "scale": np.sqrt(variance)}
