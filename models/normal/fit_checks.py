"""Whether independent normal values in each group, under this prior, suit the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from ...core.fit_checks import FitCheck, findings
from ...core.tables.chunk import Chunk
from ...core.types import Array

_FEWEST_VALUES = 10


def check_moments(posterior: Any) -> Iterator[FitCheck]:
    model, data = posterior.model, posterior.statistics
    if model.prior != "reference":
        yield _prior(posterior)
    if model.noise_sd:
        freedom = posterior.rows - np.count_nonzero(data.count)
        advice = "Leave out noise_sd (--noise-sd), so that it is estimated."
        yield from findings.noise_level(data.scatter.sum(), freedom, model.noise_sd, advice)


def check_values(posterior: Any, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
    values, residuals, freedom = _studentised(posterior, spread)
    zeros = np.mean(values == 0)
    if len(values) >= _FEWEST_VALUES and zeros > (0.3 if values.min() == 0 else 0.5):
        is_binary = np.isin(values, (0, 1)).all() and values.any()
        yield FitCheck(
            "zeros",
            False,
            f"Column {posterior.model.target!r} is {'mostly' if zeros > 0.5 else 'often'} zeros "
            f"({zeros:.0%}), which no normal is. A group with few other values gets too small a "
            "variance, so differences look surer than they are, and predictions go below 0. "
            + (
                "For yes or no, use BetaBinomial (beta-binomial)."
                if is_binary
                else "For amounts, use Revenue (revenue), and for counts GammaPoisson."
            ),
        )
        return
    sampled = posterior.preview is not None and len(values) < posterior.rows
    advice = "Look for mistakes in the largest values, or fit the logarithm of positive ones."
    yield from findings.tails(residuals, advice, freedom, sampled)
    if len(values) < posterior.rows:
        values, residuals, _ = _studentised(posterior, consecutive)
    # Values that were listed in order of size say nothing of their dependence.
    steps = np.diff(values)
    if min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) >= len(posterior.groups):
        advice = (
            "Use TimeSeries (time-series) for values in time, or by= (--by) for rows in clusters."
        )
        yield from findings.independence(residuals, advice)


def _studentised(posterior: Any, rows: Chunk) -> tuple[Array, Array, Array]:
    """The values; and where their group has a spread, their residuals and degrees of freedom."""
    data, (values, groups) = posterior.statistics, posterior.rows_of(rows)
    count, mean, scatter = (x[groups, 0] for x in (data.count, data.mean, data.scatter))
    used = (count > 2) & (scatter > 0)
    count, errors = count[used], (values - mean)[used]
    return values, errors / np.sqrt(scatter[used] / count), count - 1


def _prior(posterior: Any) -> FitCheck:
    model, data, names = posterior.model, posterior.statistics, posterior.groups.names
    count, mean, scatter = data.count[:, 0], data.mean[:, 0], data.scatter[:, 0]
    constant = (scatter == 0) & (count >= _FEWEST_VALUES)
    if constant.any() and not model.noise_sd:
        at = int(constant.argmax())
        where = f" of {names[at]!r}" * bool(model.by)
        return FitCheck(
            "prior",
            False,
            f"The prior decides the variance{where}: all {count[at]:,.0f} values are "
            f"{mean[at]:g}. The mean looks surer than it is. For amounts that are mostly zeros, "
            "use Revenue (revenue).",
        )
    if model.noise_sd:
        worth, freedom = (model.noise_sd / model.prior.sd) ** 2, np.full(len(count), 1e9)
        variance = np.full(len(count), model.noise_sd**2)
    else:
        worth, freedom = model.prior.precision, 2 * model.prior.shape + np.maximum(count - 1, 0)
        variance = (2 * model.prior.scale + scatter) / freedom
    gap = mean - model.prior.mean
    pull = worth / (worth + count) * gap
    surprise = np.sqrt(count * pull * gap / variance)
    moved = np.flatnonzero(
        np.abs(pull) > findings.LEAST_SHIFT * np.sqrt(variance / (worth + count))
    )
    chances = 2 * len(count) * special.stdtr(freedom[moved], -surprise[moved])
    if not chances.min(initial=1) < findings.CHANCE:
        return findings.PRIOR_AGREES
    at = int(moved[chances.argmin()])
    where, advice = f" for {names[at]!r}" * bool(model.by), "Weaken the prior, or use the default."
    return findings.prior_conflict(where, mean[at], mean[at] - pull[at], advice)
