"""Which entry of the draws is which entry of a variable."""

import xarray as xr

from ...core.errors import InputError, listing
from ...core.variables import Variable, positions, unnamed_axis
from .formats.run import Expected


def variables_in(draws: xr.DataTree) -> dict[str, Variable]:
    return {
        str(name): Variable(str(name), {str(dim): _labels(array, dim) for dim in array.dims[2:]})
        for name, array in draws["posterior"].data_vars.items()
        if array.dims[:2] == ("chain", "draw")
    }


def matched(posterior: xr.Dataset, expected: Expected) -> xr.Dataset:
    """Names and labels decide where both sides have the same ones; otherwise positions do."""
    if expected and posterior.attrs.get("unnamed") in posterior:
        posterior = _named(posterior, expected)
    for name in [name for name in expected if name in posterior.data_vars]:
        wanted = variable.coords if (variable := expected[name]) else {}
        if set(posterior[name].dims) == {"chain", "draw", *wanted}:
            posterior[name] = posterior[name].transpose("chain", "draw", *wanted)
        for axis, dim in enumerate(posterior[name].dims[2:]):
            own_dim, labels = list(wanted.items())[axis] if axis < len(wanted) else ("", [])
            if dim in posterior.coords:
                order = _order(posterior[name], axis, labels, dim == own_dim)
                if order != sorted(order):
                    posterior = posterior.isel({dim: order})
    return posterior


def _order(array: xr.DataArray, axis: int, wanted: list[str], same_dim: bool) -> list[int]:
    """For an axis with coordinates, which may be labels or a mere numbering."""
    dim = array.dims[2 + axis]
    found, unnamed = _labels(array, dim), dim == unnamed_axis(str(array.name), axis)
    counts = positions(len(found) + 1)
    numbering = found in (counts[:-1], counts[1:])
    if sorted(found) != sorted(wanted):
        in_brackets = unnamed and all(map(str.isdecimal, found))
        wanted = sorted(found, key=int) if in_brackets else found
    elif numbering and found != wanted and (unnamed or not same_dim):
        if array[dim].dtype.kind in "iu":  # ArviZ numbers an axis that it has no labels for.
            return []
        name = array.name
        raise InputError(
            f"The entries of {name} are labelled {listing(wanted)}, in that order. Is the column "
            f"{name}[{found[0]}] the first entry, or the one labelled {found[0]}? For positions, "
            f"name the columns {name}.1, {name}.2 and so on; for labels, put them in that order."
        )
    places = {label: place for place, label in enumerate(found)}
    return [places[label] for label in wanted] if len(places) == len(found) else []


def _named(posterior: xr.Dataset, expected: Expected) -> xr.Dataset:
    """A flat vector can be taken for one variable. The order of several would be a guess."""
    vectors = posterior[posterior.attrs["unnamed"]].to_numpy()
    (name, variable), *others = expected.items()
    size = vectors.shape[-1]
    if others or (variable is not None and variable.size != size):
        raise InputError(
            f"The draws are vectors of {size} numbers without names. Which are "
            f"{listing(expected)}? Say so with bz.read_draws(sampler, names=[...]), a name for "
            'each number, or names={"a": 0, "b": slice(1, 3)}.'
        )
    shape = variable.shape if variable else (size,) * (size > 1)
    dims = ["chain", "draw", *(unnamed_axis(name, axis) for axis in range(len(shape)))]
    attrs = {key: value for key, value in posterior.attrs.items() if key != "unnamed"}
    return xr.Dataset({name: (dims, vectors.reshape(*vectors.shape[:2], *shape))}, attrs=attrs)


def _labels(array: xr.DataArray, dim: object) -> list[str]:
    if dim in array.coords:
        return list(map(str, array[dim].to_numpy()))
    return positions(array.sizes[dim])
