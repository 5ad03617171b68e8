"""A joint log density over named variables: what a claim or a sampler is judged against."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ...core.types import Array, Point
from ...core.variables import Layout, Values, Variable
from .simulator import Simulator, cannot_simulate
from .space import Space

type Ranges = dict[str, tuple[Array, Array]]
"""The lowest and highest value of each entry of each discrete variable."""


class Evaluation(NamedTuple):
    log_density: float
    magnitude: float
    """The sum of the absolute values of all that was added up, which sets the rounding error."""
    log_prior: float = math.nan
    """The free variables' own terms."""
    log_likelihood: float = math.nan
    """The observed variables' terms. Potentials count as neither."""

    @classmethod
    def of_sum(cls, log_density: float) -> "Evaluation":
        """With a generous size for terms that are known only by their sum."""
        return cls(log_density, 100 * (abs(log_density) + 100))


OUTSIDE = Evaluation(-math.inf, math.inf, -math.inf)


class UnboundedError(Exception):
    """Why a discrete variable's states cannot be listed."""


class Program(ABC):
    """Points are dicts by variable name. The density need not be normalised."""

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """The unknowns, parents first. A subclass sets this, or computes it."""
        raise NotImplementedError

    @abstractmethod
    def evaluate(self, point: Point) -> Evaluation: ...

    @abstractmethod
    def initial_point(self) -> Values:
        """An ordinary point, which exists under an improper prior too."""

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.variables.values())

    def log_density(self, point: Point) -> float:
        return self.evaluate(point).log_density

    def evaluate_each(self, points: Sequence[Values]) -> list[Evaluation]:
        return [self.evaluate(point) if self.contains(point) else OUTSIDE for point in points]

    # Abilities, with what holds for a program that lacks them.

    @cached_property
    def deterministics(self) -> Mapping[str, Variable]:
        return {}

    @cached_property
    def rows(self) -> int:
        """The length of the longest array of data, as a guide to what a point costs."""
        return 1

    @cached_property
    def is_censored(self) -> bool:
        """Whether it takes the logarithm of a survival probability, which underflows."""
        return False

    @cached_property
    def space(self) -> Space:
        raise NotImplementedError

    def contains(self, point: Point) -> bool:
        """Whether a sampler could reach a point. A support can rule out what the density allows."""
        return True

    def unconstrain(self, point: Point) -> Values:
        """A point in coordinates that have no edge, under the same names."""
        return dict(point)

    def constrain(self, free: Point) -> Values:
        return dict(free)

    def prior_points(self, count: int, rng: np.random.Generator) -> list[Values]:
        """Draws of the unknowns, ignoring potentials; none if they cannot be drawn."""
        return []

    def natural_space(self) -> Space:
        """With the parameters themselves as coordinates, and so with edges and no Jacobian."""
        raise NotImplementedError

    def simulator(self) -> Simulator:
        raise cannot_simulate("this program is only a density: write it in PyMC or NumPyro")

    def finite_ranges(self) -> Ranges:
        """The bounds of the discrete variables over all states of their parents."""
        return {name: self.range_of(name) for name, each in self.variables.items() if each.discrete}

    def range_of(self, name: str) -> tuple[Array, Array]:
        raise UnboundedError(f"{name} is discrete, but not known to have finitely many states")

    def error_at(self, point: Point) -> str | None:
        """What the density raised, where it is NaN."""
        return None

    def violations(self, point: Point) -> float:
        """How many constraints a point breaks. This shows progress that a sum of -inf hides."""
        return float(not math.isfinite(self.log_density(point)))

    def constant_rounding(self, point: Point) -> float:
        """The error of constants such as log n! - log (n - k)!, which moves the evidence alone."""
        return 0.0

    def is_near_overflow(self, point: Point) -> bool:
        """Whether some exponential is about to leave the range of floats."""
        return False

    def in_terms_of(self, names: Sequence[str], replaced: Sequence[str] | None = None) -> "Program":
        """With Deterministics in place of the variables that they are one to one with."""
        raise InputError(f"{names[0]} is not an unknown of the program, but computed from them.")

    def by_rows(self) -> "RowwiseForm | None":
        """What a collapsed zoo program should equal."""
        return None


class RowwiseForm(NamedTuple):
    rowwise: Program
    as_made: Program
    """The collapsed program before the user could change it."""
