"""The Kalman filter and smoother, compiled once by numba and kept on disk.

The state is the level, perhaps the slope, and from `first` on a ring of seasonal effects in which
each new one replaces the oldest. Several means are carried side by side: the last column follows
the data, and the others follow zeros, which shows how the answer depends on the start.

A step's `readouts` are the parts of the state and then their sum, the curve.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from ...core.types import Array

_FORGOTTEN = 1e-100
"""What has faded this far is set to 0, since arithmetic on subnormal numbers is slow."""


def _compiled[F: Callable[..., Any]](function: F) -> F:
    return cast(F, numba.njit(function, cache=True, nogil=True, error_model="numpy"))


@_compiled
def forward(
    y: Array,
    counts: Array,
    variances: Array,
    start: Array,
    first: int,
    errors: Array,
    totals: Array,
    readouts: Array,
) -> None:
    """Fill in each step's `errors` of prediction and their variance, and any room for `readouts`.

    `variances` are the level's, slope's, season's and noise's, and the start's own. A readout is
    its covariance with the state, its means and its variance, given the earlier steps. If there
    is room for fewer than all, those of the last steps are kept.
    """
    size, width = len(start), len(start) + start.shape[1]
    both, seen = np.zeros((size, width)), np.zeros(width)  # The covariance, beside the means.
    for i in range(size):
        both[i, i] = variances[4]
        for j in range(size, width):
            both[i, j] = start[i, j - size]
    has_season, now = size > first, first
    for t in range(len(y)):
        for j in range(width):
            seen[j] = both[0, j] + both[now, j] if has_season else both[0, j]
        spread = seen[0] + seen[now] if has_season else seen[0]
        at = t + len(readouts) - len(y)
        if at >= 0:
            last = readouts.shape[1] - 1
            for part in range(last):
                i = part if part < first else now
                for j in range(width):
                    readouts[at, part, j] = both[i, j]
                readouts[at, part, width] = both[i, i]
            for j in range(width):
                readouts[at, last, j] = seen[j]
            readouts[at, last, width] = spread

        if counts[t]:
            totals[t] = spread + variances[3] / counts[t]
            seen[width - 1] -= y[t]
            for j in range(size, width):
                seen[j] = 0.0 if abs(seen[j]) < _FORGOTTEN else seen[j]
                errors[j - size, t] = -seen[j]
            for i in range(size):
                gain = seen[i] / totals[t]
                for j in range(width):
                    both[i, j] -= gain * seen[j]

        if first == 2:
            for j in range(width):
                both[0, j] += both[1, j]
            for i in range(size):
                both[i, 0] += both[i, 1]
            both[1, 1] += variances[1]
        if has_season:
            now = now + 1 if now + 1 < size else first
            for j in range(width):
                seen[j] = 0.0
            for i in range(first, size):
                for j in range(width):
                    seen[j] -= both[i, j]
            spread = variances[2]
            for i in range(first, size):
                spread -= seen[i]
            for j in range(width):
                both[now, j] = seen[j]
            for i in range(size):
                both[i, now] = seen[i]
            both[now, now] = spread
        both[0, 0] += variances[0]


@_compiled
def backward(
    counts: Array, first: int, errors: Array, totals: Array, readouts: Array, found: Array
) -> None:
    """Fill `found[moment, readout, step]` with means and variances given all the data, for
    the steps that have readouts.

    The columns that follow zeros add their squares to a variance. After the readouts comes a
    pair for leaving the step out: its smoothed error, and its precision.
    """
    parts, width = readouts.shape[1], readouts.shape[2] - 1
    size = width - len(errors)
    both, mixed = np.zeros((size, width)), np.zeros(width)  # Durbin and Koopman's N, beside r.
    has_season = size > first
    for at in range(len(readouts) - 1, -1, -1):
        t, now = at + len(counts) - len(readouts), 0
        if has_season:
            now, later = first + t % (size - first), first + (t + 1) % (size - first)
            for j in range(width):
                mixed[j], both[later, j] = both[later, j], 0.0
            for i in range(first, size):
                for j in range(width):
                    both[i, j] -= mixed[j]
            for i in range(size):
                held, both[i, later] = both[i, later], 0.0
                for j in range(first, size):
                    both[i, j] -= held
        if first == 2:
            for j in range(width):
                both[1, j] += both[0, j]
            for i in range(size):
                both[i, 1] += both[i, 0]

        for turn in range(-1 if counts[t] else 0, parts):
            part = parts - 1 if turn < 0 else turn
            for j in range(width):
                mixed[j] = 0.0
            for i in range(size):
                for j in range(width):
                    mixed[j] += readouts[at, part, i] * both[i, j]
            explained = 0.0
            for i in range(size):
                explained += mixed[i] * readouts[at, part, i]
            if turn < 0:  # Take in this step's measurement.
                own = (1 + explained / totals[t]) / totals[t]
                for j in range(width):
                    mixed[j] = ((errors[j - size, t] if j >= size else 0.0) - mixed[j]) / totals[t]
                for k in range(1 + has_season):
                    for j in range(width):
                        both[k * now, j] += mixed[j]
                    for i in range(size):
                        both[i, k * now] += mixed[i]
                    for j in range(1 + has_season):
                        both[k * now, j * now] += own
                part, variance, sign = parts, own, -1.0
            else:
                for j in range(size, width):
                    mixed[j] += readouts[at, part, j]
                variance, sign = readouts[at, part, width] - explained, 1.0
            for j in range(size, width - 1):
                variance += sign * mixed[j] * mixed[j]
            found[0, part, at], found[1, part, at] = mixed[width - 1], variance
