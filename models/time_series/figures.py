"""The series with its level and a forecast, and then its slope and season."""

import numpy as np

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, BLUE, RED, literal, subplots
from .exact import SeriesPosterior

_MOST_SHOWN = 2_000


def exhibits(posterior: SeriesPosterior) -> list[Exhibit]:
    model, series = posterior.model, posterior.series
    steps = np.arange(series.length)[-_MOST_SHOWN:]
    times, recent = series.calendar.index_at(steps), series.steps >= steps[0]
    figure, grid = subplots(len(model.parts), 1, 3.2 / len(model.parts) ** 0.5, squeeze=False)
    for part, axes in zip(model.parts, grid.flat, strict=True):
        means, sds = (each[steps] for each in posterior.parameter(part).mean_and_sd())
        axes.fill_between(times, means - 2 * sds, means + 2 * sds, color=BLUE, alpha=0.2, lw=0)
        axes.plot(times, means, color=BLUE)
        axes.set(ylabel=part)
    top, ahead = grid[0, 0], posterior.forecast(max(len(steps) // 8, model.season or 1))
    measured = times[series.steps[recent] - steps[0]], series.values[recent]
    top.plot(*measured, "o", color=BLACK, markersize=2.5)
    top.fill_between(ahead.index, ahead["lower"], ahead["upper"], color=RED, alpha=0.2, lw=0)
    top.plot(ahead.index, ahead["mean"], color=RED)
    top.set(ylabel=literal(model.target))
    grid[-1, 0].set(xlabel=literal(series.calendar.column))
    caption = (
        "The data; in blue the level, two sds to either side; in red the forecast, with the 95% "
        "interval of each new measurement."
    )
    if steps[0]:
        caption += f" These are the last {len(steps):,} of {series.length:,} steps."
    return [Exhibit("The level and the forecast", caption, figure)]
