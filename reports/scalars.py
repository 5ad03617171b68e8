"""A verdict's variables taken apart into scalars, each with its draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import xarray as xr

from ..core.types import Array
from .laws import Law


@dataclass(frozen=True, eq=False)
class Scalar:
    """`chains` has a row a chain. `entry` is the position in the flattened variable."""

    label: str
    variable: str
    entry: int
    chains: Array

    @cached_property
    def finite(self) -> Array:
        return self.chains[np.isfinite(self.chains)]

    @cached_property
    def moves(self) -> bool:
        """Whether the draws are all finite and not all equal, as ArviZ needs them."""
        return self.finite.size == self.chains.size > 0 and bool(np.ptp(self.finite) > 0)


def scalars_of(draws: xr.DataTree) -> list[Scalar]:
    scalars = []
    for name, variable in draws["posterior"].data_vars.items():
        if not variable.size or variable.dtype.kind not in "biuf":
            continue
        variable = variable.transpose("chain", "draw", ...)
        values = variable.to_numpy().astype(float).reshape(*variable.shape[:2], -1)
        entries = product(*(map(str, variable[dim].to_numpy()) for dim in variable.dims[2:]))
        for at, entry in enumerate(entries):
            label = f"{name}[{', '.join(entry)}]" if entry else str(name)
            scalars.append(Scalar(label, str(name), at, values[..., at]))
    return scalars


def varied[T: (Scalar, Law)](scalars: Sequence[T], most: int) -> list[T]:
    """The first few in their order, with every variable given its turn."""
    seen: Counter[str] = Counter()
    turns = []
    for each in scalars:
        turns.append(seen[each.variable])
        seen[each.variable] += 1
    return [scalars[at] for at in np.sort(np.argsort(turns, kind="stable")[:most])]
