"""The beta-binomial in PyMC."""

from typing import Any

import pymc as pm

from ...core.groups.program import AroundShares, by_group, spread_prior
from ...core.types import Coords, Rows
from . import BetaBinomial
from .statistics import Outcomes


def rowwise(model: BetaBinomial, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        data = {name: pm.Data(name, values, dims="row") for name, values in rows.items()}
        counts = data["successes"], data["trials"] - data["successes"]
        theta = _prior(model, [by_group(each, data, coords) for each in counts if model.pool])
        share = theta[data["group_of_row"]] if model.by else theta
        trials = data["trials"].astype("int64")
        pm.Binomial("y", n=trials, p=share, observed=data["successes"], dims="row")
    return program


def collapsed(model: BetaBinomial, statistics: Outcomes, coords: Coords) -> pm.Model:
    counts = statistics.split(model.success_position(statistics.outcomes))
    with pm.Model(coords=coords) as program:
        successes, failures = pm.Data("successes", counts[0]), pm.Data("failures", counts[1])
        arrangements = pm.Data("log_arrangements", statistics.log_arrangements)
        theta = _prior(model, [successes, failures])
        terms = successes * pm.math.log(theta) + failures * pm.math.log(1 - theta)
        pm.Potential("likelihood", terms.sum() + arrangements)
    return program


def _prior(model: BetaBinomial, counts: list[Any]) -> Any:
    a, b = pm.Data("a", float(model.a)), pm.Data("b", float(model.b))
    if not model.pool:
        return pm.Beta("theta", alpha=a, beta=b, dims="group" if model.by else None)
    mean = pm.Beta("population_mean", alpha=a, beta=b)
    worth = 1 / (spread_prior(model) ** 2 * mean * (1 - mean))
    a, b = mean * worth, (1 - mean) * worth
    return pm.Beta("theta", a, b, dims="group", default_transform=AroundShares(*counts))
