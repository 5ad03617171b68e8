"""From chains of flat points to the DataTree that users get."""

from importlib.metadata import version

import numpy as np
from arviz import dict_to_dataset
from pymc.backends.arviz import coords_and_dims_for_inferencedata, find_observations
from xarray import DataTree

from ..programs.pymc.unconstrained import Unconstrained
from .kernel import Chain

_MAX_OBSERVED_NUMBERS = 50_000


def to_datatree(target: Unconstrained, chains: list[Chain], library: str) -> DataTree:
    coords, dims = coords_and_dims_for_inferencedata(target.model)
    attrs = {"inference_library": library, "inference_library_version": version(library)}
    posterior = target.outputs(np.stack([chain.points for chain in chains]))
    statistics = {
        name: np.stack([chain.statistics[name] for chain in chains])
        for name in chains[0].statistics
    }
    groups = {
        "posterior": dict_to_dataset(posterior, coords=coords, dims=dims, attrs=attrs),
        "sample_stats": dict_to_dataset(statistics, attrs=attrs),
    }
    observed = find_observations(target.model)
    if 0 < sum(map(np.size, observed.values())) <= _MAX_OBSERVED_NUMBERS:
        groups["observed_data"] = dict_to_dataset(
            observed, coords=coords, dims=dims, sample_dims=[]
        )
    return DataTree.from_dict(groups)
