"""A grid of small axes, one for each of several labelled quantities."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from ..core.exhibits.plotting import literal, panels, shortened


def titled_axes(
    titles: Sequence[str], most_columns: int, height: float
) -> tuple[Figure, list[Any]]:
    rows = math.ceil(len(titles) / most_columns)
    figure, grid = panels(len(titles), most_columns, height + 0.7 / rows)
    figure.get_layout_engine().set(h_pad=0.08, w_pad=0.1)
    for axes, title in zip(grid, titles, strict=True):
        axes.set_title(literal(_wrapped(title, 84 // axes.get_gridspec().ncols), 84))
        axes.tick_params(labelsize=9)
    return figure, grid


def _wrapped(title: str, width: int) -> str:
    text = shortened(title, 2 * width - 8)
    return "\n".join(textwrap.wrap(text, width if text.isascii() else width * 2 // 3))
