"""What the checks need of a sampler's output."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from ...core.errors import InputError, suggestion
from ...core.types import Array
from ...core.variables import Values, Variable
from .matching import variables_in
from .means import Means, means_of
from .rounding import Rounding
from .weights import LOG_WEIGHT, tail_shape, weights_of

_DIVERGENCE_NAMES = ("diverging", "divergent__", "numerical_error")
# An ensemble's output begins at its starting points, and does not say where its burn-in ends.
_BURN_IN_SHARE = 0.25
_TAIL_SHAPE_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class Draws:
    values: Values
    """Finite numbers of shape [chain, draw, ...] for each variable."""
    divergences: int = 0
    weights: Array | None = None
    """By chain and draw, with a mean of one. A draw without weight holds another's values."""
    ensemble: bool = False
    """Whether the chains are walkers that move by each other's positions."""
    burn_in: int = 0
    """How many draws at the start of each chain were left out."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and their length."""
        chains, length, *_ = next(iter(self.values.values())).shape
        return chains, length

    @property
    def pooled(self) -> Values:
        return {name: each.reshape(-1, *each.shape[2:]) for name, each in self.values.items()}

    @cached_property
    def rounding(self) -> dict[str, Rounding]:
        return {name: Rounding.of(each) for name, each in self.values.items()}

    @cached_property
    def tail_shape(self) -> float:
        return -np.inf if self.weights is None else tail_shape(self.weights)

    def means(self, series: Array, stride: int = 1) -> Means:
        """Of series[quantity, chain, draw], computed from every `stride`th of these draws."""
        weights = None if self.weights is None else self.weights[:, ::stride]
        means = means_of(series, weights, self.ensemble)
        # As the weights near an infinite variance, more of it lies in draws that were never made.
        seen = (1 - 2 * np.clip(self.tail_shape + _TAIL_SHAPE_ERROR, 0, 0.5)) ** 2
        return means._replace(df=np.maximum(seen * means.df, 1))


def bind_draws(draws: xr.DataTree, variables: Iterable[Variable]) -> Draws:
    ensemble, burn_in = _is_ensemble(draws), _burn_in(draws)
    present, weights, arrays = variables_in(draws), _weights(draws, burn_in), {}
    for variable in variables:
        name = variable.name
        if name not in present:
            raise InputError(f"The draws have no variable {name!r}. {suggestion(name, present)}")
        values = _numbers(draws["posterior"][name].to_numpy(), variable)[:, burn_in:]
        if weights is not None:  # A proposal may stray anywhere if it gets no weight.
            values = values.copy()
            values[weights == 0] = values[np.unravel_index(weights.argmax(), weights.shape)]
        arrays[name] = _finite(values, variable, burn_in)
    return Draws(arrays, _divergences(draws), weights, ensemble, burn_in)


def for_display(draws: xr.DataTree, name: str) -> Array:
    """A variable's draws without burn-in, and repeated in proportion to any weights."""
    values = draws["posterior"][name].to_numpy()[:, (burn_in := _burn_in(draws)) :]
    if (weights := _weights(draws, burn_in)) is None:
        return values
    chosen = np.searchsorted(weights.cumsum(), np.arange(weights.size) + 0.5)
    return values.reshape(weights.size, -1)[chosen].reshape(values.shape)


def _is_ensemble(draws: xr.DataTree) -> bool:
    return draws["posterior"].attrs.get("layout") == "ensemble"


def _burn_in(draws: xr.DataTree) -> int:
    return int(_BURN_IN_SHARE * draws["posterior"].sizes["draw"]) * _is_ensemble(draws)


def _numbers(values: Array, variable: Variable) -> Array:
    name = variable.name
    if values.shape[2:] != variable.shape:
        raise InputError(
            f"{name} has shape {variable.shape}, so its draws should have shape "
            f"(chain, draw{''.join(f', {n}' for n in variable.shape)}), not {values.shape}."
        )
    if values.dtype.kind not in "biuf":
        raise InputError(f"The draws of {name} must be real numbers, not {values.dtype}.")
    if not values.size:
        raise InputError(f"There are no draws of {name}: their shape is {values.shape}.")
    return values


def _finite(values: Array, variable: Variable, burn_in: int) -> Array:
    if not (finite := np.isfinite(values)).all():
        chain, draw, entry = np.argwhere(~finite.reshape(*values.shape[:2], -1))[0]
        kind = "NaN" if np.isnan(values[chain, draw].flat[entry]) else "infinite"
        raise InputError(
            f"{variable.labels[entry]} is {kind} in chain {chain}, draw {burn_in + draw}; in all, "
            f"{(~finite).sum():,} of the values drawn for {variable.name} are not finite."
        )
    return values


def _weights(draws: xr.DataTree, burn_in: int) -> Array | None:
    if "sample_stats" not in draws.children or LOG_WEIGHT not in draws["sample_stats"]:
        return None
    logs = draws["sample_stats"][LOG_WEIGHT]
    sizes = {dim: draws["posterior"].sizes[dim] for dim in ("chain", "draw")}
    if dict(logs.sizes) != sizes:
        raise InputError(f"The weights have the axes {dict(logs.sizes)}, and the draws {sizes}.")
    return weights_of(logs.transpose(*sizes).to_numpy()[:, burn_in:])


def _divergences(draws: xr.DataTree) -> int:
    groups = [draws[name] for name in ("sample_stats", "posterior") if name in draws.children]
    flags = [group[name] for group in groups for name in _DIVERGENCE_NAMES if name in group]
    return int(flags[0].sum()) if flags else 0
