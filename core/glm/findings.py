"""The checks of fit, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import listing
from ..fit_checks import FitCheck, findings
from ..fit_checks.findings import CHANCE, LEAST_SHIFT
from ..types import Array
from . import departures, peak
from .density import Density
from .priors import Normal

_SLIGHT_BEND, _WANTED_ERROR = 0.1, 0.01


def accuracy(error: float) -> FitCheck:
    if error <= _WANTED_ERROR:
        return FitCheck("accuracy", True, f"The means have an estimated error of {error:.1g} sd.")
    return FitCheck(
        "accuracy",
        False,
        f"The numerical answer is rough: at the limit of effort, the means have an estimated error "
        f"of {error:.2g} sd, where {_WANTED_ERROR} is wanted. Fewer terms or a firmer prior help.",
    )


def prior(
    density: Density, likeliest: Density, scale: Normal, labels: Sequence[str], sds: Array
) -> FitCheck:
    """Whether the prior alone determines a weight, or overrules the data."""
    terms = slice(len(labels))
    undetermined = peak.undetermined(likeliest)[terms]
    aliased = peak.aliased(density.rows, scale) if undetermined.any() else undetermined
    pulls = np.abs(likeliest.centre - density.centre)[terms] / sds

    def named(chosen: Array) -> str:
        return listing((labels[at] for at in np.flatnonzero(chosen).tolist()), 6)

    if (endless := undetermined & ~aliased).any():
        message = (
            f"There is separation: the weights of {named(endless)} would fit best at infinity, as "
            "when a category has no events or a predictor splits the outcomes. They have no "
            "maximum-likelihood estimate. The data bound them on one side only, and the prior "
            "keeps them finite, so their sizes and the far ends of their intervals are the "
            "prior's. Try another prior_sd (--prior-sd) to see how much that matters."
        )
    elif aliased.any():
        message = (
            f"The columns {named(aliased)} are collinear or constant, or the rows are too few, so "
            "only the prior tells their weights apart. Remove a term, or trust only predictions."
        )
    elif (far := pulls > LEAST_SHIFT).any() and departures.cost_of_prior(
        density, likeliest
    ) < CHANCE:
        message = (
            f"The prior overrules the data: it moves the weights of {named(far)} by at least "
            f"{pulls[far].min():,.1f} posterior sds. Give a wider prior_sd (--prior-sd). "
            "That covers the intercept too, which is large if the predictors are not centred."
        )
    else:
        return FitCheck("prior", True, "The data determine every weight, and allow the prior.")
    return FitCheck("prior", False, message)


def dispersion(density: Density, is_binomial: bool, instead: str) -> FitCheck:
    """Pearson's test suits large counts, and the shared one rare events."""
    rows, each = density.rows, density.rows.repeats.astype(int)
    counts, means = np.repeat([rows.y, departures.fitted_moments(density)[0]], each, axis=1)
    trials = np.repeat(rows.trials, each) if is_binomial else None
    checks = [findings.overdispersion(departures.pearson(density), instead)]
    checks += findings.dispersion(counts, means, instead, trials)
    return min(checks, key=lambda check: check.passed)


def linearity(density: Density, labels: Sequence[str], scale: str) -> Iterator[FitCheck]:
    found = departures.bends(density)
    bent = [
        x for x in found if found[x].p_value * len(found) < CHANCE and found[x].size > _SLIGHT_BEND
    ]
    if bent:
        label = labels[max(bent, key=lambda at: found[at].size)]
        yield FitCheck(
            "linearity",
            False,
            f"The fit is curved: {scale} is not linear in {label!r}, so predictions are biased "
            "along it and one ratio does not describe its effect. Use a spline, as in bs(x, df=4), "
            "or a transform such as log(x).",
        )
    elif found:
        yield FitCheck("linearity", True, "There is no sign of curvature.")


def zeros(density: Density) -> FitCheck:
    seen, expected, p_value = departures.zeros(density)
    if not (p_value < CHANCE and seen - expected > 0.02 * density.rows.repeats.sum()):
        return FitCheck("zeros", True, "There are no more zeros than the model allows.")
    return FitCheck(
        "zeros",
        False,
        f"There are too many zeros: {seen:,.0f}, where the model expects {expected:,.0f}. If some "
        "rows can have no events at all, model that with LogisticRegression('I(y > 0) ~ ...').",
    )
