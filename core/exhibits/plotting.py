"""The look of every figure. matplotlib is imported only when something is drawn."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cycler import cycler

from ..system.exclusive import LOCK

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK, GREY = PALETTE

# In inches. On a phone, which is 390 pixels wide, a point of type is then a pixel.
WIDTH, _WIDTH_OF_THREE = 5.3, 7.5

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # Or matplotlib measures every tick again to place a title.
    "font.size": 10.5,
    "legend.columnspacing": 1.0,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    # Text stays text in the SVG, so the browser finds a font for any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "bayeszoo",
}


@contextmanager
def style() -> Iterator[None]:
    """Draw and save figures inside this context. matplotlib's settings are the whole process's."""
    from matplotlib import rc_context

    with LOCK, rc_context(_STYLE):
        yield


def literal(text: object, longest: int = 60) -> str:
    """A user's name or label, safe from matplotlib's reading of dollar signs as mathematics.

    A line of more than `longest` characters is shortened, or it would crowd out the plot.
    """
    return "\n".join(shortened(line, longest) for line in str(text).split("\n")).replace("$", r"\$")


def shortened(text: str, longest: int) -> str:
    """Both ends are kept, since labels that begin alike differ at the end."""
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[1 - (longest + 1) // 2 :]}"


def subplots(rows: int = 1, columns: int = 1, height: float = 3.2, **keywords: Any) -> Any:
    """A figure and its axes, outside pyplot's global state. `height` is a row's."""
    from matplotlib.figure import Figure

    width = WIDTH if columns < 3 else _WIDTH_OF_THREE
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **keywords)


def panels(count: int, most_columns: int, height: float, **keywords: Any) -> tuple[Any, list[Any]]:
    """A figure and `count` axes, at most two abreast, which is all that a phone can show."""
    rows = math.ceil(count / min(most_columns, 2))
    figure, grid = subplots(rows, math.ceil(count / rows), height, squeeze=False, **keywords)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


def name_rows(axes: Any, names: Iterable[object], longest: int = 40, **keywords: Any) -> None:
    """Label the heights 0, 1, 2 and so on, from the top down."""
    labels = [literal(name, longest) for name in names]
    axes.set_yticks(range(len(labels)), labels, **keywords)
    axes.set_ylim(len(labels) - 0.5, -0.5)
