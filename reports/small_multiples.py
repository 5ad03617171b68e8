"""A grid of small axes, one for each of several labelled quantities."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from ..core.exhibits.plotting import literal, shortened, subplots


def titled_axes(
    titles: Sequence[str], most_columns: int, height: float
) -> tuple[Figure, list[Any]]:
    rows = math.ceil(len(titles) / most_columns)
    columns = math.ceil(len(titles) / rows)
    figure, grid = subplots(rows, columns, height=height + 0.7 / rows, squeeze=False)
    figure.get_layout_engine().set(h_pad=0.08, w_pad=0.1)
    for spare in grid.flat[len(titles) :]:
        spare.remove()
    for axes, title in zip(grid.flat, titles, strict=False):
        axes.set_title(literal(_wrapped(title, 84 // columns), 84))
        axes.tick_params(labelsize=9)
    return figure, list(grid.flat[: len(titles)])


def _wrapped(title: str, width: int) -> str:
    text = shortened(title, 2 * width - 8)
    return "\n".join(textwrap.wrap(text, width if text.isascii() else width * 2 // 3))
