"""Draws in memory: arrays by name, xarray's containers, and samplers that have run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ....core.errors import InputError, listing
from ....core.types import Array
from ....core.variables import unnamed_axis
from ..weights import LOG_WEIGHT_NAMES, WEIGHT_NAMES
from .columns import from_columns
from .run import Expected, Run

type Names = Sequence[str] | Mapping[str, Any]
"""A name for each coordinate of a flat vector, or the coordinates of each variable."""

UNNAMED = "x"
_SURELY_CHAINS = 16


def from_tree(tree: xr.DataTree) -> Run:
    if "posterior" in tree.children:
        run = Run({name: each.to_dataset() for name, each in tree.children.items()}, tree.attrs)
        by_emcee = run.posterior.attrs.get("inference_library") == "emcee"
        return run.marked(layout="ensemble") if by_emcee else run
    if not tree.data_vars:
        groups = listing(tree.children) or "none"
        raise InputError(f"The draws have no posterior group. Their groups: {groups}.")
    return Run({"posterior": tree.to_dataset()})


def from_arrays(given: Mapping[Any, Any], layout: str | None) -> Run:
    """Arrays are [chain, draw, ...], and those of an ensemble [step, walker, ...]."""
    arrays = {str(name): _array(name, values) for name, values in given.items()}
    weights = arrays.keys() & {*LOG_WEIGHT_NAMES, *WEIGHT_NAMES}
    if any(arrays[name].ndim == 1 for name in weights):
        arrays = {name: values[np.newaxis] for name, values in arrays.items()}
    leading = ["draw", "chain"] if layout == "ensemble" else ["chain", "draw"]
    variables: dict[str, tuple[list[str], Array]] = {}
    for name, values in arrays.items():
        if values.ndim < 2:
            raise InputError(
                f"The draws of {name} have shape {values.shape}, but need the shape "
                "[chain, draw, ...]. For a single chain, pass values[None]."
            )
        other, earlier = next(iter(arrays.items()))
        if earlier.shape[:2] != values.shape[:2]:
            raise InputError(
                f"{name} has shape {values.shape} and {other} has shape {earlier.shape}, but "
                "every variable needs the same numbers of chains and draws."
            )
        if layout is None and len(values) > max(values.shape[1], _SURELY_CHAINS):
            raise InputError(
                f"The draws of {name} have shape {values.shape}. Are these {len(values):,} chains "
                f"of {values.shape[1]} draws, or {len(values):,} steps of {values.shape[1]} "
                'walkers, as emcee keeps them? Pass bz.read_draws(draws, layout="chains") for the '
                'first and layout="ensemble" for the second. For steps of independent chains, '
                "swap the first two axes; for a single chain, pass values[None]."
            )
        axes = [unnamed_axis(name, axis) for axis in range(values.ndim - 2)]
        variables[name] = [*leading, *axes], values
    return Run({"posterior": xr.Dataset(variables)})


def from_vectors(
    vectors: Array, names: Names | None, layout: str | None, expected: Expected
) -> Run:
    """Draws of one flat vector, along the last of three axes."""
    if vectors.ndim != 3:
        raise InputError(f"names is for an array with three axes, not the shape {vectors.shape}.")
    if names is None:
        return from_arrays({UNNAMED: vectors}, layout).marked(unnamed=UNNAMED)
    if isinstance(names, Mapping):
        try:
            return from_arrays({name: vectors[..., at] for name, at in names.items()}, layout)
        except IndexError as error:
            raise InputError(f"names must point into the last axis: {error}.") from error
    if (
        isinstance(names, str)
        or not isinstance(names, Iterable)
        or len(set(names)) != vectors.shape[-1]
    ):
        raise InputError(f"names must list {vectors.shape[-1]} different names, not {names!r}.")
    flat = from_arrays({UNNAMED: vectors}, layout).posterior[UNNAMED].transpose("chain", ...)
    columns = dict(zip(map(str, names), np.moveaxis(flat.to_numpy(), -1, 0), strict=True))
    return from_columns(columns, expected, from_one=False)


def from_emcee(sampler: Any, names: Names | None, expected: Expected) -> Run:
    """ArviZ's converter would ignore the names that the sampler has."""
    if not getattr(sampler, "iteration", 1):
        raise InputError("The sampler has no draws yet. Call its run_mcmc first.")
    names = names or getattr(sampler, "parameter_names", None)
    run = from_vectors(sampler.get_chain(), names, "ensemble", expected)
    return run.marked(layout="ensemble")


def from_numpyro(mcmc: Any) -> Run:
    """ArviZ's converter would give a plate's positions as if they were labels."""
    if mcmc.last_state is None:
        raise InputError("The sampler has no draws yet. Call its run first.")
    samples = mcmc.get_samples(group_by_chain=True)
    run = from_arrays(samples if isinstance(samples, Mapping) else {UNNAMED: samples}, "chains")
    if (flags := mcmc.get_extra_fields(group_by_chain=True).get("diverging")) is not None:
        statistics = from_arrays({"diverging": flags}, "chains").posterior
        run = replace(run, groups=run.groups | {"sample_stats": statistics})
    ensemble = any(kind.__name__ == "EnsembleSampler" for kind in type(mcmc.sampler).__mro__)
    return run.marked(layout="ensemble") if ensemble else run


def _array(name: object, values: Any) -> Array:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"The chains of {name} must all have the same shape.") from error
