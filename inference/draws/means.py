"""The mean of a quantity over draws, its standard error, and how well that error is known."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from ...core.types import Array

_NUMBERS_AT_ONCE = 500_000


class Means(NamedTuple):
    """Each array has an entry a quantity."""

    mean: Array
    variance: Array
    """Of the quantity itself."""
    time: Array
    """Draws per effective draw, never below one."""
    df: Array
    """The degrees of freedom of a standard error that rests on `time`."""
    draws: int

    @property
    def effective_draws(self) -> Array:
        return self.draws / self.time

    @property
    def error(self) -> Array:
        """The standard error of `mean`. It is zero for a quantity that never varies."""
        return np.asarray(np.sqrt(self.variance / self.effective_draws))


def means_of(series: Array, weights: Array | None = None, ensemble: bool = False) -> Means:
    """For each of several series[quantity, chain, draw], with at least two draws in a chain.

    `weights[chain, draw]` need not be normalised. The chains of an `ensemble` are walkers that
    move by each other's positions.
    """
    count, chains, draws = series.shape
    rows = max(_NUMBERS_AT_ONCE // (chains * draws), 1)
    blocks = [_block(series[at : at + rows], weights, ensemble) for at in range(0, count, rows)]
    mean, variance, time, df = np.concatenate([np.empty((4, 0)), *blocks], axis=1)
    return Means(mean, variance, time, df, chains * draws)


def _block(series: Array, weights: Array | None, ensemble: bool) -> Array:
    # Measured from its first value, a constant is exactly zero.
    first = series[:, :1, :1].astype(float)
    share = 1.0 if weights is None else weights / weights.mean()
    centred = series - first
    offset = (share * centred).mean(axis=(1, 2), keepdims=True)
    centred -= offset
    # The error of a weighted mean is, to first order, the plain mean of these.
    influence = share * centred
    variance = (influence * centred).mean(axis=(1, 2))

    def relative(terms: Array) -> Array:
        return np.asarray((terms**2).mean(axis=(1, 2)) / np.where(variance > 0, variance, np.inf))

    time, df = _autocorrelation_time(influence)
    if weights is not None:
        # A quantity that happened to be ordinary at the heaviest draws earns no credit for it.
        time *= np.maximum(relative(influence), np.mean(share**2))
        df = np.minimum(df, np.sum(share**2) ** 2 / np.sum(share**4))
    if ensemble:
        together = influence.mean(axis=1, keepdims=True)
        slowness, df = _autocorrelation_time(together)
        time = np.maximum(time, slowness * relative(together) * series.shape[1])
    return np.stack([(first + offset).ravel(), variance, time, df])


def _autocorrelation_time(centred: Array) -> tuple[Array, Array]:
    """Geyer's initial monotone sequence, and the degrees of freedom of its window.

    ArviZ's ESS is the same idea, but it hides the window. Chains are centred on their common
    mean, so that chains which differ count as slow.
    """
    count, chains, draws = centred.shape
    length = fft.next_fast_len(2 * draws, real=True)
    spectrum = fft.rfft(centred, length)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1)
    covariance = fft.irfft(power, length)[:, : draws - draws % 2]
    correlation = covariance / np.where(covariance[:, :1] > 0, covariance[:, :1], np.inf)

    pairs = correlation.reshape(count, -1, 2).sum(axis=2)
    monotone = np.maximum(np.minimum.accumulate(pairs, axis=1), 0)
    window = 4 * np.count_nonzero(monotone, axis=1) + 1
    df = np.maximum(chains * draws / window, max(chains - 1, 1))
    # Centring takes about one degree of freedom out of the sum.
    return np.maximum((2 * monotone.sum(axis=1) - 1) * (1 + 1 / df), 1), df
