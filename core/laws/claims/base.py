"""Whatever was claimed, in the one form that the checks and the reports read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ...types import Array, Frozen
from ...variables import Values, Variable
from ..law import Law


class Claim(ABC):
    variables: dict[str, Variable]
    """The variables claimed, labelled as the program or the draws label them."""
    joint: bool = True
    """Whether the variables' dependence on each other is claimed too."""
    log_evidence: float | None = None
    slow_to_draw: bool = False

    @abstractmethod
    def log_density(self, point: Mapping[str, Array]) -> float: ...

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Values:
        """Exact independent draws, along a first axis."""

    @abstractmethod
    def marginals_of(self, name: str) -> list[Frozen | None]:
        """The SciPy distribution of each entry in C order, or None where SciPy has none."""

    @cached_property
    def marginals(self) -> dict[str, Frozen | None]:
        """`marginals_of` every variable, by the label of the scalar."""
        return {
            label: marginal
            for name, variable in self.variables.items()
            for label, marginal in zip(variable.labels, self.marginals_of(name), strict=True)
        }

    def dependent_sets(self) -> list[list[str]]:
        """The sets of variables whose joint distribution is claimed."""
        return [list(self.variables)]

    def conditional_cdfs(self, drawn: Values, rng: np.random.Generator) -> Values:
        """Uniform for right draws: each variable's cdf given its parents, where that is cheap."""
        return {}

    def state_names(self, name: str) -> tuple[str, ...]:
        """What the values 0, 1, ... of a categorical variable stand for, if that is known."""
        return ()

    def excluded(self, point: Mapping[str, Array]) -> str | None:
        """A variable that lies outside its declared support, which no underflow can explain."""
        return None

    def edge_points(self, point: Values) -> list[Values]:
        """Copies of a point with one variable moved to either side of an edge of its support."""
        return []

    def condition_number(self, point: Mapping[str, Array]) -> float:
        """That of the worst matrix that the claim's author had to write down."""
        return 1.0


class DensityClaim(Claim):
    """A zoo posterior, or what `derive` found."""

    def __init__(self, density: Law, variables: Mapping[str, Variable]) -> None:
        self.density = density
        self._parameters = {parameter.name: parameter for parameter in density.parameters}
        self.variables = {name: variables[name] for name in self._parameters}
        self.log_evidence = density.log_evidence

    def log_density(self, point: Mapping[str, Array]) -> float:
        return self.density.logpdf(point)

    def draw(self, count: int, rng: np.random.Generator) -> Values:
        return self.density.draw(count, rng)

    def marginals_of(self, name: str) -> list[Frozen | None]:
        parameter = self._parameters[name]
        known = enumerate(parameter.has_marginal)
        marginals = [parameter.marginal(entry) if exists else None for entry, exists in known]
        # An entry that is certain, like Beta(a, 0), is outside its SciPy family.
        return [m if m is not None and not np.isnan(m.support()[0]) else None for m in marginals]

    def state_names(self, name: str) -> tuple[str, ...]:
        return self._parameters[name].states
