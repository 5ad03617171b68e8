"""The pictures that grouped models share."""

import numpy as np

from ..exhibits import Exhibit
from ..exhibits.plotting import BLUE, GREY, PALETTE, RED, literal, subplots
from .population import MEAN, Population
from .posterior import GroupedPosterior

_MOST_SHOWN, _MOST_NAMED = 100, 20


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


def shrinkage(posterior: Population, centre: float = 0.0) -> Exhibit:
    """Each group's own estimate beside its pooled one. Its amounts are measured from `centre`."""
    parameter, seen = posterior.parameters[0], np.flatnonzero(posterior.sizes > 0)
    means = parameter.mean_and_sd()[0]
    even = np.linspace(0, len(seen) - 1, min(len(seen), _MOST_SHOWN)).round().astype(int)
    shown, places = seen[means[seen].argsort()][even], np.arange(len(even))
    figure, axes = subplots()
    ends = parameter.family.interval(0.95, entry=shown)
    axes.vlines(places, *ends, color=BLUE, alpha=0.4)
    axes.plot(places, means[shown], "o", color=BLUE, ms=4, label="pooled, with its 95% interval")
    alone = centre + posterior.amounts[shown] / posterior.sizes[shown]
    axes.plot(places, alone, "x", color=RED, ms=5, label="the group's rows alone")
    mean = posterior.parameter(MEAN).mean_and_sd()[0].item()
    axes.axhline(mean, ls="--", color=GREY, label="the population's mean")
    named = places[: len(places) * (len(places) <= _MOST_NAMED)]
    axes.set_xticks(named, [literal(str(posterior.groups.labels[at])[:12]) for at in shown[named]])
    axes.set(xlabel=f"{literal(posterior.groups.column)}, in order", ylabel=parameter.name)
    axes.legend()
    caption = "Pooling pulls each group towards the population, the farther the less data it has."
    if len(shown) < len(seen):
        caption += f" These are {len(shown)} of {len(seen):,} groups, evenly spaced in rank."
    return Exhibit("How far each group is pulled", caption, figure)
