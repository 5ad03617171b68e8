"""A function of a dict as a program, once its variables have shapes and supports."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ....core.errors import InputError
from ....core.types import Array, Point
from ....core.variables import Layout, Values, describe_point, unlabelled
from ..program import Evaluation, Program
from ..space import Space
from .transforms import Transform

_AT_ONCE = 2048
# What arithmetic raises outside a function's domain, where NumPy would give NaN.
_UNDEFINED = (ValueError, ArithmeticError, IndexError)


class FunctionProgram(Program):
    """`example` is a point at which the function may be defined.

    A sampler calls it from a thread of its own, so it must not wait for the lock of `quietly`.
    """

    def __init__(
        self,
        logp: Callable[[dict[str, Any]], Any],
        transforms: Mapping[str, Transform],
        example: Values,
        vectorized: bool,
    ) -> None:
        self._logp, self.transforms, self.vectorized = logp, transforms, vectorized
        self.example = {name: example[name] for name in transforms}
        self.variables = {
            name: unlabelled(name, example[name].shape, transform.support)
            for name, transform in transforms.items()
        }

    @cached_property
    def space(self) -> Space:
        return _FunctionSpace(self)

    def natural_space(self) -> Space:
        plain = {name: _undone(each) for name, each in self.transforms.items()}
        return FunctionProgram(self._logp, plain, self.example, self.vectorized).space

    def evaluate(self, point: Point) -> Evaluation:
        height = float(
            self.heights({name: np.array(point[name])[np.newaxis] for name in self.variables})[0]
        )
        return Evaluation.of_sum(height)

    def error_at(self, point: Point) -> str | None:
        try:
            self._call({name: np.array(point[name])[np.newaxis] for name in self.variables})
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return None

    def initial_point(self) -> Values:
        zeros = {
            name: np.zeros_like(value) for name, value in self.unconstrain(self.example).items()
        }
        ordinary = self.constrain(zeros)
        return ordinary if math.isfinite(self.log_density(ordinary)) else dict(self.example)

    def contains(self, point: Point) -> bool:
        free = self.unconstrain(point)
        back = self.constrain(free)
        return all(
            not np.isnan(free[name]).any()
            if each.axes == 0
            else np.allclose(back[name], point[name], 0, 1e-6 * np.abs(point[name]).max())
            for name, each in self.transforms.items()
        )

    @np.errstate(all="ignore")
    def unconstrain(self, point: Point) -> Values:
        return {
            name: np.asarray(each.encode(np.asarray(point[name])[np.newaxis])[0])
            for name, each in self.transforms.items()
        }

    @np.errstate(all="ignore")
    def constrain(self, free: Point) -> Values:
        return {
            name: np.asarray(each.decode(np.asarray(free[name])[np.newaxis])[0][0])
            for name, each in self.transforms.items()
        }

    @np.errstate(all="ignore")
    def heights(self, values: Values) -> Array:
        """At points along a first axis, with NaN where the function is undefined."""
        count = len(next(iter(values.values())))
        try:
            return self._call({name: np.array(each) for name, each in values.items()})
        except InputError:
            raise
        except Exception as error:
            if count > 1:
                halves = (slice(count // 2), slice(count // 2, None))
                return np.concatenate(
                    [
                        self.heights({name: each[half] for name, each in values.items()})
                        for half in halves
                    ]
                )
            if isinstance(error, _UNDEFINED):
                return np.array([math.nan])
            place = describe_point({name: each[0] for name, each in values.items()})
            raise InputError(f"logp raised {type(error).__name__} at {place}: {error}") from error

    def _call(self, values: Values) -> Array:
        count = len(next(iter(values.values())))
        if self.vectorized:
            return as_heights(self._logp(values), count)
        points = (dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
        return as_heights(list(map(self._logp, points)), count)


def _undone(transform: Transform) -> Transform:
    """No change of coordinates, but still no density outside the support."""

    def decode(x: Array) -> tuple[Array, Array]:
        inside = ~np.isnan(transform.encode(x).reshape(len(x), -1)).any(axis=1)
        return x, np.where(inside, 0, -np.inf)

    return Transform(transform.support, np.asarray, decode, transform.axes)


def as_heights(returned: Any, count: int) -> Array:
    heights = np.asarray(returned)
    if heights.dtype.kind not in "iuf" or heights.size != count:
        found = f"{heights.size:,}" if heights.dtype.kind in "iuf" else repr(heights.flat[0])
        raise InputError(
            f"logp must return one real number a point, but for {count:,} it returned "
            f"{found}. Sum its terms; with vectorized=True, keep "
            "the first axis."
        )
    return heights.astype(float).ravel()


class _FunctionSpace(Space):
    def __init__(self, program: FunctionProgram) -> None:
        self._program, self._transforms = program, program.transforms
        self.layout = Layout(
            unlabelled(
                name, np.shape(value), "discrete" if program.variables[name].discrete else "real"
            )
            for name, value in program.unconstrain(program.example).items()
        )
        self.seconds = (2e-6 if program.vectorized else 1e-5) + 1e-8 * self.layout.size

    @np.errstate(all="ignore")
    def encode(self, values: Values) -> Array:
        free = {
            name: each.encode(values[name].astype(float)) for name, each in self._transforms.items()
        }
        return self.layout.flatten_each(free)

    def decode(self, x: Array) -> Values:
        return self._decoded(x)[0]

    def log_densities(self, x: Array) -> Array:
        parts = (self._decoded(x[first : first + _AT_ONCE]) for first in range(0, len(x), _AT_ONCE))
        with np.errstate(invalid="ignore"):
            return np.concatenate(
                [
                    np.where(more == -np.inf, more, self._program.heights(values) + more)
                    for values, more in parts
                ]
            )

    @np.errstate(all="ignore")
    def _decoded(self, x: Array) -> tuple[Values, Array]:
        values, log_jacobian = self.layout.unflatten(x), np.zeros(len(x))
        for name, transform in self._transforms.items():
            values[name], terms = transform.decode(values[name])
            log_jacobian += terms.reshape(len(x), -1).sum(axis=1)
        return values, log_jacobian
