"""The priors that a normal model takes, and its defaults."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy import stats

from ...core.errors import InputError, require_positive
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma, of_one_mean
from ...core.laws.families.stated import Stated, finite_numbers, parse_stated
from ...core.statistics.data_scale import DataScale
from ...core.statistics.moments import Moments
from ...core.storable import storable


@storable("normal")
@dataclass(frozen=True)
class MeanPrior(Stated):
    """mu ~ Normal(mean, sd), for known noise."""

    mean: float
    sd: float
    variance: float | None = field(default=None, init=False, repr=False, compare=False)
    """If that is what was stated: the program takes its own square root."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", finite_numbers("The prior's mean", self.mean, 0))
        require_positive("The prior's sd", self.sd)

    def strengthened(self, factor: float) -> "MeanPrior":
        return MeanPrior(self.mean, self.sd / factor**0.5)


type Prior = NormalInverseGamma | MeanPrior | Literal["reference"]


def parse_prior(text: str) -> Any:
    forms = (
        "A prior is reference, or JSON with the keys mean, precision, shape and scale or, "
        "with --noise-sd, the keys mean and sd."
    )
    return text if text == "reference" else parse_stated(text, forms, NormalInverseGamma, MeanPrior)


def checked_prior(prior: Any, noise_is_known: bool) -> Prior:
    if isinstance(prior, str) and prior == "reference":
        return "reference"
    if not noise_is_known:
        if not isinstance(prior, NormalInverseGamma) or prior.weight_shape not in ((), (1,)):
            raise InputError(
                'Without noise_sd, the prior is "reference" or a NormalInverseGamma of one mean. '
                "A normal prior on the mean alone needs noise_sd (--noise-sd)."
            )
        return of_one_mean(prior)
    if isinstance(prior, MeanPrior):
        return prior
    if isinstance(getattr(prior, "dist", None), type(stats.norm)):
        return MeanPrior(prior.mean(), prior.std())
    if isinstance(prior, type(stats.multivariate_normal())) and prior.dim == 1:
        stated = MeanPrior(prior.mean.item(), prior.cov.item() ** 0.5)
        object.__setattr__(stated, "variance", prior.cov.item())
        return stated
    raise InputError(
        'With known noise, the prior is "reference" or a normal distribution of the mean: '
        'scipy.stats.norm(mean, sd), or on the command line {"mean": 0, "sd": 10}.'
    )


def default_prior(moments: Moments, noise_sd: float | None) -> Prior:
    scale = DataScale.of(moments)
    if noise_sd is not None:
        return MeanPrior(scale.centre.item(), 10 * max(noise_sd, scale.reach.item()))
    # The prior's tail reaches up but not down, so it must not sit above the tightest group.
    spread = moments.scatter > 1e-12 * scale.variance
    least_chi2 = stats.chi2.ppf(0.05 / max(int(spread.sum()), 1), moments.count[spread] - 1)
    upper_bounds = moments.scatter[spread] / least_chi2
    scale = replace(scale, variance=upper_bounds.min(initial=scale.variance.item(), keepdims=True))
    return NormalInverseGamma(scale.centre.item(), scale.kappa.item(), 1, scale.variance.item())


def prior_of_estimates(moments: Moments) -> MeanPrior:
    """As the default for known noise, where `count` holds precisions."""
    weights, means = moments.count[moments.count > 0], moments.mean[moments.count > 0]
    centre = np.average(means, weights=weights)
    apart = np.sqrt(max(1, moments.scatter.sum()) / weights.min())
    return MeanPrior(centre, 10 * max(apart, np.abs(means - centre).max()))


def default_spread(moments: Moments, noise_sd: float | None) -> float:
    """Twice the sd of the groups' averages, with a typical group's standard error added."""
    counts, means = moments.count[moments.count > 0], moments.mean[moments.count > 0]
    if noise_sd is None and counts.max() < 2:
        raise InputError(
            "Every group has one row, so the noise cannot be told from the groups' spread. Give "
            "standard_error (--standard-error) or noise_sd (--noise-sd)."
        )
    noise = DataScale.of(moments).variance.item() if noise_sd is None else noise_sd**2
    return float(2 * np.sqrt(means.var() + np.median(noise / counts)))
