"""A period for the periodic kernel, where none is given."""

import numpy as np
from scipy.optimize import minimize_scalar

from ...core.errors import InputError
from ...core.types import Array

_HARMONICS, _MOST_CYCLES, _FINER, _FEWEST = 3, 2_000, 8, 10


def likeliest_period(x: Array, y: Array) -> float:
    """The periodogram's peak may be a harmonic, so its fractions compete by BIC. `y` is centred."""
    if (distinct := len(np.unique(x))) < _FEWEST:
        raise InputError(f"Give period= (--period): {distinct} distinct inputs cannot show it.")
    turns = 2 * np.pi * (x - x.min()) / np.ptp(x)

    def misfit(cycles: float, harmonics: int) -> float:
        angles = np.outer(turns, cycles * np.arange(1, harmonics + 1))
        waves = np.column_stack([np.ones(len(x)), np.sin(angles), np.cos(angles)])
        left = y - waves @ np.linalg.lstsq(waves, y)[0]
        return float(len(y) * np.log(left @ left + 1e-12 * (y @ y) + 1e-300))

    grid = np.arange(1, min(distinct / 2, _MOST_CYCLES), 1 / _FINER)
    peak = max(grid, key=lambda cycles: abs(y @ np.exp(1j * cycles * turns)))
    scores = {}
    for harmonics in range(1, _HARMONICS + 1):
        for order in range(1, min(harmonics, int(peak)) + 1):
            bounds = (peak + np.array([-0.3, 0.3])) / order
            best = minimize_scalar(misfit, bounds=bounds, args=(harmonics,))
            scores[best.x] = best.fun + 4 * harmonics * np.log(len(y))
    return float(np.ptp(x) / min(scores, key=scores.__getitem__))
