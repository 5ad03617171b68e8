"""The log predictive probability of rows, new or left out: by reweighting, or else by refits."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..laws.peaked import log_evidence_of
from ..laws.peaked.density import Answer
from ..laws.peaked.effort import integrated
from ..types import Array
from .density import Density
from .peak import climbed
from .predictive import mixtures
from .rows import Observations

_MOST_VARIANCE, _MOST_LEVERAGE = 10.0, 0.5
_REFIT_AIM, _REFIT_SECONDS = 0.04, 12.0


@np.errstate(all="ignore")
def log_scores(
    density: Density, answer: Answer, rows: Observations, left_out: bool
) -> tuple[Array, Array]:
    """The scores of distinct rows, and which are doubtful. Rows left out are all the fitted ones.

    Adding a row multiplies the posterior by its likelihood, and leaving it out divides. That fails
    where those factors vary too much, or where a row's leverage hides part of the wider posterior.
    """
    likelihood, sign = density.likelihood, -1 if left_out else 1
    scores, doubts = np.empty((2, len(rows)))
    for at, eta, u, weights in mixtures(density, answer, rows):
        logs = sign * likelihood.log_probability(eta, u, own := rows[at])
        factors = np.exp(logs - (top := logs.max(axis=0)))
        scores[at] = sign * (top + np.log(mean := weights @ factors))
        doubts[at] = (weights @ factors**2 / mean**2 - 1) / _MOST_VARIANCE
        if left_out:
            variances = weights @ (eta - weights @ eta) ** 2
            leverages = variances * (weights @ likelihood.curvature(eta, u, own))
            doubts[at] = np.maximum(doubts[at], leverages / _MOST_LEVERAGE)
    doubtful, seconds = ~(doubts < 1), answer.seconds / 4
    for at in np.flatnonzero(doubtful)[np.argsort(-doubts[doubtful])]:
        if seconds > _REFIT_SECONDS:
            break
        cost = _REFIT_SECONDS / 4
        with suppress(InputError):
            refit = _refit(density, _without(rows, at) if left_out else _with(density, rows, at))
            scores[at] = sign * (log_evidence_of(refit) - log_evidence_of(answer))
            doubtful[at], cost = False, refit.seconds
        seconds += cost + 0.01
    return scores, doubtful


def _without(rows: Observations, at: int) -> Observations:
    repeats = rows.repeats - (np.arange(len(rows)) == at)
    return replace(rows, repeats=repeats)[repeats > 0]


def _with(density: Density, rows: Observations, at: int) -> Observations:
    return density.rows + replace(rows[[at]], repeats=np.ones(1))


def _refit(density: Density, rows: Observations) -> Answer:
    return integrated(climbed(replace(density, rows=rows, outcomes=rows.outcomes())), _REFIT_AIM)
