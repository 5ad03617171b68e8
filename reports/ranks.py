"""The rank plot of a simulation-based calibration."""

import numpy as np
import pandas as pd
from scipy import stats

from ..core.exhibits.plotting import BLUE, GREY
from ..core.types import Array
from .panels import Panel, sketch_panel
from .sketches import Sketch

_MOST_PLOTTED, _MOST_BINS, _RANKS_PER_BIN = 9, 20, 25


def calibration_ranks(ranks: pd.DataFrame) -> Panel | None:
    columns = {str(name): values.dropna().to_numpy() for name, values in ranks.items()}
    columns = {name: values for name, values in columns.items() if len(values)}
    if not columns:
        return None
    worst = sorted(columns, key=lambda name: -stats.kstest(columns[name], "uniform").statistic)
    shown = worst[:_MOST_PLOTTED]
    caption = (
        "The simulations, counted by the fractional rank of the true value among the draws. "
        "Under a right sampler it is equally likely to fall at any rank, and each bar "
        "ends in the grey band 99 times in 100. A slope means bias, a U means draws that are too "
        "narrow, and a hump draws that are too wide. The least uniform quantity comes first."
    )
    if len(shown) < len(columns):
        caption += f" These are {len(shown)} of {len(columns):,}."
    return sketch_panel("Ranks", caption, [_histogram(x, columns[x]) for x in shown])


def _histogram(name: str, ranks: Array) -> Sketch:
    bins = int(np.clip(len(ranks) // _RANKS_PER_BIN, 4, _MOST_BINS))
    sketch, (counts, edges) = Sketch(name, has_scale=True), np.histogram(ranks, bins, (0, 1))
    low, high = stats.binom.interval(0.99, len(ranks), 1 / bins)
    sketch.band([0, 1], low, high, GREY, 0.3)
    sketch.bars(edges[1:] - 0.5 / bins, 0, counts, 0.9 / bins, BLUE, 0.7)
    return sketch
