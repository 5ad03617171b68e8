"""Slips in the full conditionals of Gibbs samplers, for models with no closed form."""

from typing import Any

import numpy as np
import pymc as pm
from scipy import stats
from scipy.special import expit, logit

from ...core.types import Point
from ..calls.verify_conditional import verify_conditional
from ..checks.verdict import Verdict
from .slip import Slip

_Y = np.array([-1.9, -1.2, -0.4, 0.3, 1.1, 1.6, 2.4, 2.9])
_GROUP = np.array([0, 0, 0, 1, 1, 2, 2, 2])


def labels(weighted: bool = True) -> Verdict:
    with pm.Model() as program:
        z = pm.Bernoulli("z", pm.Beta("weight", 2, 2), shape=len(_Y))
        pm.Normal("y", pm.Normal("mu", 0, 3, shape=2)[z], 1, observed=_Y)

    def conditional(point: Point) -> Any:
        fit = stats.norm.logpdf(_Y[:, None], point["mu"])
        return stats.bernoulli(expit(fit[:, 1] - fit[:, 0] + weighted * logit(point["weight"])))

    return verify_conditional(program, "z", conditional, random_seed=0)


def between_groups(count: int = 3, centred: bool = True) -> Verdict:
    with pm.Model() as program:
        sd = pm.InverseGamma("tau2", alpha=2, beta=1) ** 0.5
        theta = pm.Normal("theta", pm.Normal("mu", 0, 5), sd, shape=3)
        pm.Normal("y", theta[_GROUP], 1, observed=_Y)

    def conditional(point: Point) -> Any:
        centre = point["mu"] if centred else np.mean(point["theta"])
        return stats.invgamma(2 + count / 2, scale=1 + np.sum((point["theta"] - centre) ** 2) / 2)

    return verify_conditional(program, "tau2", conditional, random_seed=0)


SLIPS = (
    Slip(
        "Mixture weights left out of the labels",
        "Each point is assigned by its likelihood alone.",
        labels,
        weighted=False,
    ),
    Slip(
        "Rows for groups",
        "The variance between groups learns from 3 group means, not from 8 rows.",
        between_groups,
        count=len(_Y),
    ),
    Slip(
        "An average for the mean",
        "The group means are centred on their own average, not on the current mu.",
        between_groups,
        centred=False,
    ),
)
