"""ArviZ's view of the chains, each part with how to read it and whether it is healthy."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats

from ..core.exhibits import Exhibit
from ..core.exhibits.plotting import BLUE, GREY, PALETTE, RED, literal, name_rows, subplots
from ..core.types import Array
from .panels import Health, Panel, panel, sketch_panel
from .scalars import Scalar, varied
from .sketches import Sketch

_HIGHEST_RHAT, _LOWEST_ESS, _LOWEST_BFMI = 1.01, 400, 0.3
_MOST_TRACED, _MOST_RANKED, _MOST_TRACED_DRAWS, _MOST_PLOTTED_CHAINS = 2, 4, 500, 8
_FEWEST_DRAWS, _MOST_RANKED_DRAWS = 20, 500
_MOST_SUMMARISED, _MOST_NAMED_STATES, _BAND_SDS = 2_000, 8, 3.5
_RANKS = np.linspace(0, 1, 101)
_SUMMARY_COLUMNS = ["mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "r_hat"]


class Diagnostics:
    def __init__(
        self, scalars: Sequence[Scalar], draws: xr.DataTree, passed: bool, most: int | None = None
    ) -> None:
        self._all = len(scalars)
        self._scalars = varied(scalars, most or _MOST_SUMMARISED)
        self._passed = passed
        self._draws = draws
        self._statistics: Any = draws.children.get("sample_stats", {})

    def summary(self) -> Panel:
        table = self._table.round({"ess_bulk": 0, "ess_tail": 0, "r_hat": 3})
        caption = (
            "R-hat compares the chains with each other, and is 1 when they agree. ESS is how many "
            "independent draws the chains are worth, in the bulk and in the tails. MCSE is the "
            "Monte Carlo error that is left in an estimate. The verdict's ESS is another estimate, "
            "often lower: it takes the worse of the draws' location and their spread, and it "
            "covers every scalar."
        )
        if any(each.states for each in self._scalars):
            caption += " A state has no mean or sd; its probability is in the table above."
        if len(table) < self._all:
            caption += f" This table covers {len(table):,} of the {self._all:,} scalars."
        if len(table) > 15:
            table = table.sort_values("r_hat", ascending=False, na_position="first")
            caption += " The highest R-hat comes first."
        return panel(Exhibit("ArviZ summary", caption, table=table), self._precision())

    def trace(self) -> Panel | None:
        shown = self._worst([each for each in self._scalars if each.finite.size], _MOST_TRACED)
        if not shown:
            return None
        figure, grid = subplots(len(shown), height=1.1 + 0.4 / len(shown), squeeze=False)
        visuals = {"trace": {"width": 0.5, "alpha": 0.7}, "title": False, "xlabel": False}
        data = _thinned(shown)
        az.plot_trace(data, plot_collection=_by_chain(data, list(grid.flat)), visuals=visuals)
        for scalar, axes in zip(shown, grid.flat, strict=True):
            axes.set_title(literal(scalar.label, 55))
            axes.locator_params(nbins=3)
            if 0 < len(scalar.states) <= _MOST_NAMED_STATES:
                name_rows(axes, scalar.states, 16)
        axes.set_xlabel("draw")
        caption = (
            "The draws in their order, a colour a chain. Healthy chains overlap in one even band, "
            "with no drift and no flat stretch."
        )
        if any(len(each.states) > _MOST_NAMED_STATES for each in shown):
            caption += " States are numbered in their order, from 0."
        return panel(Exhibit("Trace", caption + self._choice(shown), figure), self._movement())

    def rank(self) -> Panel | None:
        shown = self._worst([each for each in self._scalars if each.moves], _MOST_RANKED)
        if not shown or len(shown[0].chains) < 2 or shown[0].chains.shape[1] < _FEWEST_DRAWS:
            return None
        sketches = [Sketch(each.label, has_scale=True) for each in shown]
        for scalar, sketch in zip(shown, sketches, strict=True):
            chains = scalar.chains[:_MOST_PLOTTED_CHAINS]
            curves, band = rank_curves(chains, self._table["ess_bulk"][scalar.label])
            sketch.band(_RANKS, -band, band, GREY, 0.25)
            for curve, colour in zip(curves, PALETTE, strict=False):
                sketch.line(_RANKS, curve, colour, 1.1)
        caption = (
            "All draws are ranked together, and each line shows how far one chain's fractional "
            "ranks stray from uniform. Chains that explore the same distribution seldom leave the "
            "grey band; one that keeps to a region of its own arches far out of it."
        )
        return sketch_panel("Rank", caption + self._choice(shown), sketches, self._mixing())

    def energy(self) -> Panel | None:
        if "energy" not in self._statistics:
            return None
        energy = self._statistics["energy"].transpose("chain", "draw", ...).to_numpy()
        if energy.ndim != 2 or energy.shape[1] < _FEWEST_DRAWS or not np.isfinite(energy).all():
            return None
        lowest, sketch = float(np.min(array_stats.bfmi(energy))), Sketch("energy")
        for values, colour in ((energy - energy.mean(), BLUE), (np.diff(energy), RED)):
            x, density = array_stats.kde(values.ravel(), grid_len=128)[:2]
            sketch.band(x, 0, density, colour, 0.2)
            sketch.line(x, density, colour)
        caption = (
            "The energies that the sampler must visit (blue) and the steps that it takes between "
            "them (orange). When the two are about as wide, it reaches the tails easily. BFMI "
            "puts a number on this for each chain."
        )
        reason = f"The lowest BFMI is {lowest:.2f}; it should be above {_LOWEST_BFMI}."
        return sketch_panel("Energy", caption, [sketch], Health(lowest > _LOWEST_BFMI, reason))

    @cached_property
    def _table(self) -> pd.DataFrame:
        values = np.stack([each.chains for each in self._scalars], axis=-1)
        data = xr.Dataset({"x": (("chain", "draw", "scalar"), values)})
        summary = az.summary(data, round_to="none")[_SUMMARY_COLUMNS].astype(float)
        table = pd.DataFrame(summary).set_axis([each.label for each in self._scalars])
        table.loc[[not each.moves for each in self._scalars], _SUMMARY_COLUMNS[2:]] = np.nan
        table.loc[[bool(each.states) for each in self._scalars], _SUMMARY_COLUMNS[:4]] = np.nan
        return table

    @cached_property
    def _moving(self) -> pd.DataFrame:
        return self._table[[each.moves for each in self._scalars]]

    def _precision(self) -> Health:
        broken = [each.label for each in self._scalars if each.finite.size < each.chains.size]
        if broken:
            return Health(False, f"Some draws of {broken[0]} are NaN or infinite.")
        if self._moving.empty:
            return self._constancy()
        lowest = self._moving[["ess_bulk", "ess_tail"]].min(axis=None)
        if np.isnan(lowest):
            return Health(False, "There are too few draws to estimate the ESS.")
        reason = f"The lowest ESS is {lowest:,.0f}; it should be above {_LOWEST_ESS}."
        if len(self._scalars[0].chains) < 2:
            return Health(lowest > _LOWEST_ESS, f"{reason} R-hat needs more than one chain.")
        mixing = self._mixing()
        return Health(lowest > _LOWEST_ESS and mixing.is_good, f"{mixing.reason} {reason}")

    def _constancy(self) -> Health:
        if self._passed:
            return Health(True, "The draws are constant, as the exact posterior expects of them.")
        return Health(False, "No scalar has finite draws that move, so R-hat and ESS say nothing.")

    def _mixing(self) -> Health:
        highest = self._moving["r_hat"].max()
        reason = f"The highest R-hat is {highest:.3f}; it should be at most {_HIGHEST_RHAT}."
        return Health(highest <= _HIGHEST_RHAT, reason)

    def _movement(self) -> Health:
        moving = [each for each in self._scalars if each.moves]
        if not moving:
            return self._constancy()
        stuck = [each.label for each in moving if not np.ptp(each.chains, axis=1).all()]
        if stuck:
            return Health(False, f"A chain of {stuck[0]} stays at one value.")
        lowest = self._moving["ess_bulk"].min()
        total = moving[0].chains.size
        reason = f"The {total:,} draws are worth at least {lowest:,.0f} independent ones"
        reason += "." if lowest > _LOWEST_ESS else f", and {_LOWEST_ESS} are needed."
        if "diverging" not in self._statistics:
            return Health(lowest > _LOWEST_ESS, reason)
        count = int(self._statistics["diverging"].sum())
        return Health(lowest > _LOWEST_ESS and not count, f"{reason} Divergences: {count:,}.")

    def _worst(self, scalars: Sequence[Scalar], most: int) -> list[Scalar]:
        r_hat = self._table["r_hat"].fillna(0)
        return varied(sorted(scalars, key=lambda each: -r_hat[each.label]), most)

    def _choice(self, shown: Sequence[Scalar]) -> str:
        if len(shown) == self._all:
            return ""
        return (
            f" Shown: {len(shown)} of {self._all:,} scalars, each variable's highest R-hat first."
        )


def rank_curves(chains: Array, ess: float) -> tuple[Array, Array]:
    """Each chain's distribution function of ranks less the uniform one, and the band of chance."""
    # Thinned to about independence, at which a wandering line means something.
    kept = np.clip(np.nan_to_num(ess) / len(chains), _FEWEST_DRAWS, _MOST_RANKED_DRAWS)
    chains = chains[:, :: int(np.ceil(chains.shape[1] / kept))]
    # Equal draws take their ranks by lot. In order of storage, the first chain would get the least.
    order = np.lexsort((np.random.default_rng(0).random(chains.size), chains.ravel()))
    ranks = (order.argsort().reshape(chains.shape) + 0.5) / chains.size
    curves = (ranks[..., np.newaxis] <= _RANKS).mean(axis=1) - _RANKS
    variance = _RANKS * (1 - _RANKS) * (1 - 1 / len(chains)) / chains.shape[1]
    return curves, _BAND_SDS * np.sqrt(variance)


def _thinned(scalars: Sequence[Scalar]) -> xr.Dataset:
    """Under plain names, since xarray and ArviZ give a meaning to some characters."""
    chains = [each.chains[:_MOST_PLOTTED_CHAINS] for each in scalars]
    variables = {f"x{at}": (("chain", "draw"), values) for at, values in enumerate(chains)}
    count, length = chains[0].shape
    data = xr.Dataset(variables, {"chain": range(count), "draw": range(1, length + 1)})
    return data.thin(draw=-(-length // _MOST_TRACED_DRAWS))


def _by_chain(data: xr.Dataset, axes: Sequence[Any]) -> Any:
    """Our own axes for ArviZ, one a variable, so that it matches the rest and leaves pyplot be."""
    plots = {name: np.array(each, dtype=object) for name, each in zip(data, axes, strict=True)}
    root = xr.Dataset({"figure": np.array(axes[0].figure, dtype=object)})
    layout = xr.DataTree(root, children={"plot": xr.DataTree(xr.Dataset(plots))})
    aesthetics = {"color": ["chain"], "overlay": ["chain"]}
    return az.PlotCollection(data, layout, aes=aesthetics, backend="matplotlib")
