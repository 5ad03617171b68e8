"""An exact marginal density, drawn over the sampler's draws where there are any."""

import numpy as np

from ..core.exhibits.plotting import RED, SKY
from ..core.types import Array
from .marginals import Marginal
from .sketches import Sketch

MOST_DENSITIES = 9
_MOST_WIDTH_RATIO = 6
_TAILS, _BINS, _MOST_BARS, _MOST_NAMES = (0.002, 0.998), 36, 40, 12


def density_sketch(exact: Marginal, sampled: Array) -> Sketch:
    """`sampled` holds the scalar's finite draws, perhaps none."""
    if exact.is_discrete:
        low, high = _span(exact, sampled)
        if high - low < _MOST_BARS:
            return _probabilities(exact, sampled, np.arange(np.floor(low), high + 1))
    return _density(exact, sampled)


def _span(exact: Marginal, sampled: Array) -> tuple[float, float]:
    if exact.states:
        return 0, len(exact.states) - 1
    ends = np.append(exact.quantile(_TAILS), np.quantile(sampled, _TAILS) if sampled.size else [])
    return float(np.nanmin(ends)), float(np.nanmax(ends))


def _probabilities(exact: Marginal, sampled: Array, values: Array) -> Sketch:
    sketch = Sketch(exact.label, exact.states if len(exact.states) <= _MOST_NAMES else (), True)
    if sampled.size:
        sketch.bars(values, 0, [np.mean(sampled == each) for each in values], 0.8, SKY, 0.6)
    sketch.dots(values, exact.cdf(values) - exact.cdf(values - 1), RED)
    return sketch


def _density(exact: Marginal, sampled: Array) -> Sketch:
    """Each side gets a grid of its own, so that both show however far apart they lie."""
    sketch, (low, high) = Sketch(exact.label), exact.quantile(_TAILS)
    x = _edges(low, high, exact.is_discrete)
    if len(x) < 2:
        x, y = np.array([low, low]), np.array([0.0, 1.0])
    elif exact.marginal is None or exact.is_discrete:
        x, y = _stairs(x, np.diff(exact.cdf(x)))
    else:
        x = np.linspace(low, high, 100)
        y = exact.marginal.pdf(x)
        # A density with a pole at its edge would flatten all the rest.
        y = np.where(y > 3 * np.sort(y)[-3], np.nan, y)
    if sampled.size:
        first, last = np.quantile(sampled, _TAILS)
        edges = _edges(first, last, exact.is_discrete)
        if len(edges) > 1:
            steps, heights = _stairs(edges, np.histogram(sampled, edges)[0] / sampled.size)
            ratio = np.ptp(edges) / (high - low) if high > low else 1
            if not 1 / _MOST_WIDTH_RATIO < ratio < _MOST_WIDTH_RATIO:
                # The wider of the two would lie flat on the axis.
                heights *= ratio
                sketch.title += " (heights not to one scale)"
            sketch.band(steps, 0, heights, SKY, 0.6)
            sketch.line(steps, heights, SKY, 0.6)
        else:
            sketch.line(edges[0], [0, np.nanmax(y)], SKY, 4)
    sketch.line(x, y, RED)
    return sketch


def _stairs(edges: Array, shares: Array) -> tuple[Array, Array]:
    return np.repeat(edges, 2)[1:-1], np.repeat(shares / np.diff(edges), 2)


def _edges(low: float, high: float, is_discrete: bool) -> Array:
    if is_discrete:
        return np.unique(np.linspace(low, high + 1, _BINS + 1).round()) - 0.5
    return np.unique(np.linspace(low, high, _BINS + 1))
