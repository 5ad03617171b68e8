"""From chains of flat points to the DataTree that users get."""

from importlib.metadata import version
from typing import Any

import numpy as np
import pytensor.tensor as pt
from arviz import dict_to_dataset
from pytensor.graph.replace import vectorize_graph
from xarray import DataTree

from ...core.variables import Values
from ..programs.pymc.internals import (
    coords_and_dims_for_inferencedata,
    find_observations,
    replace_rvs_by_values,
)
from ..programs.pymc.interpreter import quiet_function
from ..programs.pymc.unconstrained import Unconstrained
from .kernel import Chain

_MAX_OBSERVED_NUMBERS = 50_000


def to_datatree(target: Unconstrained, chains: list[Chain], library: str) -> DataTree:
    posterior = target.outputs(np.stack([chain.points for chain in chains]))
    statistics = {
        name: np.stack([chain.statistics[name] for chain in chains])
        for name in chains[0].statistics
    }
    return _datatree(target.model, posterior, statistics, library)


def natural_datatree(model: Any, drawn: Values, statistics: Values) -> DataTree:
    """From the free variables' own values, by chain and draw."""
    named = []
    if model.deterministics:
        inputs = {rv: rv.type() for rv in model.free_RVs}
        observed = {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
        outputs = replace_rvs_by_values(model.deterministics, rvs_to_values=inputs | observed)
        batches = {
            x: pt.tensor(dtype=x.dtype, shape=(None, None, *x.type.shape)) for x in inputs.values()
        }
        function = quiet_function(list(batches.values()), vectorize_graph(outputs, batches))
        lead = statistics["diverging"].shape
        for output, values in zip(outputs, function(*drawn.values()), strict=True):
            named.append(
                np.broadcast_to(values, lead + values.shape[values.ndim - output.ndim :]).copy()
            )
    posterior = drawn | {
        x.name: values for x, values in zip(model.deterministics, named, strict=True)
    }
    return _datatree(model, posterior, statistics, "bayeszoo")


def _datatree(model: Any, posterior: Values, statistics: Values, library: str) -> DataTree:
    coords, dims = coords_and_dims_for_inferencedata(model)
    attrs = {"inference_library": library, "inference_library_version": version(library)}
    groups = {
        "posterior": dict_to_dataset(posterior, coords=coords, dims=dims, attrs=attrs),
        "sample_stats": dict_to_dataset(statistics, attrs=attrs),
    }
    observed = find_observations(model)
    if 0 < sum(map(np.size, observed.values())) <= _MAX_OBSERVED_NUMBERS:
        groups["observed_data"] = dict_to_dataset(
            observed, coords=coords, dims=dims, sample_dims=[]
        )
    return DataTree.from_dict(groups)
