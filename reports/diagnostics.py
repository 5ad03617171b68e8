"""ArviZ's view of the chains, each part with how to read it and whether it is healthy."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr

from ..core.exhibits import Exhibit
from ..core.exhibits.plotting import GREY, subplots
from .panels import Health, Panel, panel
from .scalars import Scalar, varied
from .small_multiples import titled_axes

_HIGHEST_RHAT, _LOWEST_ESS, _LOWEST_BFMI = 1.01, 400, 0.3
_MOST_PLOTTED, _MOST_TRACED_DRAWS, _MOST_PLOTTED_CHAINS = 4, 1_000, 8
_FEWEST_DRAWS, _MOST_RANKED_DRAWS = 20, 500
_MOST_SUMMARISED, _BAND_SDS = 2_000, 3.5
_SUMMARY_COLUMNS = ["mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "r_hat"]


class Diagnostics:
    def __init__(self, scalars: Sequence[Scalar], draws: xr.DataTree) -> None:
        self._all = len(scalars)
        self._scalars = varied(scalars, _MOST_SUMMARISED)
        self._draws = draws
        self._statistics: Any = draws.children.get("sample_stats", {})

    def summary(self) -> Panel:
        table = self._table.round({"ess_bulk": 0, "ess_tail": 0, "r_hat": 3})
        caption = (
            "R-hat compares the chains with each other, and is 1 when they agree. ESS is how many "
            "independent draws the chains are worth, in the bulk and in the tails. MCSE is the "
            "Monte Carlo error that is left in an estimate."
        )
        if len(table) < self._all:
            caption += f" It covers {len(table):,} of the {self._all:,} scalars."
        if len(table) > 15:
            table = table.sort_values("r_hat", ascending=False, na_position="first")
            caption += " The highest R-hat comes first."
        return panel(Exhibit("ArviZ summary", caption, table=table), self._precision())

    def trace(self) -> Panel | None:
        shown = self._worst([each for each in self._scalars if each.finite.size])
        if not shown:
            return None
        data = self._dataset(shown)
        data = data.thin(draw=-(-data.sizes["draw"] // _MOST_TRACED_DRAWS))
        figure, axes = titled_axes([each.label for each in shown], 2, 1.5)
        line = {"width": 0.5, "alpha": 0.7, "rasterized": True}
        visuals = {"trace": line, "title": False, "xlabel": False}
        az.plot_trace(data, plot_collection=_by_chain(data, axes), visuals=visuals)
        figure.supxlabel("draw", size="medium")
        caption = (
            "The draws in their order, a colour a chain. Healthy chains overlap in one even band, "
            "with no drift and no flat stretch."
        )
        return panel(Exhibit("Trace", caption + self._choice(shown), figure), self._movement())

    def rank(self) -> Panel | None:
        shown = self._worst([each for each in self._scalars if each.moves])
        if not shown or len(shown[0].chains) < 2 or shown[0].chains.shape[1] < _FEWEST_DRAWS:
            return None
        # Thinned to about independence, at which a wandering line means something.
        data = self._dataset(shown)
        ess = self._table.loc[[each.label for each in shown], "ess_bulk"].min()
        kept = np.clip(ess / len(shown[0].chains), _FEWEST_DRAWS, _MOST_RANKED_DRAWS)
        data = data.thin(draw=int(np.ceil(data.sizes["draw"] / kept)))
        figure, axes = titled_axes([each.label for each in shown], 2, 1.5)
        hidden = ("title", "xlabel", "remove_axis")
        visuals = {"ecdf_lines": {"width": 1}} | dict.fromkeys(hidden, False)
        az.plot_rank(data, plot_collection=_by_chain(data, axes), visuals=visuals)
        ranks = np.linspace(0, 1, 101)
        variance = ranks * (1 - ranks) * (1 - 1 / data.sizes["chain"]) / data.sizes["draw"]
        band = _BAND_SDS * np.sqrt(variance)
        for each in axes:
            # ArviZ's test of uniformity raises false alarms on autocorrelated chains.
            for mark in (*each.texts, *each.collections):
                mark.remove()
            each.fill_between(ranks, -band, band, color=GREY, alpha=0.2, linewidth=0)
            each.set_ylim(np.array([-1.1, 1.1]) * max(band.max(), each.get_ylim()[1]))
        figure.supxlabel("fractional rank", size="medium")
        caption = (
            "All draws are ranked together, and each line shows how far one chain's ranks stray "
            "from uniform. Chains that explore the same distribution seldom leave the grey band; "
            "one that keeps to a region of its own arches far out of it."
        )
        return panel(Exhibit("Rank", caption + self._choice(shown), figure), self._mixing())

    def energy(self) -> Panel | None:
        if "energy" not in self._statistics:
            return None
        energy = self._statistics["energy"].transpose("chain", "draw", ...)
        if energy.ndim != 2 or energy.shape[1] < _FEWEST_DRAWS or not np.isfinite(energy).all():
            return None
        tree = xr.DataTree.from_dict({"sample_stats": energy.to_dataset()})
        lowest = float(az.bfmi(tree)["energy"].min())
        figure, (bfmi, densities) = subplots(1, 2, height=2.3, width_ratios=[1, 3])
        parts = xr.Dataset(coords={"energy": ["marginal", "transition"]})
        axes = xr.DataArray([bfmi, densities], {"column": ["bfmi", "energy"]})
        layout = xr.DataTree(xr.Dataset({"figure": np.array(figure), "plot": axes}))
        plots = az.PlotCollection(parts, layout, aes={"color": ["energy"]}, backend="matplotlib")
        az.plot_energy(tree, plot_collection=plots, backend="matplotlib", visuals={"legend": False})
        bfmi.set(title="BFMI", ylabel="chain", yticks=range(min(len(energy), _MOST_PLOTTED_CHAINS)))
        densities.set(title="energy")
        densities.legend(densities.collections, ["marginal", "transition"])
        caption = (
            "The energies that the sampler must visit (marginal) and the steps that it takes "
            "between them (transition). When the two are about as wide, it reaches the tails "
            "easily. BFMI puts a number on this for each chain."
        )
        reason = f"The lowest BFMI is {lowest:.2f}; it should be above {_LOWEST_BFMI}."
        return panel(Exhibit("Energy", caption, figure), Health(lowest > _LOWEST_BFMI, reason))

    @cached_property
    def _table(self) -> pd.DataFrame:
        values = np.stack([each.chains for each in self._scalars], axis=-1)
        data = xr.Dataset({"x": (("chain", "draw", "scalar"), values)})
        table = az.summary(data, round_to="none")[_SUMMARY_COLUMNS].astype(float)
        return pd.DataFrame(table).set_axis([each.label for each in self._scalars])

    @cached_property
    def _moving(self) -> pd.DataFrame:
        return self._table[[each.moves for each in self._scalars]]

    def _precision(self) -> Health:
        broken = [each.label for each in self._scalars if each.finite.size < each.chains.size]
        if broken:
            return Health(False, f"Some draws of {broken[0]} are NaN or infinite.")
        if self._moving.empty:
            return Health(False, "The draws are constant, so R-hat and ESS say nothing.")
        lowest = self._moving[["ess_bulk", "ess_tail"]].min(axis=None)
        if np.isnan(lowest):
            return Health(False, "There are too few draws to estimate the ESS.")
        reason = f"The lowest ESS is {lowest:,.0f}; it should be above {_LOWEST_ESS}."
        if len(self._scalars[0].chains) < 2:
            return Health(lowest > _LOWEST_ESS, f"{reason} R-hat needs more than one chain.")
        mixing = self._mixing()
        return Health(lowest > _LOWEST_ESS and mixing.is_good, f"{mixing.reason} {reason}")

    def _mixing(self) -> Health:
        highest = self._moving["r_hat"].max()
        reason = f"The highest R-hat is {highest:.3f}; it should be at most {_HIGHEST_RHAT}."
        return Health(highest <= _HIGHEST_RHAT, reason)

    def _movement(self) -> Health:
        moving = [each for each in self._scalars if each.moves]
        if not moving:
            return Health(False, "No scalar has finite draws that move.")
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

    def _worst(self, scalars: Sequence[Scalar]) -> list[Scalar]:
        r_hat = self._table["r_hat"].fillna(0)
        return varied(sorted(scalars, key=lambda each: -r_hat[each.label]), _MOST_PLOTTED)

    def _choice(self, shown: Sequence[Scalar]) -> str:
        if len(shown) == self._all:
            return ""
        return (
            f" Shown: {len(shown)} of {self._all:,} scalars, each variable's highest R-hat first."
        )

    @staticmethod
    def _dataset(scalars: Sequence[Scalar]) -> xr.Dataset:
        """Under plain names, since xarray and ArviZ give a meaning to some characters."""
        chains = [each.chains[:_MOST_PLOTTED_CHAINS] for each in scalars]
        variables = {f"x{at}": (("chain", "draw"), values) for at, values in enumerate(chains)}
        return xr.Dataset(
            variables, dict(zip(("chain", "draw"), map(range, chains[0].shape), strict=True))
        )


def _by_chain(data: xr.Dataset, axes: Sequence[Any]) -> Any:
    """Our own axes for ArviZ, one a variable, so that it matches the rest and leaves pyplot be."""
    plots = {name: np.array(each, dtype=object) for name, each in zip(data, axes, strict=True)}
    root = xr.Dataset({"figure": np.array(axes[0].figure, dtype=object)})
    layout = xr.DataTree(root, children={"plot": xr.DataTree(xr.Dataset(plots))})
    aesthetics = {"color": ["chain"], "overlay": ["chain"]}
    return az.PlotCollection(data, layout, aes=aesthetics, backend="matplotlib")
