"""Other views of one PyMC graph. PyMC's own copies refuse a model that has an initval."""

from collections.abc import Sequence
from typing import Any

import pymc as pm

from ....core.variables import Values


def untransformed(model: pm.Model) -> pm.Model:
    return _with_plain_values(model, model.free_RVs)


def unobserved(model: pm.Model, data: Values) -> pm.Model:
    """With its observed variables free, and starting at their data."""
    view = _with_plain_values(model, model.observed_RVs)
    view.free_RVs, view.observed_RVs = model.basic_RVs, []
    starts = {rv: data[rv.name] for rv in model.observed_RVs}
    view.rvs_to_initial_values = {**model.rvs_to_initial_values, **starts}
    return view


def _with_plain_values(model: pm.Model, variables: Sequence[Any]) -> pm.Model:
    view = object.__new__(type(model))
    vars(view).update(vars(model))
    view.rvs_to_values = {**model.rvs_to_values, **{rv: rv.type(name=rv.name) for rv in variables}}
    view.values_to_rvs = {value: rv for rv, value in view.rvs_to_values.items()}
    view.rvs_to_transforms = {**model.rvs_to_transforms, **dict.fromkeys(variables)}
    return view
