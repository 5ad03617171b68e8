"""A PyMC model as plain functions of its natural parameters, cheap to set up."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values

from ....core.errors import InputError
from ....core.types import Array, Point
from ....core.variables import Support, Values, Variable, positions, unnamed_axis
from .graphs import has_matrix_batches, in_double_precision, longest_data, magnitude
from .interpreter import PLAIN_PYTHON, without_c_compiler

# Interpreting a graph costs milliseconds a point; compiling it costs many seconds.
_ROWS_WORTH_COMPILING = 10_000
_CONSTANT_ULPS = 8

_SUPPORTS: dict[str, Support] = {
    "log": "positive",
    "logodds": "interval",
    "interval": "interval",
    "simplex": "simplex",
    "cholesky-cov": "covariance",
}


class Evaluation(NamedTuple):
    log_density: float
    magnitude: float
    """The sum of the absolute values of all that was added up, which sets the rounding error."""
    log_prior: float
    """The free variables' own terms."""
    log_likelihood: float
    """The observed variables' terms. Potentials count as neither."""


OUTSIDE = Evaluation(-math.inf, math.inf, -math.inf, math.nan)


class Bridge:
    """Points are dicts by variable name, untransformed. Later `set_data` calls are followed.

    `rows` is how many rows the program will be evaluated on in all, if more than it holds now.
    """

    def __init__(self, program: pm.Model, rows: int = 0) -> None:
        if not isinstance(program, pm.Model):
            raise InputError(
                f"The program must be a pm.Model, not {type(program).__name__}. "
                "A zoo model gives one with to_pymc(table)."
            )
        if not program.free_RVs:
            raise InputError("The PyMC model has no free variables, so it has no posterior.")
        self.program = program
        self._rows = rows
        self._names = [rv.name for rv in program.free_RVs]
        self._values = {rv: rv.type(name=rv.name) for rv in program.free_RVs}

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The free variables, parents first."""
        start = self.initial_point()
        return {rv.name: self._describe(rv, start[rv.name].shape) for rv in self._values}

    @cached_property
    def deterministics(self) -> dict[str, Variable]:
        named = self.program.deterministics
        outputs = replace_rvs_by_values(named, rvs_to_values=self._values)
        values = quiet_function(list(self._values.values()), outputs)(*self._start())
        return {x.name: self._describe(x, v.shape) for x, v in zip(named, values, strict=True)}

    @cached_property
    def rows(self) -> int:
        """The length of the longest array of data."""
        return max(self._rows, longest_data(self._terms))

    def log_density(self, point: Point) -> float:
        """The joint log density of the point and the data, with no Jacobian."""
        return self.evaluate(point).log_density

    def evaluate(self, point: Point) -> Evaluation:
        try:
            return Evaluation(*map(float, self._evaluate(*self._ordered(point))))
        except IndexError:
            # A discrete variable that is used as an index has left its range.
            return OUTSIDE
        except (np.linalg.LinAlgError, ValueError, ArithmeticError):
            return Evaluation(math.nan, math.nan, math.nan, math.nan)

    def constant_rounding(self, point: Point) -> float:
        """The error of constants such as log n! - log (n - k)!, which moves the evidence alone."""
        size = quiet_function(
            list(self._values.values()), [magnitude(self._terms, inside_broadcasts=True)]
        )
        return _CONSTANT_ULPS * math.ulp(float(size(*self._ordered(point))[0]))

    def prior_points(self, count: int, rng: np.random.Generator) -> list[Values]:
        """Draws of the free variables, ignoring potentials; none if they cannot be drawn."""
        draw = quiet_function([], self.program.free_RVs, random_seed=int(rng.integers(2**30)))
        points = []
        for _ in range(count):
            try:
                points.append(dict(zip(self._names, draw(), strict=True)))
            except NotImplementedError:
                return []
            except (np.linalg.LinAlgError, ValueError, ArithmeticError):
                continue  # A vague hyperprior drew a value that overflows its child.
        return points

    def initial_point(self) -> Values:
        """Where PyMC would start, which exists under an improper prior too."""
        return dict(zip(self._names, self._start(), strict=True))

    @np.errstate(invalid="ignore")
    def contains(self, point: Point) -> bool:
        """Whether NUTS could reach a point. A transform can rule out what the density allows."""
        for name, variable in self.variables.items():
            value = np.asarray(point[name])
            inside: bool | np.bool
            match variable.support:
                case "real" | "discrete":
                    continue
                case "positive":
                    inside = np.all(value >= 0)
                case "simplex":
                    inside = np.all(value >= 0) and np.allclose(value.sum(-1), 1, 0, 1e-6)
                case _:
                    back = self.constrain(self.unconstrain(point))[name]
                    inside = np.all(np.abs(back - value) <= 1e-6 * (1 + np.abs(value).max()))
            if not inside:
                return False
        return True

    def unconstrain(self, point: Point) -> Values:
        """A point in the coordinates that NUTS moves in, under the same names."""
        return dict(zip(self._names, self._forward(*self._ordered(point)), strict=True))

    def constrain(self, free: Point) -> Values:
        return dict(zip(self._names, self._backward(*self._ordered(free)), strict=True))

    @cached_property
    def _terms(self) -> list[Any]:
        """The log densities of the free variables, then the observed ones, then the potentials."""
        program = self.program
        values = self._values | {rv: program.rvs_to_values[rv] for rv in program.observed_RVs}
        terms = transformed_conditional_logp(
            list(values), rvs_to_values=values, rvs_to_transforms={}
        )
        terms += replace_rvs_by_values(program.potentials, rvs_to_values=values)
        return in_double_precision([pt.as_tensor(t, allow_xtensor_conversion=True) for t in terms])

    @cached_property
    def _evaluate(self) -> Callable[..., list[Array]]:
        sums = [term.sum() for term in self._terms]
        free, observed = len(self._values), len(self.program.observed_RVs)
        prior, likelihood = sum(sums[:free]), sum(sums[free : free + observed], pt.zeros(()))
        outputs = [sum(sums), magnitude(self._terms), prior, likelihood]
        slow = self.rows > _ROWS_WORTH_COMPILING and has_matrix_batches(self._terms)
        return quiet_function(list(self._values.values()), outputs, None if slow else PLAIN_PYTHON)

    @cached_property
    def _start(self) -> Callable[..., list[Array]]:
        start = make_initial_point_expression(
            free_rvs=self.program.free_RVs,
            rvs_to_transforms=self.program.rvs_to_transforms,
            initval_strategies=self.program.rvs_to_initial_values,
        )
        return quiet_function([], start, random_seed=0)

    @cached_property
    def _forward(self) -> Callable[..., list[Array]]:
        free = []
        for rv, value in self._values.items():
            transform = self.program.rvs_to_transforms[rv]
            free.append(value if transform is None else transform.forward(value, *rv.owner.inputs))
        outputs = replace_rvs_by_values(free, rvs_to_values=self._values)
        return quiet_function(list(self._values.values()), outputs)

    @cached_property
    def _backward(self) -> Callable[..., list[Array]]:
        outputs = self.program.replace_rvs_by_values(self.program.free_RVs)
        return quiet_function(self.program.value_vars, outputs)

    def _ordered(self, point: Point) -> list[Array]:
        return [np.asarray(point[rv.name], dtype=rv.dtype) for rv in self._values]

    def _describe(self, rv: Any, shape: tuple[int, ...]) -> Variable:
        dims = self.program.named_vars_to_dims.get(rv.name) or [None] * len(shape)
        coords: dict[str, list[str]] = {}
        for axis, (dim, length) in enumerate(zip(dims, shape, strict=True)):
            labels = self.program.coords.get(dim)
            name = unnamed_axis(rv.name, axis) if dim is None or dim in coords else dim
            labelled = labels is not None and len(labels) == length
            coords[name] = list(map(str, labels)) if labelled else positions(length)
        transform = self.program.rvs_to_transforms.get(rv)
        support = "real" if transform is None else _SUPPORTS.get(transform.name, "other")
        return Variable(rv.name, coords, support if rv.dtype.startswith("float") else "discrete")


def quiet_function(
    inputs: Sequence[Any], outputs: Sequence[Any], mode: Any = PLAIN_PYTHON, **options: Any
) -> Callable[..., list[Array]]:
    with without_c_compiler():
        compiled = pm.compile(inputs, list(outputs), mode=mode, on_unused_input="ignore", **options)

    def quietly(*arguments: Array) -> list[Array]:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return list(compiled(*arguments))

    return quietly
