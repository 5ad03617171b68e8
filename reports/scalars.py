"""A verdict's variables taken apart into scalars, each with its draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from ..core.laws.law import Law
from ..core.types import Array
from ..inference.draws import for_display, variables_in
from .marginals import Marginal


@dataclass(frozen=True, eq=False)
class Scalar:
    """`chains` has a row a chain. `entry` is the position in the flattened variable."""

    label: str
    variable: str
    entry: int
    chains: Array
    states: Sequence[str] = ()

    @cached_property
    def finite(self) -> Array:
        return self.chains[np.isfinite(self.chains)]

    @cached_property
    def moves(self) -> bool:
        """Whether the draws are all finite and not all equal, as ArviZ needs them."""
        return self.finite.size == self.chains.size > 0 and bool(np.ptp(self.finite) > 0)


def scalars_of(draws: xr.DataTree, claim: Law | None) -> list[Scalar]:
    """Draws may be bare arrays, so a variable that is claimed is labelled as the claim does."""
    variables = variables_in(draws) | dict({} if claim is None else claim.variables)
    states = {} if claim is None else {each.name: each.states for each in claim.parameters}
    scalars = []
    for name, variable in variables.items():
        values = for_display(draws, name)
        if values.size and values.dtype.kind in "biuf":
            values = values.astype(float).reshape(*values.shape[:2], -1)
            for at, label in enumerate(variable.labels):
                scalars.append(Scalar(label, name, at, values[..., at], states.get(name, ())))
    return scalars


def varied[T: (Scalar, Marginal)](scalars: Sequence[T], most: int) -> list[T]:
    """The first few in their order, with every variable given its turn."""
    seen: Counter[str] = Counter()
    turns = []
    for each in scalars:
        turns.append(seen[each.variable])
        seen[each.variable] += 1
    return [scalars[at] for at in np.sort(np.argsort(turns, kind="stable")[:most])]
