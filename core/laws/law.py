"""An exact joint distribution of named parameters: all that the verifier asks of a claim."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError, listing, require_count, suggestion
from ..parameters import Parameter
from ..types import Array, Frozen, Point, Seed
from .summary import summarise

if TYPE_CHECKING:
    from xarray import DataTree


class Law(ABC):
    @property
    @abstractmethod
    def parameters(self) -> Sequence[Parameter]: ...

    @property
    @abstractmethod
    def log_evidence(self) -> float | None:
        """The log probability of the data under the prior, or None if that is improper."""

    @abstractmethod
    def log_density(self, point: Mapping[str, Array]) -> float:
        """The normalised joint log density at a checked point; -inf outside the support."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        """Exact independent draws, along a first axis."""

    def logpdf(self, point: Point) -> float:
        """The joint log density at a point, given as a dict by parameter name."""
        names = [parameter.name for parameter in self.parameters]
        if not isinstance(point, Mapping) or set(point) != set(names):
            raise InputError(f"A point is a dict with a value for each of {listing(names)}.")
        values = {name: np.asarray(point[name]) for name in names}
        for parameter in self.parameters:
            if values[parameter.name].shape != parameter.shape:
                raise InputError(
                    f"{parameter.name} has shape {parameter.shape}, "
                    f"but the point gives it shape {values[parameter.name].shape}."
                )
        return float(self.log_density(values))

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Mean, sd, median and equal-tailed interval, a row a scalar."""
        return summarise(self.parameters, self.draw, level)

    def marginal(self, label: str) -> Frozen:
        """The frozen SciPy distribution of one scalar, such as "theta" or "w[x1]"."""
        key = label if label in self._entries else self._respell(label)
        parameter, entry = self._entries[key]
        if not parameter.has_marginal[entry]:
            raise InputError(
                f"SciPy has no distribution for {label}. summary() gives its exact moments, "
                "and sample() exact draws."
            )
        return parameter.marginal(entry)

    def sample(self, draws: int = 4000, random_seed: Seed = None) -> "DataTree":
        """Exact independent draws, as one chain."""
        import xarray as xr

        require_count("draws", draws)
        values = self.draw(draws, np.random.default_rng(random_seed))
        coords: dict[str, object] = {"chain": [0], "draw": np.arange(draws)}
        variables = {}
        for parameter in self.parameters:
            coords |= parameter.coords
            dims = ("chain", "draw", *parameter.coords)
            variables[parameter.name] = (dims, values[parameter.name][np.newaxis])
        return xr.DataTree.from_dict({"posterior": xr.Dataset(variables, coords)})

    def agrees_with(self, other: "Law") -> bool:
        """Whether every marginal is the same, up to rounding."""
        for ours, theirs in zip(self.parameters, other.parameters, strict=True):
            if ours.coords != theirs.coords:
                return False
            if ours.states and not np.allclose(ours.family.pk, theirs.family.pk, 1e-6, 1e-300):
                return False
            for name, values in ours.flat_arguments.items():
                slack = 1e-6 * ours.flat_arguments.get("scale", 0) if name == "loc" else 0
                close = np.isclose(values, theirs.flat_arguments[name], 1e-6, np.nan_to_num(slack))
                if not close[ours.has_marginal].all():
                    return False
        return True

    @cached_property
    def _entries(self) -> dict[str, tuple[Parameter, int]]:
        return {
            label: (parameter, entry)
            for parameter in self.parameters
            for entry, label in enumerate(parameter.labels)
        }

    def _respell(self, label: str) -> str:
        squeezed = str(label).replace(" ", "")
        matches = [known for known in self._entries if known.replace(" ", "") == squeezed]
        if len(matches) != 1:
            raise InputError(f"No scalar is called {label!r}. {suggestion(label, self._entries)}")
        return matches[0]
