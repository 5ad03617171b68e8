"""Kernel and nearest-neighbour densities, beside a Bayesian normal."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLUE, GREEN, GREY, RED, literal, subplots
from ...core.tables.sources import open_table
from ...core.types import Array, Frozen, Source
from ..dataset import complete_rows
from ..density import KernelDensity, KNNDensity
from . import Analysis

_MOST_COLUMNS_DRAWN = 4
_MOST_ROWS_DRAWN = 500


def analyse(
    table: Source,
    columns: Sequence[str] | None = None,
    width: float | None = None,
    k: int | None = None,
) -> Analysis:
    """The joint density of the columns, by default the numeric ones. Several are standardized."""
    rows = open_table(table).whole()
    filled = (name for name in rows.header.other_than() if not rows.missing(name).all())
    columns = list(dict.fromkeys(columns or filter(rows.is_numeric, filled)))
    if not columns:
        raise InputError(
            f"A density needs a column with numbers, and {rows.header.source} has none."
        )
    X = pd.DataFrame(complete_rows(rows, columns).matrix(columns), columns=columns)
    constant = X.columns[X.nunique() == 1]
    if len(constant):
        raise InputError(
            f"Column {constant[0]!r} has one value only, so it has no density. Name others with "
            "--columns."
        )
    several = len(columns) > 1
    kernel = KernelDensity(width, standardize=several).fit(X)
    neighbours = KNNDensity(k, standardize=several).fit(X)
    estimators = {"kernel": kernel, "knn": neighbours}

    score = kernel.loo_score(kernel.width_)[0]
    conclusion = (
        f"The kernel's width is {kernel.width_:.4g}{' standard deviations' * several}, "
        f"{'as given' if width else 'chosen by leave-one-out likelihood'}, with a mean left-out "
        f"log density of {score:.4g}. The neighbour density uses k = {neighbours.k_}."
    )
    sd = X.std(ddof=0)
    return Analysis(
        conclusion,
        {"rows": len(X), "width": kernel.width_, "loo_log_density": score, "k": neighbours.k_},
        pd.DataFrame({"mean": X.mean(), "sd": sd, "width": kernel.width_ * (sd if several else 1)}),
        lambda: [
            _by_column(X, estimators),
            _likelihood_by_width(kernel, conclusion),
            *([_pair(X.iloc[:, :2], kernel)] if several else []),
        ],
        estimators,
    )


def bayesian_normal(x: Array) -> Frozen:
    """The posterior predictive of a normal with unknown mean and variance, reference prior."""
    return stats.t(len(x) - 1, x.mean(), x.std(ddof=1) * np.sqrt(1 + 1 / len(x)))


def _by_column(X: pd.DataFrame, estimators: Mapping[str, Any]) -> Exhibit:
    names = X.columns[:_MOST_COLUMNS_DRAWN]
    figure, panels = subplots(len(names), height=3.4 if len(names) == 1 else 2.2, squeeze=False)
    for name, axes in zip(names, panels[:, 0], strict=True):
        x, grid = X[name].to_numpy(), _span(X[name], 400)
        # A Gaussian kernel density's marginal is the kernel density of the same width.
        kernel = clone(estimators["kernel"]).set_params(width=estimators["kernel"].width_)
        knn = clone(estimators["knn"]).set_params(k=estimators["knn"].k_)
        kernel, knn = (
            np.exp(each.fit(x[:, None]).score_samples(grid[:, None])) for each in (kernel, knn)
        )
        axes.hist(x, 28, density=True, color=GREY, alpha=0.3, label="data")
        axes.plot(grid, knn, color=GREEN, linewidth=0.8, label="k nearest neighbours")
        axes.plot(grid, kernel, color=BLUE, linewidth=2, label="kernel")
        axes.plot(grid, bayesian_normal(x).pdf(grid), "--", color=RED, label="Bayesian normal")
        axes.set(xlabel=literal(name), ylabel="density")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    caption = (
        "The Bayesian normal (the Student-t predictive under the reference prior) has one peak "
        "whatever the data. The kernel density puts a small Gaussian on each row and can have "
        "several. The neighbour density widens its window where rows are sparse; it is spiky and "
        "does not integrate to 1."
    )
    return Exhibit("Three densities", caption, figure)


def _likelihood_by_width(kernel: KernelDensity, conclusion: str) -> Exhibit:
    widths = kernel.width_ * np.geomspace(1 / 4, 8, 21)
    figure, axes = subplots(height=2.6)
    axes.plot(widths, kernel.loo_score(widths))
    axes.axvline(kernel.width_, color=GREY, linewidth=1)
    axes.set(xscale="log", xlabel="kernel width", ylabel="mean left-out log density")
    axes.set_xticks(widths[::4], [f"{width:.3g}" for width in widths[::4]])
    axes.minorticks_off()
    caption = (
        "Each row is scored by the kernels of the rows that differ from it. Narrow kernels miss "
        f"it, and wide ones spread too thin. {conclusion}"
    )
    return Exhibit("Choosing the width", caption, figure)


def _pair(X: pd.DataFrame, joint: KernelDensity) -> Exhibit:
    kernel = KernelDensity(joint.width_, standardize=True).fit(X.to_numpy())
    grid = np.meshgrid(*(_span(X[name], 60) for name in X))
    heights = np.exp(kernel.score_samples(np.dstack(grid).reshape(-1, 2))).reshape(60, 60)
    shown = X.sample(min(len(X), _MOST_ROWS_DRAWN), random_state=0).to_numpy()
    figure, panels = subplots(1, 2, sharex=True, sharey=True)
    clouds = {"the data": shown, "rows drawn from the density": kernel.sample(len(shown), 0)}
    for axes, (title, points) in zip(panels, clouds.items(), strict=True):
        axes.scatter(*points.T, s=5, color=GREY)
        axes.contour(*grid, heights, 6, colors=BLUE, linewidths=0.8)
        axes.set(title=title, xlabel=literal(X.columns[0]))
    panels[0].set_ylabel(literal(X.columns[1]))
    caption = (
        "Contours of the kernel density of the first two columns. To draw from it, pick a row and "
        "add the kernel's noise."
    )
    return Exhibit("Two columns together", caption, figure)


def _span(values: pd.Series, points: int) -> Array:
    margin = 0.15 * (values.max() - values.min())
    return np.linspace(values.min() - margin, values.max() + margin, points)
