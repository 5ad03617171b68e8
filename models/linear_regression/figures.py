"""Regression lines and the predictive band, as the rows arrive."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, BLUE, SKY, literal, panels
from ...core.statistics.reduction import Digest
from ...core.system.exclusive import quietly
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .posterior import RegressionPosterior

_LINES, _MOST_POINTS, _MOST_LABELS = 12, 400, 8


def exhibits(posterior: RegressionPosterior) -> list[Exhibit]:
    preview = posterior.preview
    if posterior.model.is_wide:
        return [_weights(posterior)]
    if preview is None or not posterior.design.given_columns:
        return []
    rng = np.random.default_rng(0)
    rows = preview.take(rng.permutation(len(preview))[:_MOST_POINTS])
    try:
        return [_arrival(posterior, rows, _Section.through(posterior, rows), rng)]
    except InputError:  # A term such as log(a - b) may have no value along the section.
        return []


def _weights(posterior: RegressionPosterior) -> Exhibit:
    first = int(posterior.design.has_intercept)
    weights = posterior.summary().iloc[first : len(posterior.design.labels)]
    figure, (axes,) = panels(1, 1, height=3)
    axes.fill_between(range(len(weights)), weights["lower"], weights["upper"], color=SKY, lw=0)
    axes.plot(weights["mean"].to_numpy(), color=BLUE, linewidth=0.5)
    axes.set(xlabel="column", ylabel="weight")
    caption = (
        "Each weight with its 95% interval. The rows settle sums of weights, and hardly any one."
    )
    return Exhibit("The weights", caption, figure)


@dataclass(frozen=True)
class _Section:
    """The fitted surface along one column, with the others held at typical values."""

    column: str
    grid: pd.DataFrame
    grid_x: Array
    row_x: Array
    row_y: Array
    moves: Array
    """How each row of the design changes when its other columns take the typical values."""
    ticks: list[str]

    @classmethod
    def through(cls, posterior: RegressionPosterior, rows: Chunk) -> "_Section":
        design, observed = posterior.design, posterior.model.observed(rows)
        frame = rows.to_frame(design.given_columns)
        categories = {levels.column for levels in design.levels.values()}
        numeric = [name for name in frame if name not in categories and rows.is_numeric(name)]
        typical = {
            name: np.sort(values)[len(values) // 2] if name in numeric else values.mode()[0]
            for name, values in frame.items()
        }
        measured = [name for name in numeric if frame[name].nunique() > 2]
        if measured:
            column = max(measured, key=lambda name: _association(rows.numbers(name), observed))
            row_x, ticks = rows.numbers(column), []
            values = grid_x = np.linspace(row_x.min(), row_x.max(), 120)
        else:
            column = design.given_columns[0]
            levels, codes = rows.labels(column)
            shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LABELS])
            ticks = [levels.names[code] for code in shown]
            row_x = np.where(np.isin(codes, shown), np.searchsorted(shown, codes), np.nan)
            # Each label gets a short level stretch, and NaN lifts the pen between them.
            grid_x = np.add.outer(np.arange(len(shown)), [-0.35, 0.35, np.nan]).ravel()
            values = levels.take(np.repeat(shown, 3))
        moved = pd.DataFrame(typical | {column: frame[column]})
        moves = _design_matrix(posterior, moved) - _design_matrix(posterior, frame)
        grid = pd.DataFrame(typical | {column: values})
        return cls(column, grid, grid_x, row_x, observed, moves, ticks)


def _arrival(
    posterior: RegressionPosterior, rows: Chunk, section: _Section, rng: np.random.Generator
) -> Exhibit:
    stages = [*_early_fits(posterior, rows), posterior]
    figure, grid = panels(len(stages), 2, height=2.7, sharex=True, sharey=True)
    for stage, axes in zip(stages, grid, strict=True):
        reach = _draw_stage(axes, stage, section, rng)
    margin = 0.3 * np.ptp(reach) or 1
    axes.set_ylim(reach.min() - margin, reach.max() + margin)
    figure.supxlabel(literal(section.column), fontsize="medium")
    figure.supylabel(literal(posterior.model.response), fontsize="medium")
    caption = (
        f"Each panel has {_LINES} fits drawn from the posterior, and the band that holds a new "
        "observation with probability 95%. As rows arrive, in a random order, the fits gather; the "
        "band narrows only to the width of the noise."
    )
    if section.grid.shape[1] > 1:
        caption += (
            " The other columns are held at their median or commonest value, and each point is "
            "moved by that panel's fit to those values."
        )
    if len(rows) < posterior.rows:
        caption += f" {len(rows)} of the rows are shown."
    return Exhibit("The fit as the data arrive", caption, figure)


def _early_fits(posterior: RegressionPosterior, rows: Chunk) -> list[RegressionPosterior]:
    """Up to three posteriors on the way. An improper prior has none until the rows determine it."""
    model, weights = posterior.model, len(posterior.design.labels)
    if posterior.prior is None:
        counts = [weights + 2, 2 * weights + 6, 6 * weights + 18]
    else:
        counts = [0, 2, 2 * weights + 4]
    fits = []
    for count in (count for count in counts if count < len(rows)):
        digest = Digest(model.statistics(rows.take(slice(0, count))), count)
        with suppress(InputError), quietly():
            fits.append(model.posterior(digest))
    return fits


def _draw_stage(
    axes: Any, stage: RegressionPosterior, section: _Section, rng: np.random.Generator
) -> Array:
    """Returns the heights of the points and of the band's edges."""
    band = stage.predict_rows(Chunk.of_checked(section.grid), 0.95)
    axes.fill_between(section.grid_x, band["lower"], band["upper"], color=SKY, alpha=0.25, lw=0)
    fits = _design_matrix(stage, section.grid) @ stage.draw(_LINES, rng)["w"].T
    axes.plot(section.grid_x, fits, color=BLUE, alpha=0.55, linewidth=0.8)
    moved = section.row_y + section.moves @ stage.solution.weights
    x, y = section.row_x[: stage.rows], moved[: stage.rows]
    axes.plot(x, y, "o", color=BLACK, markersize=4 if len(x) < 50 else 1.8)
    axes.set_title(f"{stage.rows:,} rows" if stage.rows else "the prior")
    if section.ticks:
        labels = [literal(tick) for tick in section.ticks]
        axes.set_xticks(range(len(labels)), labels, rotation=30 * (len(labels) > 3))
    return np.concatenate([y, band["lower"], band["upper"]])


def _design_matrix(posterior: RegressionPosterior, frame: pd.DataFrame) -> Array:
    return posterior.design.matrix(Chunk.of_checked(frame), response=False)[:, :-1]


def _association(x: Array, y: Array) -> float:
    """Proportional to the size of the correlation."""
    return float(abs((x - x.mean()) @ (y - y.mean())) / x.std())
