"""The joint posterior of a mean and a variance, and the predictive over the data."""

import numpy as np
import pandas as pd

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLUE, PALETTE, RED, literal, subplots
from ...core.groups.figures import group_densities, shrinkage
from .exact import NormalPosterior
from .pooled import PooledMeans


def exhibits(posterior: NormalPosterior | PooledMeans) -> list[Exhibit]:
    if isinstance(posterior, PooledMeans):
        return [
            shrinkage(posterior, posterior.centre)
            if posterior.model.pool
            else group_densities(posterior)
        ]
    one_joint = posterior.model.by is None and posterior.model.noise_sd is None
    return [_joint(posterior) if one_joint else group_densities(posterior), _predictive(posterior)]


def _joint(posterior: NormalPosterior) -> Exhibit:
    joint, peak = posterior.distribution, posterior.estimate("map")
    # Far enough for the density to fall to 1% of its peak, however heavy its tails.
    fall = np.log(100) / (joint.shape + 1.5)
    reach = np.sqrt(2 * joint.scale / joint.precision * np.expm1(fall))
    mu, sigma2 = np.meshgrid(
        peak["mu"] + np.linspace(-reach, reach, 120),
        peak["sigma2"] * np.exp(np.linspace(-np.sqrt(2 * fall), np.sqrt(2 * fall) + fall / 2, 120)),
    )
    height = joint.logpdf(mu, sigma2)
    figure, axes = subplots()
    axes.contourf(
        mu, sigma2, np.exp(height - height.max()), [0.02, 0.1, 0.3, 0.6, 1], cmap="Blues", vmax=1.5
    )
    marks = (("ml", "x", RED, "maximum likelihood"), ("map", "o", BLUE, "joint mode (MAP)"))
    for kind, marker, colour, label in marks:
        point = posterior.estimate(kind)
        axes.plot(point["mu"], point["sigma2"], marker, color=colour, label=label)
    axes.set(xlabel="mu", ylabel="sigma2")
    axes.legend()
    caption = (
        "The joint density, shaded at 2%, 10%, 30% and 60% of its peak. The larger the variance, "
        "the less the data pin down the mean; averaging over it gives the mean a Student-t."
    )
    return Exhibit("Mean and variance together", caption, figure)


def _predictive(posterior: NormalPosterior) -> Exhibit:
    model, groups, preview = posterior.model, posterior.groups, posterior.preview
    shown = np.sort(np.argsort(-posterior.statistics.count[:, 0])[: len(PALETTE) - 1])
    figure, axes = subplots()
    curves = []
    for group, colour in zip(shown, PALETTE, strict=False):
        design = {model.by: [groups.labels[group]]} if model.by else {model.target: [0.0]}
        ends = posterior.predict(design, 0.99)
        grid = np.linspace(ends["lower"][0], ends["upper"][0], 200)
        rows = pd.DataFrame(design).loc[[0] * len(grid)].assign(**{model.target: grid})
        curves += axes.plot(grid, np.exp(posterior.log_predictive(rows)), color=colour)
        if preview is not None:
            values, codes = posterior.rows_of(preview)
            own = values[codes == group]
            if len(np.unique(own)) > 2:
                axes.hist(own, "sturges", density=True, color=colour, alpha=0.2)
    axes.set(xlabel=literal(model.target), ylabel="density", ylim=(0, None))
    if model.by:
        axes.legend(curves, [literal(groups.names[group]) for group in shown])
    caption = "The predictive density of one more measurement"
    if len(shown) < len(groups):
        caption += f" in the {len(shown)} largest of {len(groups)} groups"
    if preview is not None:
        caption += ", over a histogram of the data. Skew or a second peak means a poor fit"
    return Exhibit("The next measurement", caption + ".", figure)
