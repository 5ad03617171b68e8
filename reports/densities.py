"""Exact marginal densities, drawn over the sampler's draws where there are any."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..core.exhibits.plotting import RED, SKY, literal
from ..core.types import Array
from .marginals import Marginal
from .small_multiples import titled_axes

MOST_DENSITIES = 9
_MOST_WIDTH_RATIO = 6
_TAILS, _BINS, _MOST_BARS = (0.002, 0.998), 36, 40


def density_figure(marginals: Sequence[Marginal], draws: Sequence[Array]) -> Figure:
    """`draws` holds each scalar's finite draws, perhaps none."""
    figure, grid = titled_axes([exact.label for exact in marginals], 3, 1.65)
    for exact, sampled, axes in zip(marginals, draws, grid, strict=True):
        low, high = _span(exact, sampled)
        if exact.is_discrete and high - low < _MOST_BARS:
            _probabilities(exact, sampled, np.arange(np.floor(low), high + 1), axes)
        else:
            _density(exact, sampled, axes)
        axes.set_ylim(bottom=0)
    if any(each.size for each in draws):
        handles = [Line2D([], [], color=RED), Patch(color=SKY, alpha=0.6)]
        figure.legend(handles, ["exact", "sampled"], loc="outside upper right", ncols=2)
    return figure


def _span(exact: Marginal, sampled: Array) -> tuple[float, float]:
    if exact.states:
        return 0, len(exact.states) - 1
    ends = np.append(exact.quantile(_TAILS), np.quantile(sampled, _TAILS) if sampled.size else [])
    return float(np.nanmin(ends)), float(np.nanmax(ends))


def _probabilities(exact: Marginal, sampled: Array, values: Array, axes: Any) -> None:
    if sampled.size:
        axes.bar(values, [np.mean(sampled == each) for each in values], color=SKY, alpha=0.6)
    axes.plot(
        values, exact.cdf(values) - exact.cdf(values - 1), "o", color=RED, ms=5, clip_on=False
    )
    axes.set(ylabel="probability")
    if 0 < len(exact.states) <= 12:
        names = [literal(state, 16) for state in exact.states]
        slanted = {"rotation": 35, "ha": "right"} if len("".join(names)) > 60 else {}
        axes.set_xticks(values, names, **slanted)
    else:
        axes.locator_params("x", integer=True)


def _density(exact: Marginal, sampled: Array, axes: Any) -> None:
    """Each side gets a grid of its own, so that both show however far apart they lie."""
    low, high = exact.quantile(_TAILS)
    if sampled.size:
        first, last = np.quantile(sampled, _TAILS)
        edges = _edges(first, last, exact.is_discrete)
        if len(edges) > 1:
            heights = np.histogram(sampled, edges)[0] / sampled.size / np.diff(edges)
            ratio = np.ptp(edges) / (high - low) if high > low else 1
            if not 1 / _MOST_WIDTH_RATIO < ratio < _MOST_WIDTH_RATIO:
                # The wider of the two would lie flat on the axis.
                heights *= ratio
                axes.set_xlabel("heights not to one scale", size="small")
            axes.stairs(heights, edges, fill=True, color=SKY, alpha=0.6)
        else:
            axes.axvline(edges[0], color=SKY, linewidth=3)
    edges = _edges(low, high, exact.is_discrete)
    if len(edges) < 2:
        axes.axvline(low, color=RED)
    elif exact.marginal is None or exact.is_discrete:
        axes.stairs(
            np.diff(exact.cdf(edges)) / np.diff(edges), edges, color=RED, lw=1.5, baseline=None
        )
    else:
        # A density with a pole at its edge would flatten all the rest.
        grid = np.linspace(low, high, 160)
        heights = exact.marginal.pdf(grid)
        axes.plot(grid, np.where(heights > 3 * np.sort(heights)[-3], np.nan, heights), color=RED)
    axes.set(yticks=[])
    axes.spines["left"].set_visible(False)
    axes.locator_params("x", nbins=4 if axes.get_gridspec().ncols > 1 else 8)


def _edges(low: float, high: float, is_discrete: bool) -> Array:
    if is_discrete:
        return np.unique(np.linspace(low, high + 1, _BINS + 1).round()) - 0.5
    return np.unique(np.linspace(low, high, _BINS + 1))
