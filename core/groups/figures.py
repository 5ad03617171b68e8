"""The picture that grouped models share."""

import numpy as np

from ..exhibits import Exhibit
from ..exhibits.plotting import GREY, PALETTE, literal, subplots
from .posterior import GroupedPosterior


def group_densities(posterior: GroupedPosterior) -> Exhibit:
    """The first parameter's exact density in each group, beside its prior."""
    parameter = posterior.parameters[0]
    shown = np.sort(np.argsort(-parameter.quantile(0.5))[: len(PALETTE) - 1])
    lower, upper = parameter.quantile(0.001), parameter.quantile(0.999)
    figure, axes = subplots()
    curves, names = [], []
    for entry in shown:
        grid = np.linspace(lower[entry], upper[entry], 200)
        density = parameter.marginal(entry).pdf(grid)
        curves += axes.plot(grid, density)
        axes.fill_between(grid, density, alpha=0.15, color=curves[-1].get_color())
        names.append(literal(posterior.groups.names[entry]) if parameter.coords else "posterior")
    if posterior.prior is not None:
        grid = np.linspace(lower[shown].min(), upper[shown].max(), 200)
        curves += axes.plot(grid, posterior.prior.parameters[0].marginal(0).pdf(grid), "--", c=GREY)
        names.append("prior")
    axes.set(xlabel=parameter.name, ylabel="density", ylim=(0, None))
    axes.legend(curves, names)
    caption = f"The exact posterior density of {parameter.name}"
    if len(shown) < len(posterior.groups):
        caption += f" in the {len(shown)} highest of {len(posterior.groups)} groups"
    elif parameter.coords:
        caption += " in each group. The less two curves overlap, the surer their order"
    return Exhibit(f"What the data say about {parameter.name}", caption + ".", figure)
