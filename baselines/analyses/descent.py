"""Three descents, and the exact solution that they head for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, GREY, PALETTE, literal, subplots
from ...core.types import Array, Seed
from ..dataset import Dataset
from ..descent import GradientDescentRegressor
from ..neighbours import scaler_of
from . import Analysis

_TITLES = {
    "batch": "batch",
    "stochastic_constant": "stochastic, constant rate",
    "stochastic_decaying": "stochastic, decaying rate",
}


def analyse(
    data: Dataset,
    penalty: float = 0,
    rate: float | None = None,
    stochastic_rate: float | None = None,
    max_iter: int | None = None,
    random_seed: Seed = 0,
) -> Analysis:
    X, y = data.X.to_numpy(), data.y
    by_row = GradientDescentRegressor(
        penalty, method="stochastic", rate=stochastic_rate, random_seed=random_seed
    )
    descents = {
        "batch": GradientDescentRegressor(penalty, rate=rate, max_iter=max_iter).fit(X, y),
        "stochastic_constant": clone(by_row).fit(X, y),
        "stochastic_decaying": clone(by_row).set_params(schedule="decaying").fit(X, y),
    }
    exact = _exact_solution(X, y, penalty)
    distances = {name: _distances(each.path_ - exact, X, y) for name, each in descents.items()}
    table = pd.DataFrame(
        {"exact": exact} | {name: each.path_[-1] for name, each in descents.items()},
        index=["Intercept", *data.X.columns],
    )
    facts = {
        name: {"rate": each.rate_, "steps": each.path_steps_[-1], "distance": distances[name][-1]}
        for name, each in descents.items()
    }
    endings = "; ".join(
        f"{_TITLES[name]}, {fact['distance']:.2g} after {fact['steps']:,} steps from a rate of "
        f"{fact['rate']:.3g}"
        for name, fact in facts.items()
    )
    conclusion = f"Distance from the exact fit, in standard deviations of the target: {endings}."
    return Analysis(
        conclusion,
        {"rows": len(X), **facts},
        table,
        lambda: [
            _paths(descents, table["exact"], X, penalty),
            _convergence(descents, distances, conclusion),
            Exhibit("Weights", "Where each descent ended, in the data's units.", table=table),
        ],
        descents,
    )


def _exact_solution(X: Array, y: Array, penalty: float) -> Array:
    """Least squares, with the penalty as further rows. Ties go where descent from zero goes."""
    scaler = scaler_of(X, standardize=True)
    design = np.vstack([scaler.transform(X), np.diag(np.sqrt(penalty) / scaler.scale_)])
    slopes = np.linalg.lstsq(design, np.pad(y - y.mean(), (0, X.shape[1])))[0] / scaler.scale_
    return np.append(y.mean() - scaler.mean_ @ slopes, slopes)


def _distances(errors: Array, X: Array, y: Array) -> Array:
    """The root mean square change in the fitted values that each error in the weights makes."""
    root = np.linalg.qr(np.column_stack([np.ones(len(X)), X]), mode="r") / np.sqrt(len(X))
    return np.asarray(np.linalg.norm(errors @ root.T, axis=1) / (y.std() or 1))


def _paths(descents: Mapping[str, Any], exact: pd.Series, X: Array, penalty: float) -> Exhibit:
    pair = [1, 2] if X.shape[1] > 1 else [0, 1]
    design = np.column_stack([np.ones(len(X)), X])[:, pair]
    # Between two slopes, the intercept follows them.
    curvature = np.cov(design.T, ddof=0) if pair[0] else design.T @ design / len(X)
    curvature += np.diag(np.sign(pair)) * penalty / len(X)
    goal = exact.to_numpy()[pair]

    figure, panels = subplots(1, 3, sharex=True, sharey=True, height=2.9)
    for axes, (name, descent), colour in zip(panels, descents.items(), PALETTE, strict=False):
        axes.plot(*descent.path_[:, pair].T, ".-", color=colour, linewidth=0.4, markersize=2)
        axes.plot(*goal, "+", color=BLACK, markersize=11)
        axes.set_title(_TITLES[name])
    grid = np.meshgrid(*(np.linspace(low, high, 80) for low, high in axes.viewLim.get_points().T))
    offsets = np.dstack(grid) - goal
    heights = np.sqrt(np.abs(np.sum(offsets @ curvature * offsets, axis=-1)))
    for axes in panels:
        axes.contour(*grid, heights, 9, colors=GREY, linewidths=0.4, zorder=0)
    across, up = (literal(exact.index[position]) for position in pair)
    panels[1].set_xlabel(f"weight of {across}")
    panels[0].set_ylabel(f"weight of {up}")
    caption = (
        "Paths over the contours of the loss, towards the exact solution at the cross. Batch "
        "descent follows the gradient of all rows. Stochastic descent follows one row at a time, "
        "and each row pulls its own way."
    )
    return Exhibit("The paths", caption, figure)


def _convergence(
    descents: Mapping[str, Any], distances: Mapping[str, Array], conclusion: str
) -> Exhibit:
    figure, axes = subplots()
    for name, descent in descents.items():
        shown = np.maximum(distances[name][1:], np.finfo(float).eps)
        axes.loglog(descent.path_steps_[1:], shown, ".-", lw=0.8, ms=1.5, label=_TITLES[name])
    axes.set(xlabel="step", ylabel="distance from the exact fit")
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 1e-7))
    axes.legend()
    caption = (
        "At a constant rate, stochastic descent keeps wandering at a distance that the rate sets. "
        f"At a rate that decays as 1/step, it settles. {conclusion}"
    )
    return Exhibit("Wandering and settling", caption, figure)
