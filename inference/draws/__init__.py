"""Anyone's draws as a DataTree, matched by label to the variables that are expected in them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...core.errors import InputError, listing, suggestion
from ...core.types import Array
from ...core.variables import Variable, positions, unnamed_axis
from .columns import from_table
from .draws import Draws

_NETCDF_SUFFIXES = (".nc", ".nc4", ".netcdf", ".cdf", ".h5", ".hdf5")
_DIVERGENCE_NAMES = ("diverging", "divergent__")


def read_draws(source: Any, expected: Mapping[str, Variable]) -> xr.DataTree:
    """The `posterior` group has chain and draw first, and entries in the expected order."""
    groups = _groups(source, expected)
    posterior = groups["/posterior"]
    if not posterior.data_vars:
        raise InputError("The draws hold no variable.")
    if not {"chain", "draw"} <= set(posterior.dims):
        raise InputError(
            f"Draws need the dimensions chain and draw; these have {listing(posterior.dims)}."
        )
    posterior = posterior.transpose("chain", "draw", ...)
    for name in expected.keys() & posterior.data_vars.keys():
        posterior = _aligned(posterior, expected[name])
    groups["/posterior"] = posterior
    return xr.DataTree.from_dict(groups)


def variables_in(draws: xr.DataTree) -> dict[str, Variable]:
    return {
        str(name): Variable(str(name), {str(dim): _labels(array, dim) for dim in array.dims[2:]})
        for name, array in draws["posterior"].data_vars.items()
        if array.dims[:2] == ("chain", "draw")
    }


def bind_draws(draws: xr.DataTree, variables: Iterable[Variable]) -> Draws:
    present, arrays = variables_in(draws), {}
    for variable in variables:
        name = variable.name
        if name not in present:
            raise InputError(f"The draws have no variable {name!r}. {suggestion(name, present)}")
        values = arrays[name] = draws["posterior"][name].to_numpy()
        if present[name].shape != variable.shape:
            raise InputError(
                f"{name} has shape {variable.shape}, so its draws should have shape "
                f"(chain, draw{''.join(f', {n}' for n in variable.shape)}), not {values.shape}."
            )
        if values.dtype.kind not in "biuf":
            raise InputError(f"The draws of {name} must be real numbers, not {values.dtype}.")
        if not values.size:
            raise InputError(f"There are no draws of {name}: their shape is {values.shape}.")
        if not (finite := np.isfinite(values)).all():
            chain, draw, entry = np.argwhere(~finite.reshape(*values.shape[:2], -1))[0]
            kind = "NaN" if np.isnan(values[chain, draw].flat[entry]) else "infinite"
            raise InputError(
                f"{variable.labels[entry]} is {kind} in chain {chain}, draw {draw}; in all, "
                f"{(~finite).sum():,} of the values drawn for {name} are not finite."
            )
    return Draws(arrays, _divergences(draws))


def _divergences(draws: xr.DataTree) -> int:
    groups = [draws[name] for name in ("sample_stats", "posterior") if name in draws.children]
    flags = [group[name] for group in groups for name in _DIVERGENCE_NAMES if name in group]
    return int(flags[0].sum()) if flags else 0


def _groups(source: Any, expected: Mapping[str, Variable]) -> dict[str, xr.Dataset]:
    if isinstance(source, str | os.PathLike) and _is_netcdf(Path(source)):
        source = _open_netcdf(Path(source))
    if isinstance(source, xr.DataTree):
        if "posterior" in source.children:
            children = {f"/{name}": child.to_dataset() for name, child in source.children.items()}
            return {"/": xr.Dataset(attrs=source.attrs)} | children
        if not source.data_vars:
            groups = listing(source.children) or "none"
            raise InputError(f"The draws have no posterior group. Their groups: {groups}.")
        source = source.to_dataset()
    if isinstance(source, xr.Dataset):
        return {"/posterior": source}
    if isinstance(source, Mapping):
        if all(isinstance(each, xr.DataArray) and "chain" in each.dims for each in source.values()):
            return {"/posterior": xr.Dataset(source)}
        return {"/posterior": _from_arrays(source)}
    if isinstance(source, np.ndarray | list | tuple | xr.DataArray):
        raise InputError('Give the draws a name, as in {"theta": array[chain, draw, ...]}.')
    return {"/posterior": from_table(source, expected)}


def _is_netcdf(path: Path) -> bool:
    if path.suffix.lower() in _NETCDF_SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def _open_netcdf(path: Path) -> xr.DataTree:
    try:
        return xr.load_datatree(path)
    except (OSError, ValueError) as error:
        reason = "it is not a netCDF file" if path.is_file() else "there is no such file"
        raise InputError(f"Cannot read draws from {path}: {reason}.") from error


def _from_arrays(arrays: Mapping[Any, Any]) -> xr.Dataset:
    variables: dict[str, tuple[list[str], Array]] = {}
    for name, given in arrays.items():
        try:
            values = np.asarray(given)
        except ValueError as error:
            raise InputError(f"The chains of {name} must all have the same shape.") from error
        if values.ndim < 2:
            raise InputError(
                f"The draws of {name} have shape {values.shape}, but need the shape "
                "[chain, draw, ...]. For a single chain, pass values[None]."
            )
        for other, (_, earlier) in list(variables.items())[:1]:
            if earlier.shape[:2] != values.shape[:2]:
                raise InputError(
                    f"{name} has shape {values.shape} and {other} has shape {earlier.shape}, but "
                    "every variable needs the same numbers of chains and draws."
                )
        axes = [unnamed_axis(name, axis) for axis in range(values.ndim - 2)]
        variables[str(name)] = ["chain", "draw", *axes], values
    return xr.Dataset(variables)


def _labels(array: xr.DataArray, dim: Any) -> list[str]:
    return (
        list(map(str, array[dim].to_numpy()))
        if dim in array.coords
        else positions(array.sizes[dim])
    )


def _aligned(posterior: xr.Dataset, variable: Variable) -> xr.Dataset:
    """Names and labels decide where both sides have the same ones; otherwise positions do."""
    name = variable.name
    if set(posterior[name].dims) == {"chain", "draw", *variable.coords}:
        posterior = posterior.assign(
            {name: posterior[name].transpose("chain", "draw", *variable.coords)}
        )
    array = posterior[name]
    for axis, (dim, wanted) in enumerate(
        zip(array.dims[2:], variable.coords.values(), strict=False)
    ):
        found = _labels(array, dim)
        merely_positions = dim == unnamed_axis(name, axis) and found == positions(len(found))
        if found != wanted and sorted(found) == sorted(wanted) and not merely_positions:
            posterior = posterior.isel({dim: [found.index(label) for label in wanted]})
    return posterior
