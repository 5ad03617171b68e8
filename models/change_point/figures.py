"""The series with its two levels, above the probability of each time of change."""

import numpy as np

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLUE, GREY, RED, literal, subplots
from ...core.tables.times import dates_at
from ...core.types import Array
from .exact import ChangePointPosterior

_MOST_POINTS, _DRAWS = 500, 2_000


def exhibits(posterior: ChangePointPosterior) -> list[Exhibit]:
    model, splits, times = posterior.model, posterior.splits, posterior.times
    along = dates_at if posterior.are_dates else np.asarray
    figure, (top, bottom) = subplots(2, height=2.1, sharex=True, height_ratios=[2, 1])

    values, sizes = (np.add.reduceat(x, splits.starts) for x in (splits.values, splits.sizes))
    shown = _spread(np.flatnonzero(sizes))
    top.plot(along(times[shown]), values[shown] / sizes[shown], ".", color=GREY, markersize=5)
    drawn = posterior.draw(_DRAWS, np.random.default_rng(0))
    steps = _spread(np.arange(len(times)))
    levels = np.where(steps[:, np.newaxis] > drawn["change"], drawn["after"], drawn["before"])
    ends = np.quantile(levels, [0.025, 0.975], axis=1)
    top.fill_between(along(times[steps]), *ends, color=BLUE, alpha=0.2, linewidth=0)
    top.plot(along(times[steps]), levels.mean(axis=1), color=BLUE)
    top.set_ylabel(literal(f"{posterior.regimes.measure} of {model.target}", 30))

    chances = np.diff(posterior.chance_after(times[steps]))
    bottom.vlines(along(times[steps[1:]]), 0, chances, color=RED, linewidth=2)
    bottom.set(xlabel=literal(model.time or "row"), ylabel="P(change)", ylim=(0, None))
    caption = (
        "Above: the data in grey, and the level in blue with its 95% interval. The step is "
        "rounded because its time is uncertain. Below: the probability that each time is the "
        "first of the new regime."
    )
    return [Exhibit("The change", caption, figure)]


def _spread(positions: Array) -> Array:
    count = min(len(positions), _MOST_POINTS)
    return np.asarray(positions[np.linspace(0, len(positions) - 1, count).round().astype(int)])
