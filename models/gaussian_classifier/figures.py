"""Decision regions, class ellipses and generated rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from scipy import stats

from ...core.classifiers.posterior import ClassifierPosterior
from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import PALETTE, literal, subplots
from ...core.statistics.data_scale import DataScale
from ...core.statistics.moments import Moments
from ...core.tables.chunk import Chunk
from ...core.types import Array

_MARKERS, _MOST_IN_LEGEND, _GRID, _GENERATED = "os^Dv", 12, 160, 300
_RADIUS = stats.chi2.ppf(0.95, 2) ** 0.5


def exhibits(posterior: ClassifierPosterior) -> list[Exhibit]:
    return gaussian_exhibits(posterior, posterior.model.features, posterior.statistics)


def gaussian_exhibits(
    posterior: ClassifierPosterior, names: Sequence[str], moments: Moments
) -> list[Exhibit]:
    """Pictures of the two numeric features whose class means lie farthest apart, or of the one."""
    scale = DataScale.of(moments)
    between = (moments.count * moments.gap_from(scale.centre) ** 2).sum(axis=0)
    varying = np.flatnonzero(between + moments.squares.sum(axis=0) > 0)
    shown = np.sort(varying[np.argsort(-(between / scale.variance)[varying], kind="stable")[:2]])
    if not len(shown):
        return []
    sd = np.sqrt(scale.variance[shown])
    means = moments.determined_mean[:, shown]
    low, high = np.nanmin(means, axis=0) - 3.5 * sd, np.nanmax(means, axis=0) + 3.5 * sd
    pair = [names[j] for j in shown]
    if posterior.preview is not None:
        values = posterior.preview.matrix(pair)
        low = np.fmin(low, np.fmin.reduce(values) - sd / 2)
        high = np.fmax(high, np.fmax.reduce(values) + sd / 2)
    grids = np.linspace(low, high, _GRID).T
    if len(shown) == 1:
        return [_densities(posterior, pair[0], grids[0])]
    return [_regions(posterior, pair, shown, grids), _generated(posterior, pair, grids)]


def _regions(
    posterior: ClassifierPosterior, pair: list[str], shown: Array, grids: Array
) -> Exhibit:
    x, y = np.meshgrid(*grids)
    joint = posterior.log_joint(Chunk(pd.DataFrame({pair[0]: x.ravel(), pair[1]: y.ravel()})))
    figure, axes = subplots(height=4.8)
    runner_up = np.sort(joint, axis=0)[-2] if len(joint) > 1 else joint[0] - 1
    for k in np.unique(joint.argmax(axis=0)):
        lead = joint[k] - np.where(joint[k] > runner_up, runner_up, joint.max(axis=0))
        colours = ListedColormap([class_look(k)["color"]])
        axes.contourf(x, y, lead.reshape(x.shape), [0, lead.max() + 1], cmap=colours, alpha=0.13)
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = _RADIUS * np.stack([np.cos(angles), np.sin(angles)])
    for k, (mean, covariance) in enumerate(_mean_gaussians(posterior, shown)):
        if posterior.class_weights.counts[k] and np.isfinite(covariance).all():
            outline = mean[:, None] + np.linalg.cholesky(covariance) @ circle
            axes.plot(*outline, color=class_look(k)["color"], linewidth=1.3)
    if posterior.preview is not None:
        _scatter(axes, posterior, posterior.preview, pair)
    _finish(figure, [axes], posterior, pair, grids)
    caption = (
        "Shading shows the most probable class under the posterior predictive. Each ellipse "
        "holds 95% of its class's Gaussian, at the posterior mean of its parameters."
    )
    if len(posterior.model.features) > 2:
        caption += " The features that are not shown are integrated out."
    return Exhibit("Decision regions and class ellipses", caption, figure)


def _generated(posterior: ClassifierPosterior, pair: list[str], grids: Array) -> Exhibit:
    scalars = sum(np.prod(parameter.shape) for parameter in posterior.parameters)
    rows = int(np.clip(min(posterior.rows, 20_000_000 // scalars), 30, _GENERATED))
    panels = {"generated": Chunk.of_checked(posterior.simulate(rows, random_seed=0))}
    if posterior.preview is not None:
        panels = {"observed": posterior.preview} | panels
    figure, grid = subplots(1, len(panels), height=3.6, sharex=True, sharey=True, squeeze=False)
    for axes, (title, chunk) in zip(grid[0], panels.items(), strict=True):
        _scatter(axes, posterior, chunk, pair)
        axes.set_title(title)
    _finish(figure, grid[0], posterior, pair, grids)
    caption = (
        f"{rows} new labelled rows, each from its own draw of the parameters. Where they look "
        "unlike the observed ones, the model misses something."
    )
    return Exhibit("Generated rows", caption, figure)


def _densities(posterior: ClassifierPosterior, name: str, grid: Array) -> Exhibit:
    figure, axes = subplots()
    for k, joint in enumerate(np.exp(posterior.log_joint(Chunk(pd.DataFrame({name: grid}))))):
        axes.plot(grid, joint, markevery=[int(joint.argmax())], **class_look(k))
    axes.set(xlabel=literal(name), ylabel="density", ylim=(0, None))
    class_legend(figure, posterior)
    caption = (
        "Each class's predictive density times its share. The highest curve is the prediction, "
        "and the boundaries lie where curves cross."
    )
    return Exhibit("The classes along one feature", caption, figure)


def _mean_gaussians(posterior: ClassifierPosterior, shown: Array) -> list[tuple[Array, Array]]:
    _, mu, spread, *_ = posterior.parameters
    means, matrices = mu.arguments["loc"][:, shown], spread.mean_and_sd()[0].reshape(spread.shape)
    if "paired" in spread.coords:
        matrices = np.broadcast_to(matrices[..., shown, :][..., shown], (len(means), 2, 2))
    else:
        matrices = np.stack([np.diag(variances) for variances in matrices[:, shown]])
    return list(zip(means, matrices, strict=True))


def _scatter(axes: Any, posterior: ClassifierPosterior, chunk: Chunk, pair: list[str]) -> None:
    values, codes = chunk.matrix(pair), chunk.codes(posterior.classes)
    for k in np.unique(codes):
        axes.plot(
            *values[codes == k].T, linestyle="", markersize=3.5, alpha=0.7, mew=0, **class_look(k)
        )


def _finish(
    figure: Any,
    panels: Sequence[Any],
    posterior: ClassifierPosterior,
    pair: list[str],
    grids: Array,
) -> None:
    for axes in panels:
        axes.set(xlabel=literal(pair[0]), xlim=grids[0, [0, -1]], ylim=grids[1, [0, -1]])
    panels[0].set_ylabel(literal(pair[1]))
    class_legend(figure, posterior)


def class_legend(figure: Any, posterior: ClassifierPosterior) -> None:
    names = posterior.classes.names
    if len(names) <= _MOST_IN_LEGEND:
        handles = [Line2D([], [], linestyle="", **class_look(k)) for k in range(len(names))]
        labels = [literal(name[:24]) for name in names]
        figure.legend(handles, labels, loc="outside upper center", ncols=4)


def class_look(k: int) -> dict[str, Any]:
    return {"color": PALETTE[k % len(PALETTE)], "marker": _MARKERS[k % len(_MARKERS)]}
