"""Which method integrates a density, for how long, and when its answer is refused."""

from contextlib import suppress

import numpy as np

from ...errors import InputError
from ...system.progress import progress_bar
from ..quadrature import Unresolved
from .by_importance import ByImportance
from .by_quadrature import ByQuadrature
from .density import Answer, Whitened
from .proposal import Proposal

AIM, LARGEST_ERROR = 0.008, 0.05
_GOOD_K, _LARGEST_K = 0.5, 0.7
_MOST_SECONDS, _MOST_POINTS = 40.0, 4_000_000
_STEPS = (400, 2_000)
"""Of the fits of a proposal, each tried only if it is likely to save time."""


@np.errstate(all="ignore")
def integrated(density: Whitened, aim: float = AIM) -> Answer:
    """Quadrature where that is quick, and otherwise importance sampling."""
    if ByQuadrature.suits(density):
        with suppress(Unresolved):
            return ByQuadrature(density)
    sample, spent = ByImportance(density, Proposal.plain(density)), 0.0
    for steps in _STEPS:
        if not _seconds_left(sample, aim):
            break
        cheaper = density.cheaper()
        cost = Proposal.seconds_to_fit(cheaper, steps)
        while (
            0 < _seconds_left(sample, aim) < 2 * (cost + sample.seconds)
            and sample.seconds < 3 * cost
        ):
            sample.extend()
        sample = _widened(sample, aim)
        if _seconds_left(sample, aim):
            other = ByImportance(density, Proposal.fitted(cheaper, steps), sample.is_wide)
            while _seconds_left(other, aim) > 0 and other.seconds < min(sample.seconds, cost / 2):
                other.extend()
            spent += cost + other.seconds
            sample = min(other, sample, key=lambda each: _seconds_left(each, aim))
    sample = _finished(sample, aim)
    if sample.has_heavy_tail(_LARGEST_K) or not sample.error <= LARGEST_ERROR:
        raise InputError(_refusal(sample))
    sample.seconds += spent
    return sample


def _seconds_left(sample: ByImportance, aim: float) -> float:
    if sample.has_heavy_tail(_LARGEST_K):
        return np.inf
    shortfall = (sample.error / aim) ** 2 * (4 if sample.has_heavy_tail(_GOOD_K) else 1)
    return sample.seconds * max(shortfall - 1, 0)


def _widened(sample: ByImportance, aim: float) -> ByImportance:
    """Heavy weights lie where the proposal is too thin, as in the funnel of a dispersion."""
    if sample.is_wide or not sample.has_heavy_tail(_GOOD_K) or not _seconds_left(sample, aim):
        return sample
    wide = ByImportance(sample.density, sample.proposal, is_wide=True)
    while _seconds_left(wide, aim) and wide.count < sample.count:
        wide.extend()
    return min(sample, wide, key=lambda each: _seconds_left(each, aim))


def _finished(sample: ByImportance, aim: float) -> ByImportance:
    most = min(_MOST_POINTS, _MOST_SECONDS * sample.count / sample.seconds)
    next_trial = 0
    with progress_bar("Weighing points", 100) as bar:
        while _seconds_left(sample, aim) and 1.5 * sample.count < most:
            if (
                sample.count > most / 16
                and sample.error**2 * sample.count / most > LARGEST_ERROR**2
            ):
                break
            sample.extend()
            if sample.count >= next_trial and sample.has_heavy_tail(_GOOD_K):
                sample, next_trial = _widened(sample, aim), 4 * sample.count
            bar.update(max(0, 100 * min(aim / sample.error, 1) ** 2 - bar.n))
    return sample


def _refusal(sample: ByImportance) -> str:
    cause = (
        "The posterior is too far from a normal, as when many weights rest on few rows or events "
        "and the prior is wide. Use fewer terms or a firmer prior"
    )
    if sample.density.noise > AIM:
        cause = "The counts are so large that rounding swamps the likelihood. Use smaller units"
    elif sample.count < _MOST_POINTS / 100:
        cause = "The rows are too many for more points. Use fewer terms, or a sample of the rows"
    return (
        f"Importance sampling gave no answer to trust: after {sample.count:,} points, Pareto k is "
        f"{sample.pareto_k:.2f} (the limit is {_LARGEST_K}) and the estimated error is "
        f"{sample.error:.2g} sd (the limit is {LARGEST_ERROR}). This is a limit of bayeszoo. "
        f"{cause}, or sample the PyMC form with bz.sample(model.to_pymc(table))."
    )
