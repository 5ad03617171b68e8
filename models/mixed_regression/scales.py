"""The marginal of an sd, which is a function of the quadrature's coordinates times sigma."""

import numpy as np
from scipy import special
from scipy.ndimage import maximum_filter1d

from ...core.types import Array

_BINS, _STRAIGHT, _WINDOW = 2048, 3.0, 3.0
_SCORES = np.linspace(-6, 6, 25)


def log_noise(shape: float) -> tuple[Array, Array]:
    """A rule for the log of sigma, when sigma² is inverse-gamma of scale one."""
    weights = np.exp(-(_SCORES**2) / 2)
    return -np.log(special.gammaincinv(shape, special.ndtr(_SCORES))) / 2, weights / weights.sum()


def smooth_cdf(values: Array, weights: Array) -> tuple[Array, Array]:
    """A fine table of the cdf of a smooth quantity, from its values at the nodes of a rule.

    The rule gives its Fourier transform well at low frequencies, and at high ones shows its own
    lattice. So the transform is cut where it is least. Long tails are first drawn in, as the
    rule's are.
    """
    centre = values @ weights
    width = _STRAIGHT * np.sqrt((values - centre) ** 2 @ weights)
    drawn_in = _STRAIGHT * np.arcsinh((values - centre) / width)
    low, span = drawn_in.min() - 2, np.ptp(drawn_in) + 4
    shares, bins = np.modf((drawn_in - low) / span * _BINS)
    masses = np.bincount(bins.astype(np.intp), weights * (1 - shares), _BINS)
    masses += np.bincount(bins.astype(np.intp) + 1, weights * shares, _BINS)
    spectrum = np.fft.rfft(masses)[: _BINS // 8]
    spectrum /= np.sinc(np.arange(len(spectrum)) / _BINS)
    envelope = maximum_filter1d(np.abs(spectrum), 1 + int(_WINDOW * span / (2 * np.pi)))
    risen = np.maximum.accumulate(envelope - np.minimum.accumulate(envelope))
    cdf = np.cumsum(np.fft.irfft(spectrum[: (envelope + risen).argmin() + 1], _BINS))
    edges = low + (np.arange(_BINS) + 0.5) * span / _BINS
    return centre + width * np.sinh(edges / _STRAIGHT), cdf
