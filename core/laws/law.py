"""A normalised distribution over named variables. Any law can be claimed to be a posterior."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from ..errors import InputError, listing, require_count, suggestion
from ..parameters import Parameter
from ..types import Array, Frozen, Point, Seed
from ..variables import Values, Variable
from .summary import summarise

if TYPE_CHECKING:
    from xarray import DataTree


class Law(ABC):
    claims_dependence = True
    """False for marginals alone, which have no joint density."""
    unclaimed: frozenset[str] = frozenset()
    """The labels of entries that it says nothing of. Their draws are NaN."""
    slow_to_draw = False
    is_read_off_a_program = False
    """True for the answers of `derive` and `solve`, which also make the "exact" sampler's draws."""
    error = 0.0
    """For a numerical law, the estimated error of its means, in posterior sds."""
    log_evidence_error = 0.0
    """And that of its normalising constant."""
    pareto_k: float | None = None
    """For importance sampling, the shape of the tail of its weights."""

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

    # What the checks ask.

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        return {parameter.name: parameter for parameter in self.parameters}

    def labelled_as(self, variables: Mapping[str, Variable]) -> Self:
        """The same law, with the labels and supports that a program or some draws have."""
        bound = copy(self)
        bound.variables = {name: variables[name] for name in self.variables}
        vars(bound).pop("marginals", None)
        return bound

    def parameter(self, name: str) -> Parameter:
        return next(each for each in self.parameters if each.name == name)

    def marginals_of(self, name: str) -> list[Frozen | None]:
        """The SciPy distribution of each entry in C order, or None where SciPy has none."""
        parameter = self.parameter(name)
        known = enumerate(parameter.has_marginal)
        marginals = [parameter.marginal(entry) if exists else None for entry, exists in known]
        # An entry that is certain, like Beta(a, 0), is outside its SciPy family.
        return [m if m is not None and not np.isnan(m.support()[0]) else None for m in marginals]

    @cached_property
    def marginals(self) -> dict[str, Frozen | None]:
        """`marginals_of` every variable, by the label of the scalar."""
        return {
            label: marginal
            for name, variable in self.variables.items()
            for label, marginal in zip(variable.labels, self.marginals_of(name), strict=True)
        }

    def exact_marginals(self, name: str) -> list[tuple[Frozen, float]] | None:
        """For a law that others are judged by: each entry's marginal, and its cdf's error."""
        return None

    def dependent_sets(self) -> list[list[str]]:
        """The sets of scalars, by label, whose joint distribution is claimed."""
        return [[label for variable in self.variables.values() for label in variable.labels]]

    def conditional_cdfs(self, drawn: Values, rng: np.random.Generator) -> Values:
        """Uniform for right draws: each variable's cdf given its parents, where that is cheap."""
        return {}

    def excluded(self, point: Mapping[str, Array]) -> str | None:
        """A variable that lies outside its declared support, which no underflow can explain."""
        return None

    def edge_points(self, point: Values) -> list[Values]:
        """Copies of a point with one variable moved to either side of an edge of its support."""
        return []

    def density_rounding(self, point: Mapping[str, Array]) -> float:
        """What rounding does to the log density, where no nudge of the point would show it."""
        return 0.0

    def condition_number(self, point: Mapping[str, Array]) -> float:
        """That of the worst matrix that the law's author had to write down."""
        return 1.0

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
