"""The posterior of the revenue a visitor."""

import numpy as np
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import PALETTE, literal, subplots
from .exact import RevenuePosterior


def exhibits(posterior: RevenuePosterior) -> list[Exhibit]:
    theta, amount = posterior.parameters
    shown = np.sort(np.argsort(-posterior.compared_means)[: len(PALETTE) - 1])
    figure, axes = subplots()
    curves = []
    for group in shown:
        chances = theta.marginal(group).ppf((np.arange(400) + 0.5) / 400)
        sale = amount.marginal(group)
        grid = np.linspace(chances[1] * sale.ppf(0.005), chances[-2] * sale.ppf(0.98), 200)
        shape, scale = posterior.cheapness.shape[group], posterior.cheapness.rate[group]
        density = stats.invgamma.pdf(grid[:, None], shape, scale=scale * chances).mean(axis=1)
        curves += axes.plot(grid, density)
        axes.fill_between(grid, density, alpha=0.15, color=curves[-1].get_color())
    axes.set(xlabel=f"mean of {literal(posterior.model.target)}", ylabel="density", ylim=(0, None))
    if posterior.model.by:
        axes.legend(curves, [literal(posterior.groups.names[group]) for group in shown])
    caption = "The posterior density of theta times amount: the mean over all rows, zeros included."
    if len(shown) < len(posterior.groups):
        caption += f" These are the {len(shown)} highest of {len(posterior.groups):,} groups."
    return [Exhibit("Revenue a visitor", caption, figure)]
