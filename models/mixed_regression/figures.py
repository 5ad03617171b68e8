"""Each group's fit beside the rows, and how far pooling drew the groups together."""

from itertools import cycle

import numpy as np

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, BLUE, PALETTE, literal, name_rows, panels, subplots
from .posterior import MixedPosterior

_MOST_GROUPS, _MOST_ROWS = 25, 1_500


def exhibits(posterior: MixedPosterior) -> list[Exhibit]:
    return [*_lines(posterior), _values(posterior)]


def _lines(posterior: MixedPosterior) -> list[Exhibit]:
    """Only where one number and the groups are all that a row is predicted from."""
    model, chunk = posterior.model, posterior.statistics.chunk
    read = model.predictors
    if len(read) != 1 or len(posterior.groupings) > 1 or not chunk.is_numeric(name := read.pop()):
        return []
    shown = np.flatnonzero(posterior.cases.groups[:, 0] < _MOST_GROUPS)[:_MOST_ROWS]
    shown = shown[np.argsort(chunk.numbers(name)[shown])]
    cases, x = posterior.cases.take(shown), chunk.numbers(name)[shown]
    means = {each.name: each.mean_and_sd()[0] for each in posterior.parameters}
    shared, codes = cases.X @ means["w"], cases.groups[:, 0]
    values = np.column_stack([means[effect.u] for effect in posterior.effects])
    fitted = shared + (cases.Z * values[codes]).sum(axis=1)
    figure, axes = subplots(height=3.8)
    for group, colour in zip(np.unique(codes), cycle(PALETTE[:6])):
        own = codes == group
        axes.plot(x[own], cases.response[own], ".", color=colour, alpha=0.4)
        axes.plot(x[own], fitted[own], color=colour, linewidth=1)
    axes.plot(x, shared, color=BLACK, linewidth=3, label="a typical group")
    axes.set(xlabel=literal(name), ylabel=literal(model.response))
    axes.legend()
    caption = (
        f"The rows and posterior mean fits of {len(np.unique(codes))} groups. Each group's fit is "
        "drawn towards the typical one, the more so the less its own rows say."
    )
    return [Exhibit("A fit for each group", caption, figure)]


def _values(posterior: MixedPosterior) -> Exhibit:
    summary, effects = posterior.summary(), posterior.effects
    figure, grid = panels(len(effects), 2, 4.2)
    for axes, effect in zip(grid, effects, strict=True):
        parameter = posterior.parameter(effect.u)
        rows = summary.loc[parameter.labels].set_axis(parameter.coords[effect.dim])
        picks = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_GROUPS)).astype(int)
        rows = rows.sort_values("mean", ascending=False).iloc[picks]
        axes.axvline(0, color=BLACK, linewidth=0.5)
        axes.hlines(range(len(rows)), rows["lower"], rows["upper"], color=BLUE)
        axes.plot(rows["mean"], range(len(rows)), "o", color=BLUE, markersize=4)
        name_rows(axes, rows.index, 20, fontsize=8)
        axes.set(title=literal(f"{effect.term} by {':'.join(effect.by)}"))
    caption = (
        "How far each group lies from the typical one: posterior means and 95% intervals, for up "
        f"to {_MOST_GROUPS} groups spread over the whole range."
    )
    return Exhibit("The groups' values", caption, figure)
