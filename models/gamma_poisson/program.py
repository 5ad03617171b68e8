"""The Gamma-Poisson in PyMC."""

from typing import Any

import pymc as pm

from ...core.groups.program import AroundRates, by_group, spread_prior
from ...core.types import Coords, Rows
from .statistics import Events


def rowwise(model: Any, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        data = {name: pm.Data(name, values, dims="row") for name, values in rows.items()}
        totals = data["counts"], data["exposures"]
        rate = _prior(model, [by_group(each, data, coords) for each in totals if model.pool])
        own_rate = rate[data["group_of_row"]] if model.by else rate
        pm.Poisson("y", mu=own_rate * data["exposures"], observed=data["counts"], dims="row")
    return program


def collapsed(model: Any, statistics: Events, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        counts = pm.Data("counts", statistics.counts.sums)
        exposures = pm.Data("exposures", statistics.exposures.sums)
        constant = pm.Data("log_constant", statistics.log_constant)
        rate = _prior(model, [counts, exposures])
        pm.Potential("likelihood", (counts * pm.math.log(rate) - exposures * rate).sum() + constant)
    return program


def _prior(model: Any, totals: list[Any]) -> Any:
    shape = pm.Data("prior_shape", float(model.shape))
    rate = pm.Data("prior_rate", float(model.rate))
    if not model.pool:
        return pm.Gamma("rate", alpha=shape, beta=rate, dims="group" if model.by else None)
    mean = pm.Gamma("population_mean", alpha=shape, beta=rate)
    shape = 1 / spread_prior(model) ** 2
    return pm.Gamma(
        "rate", shape, shape / mean, dims="group", default_transform=AroundRates(*totals)
    )
