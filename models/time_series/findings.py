"""Checks of fit: under the model, the filter's errors of prediction are independent normals."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import fft, special

from ...core.fit_checks import FitCheck, findings
from ...core.types import Array

if TYPE_CHECKING:
    from .exact import SeriesPosterior

_LONGEST_LAG, _FEWEST_PAIRS, _MATTERS = 400, 12, 0.2


def check_innovations(posterior: "SeriesPosterior", errors: Array) -> Iterator[FitCheck]:
    model, measured = posterior.model, posterior.series.counts > 0
    z, size = errors[measured], posterior.space.size
    if len(z) < 2 * size or not z.any():
        return
    if model.noise_sd and not posterior.hyperparameters:
        squares, instead = z @ z * model.noise_sd**2, "Leave out the sds, and they are estimated."
        yield from findings.noise_level(squares, len(z) - size, model.noise_sd, instead)
    instead = "Empty such cells to make them gaps; for a lasting shift, use change-point."
    yield from findings.tails(z, instead)
    instead = "If the series swings more where it is higher, fit its logarithm."
    yield from findings.equal_variance(z, {"time": np.flatnonzero(measured)}, instead)
    yield from _pattern(errors / np.sqrt(np.mean(z**2)), measured, model)


def _pattern(z: Array, measured: Array, model: Any) -> Iterator[FitCheck]:
    """A drift, or the strongest correlation at any lag, with Bonferroni's correction."""
    drift, count = z[measured].mean(), measured.sum()
    if abs(drift) > _MATTERS and 2 * special.ndtr(-abs(drift) * count**0.5) < findings.CHANCE:
        mend = "Leave out trend_sd" if model.trend else "Add trend=True (--trend)"
        message = f"The series keeps {'rising' if drift > 0 else 'falling'} beyond its forecasts."
        yield FitCheck("pattern", False, f"{message} {mend}.")
        return
    padded = fft.next_fast_len(len(z) + _LONGEST_LAG, real=True)
    sums, pairs = fft.irfft(np.abs(fft.rfft([z, measured], padded)) ** 2, padded)[:, 1:_LONGEST_LAG]
    if not (usable := pairs > max(_FEWEST_PAIRS, count / 2)).any():
        return
    scores = np.where(usable, sums, 0) / np.sqrt(pairs.clip(1))
    at = int(scores.argmax())
    size = sums[at] / max(pairs[at], 1)
    if size < _MATTERS or usable.sum() * special.ndtr(-scores[at]) > findings.CHANCE:
        yield FitCheck("pattern", True, "The errors of prediction show no drift or cycle.")
        return
    mend = f"Try season={at + 1} (--season)" if at else "Try a trend, a season or other sds"
    if model.season and (at + 1) % model.season == 0:
        mend = "If the season swings more where the series is higher, fit its logarithm"
    yield FitCheck(
        "pattern",
        False,
        f"The errors of prediction have a serial correlation of {size:.2f} at a lag of {at + 1}, "
        f"so the forecasts miss a pattern in the series. {mend}.",
    )
