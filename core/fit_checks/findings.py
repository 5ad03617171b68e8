"""The checks that models share. Each yields one finding, or none if the rows are too few to tell.

`instead` is a sentence that names what to use. Residuals are divided by their own sds.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..types import Array
from . import FitCheck, measures
from .counts import Counts

CHANCE = 0.001
"""The false alarms allowed to one check, so that a model's several stay under 1 in 100."""
LEAST_SHIFT = 1.5
"""In posterior sds: a prior that the data contradict matters if it moves an estimate so far."""
PRIOR_AGREES = FitCheck("prior", True, "The prior neither contradicts nor overrules the data.")
_FEWEST_ROWS = 12


def dispersion(
    counts: Array, means: Array, instead: str, trials: Array | None = None
) -> Iterator[FitCheck]:
    """Poisson counts or, with `trials`, binomial ones, against their fitted means."""
    share = 0.0 if trials is None else means / np.maximum(trials, 1)
    variances = means * (1 - share)
    pairs = variances**2 * (1 if trials is None else 1 - 1 / np.maximum(trials, 1))
    excess = (counts - means) ** 2 - (1 - 2 * share) * counts - share * means
    if pairs.sum() > 0:
        moments = 2 * pairs.sum(), float(pairs @ (8 * variances + 4))
        found = measures.excess_of_squares(excess.sum(), variances.sum(), *moments)
        yield overdispersion(found, instead)


def overdispersion(found: measures.Departure, instead: str) -> FitCheck:
    if not (found.p_value < CHANCE and found.size > 1.4):
        return FitCheck("dispersion", True, "The counts vary no more than the model allows.")
    return FitCheck(
        "dispersion",
        False,
        f"The counts are overdispersed: their variance is {_times(found.size)} what the model "
        f"allows. The intervals should be about {_times(found.size**0.5)} as wide, and differences "
        f"look surer than they are. {instead}",
    )


def prior_of_counts(
    counts: Counts, names: Sequence[str], instead: str, can_pool: bool = True
) -> FitCheck:
    """Whether the prior decides a comparison of groups, or overrules one's data."""
    sway, conflict = counts.sway(), counts.conflict(LEAST_SHIFT)
    if sway and sway.chance - sway.neutral_chance > 0.25:
        at = sway.group
        pool = "Use pool=True (--pool), which learns the prior from the groups. " * can_pool
        return FitCheck(
            "prior",
            False,
            f"The prior decides the comparison: {names[at]!r} has {counts.events[at]:,.0f} in "
            f"{counts.sizes[at]:,g}, yet lies {'above' if sway.above else 'below'} "
            f"{names[sway.rival]!r} with probability {sway.chance:.2f}, because the prior expects "
            f"{counts.prior_events / counts.prior_size:.3g} where that group has "
            f"{counts.means[sway.rival]:.3g}. The chances of being best mislead. {pool}{instead}",
        )
    if conflict and conflict[1] < CHANCE:
        at = conflict[0]
        where = f" for {names[at]!r}" * (len(names) > 1)
        return prior_conflict(where, counts.observed[at], counts.means[at], instead)
    return PRIOR_AGREES


def prior_conflict(where: str, observed: float, estimated: float, instead: str) -> FitCheck:
    return FitCheck(
        "prior",
        False,
        f"The prior decides the estimate{where}, and the data contradict it: they give "
        f"{observed:.4g}, and the posterior {estimated:.4g}, which fits neither. {instead}",
    )


def noise_level(squares: float, freedom: float, assumed: float, instead: str) -> Iterator[FitCheck]:
    """A sum of squared residuals, in the data's units, against a noise sd that was given."""
    if freedom < 1:
        return
    found = measures.noise_ratio(squares / assumed / assumed, freedom)
    if not found.p_value < CHANCE or 0.75 < found.size < 1.25:
        yield FitCheck("noise level", True, f"The data allow the assumed noise sd of {assumed:g}.")
        return
    yield FitCheck(
        "noise level",
        False,
        f"The data deny the assumed noise: noise_sd is {assumed:g}, but the residuals have an sd "
        f"of {found.size * assumed:.3g}. The intervals are too "
        f"{'narrow' if found.size > 1 else 'wide'}. {instead}",
    )


def tails(
    residuals: Array, instead: str, freedom: Array | float | None = None, sampled: bool = False
) -> Iterator[FitCheck]:
    """Gross outliers and heavy tails. Give `freedom` if the residuals are exactly studentised.

    If they are also `sampled` from more rows, their smallness betrays outliers among the others.
    """
    if (freedom is None and len(residuals) < 4) or not residuals.any():
        return
    level = measures.noise_ratio(float(residuals @ residuals), len(residuals))
    if freedom is None:
        residuals, freedom = residuals / level.size, len(residuals)
    far, weight = measures.farthest(residuals, freedom), measures.kurtosis(residuals)
    effect = "A few rows decide the estimates and the noise, so the intervals cannot be trusted."
    if far.p_value < CHANCE:
        distance = f"{far.size:,.0f}" if far.size < 1000 else "over 1,000"
        fault = f"There are gross outliers or heavy tails: a row lies {distance} sds from the fit."
    elif sampled and level.p_value < CHANCE and level.size < 0.87:
        fault = (
            "There are rare gross outliers or heavy tails: the noise over all the rows has "
            f"{_times(1 / level.size)} the sd that it has in a sample of them."
        )
    elif weight.p_value < CHANCE and weight.size > 5:
        fault = (
            f"The residuals have heavy tails or outliers: their kurtosis is {weight.size:.1f}, "
            "where a normal's is 3."
        )
    else:
        yield FitCheck("tails", True, "There is no sign of gross outliers or heavy tails.")
        return
    yield FitCheck("tails", False, f"{fault} {effect} {instead}")


def equal_variance(
    residuals: Array, against: Mapping[str, Array], instead: str
) -> Iterator[FitCheck]:
    """`against` holds what the noise might vary with, by name, such as "the fitted value"."""
    if len(residuals) < _FEWEST_ROWS or not against or not residuals.any():
        return
    found = {name: measures.spread_along(residuals, values) for name, values in against.items()}
    clear = [x for x in found if found[x].p_value * len(found) < CHANCE and found[x].size > 1.5]
    if not clear:
        yield FitCheck("equal variance", True, "There is no sign of unequal variance.")
        return
    worst = min(clear, key=lambda name: found[name].p_value)
    yield FitCheck(
        "equal variance",
        False,
        f"The noise has unequal variance: along {worst}, its sd is {_times(found[worst].size)} as "
        "large in one part as in another. The intervals are too narrow for the noisy rows and too "
        f"wide for the quiet ones. {instead}",
    )


def independence(residuals: Array, instead: str) -> Iterator[FitCheck]:
    """Serial correlation. The residuals must be those of consecutive rows, in their order."""
    if len(residuals) < _FEWEST_ROWS or not residuals.any():
        return
    found = measures.lag_one(residuals)
    if not (found.p_value < CHANCE and found.size > 0.2):
        yield FitCheck("independence", True, "There is no sign of serial correlation.")
        return
    yield FitCheck(
        "independence",
        False,
        f"The residuals have serial correlation: {found.size:.2f} between one row and the next. "
        "Unless the table was merely sorted by its response, the rows hold less information than "
        f"the model counts on, and the intervals of the estimates are too narrow. {instead}",
    )


def _times(ratio: float) -> str:
    return f"{ratio:,.{1 if ratio < 10 else 0}f} times"
