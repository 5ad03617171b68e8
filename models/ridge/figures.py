"""Likelihood, prior and posterior in the plane of two weights, and the path between them."""

from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, BLUE, GREEN, RED, literal, subplots
from ...core.types import Array
from ..linear_regression import figures as regression_figures
from ..linear_regression.least_squares import LeastSquares
from ..linear_regression.statistics import triangle_of
from .exact import RidgePosterior
from .path import RidgePath
from .path_figures import coefficient_paths

_ANGLES = np.linspace(0, 2 * np.pi, 200)
_CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


def exhibits(posterior: RidgePosterior) -> list[Exhibit]:
    if posterior.model.is_wide:
        return regression_figures.exhibits(posterior)
    try:
        path = RidgePath(posterior.model, posterior.statistics)
    except InputError:  # The penalty has nothing to act on.
        return []
    weights = path.weights(path.grid(per_decade=10, margin=2)).iloc[:, path.free :]
    paths = coefficient_paths(weights, {"this penalty": posterior.model.penalty})
    contours = [_contours(posterior)] if len(posterior.design.labels) > 1 else []
    return [*contours, paths, *regression_figures.exhibits(posterior)]


def _contours(posterior: RidgePosterior) -> Exhibit:
    pair = _most_held_back(posterior)
    likelihood, prior = _likelihood_of(posterior, pair), posterior.prior_root[np.ix_(pair, pair)]

    def weighed(prior_share: float, with_data: bool = True) -> LeastSquares:
        # A trace of curvature closes the contours of a flat prior or of collinear columns.
        trace = 1e-4 * np.diag(np.diag(likelihood.plus_penalty(prior, np.zeros(2)).root))
        start = likelihood if with_data else LeastSquares(np.zeros((3, 3)), np.zeros(3))
        return start.plus_penalty(np.hypot(prior * prior_share**0.5, trace), np.zeros(2))

    path = np.array([weighed(share).weights for share in np.logspace(-6, 10, 200)]).T
    mode, spreads = weighed(1).weights, posterior.sd * weighed(1).gaussian.variances[:, 0] ** 0.5
    figure, (whole, close) = subplots(1, 2, height=3.9)
    for axes in (whole, close):
        _ellipses(axes, weighed(0), posterior.sd, "likelihood", color=RED, linestyle="--")
        _ellipses(axes, weighed(1, False), posterior.sd, "prior", color=GREEN, linestyle=":")
        _ellipses(axes, weighed(1), posterior.sd, "posterior", color=BLUE)
        axes.plot(*path, color=BLACK, linewidth=1, label="ridge path")
        axes.set_xlabel(literal(f"w[{posterior.design.labels[pair[0]]}]"))
    whole.set_ylabel(literal(f"w[{posterior.design.labels[pair[1]]}]"))
    _frame(whole, path.min(axis=1) - 5 * spreads, path.max(axis=1) + 5 * spreads, "the whole path")
    _frame(close, mode - 3 * spreads, mode + 3 * spreads, "near the posterior")
    figure.legend(*whole.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    caption = (
        "Contours at one and two standard deviations. The posterior is the product of the other "
        "two, and its mode is the ridge estimate. As the penalty on these weights grows from "
        "zero, the mode leaves the likelihood's peak along the path, first in the direction in "
        "which the data say least."
    )
    if len(posterior.design.labels) > 2:
        caption += (
            " These are the two weights that the penalty holds back most; the others are "
            "integrated out under their prior."
        )
    return Exhibit("Likelihood, prior and posterior", caption, figure)


def _most_held_back(posterior: RidgePosterior) -> Array:
    """To first order, the weights that a change of penalty moves by the most posterior sds."""
    w, penalties = posterior.solution.gaussian, np.diag(posterior.prior_root) ** 2
    drift = w.spread @ (w.spread.T @ (penalties * w.mean[:, 0]))
    pull = np.where(penalties > 0, np.abs(drift) / np.sqrt(w.variances[:, 0]), -1)
    return np.sort(np.argsort(pull)[-2:])


def _likelihood_of(posterior: RidgePosterior, pair: Array) -> LeastSquares:
    """The last rows of a triangle are what remains when the earlier columns are integrated out."""
    size, other_priors = len(posterior.design.labels), posterior.prior_root.copy()
    other_priors[pair] = 0
    rows = LeastSquares.of(posterior.statistics, posterior.design.has_intercept)
    rows = rows.plus_penalty(other_priors, np.zeros(size))
    order = [*np.setdiff1d(np.arange(size), pair), *pair, size]
    return LeastSquares(triangle_of(rows.rows[:, order])[-3:, -3:], np.zeros(3))


def _ellipses(axes: Any, shape: LeastSquares, sd: float, label: str, **style: Any) -> None:
    for radius in (1, 2):
        outline = shape.gaussian.mean + radius * sd * shape.gaussian.spread @ _CIRCLE
        axes.plot(*outline, linewidth=1.3, label=label if radius == 1 else None, **style)
    axes.plot(*shape.weights, "o", color=style["color"], markersize=4, zorder=3)


def _frame(axes: Any, low: Array, high: Array, title: str) -> None:
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), title=title)
