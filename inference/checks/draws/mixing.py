"""How many draws are worth one independent draw, and how well that number is itself known."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ....core.types import Array


class Mixing(NamedTuple):
    time: float = 1.0
    """The integrated autocorrelation time: draws per effective draw, never below one."""
    df: float = np.inf
    """The degrees of freedom of a standard error that rests on `time`."""

    def no_better_than(self, other: "Mixing") -> "Mixing":
        return Mixing(max(self.time, other.time), min(self.df, other.df))


def mixing_of(series: Array) -> list[Mixing]:
    """Geyer's initial monotone sequence, for each of several series[k, chain, draw].

    ArviZ's ESS is the same idea, but it hides the window that the degrees of freedom come from.
    Chains are centred on their common mean, so that chains which differ count as slow.
    """
    count, chains, draws = series.shape
    centred = series - series.mean(axis=(1, 2), keepdims=True)
    length = fft.next_fast_len(2 * draws, real=True)
    spectrum = fft.rfft(centred, length)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1)
    covariance = fft.irfft(power, length)[:, : draws - draws % 2]
    varies = np.ptp(series, axis=(1, 2)) > 0
    correlation = covariance / np.where(varies, covariance[:, 0], np.inf)[:, np.newaxis]

    pairs = correlation.reshape(count, -1, 2).sum(axis=2)
    monotone = np.maximum(np.minimum.accumulate(pairs, axis=1), 0)
    window = 4 * np.count_nonzero(monotone, axis=1) + 1
    df = np.maximum(chains * draws / window, max(chains - 1, 1))
    # Centring takes about one degree of freedom out of the sum.
    time = np.maximum((2 * monotone.sum(axis=1) - 1) * (1 + 1 / df), 1)
    return list(map(Mixing, time.tolist(), df.tolist()))
