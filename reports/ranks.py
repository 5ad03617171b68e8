"""The rank plot of a simulation-based calibration."""

import numpy as np
import pandas as pd
from scipy import stats

from ..core.exhibits import Exhibit
from ..core.exhibits.plotting import BLUE, GREY
from .small_multiples import titled_axes

_MOST_PLOTTED, _MOST_BINS, _RANKS_PER_BIN = 9, 20, 25


def calibration_ranks(ranks: pd.DataFrame) -> Exhibit | None:
    columns = {str(name): values.dropna().to_numpy() for name, values in ranks.items()}
    columns = {name: values for name, values in columns.items() if len(values)}
    if not columns:
        return None
    worst = sorted(columns, key=lambda name: -stats.kstest(columns[name], "uniform").statistic)
    shown = worst[:_MOST_PLOTTED]
    figure, grid = titled_axes(shown, 3, 1.7)
    for name, axes in zip(shown, grid, strict=True):
        count = len(columns[name])
        bins = int(np.clip(count // _RANKS_PER_BIN, 4, _MOST_BINS))
        axes.axhspan(*stats.binom.interval(0.99, count, 1 / bins), color=GREY, alpha=0.3, lw=0)
        axes.hist(columns[name], bins, (0, 1), color=BLUE, alpha=0.7, rwidth=0.9)
        axes.set(xlim=(0, 1), xticks=(0, 0.5, 1))
    figure.supxlabel("fractional rank of the true value among the draws", size="medium")
    figure.supylabel("simulations", size="medium")
    caption = (
        "Under a right sampler the true value is equally likely to fall at any rank, and each bar "
        "ends in the grey band 99 times in 100. A slope means bias, a U means draws that are too "
        "narrow, and a hump draws that are too wide. The least uniform quantity comes first."
    )
    if len(shown) < len(columns):
        caption += f" These are {len(shown)} of {len(columns):,}."
    return Exhibit("Ranks", caption, figure)
