"""The curve with its uncertainty, over the data."""

import numpy as np
import pandas as pd

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, BLUE, literal, subplots
from ...core.tables.times import dates_at
from .exact import ProcessPosterior


def exhibits(posterior: ProcessPosterior) -> list[Exhibit]:
    model, x = posterior.model, posterior.x
    name, first = model.features[0], x[:, 0]
    margin = 0.15 * (np.ptp(first) or abs(first[0]) or 1)
    grid = np.tile(np.median(x, axis=0), (120, 1))
    grid[:, 0] = np.linspace(first.min() - margin, first.max() + margin, len(grid))
    band = posterior.intervals(*posterior.curve_at(grid, posterior.nodes.given), 0.95)
    shown = dates_at if posterior.statistics.chunk.holds_dates(name) else pd.Index

    figure, axes = subplots()
    axes.fill_between(shown(grid[:, 0]), band["lower"], band["upper"], color=BLUE, alpha=0.2, lw=0)
    axes.plot(shown(grid[:, 0]), band["mean"], color=BLUE)
    size = 4 if len(x) < 200 else 1.5
    axes.plot(shown(first), posterior.y + posterior.mean, "o", color=BLACK, markersize=size)
    axes.set(xlabel=literal(name), ylabel=literal(model.target))
    caption = (
        "The data, the posterior mean of the curve, and the 95% interval of a new measurement. "
        "Away from the data the curve returns to its prior, and the interval widens."
    )
    others = " The other features are held at their medians." * (x.shape[1] > 1)
    return [Exhibit("The curve", caption + others, figure)]
