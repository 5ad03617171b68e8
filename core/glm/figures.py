"""The fitted curve, where there is one predictor, and the ratios."""

import numpy as np
import pandas as pd

from ..exhibits import Exhibit
from ..exhibits.plotting import BLACK, BLUE, GREY, literal, name_rows, subplots
from .posterior import GeneralisedPosterior

_MOST_TERMS = 30


def exhibits(posterior: GeneralisedPosterior) -> list[Exhibit]:
    names, rows = posterior.model.given_columns, posterior.statistics.chunk
    design = posterior.model.design
    is_curve = len(names) == 1 and not design.levels and not design.booleans
    curve = [_curve(posterior, names[0])] if is_curve and rows.is_numeric(names[0]) else []
    return curve[: len(design.given_columns)] or [_ratios(posterior)]


def _curve(posterior: GeneralisedPosterior, name: str) -> Exhibit:
    rows = posterior.preview or posterior.statistics.chunk.take(slice(2_000))
    x = rows.numbers(name)
    grid = np.linspace(x.min(), x.max(), 80)
    band = posterior.predict(pd.DataFrame({name: grid}), kind="mean")
    figure, axes = subplots()
    axes.fill_between(grid, band["lower"], band["upper"], color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(grid, band["mean"], color=BLUE)
    axes.plot(x, posterior.model.outcomes_of(rows), "o", color=BLACK, alpha=0.4, markersize=5)
    what = "chance" if posterior.model.predicts_labels else "mean"
    axes.set(xlabel=literal(name), ylabel=literal(f"{what} of {posterior.model.event}"))
    caption = f"The rows, and the {what} of {posterior.model.event} with its 95% interval."
    return Exhibit("The fitted curve", caption, figure)


def _ratios(posterior: GeneralisedPosterior) -> Exhibit:
    table, what = posterior.ratios(0.95), f"{posterior.ratio} ratio"
    if table.empty:
        table = np.exp(posterior.summary()[:1]).rename(columns={"median": "ratio"})
        what = posterior.ratio
    table = table[:_MOST_TERMS].clip(1e-100, 1e100)
    figure, axes = subplots(height=1.2 + 0.3 * len(table))
    axes.axvline(1, color=GREY, linewidth=1)
    axes.hlines(range(len(table)), table["lower"], table["upper"], color=BLUE, linewidth=2.5)
    axes.plot(table["ratio"].to_numpy(), range(len(table)), "o", color=BLACK)
    axes.set(xscale="log", xlabel=what)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("{x:g}" if np.ptp(np.log(axes.get_xlim())) < 2 else "")
    name_rows(axes, table.index)
    caption = f"Each {what}, with its 95% interval. At 1, a term makes no difference."
    return Exhibit(f"The {what}s", caption, figure)
