"""Revenue a visitor in PyMC."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt

from ...core.types import Coords, Rows
from .statistics import Sales


def rowwise(model: Any, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        data = {name: pm.Data(name, values, dims="row") for name, values in rows.items()}
        theta, amount, shape = _prior(model)
        if model.by:
            theta, amount = theta[data["group_of_row"]], amount[data["group_of_row"]]
        pm.HurdleGamma("y", theta, shape, shape / amount, observed=data["spent"], dims="row")
    return program


def collapsed(model: Any, statistics: Sales, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        sold, average = pm.Data("sold", statistics.sold), pm.Data("average", statistics.average)
        visitors = pm.Data("visitors", statistics.visitors.sums)
        theta, amount, shape = _prior(model)
        buying = sold * pt.log(theta) + (visitors - sold) * pt.log1p(-theta)
        a_sale = shape * (pt.log(shape / amount) - average / amount) - pt.gammaln(shape)
        constant = (shape - 1) * pm.Data("log_amounts", statistics.log_amounts)
        pm.Potential("likelihood", (buying + sold * a_sale).sum() + constant)
    return program


def _prior(model: Any) -> tuple[Any, Any, Any]:
    names, dims = ("a", "b", "shape", "typical_sale", "variation"), "group" if model.by else None
    a, b, shape, typical, variation = (pm.Data(x, float(getattr(model, x))) for x in names)
    theta = pm.Beta("theta", alpha=a, beta=b, dims=dims)
    amount = pm.InverseGamma("amount", alpha=shape, beta=(shape - 1) * typical, dims=dims)
    return theta, amount, 1 / variation**2
