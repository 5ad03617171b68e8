"""A PyMC model in its natural parameters, with no Jacobian. It is cheap to set up."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from ....core.errors import InputError
from ....core.model import Origin
from ....core.system.exclusive import LOCK
from ....core.types import Array, Point
from ....core.variables import Support, Values, Variable, positions, unnamed_axis
from ..program import OUTSIDE, Evaluation, Program, RowwiseForm
from ..simulator import Simulator
from ..space import Space
from .copies import untransformed
from .graphs import (
    count_violations,
    has_matrix_batches,
    in_double_precision,
    longest_data,
    magnitude,
    near_overflow,
)
from .internals import (
    CensoredRV,
    make_initial_point_expression,
    replace_rvs_by_values,
    transformed_conditional_logp,
)
from .interpreter import quiet_function, working_function
from .ranges import range_of
from .reexpressed import Reexpressed
from .simulation import simulator_of

# Interpreting a graph costs milliseconds a point; compiling it costs many seconds.
_ROWS_WORTH_COMPILING = 10_000
_CONSTANT_ULPS = 8

_SUPPORTS: dict[str, Support] = {
    "affine": "real",
    "log": "positive",
    "logodds": "interval",
    "interval": "interval",
    "simplex": "simplex",
    "cholesky-cov": "covariance",
}


class PyMCProgram(Program):
    """Points are untransformed. Later `set_data` calls are followed."""

    def __init__(self, model: pm.Model) -> None:
        self.model = model
        self._names = [rv.name for rv in model.free_RVs]
        self._values = {rv: rv.type(name=rv.name) for rv in model.free_RVs}

    @property
    def graph(self) -> tuple[dict[Any, Any], list[Any]]:
        """The input that stands for each free variable, and the terms of the log density."""
        return self._values, self._terms

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        start = self.initial_point()
        return {rv.name: self._describe(rv, start[rv.name].shape) for rv in self._values}

    @cached_property
    def deterministics(self) -> Mapping[str, Variable]:
        named = self.model.deterministics
        outputs = replace_rvs_by_values(named, rvs_to_values=self._values)
        values = quiet_function(list(self._values.values()), outputs)(*self._start())
        return {x.name: self._describe(x, v.shape) for x, v in zip(named, values, strict=True)}

    @cached_property
    def rows(self) -> int:
        return longest_data(self._terms)

    @cached_property
    def is_censored(self) -> bool:
        return any(isinstance(rv.owner.op, CensoredRV) for rv in self.model.observed_RVs)

    def evaluate(self, point: Point) -> Evaluation:
        found = self._attempt(point)
        return Evaluation(math.nan, math.nan) if isinstance(found, Exception) else found

    def error_at(self, point: Point) -> str | None:
        found = self._attempt(point)
        # A matrix that is singular to rounding is the point's doing.
        if not isinstance(found, Exception) or isinstance(found, np.linalg.LinAlgError):
            return None
        return f"{type(found).__name__}: {str(found).partition(chr(10))[0]}"

    def is_near_overflow(self, point: Point) -> bool:
        return bool(self._near_overflow(*self._ordered(point))[0])

    def constant_rounding(self, point: Point) -> float:
        size = self._function([magnitude(self._terms, inside_broadcasts=True)])
        return _CONSTANT_ULPS * math.ulp(float(size(*self._ordered(point))[0]))

    def in_terms_of(self, names: Sequence[str], replaced: Sequence[str] | None = None) -> Program:
        return Reexpressed(self, names, replaced)

    def prior_points(self, count: int, rng: np.random.Generator) -> list[Values]:
        draw = quiet_function([], self.model.free_RVs, random_seed=int(rng.integers(2**30)))
        points = []
        for _ in range(count):
            try:
                points.append(dict(zip(self._names, draw(), strict=True)))
            except NotImplementedError:
                return []
            except Exception:
                continue  # A vague hyperprior drew a value that overflows its child.
        return points

    def natural_space(self) -> Space:
        return PyMCProgram(untransformed(self.model)).space

    def simulator(self) -> Simulator:
        return simulator_of(self.model, PyMCProgram)

    def initial_point(self) -> Values:
        return dict(zip(self._names, self._start(), strict=True))

    @np.errstate(invalid="ignore")
    def contains(self, point: Point) -> bool:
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
        return dict(zip(self._names, self._forward(*self._ordered(point)), strict=True))

    def constrain(self, free: Point) -> Values:
        return dict(zip(self._names, self._backward(*self._ordered(free)), strict=True))

    @cached_property
    def space(self) -> Space:
        from .space import PyMCSpace

        return PyMCSpace(self, self.model, (list(self._values.values()), self._free))

    def range_of(self, name: str) -> tuple[Array, Array]:
        return range_of(self.model, name, self)

    def violations(self, point: Point) -> float:
        try:
            return float(self._violations(*self._ordered(point))[0])
        except (IndexError, ValueError):
            return math.inf

    def by_rows(self) -> RowwiseForm | None:
        from .rowwise import Rowwise

        origin = Origin.of(self.model)
        if origin is None or not origin.collapsed:
            return None
        as_made = PyMCProgram(origin.model.collapsed_program(origin.statistics))
        return RowwiseForm(Rowwise(origin, self), as_made)

    def _attempt(self, point: Point) -> Evaluation | Exception:
        evaluate, values = self._evaluate, self._ordered(point)
        try:
            return Evaluation(*map(float, evaluate(*values)))
        except Exception as error:  # A model may hold anyone's code.
            return OUTSIDE if type(error) is IndexError and self._left_range(values) else error

    def _left_range(self, values: list[Array]) -> bool:
        """Whether a discrete variable, which may be used as an index, is outside its own prior."""
        try:
            return any(np.any(term == -math.inf) for term in self._discrete_terms(*values))
        except IndexError:
            return True

    @cached_property
    def _discrete_terms(self) -> Callable[..., list[Array]]:
        pairs = zip(self.variables.values(), self._terms, strict=False)
        return self._function([term for variable, term in pairs if variable.discrete])

    @cached_property
    def _violations(self) -> Callable[..., list[Array]]:
        return self._function([count_violations(self._terms)])

    @cached_property
    def _near_overflow(self) -> Callable[..., list[Array]]:
        return self._function([near_overflow(self._terms)])

    def _function(self, outputs: Sequence[Any]) -> Callable[..., list[Array]]:
        return working_function(list(self._values.values()), outputs, self._start())

    @cached_property
    def _terms(self) -> list[Any]:
        """The log densities of the free variables, then the observed ones, then the potentials."""
        model = self.model
        values = self._values | {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
        # PyTensor's rewrites need the precision in which the model was written.
        is_single = any(rv.dtype == "float32" for rv in values)
        precision = "float32" if is_single else pytensor.config.floatX
        try:
            with LOCK, pytensor.config.change_flags(floatX=precision):
                terms = transformed_conditional_logp(
                    list(values), rvs_to_values=values, rvs_to_transforms={}
                )
        except RuntimeError as error:
            raise InputError(f"PyMC has no log density for this model: {error}") from error
        terms += replace_rvs_by_values(model.potentials, rvs_to_values=values)
        return in_double_precision([pt.as_tensor(t, allow_xtensor_conversion=True) for t in terms])

    @cached_property
    def _evaluate(self) -> Callable[..., list[Array]]:
        sums = [term.sum() for term in self._terms]
        free, observed = len(self._values), len(self.model.observed_RVs)
        prior, likelihood = sum(sums[:free]), sum(sums[free : free + observed], pt.zeros(()))
        outputs = [sum(sums), magnitude(self._terms), prior, likelihood]
        slow = self.rows > _ROWS_WORTH_COMPILING and has_matrix_batches(self._terms)
        if slow:
            return quiet_function(list(self._values.values()), outputs, None)
        return self._function(outputs)

    @cached_property
    def _start(self) -> Callable[..., list[Array]]:
        start = make_initial_point_expression(
            free_rvs=self.model.free_RVs,
            rvs_to_transforms=self.model.rvs_to_transforms,
            initval_strategies=self.model.rvs_to_initial_values,
        )
        return quiet_function([], start, random_seed=0)

    @cached_property
    def _free(self) -> list[Any]:
        free = []
        for rv, value in self._values.items():
            transform = self.model.rvs_to_transforms[rv]
            free.append(value if transform is None else transform.forward(value, *rv.owner.inputs))
        return list(replace_rvs_by_values(free, rvs_to_values=self._values))

    @cached_property
    def _forward(self) -> Callable[..., list[Array]]:
        return quiet_function(list(self._values.values()), self._free)

    @cached_property
    def _backward(self) -> Callable[..., list[Array]]:
        outputs = self.model.replace_rvs_by_values(self.model.free_RVs)
        return quiet_function(self.model.value_vars, outputs)

    def _ordered(self, point: Point) -> list[Array]:
        return [np.asarray(point[rv.name], dtype=rv.dtype) for rv in self._values]

    def _describe(self, rv: Any, shape: tuple[int, ...]) -> Variable:
        dims = self.model.named_vars_to_dims.get(rv.name) or [None] * len(shape)
        coords: dict[str, list[str]] = {}
        for axis, (dim, length) in enumerate(zip(dims, shape, strict=True)):
            labels = self.model.coords.get(dim)
            name = unnamed_axis(rv.name, axis) if dim is None or dim in coords else dim
            labelled = labels is not None and len(labels) == length
            coords[name] = list(map(str, labels)) if labelled else positions(length)
        transform = self.model.rvs_to_transforms.get(rv)
        support = "real" if transform is None else _SUPPORTS.get(transform.name, "other")
        return Variable(rv.name, coords, support if rv.dtype.startswith("float") else "discrete")
