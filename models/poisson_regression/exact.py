"""The numerical posteriors of a Poisson and of a negative binomial regression."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.fit_checks import FitCheck
from ...core.glm import findings, peak
from ...core.glm.departures import fitted_moments
from ...core.glm.posterior import GeneralisedPosterior
from ...core.glm.priors import Normal
from ...core.variables import Values, Variable
from .likelihood import Poisson

_INSTEAD = "Use overdispersed=True (--overdispersed), which fits a negative binomial."


class PoissonPosterior(GeneralisedPosterior):
    ratio = "rate"

    @property
    def scale(self) -> str:
        return f"the log rate of {self.model.event}"

    def rate_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """For each term, exp(w): its median `ratio`, `lower`, `upper` and `p_above_1`."""
        return self.ratios(level)

    def checks_of_spread(self) -> Iterator[FitCheck]:
        yield (spread := findings.dispersion(self.density, False, _INSTEAD))
        if spread.passed:
            yield findings.zeros(self.density)


class NegativeBinomialPosterior(PoissonPosterior):
    def others(self) -> list[Variable]:
        return [Variable("dispersion", support="positive")]

    def whole_prior(self, of_weights: Normal) -> Normal:
        return of_weights.beside(Normal.independent(*self.model.log_dispersion_prior))

    def checks_of_spread(self) -> Iterator[FitCheck]:
        yield findings.zeros(self.density)

    def mode(self) -> Values:
        """In the dispersion itself, a log-normal is a normal in its logarithm that lies lower."""
        mean, sd = self.model.log_dispersion_prior
        prior = self.weights_prior.beside(Normal.independent(mean - sd**2, sd))
        return self.named(peak.climbed(replace(self.density, prior=prior)).centre)

    def maximum_likelihood(self) -> Values:
        """The dispersion is 0 where the counts vary no more than the Poisson's best fit allows."""
        rows = self.density.rows
        plain = peak.at_peak(Poisson(), self.yardstick, rows)
        plain = peak.climbed(replace(plain, prior=peak.faint(self.yardstick)))
        if rows.repeats @ ((rows.y - fitted_moments(plain)[0]) ** 2 - rows.y) <= 0:
            w = np.where(peak.undetermined(plain), np.nan, plain.centre)
            return {"w": w, "dispersion": np.array(0.0)}
        prior = peak.faint(self.whole_prior(self.yardstick))
        return self.determined(peak.climbed(replace(self.likeliest, prior=prior)))
