"""A program from a plain function, with no PyMC."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ....core.errors import InputError, listing
from ....core.system.exclusive import quietly
from ....core.types import Array
from ....core.variables import Values, describe_point
from ..program import Program
from .program import FunctionProgram, as_heights
from .transforms import DISCRETE, REAL, Transform, transform_of

__all__ = ["LogDensity"]

_PROBES, _ENOUGH_TO_TELL = 8, 20


class LogDensity:
    """A model as a function: `logp(point)` is its log density at a dict of natural parameters.

    It need not be normalised, and has no Jacobian. `supports` maps a name to "positive", "unit",
    "simplex", "covariance", "integer" or bounds such as `(0, 5)`; other variables are real. The
    variables are those that `logp` reads or `supports` names. Their shapes come from the draws or
    the claim; where there are none, from `shapes`, or else they are scalars. With `vectorized`,
    each value has a first axis of points, and so has the result.
    """

    def __init__(
        self,
        logp: Callable[[dict[str, Any]], Any],
        supports: Mapping[str, Any] | None = None,
        vectorized: bool = False,
        *,
        shapes: Mapping[str, int | tuple[int, ...]] | None = None,
    ) -> None:
        if not callable(logp):
            raise InputError(f"logp must be a function of a dict, not a {type(logp).__name__}.")
        if not all(each is None or isinstance(each, Mapping) for each in (supports, shapes)):
            raise InputError('supports and shapes are dicts by name, as in {"sigma": "positive"}.')
        self._logp, self._vectorized, self._shapes = logp, bool(vectorized), dict(shapes or {})
        self._declared = {name: transform_of(name, each) for name, each in (supports or {}).items()}

    def _bound(self, like: Values) -> Program:
        """`like` has examples of the variables, along a first axis."""
        example: Values = {}
        count = min(map(len, like.values()), default=1)
        for at in np.unique(np.linspace(0, count - 1, _PROBES).astype(int))[::-1]:
            example |= self._read_at({name: np.asarray(x[at]) for name, x in like.items()}, example)
        for name in [*self._declared, *self._shapes]:
            example.setdefault(
                name, np.asarray(like[name][0]) if name in like else self._made_up(name)
            )
        if not example:
            raise InputError("logp reads no variable of its point, and supports names none.")
        names = [name for name in dict.fromkeys([*like, *example]) if name in example]
        transforms = {name: self._transform(name, example[name], like.get(name)) for name in names}
        for name, transform in transforms.items():
            example[name] = example[name].astype(int if transform is DISCRETE else float)
        return FunctionProgram(self._logp, transforms, example, self._vectorized)

    def _read_at(self, given: Values, known: Values) -> Values:
        """The variables that logp reads at a point."""
        point = _Probe(given, self._made_up, self._vectorized)
        try:
            with quietly():
                as_heights(self._logp(point), 1)
        except InputError:
            raise
        except Exception as error:
            made_up = [name for name in point.read if name not in given]
            if known and not made_up:
                return point.read  # It works elsewhere, so the checks will say where it does not.
            lacking = (
                f" It reads {listing(made_up)}, of which there is no example in draws or a claim; "
                "an array then needs shapes=."
            )
            raise InputError(
                f"logp raised {type(error).__name__} at {describe_point(point.read or given)}: "
                f"{str(error).rstrip('.')}.{lacking * bool(made_up)}"
            ) from error
        return point.read

    def _made_up(self, name: str) -> Array:
        transform, shape = (
            self._declared.get(name, REAL),
            np.empty(self._shapes.get(name, ())).shape,
        )
        _require_axes(name, transform, shape)
        ones = np.eye(shape[-1]) * np.ones(shape) if transform.axes == 2 else np.ones(shape)
        with quietly():
            free = np.full(
                transform.encode(ones[np.newaxis]).shape, 0 if transform is DISCRETE else 0.5
            )
        return np.asarray(transform.decode(free)[0][0])

    def _transform(self, name: str, value: Array, examples: Array | None) -> Transform:
        if name in self._declared:
            _require_axes(name, self._declared[name], value.shape)
            return self._declared[name]
        if examples is None or len(examples) < _ENOUGH_TO_TELL:
            return DISCRETE if value.dtype.kind in "biu" else REAL
        if not np.any(examples.astype(float) % 1) and (value.dtype.kind != "f" or np.ptp(examples)):
            return DISCRETE
        # Off such a surface logp is not the density that was meant, and right draws would fail.
        varies = value.size > 1 and np.ptp(examples, axis=0).any()
        if varies and (examples >= 0).all() and np.allclose(examples.sum(axis=-1), 1, 0, 1e-3):
            raise InputError(
                f'The values of {name} add up to one: say supports={{"{name}": "simplex"}}.'
            )
        if varies and value.ndim > 1 and np.array_equal(examples, examples.swapaxes(-1, -2)):
            raise InputError(
                f'The values of {name} are symmetric: say supports={{"{name}": "covariance"}}.'
            )
        return REAL


def _require_axes(name: str, transform: Transform, shape: tuple[int, ...]) -> None:
    if len(shape) < transform.axes or len(set(shape[len(shape) - transform.axes :])) > 1:
        raise InputError(
            f"{name} is declared a {transform.support}, but has shape {shape}. Its shape comes "
            "from the draws or the claim, or else from shapes=."
        )


class _Probe(dict[str, Any]):
    """A point that notes which variables are read, and makes up those that it lacks."""

    def __init__(self, given: Values, made_up: Callable[[str], Array], batched: bool) -> None:
        super().__init__(given)
        self._made_up, self._batched = made_up, batched
        self.read: Values = {}

    def __missing__(self, name: str) -> Array:
        return self._made_up(name)

    def __getitem__(self, name: str) -> Any:
        value = self.read[name] = super().__getitem__(name)
        return value.copy()[np.newaxis if self._batched else ()]

    def __iter__(self) -> Iterator[str]:
        # With its own iterator, a dict is unpacked by `**` through __getitem__.
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def values(self) -> Any:
        return [self[name] for name in self]

    def items(self) -> Any:
        return [(name, self[name]) for name in self]
