"""One entry of a dict claim: a distribution, a function that returns one, or a joint pair."""

import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...errors import InputError, listing
from ...system.exclusive import quietly
from ...types import Array, Frozen
from ...variables import Values, Variable, describe_point, unstack
from .adapters import as_frozen
from .distributions import (
    Distribution,
    condition_number,
    distribution_of,
    is_discrete,
    is_family,
    require_shape,
)

_ONE_BY_ONE = 100
_SPOT_CHECKS = 16


class Factor:
    """The distribution of one variable, given the `parents` that its function names."""

    def __init__(self, variable: Variable, claimed: Any, earlier: Sequence[str]) -> None:
        self.variable, self.names, self._claimed = variable, (variable.name,), claimed
        self.is_function = callable(claimed) and not is_family(claimed)
        self.parents = _parents(claimed, variable.name, earlier) if self.is_function else []
        self._fixed = None if self.parents else self._wrap({})

    def claimed(self, point: Mapping[str, Array]) -> Any:
        """What the user wrote, with a function called."""
        if not self.is_function:
            return as_frozen(self._claimed)
        # Copies, so that a function that works in place cannot move the point.
        given = {name: np.array(point[name])[()] for name in self.parents}
        with naming_errors(self.variable.name, given):
            return as_frozen(self._claimed(**given))

    def at(self, point: Mapping[str, Array]) -> Distribution:
        return self._fixed or self._wrap(point)

    def log_density(self, point: Mapping[str, Array]) -> float:
        with naming_errors(self.variable.name, point):
            return self.at(point).log_density(point[self.variable.name])

    def draw(self, count: int, earlier: Values, rng: np.random.Generator) -> Values:
        name = self.variable.name
        with naming_errors(name, {}):
            if self._fixed:
                return {name: self._fixed.draw(count, rng)}
            parents = {parent: earlier[parent] for parent in self.parents}
            if count > _ONE_BY_ONE and (found := self._at_once(parents, rng)):
                return {name: found[1]}
            return {name: np.concatenate([self.at(each).draw(1, rng) for each in unstack(parents)])}

    def marginals_of(self, name: str) -> list[Frozen | None]:
        return self._fixed.marginals() if self._fixed else [None] * self.variable.size

    def runs(self) -> list[int]:
        return self._fixed.runs() if self._fixed else [self.variable.size]

    def condition_number(self, point: Mapping[str, Array]) -> float:
        return self.at(point).condition_number()

    def conditional_cdf(self, drawn: Values, rng: np.random.Generator) -> Array | None:
        """Of each draw given its parents' draws, if the entries are continuous and independent."""
        values = drawn[self.variable.name]
        found = self._at_once({name: drawn[name] for name in self.parents}, rng, values)
        if found is None or is_discrete(frozen := found[0]):
            return None
        low, high = frozen.support()
        # A draw that has rounded onto an edge no longer says where it was.
        return frozen.cdf(values) if np.all((low < values) & (values < high)) else None

    def _at_once(
        self, parents: Values, rng: np.random.Generator, given: Array | None = None
    ) -> tuple[Frozen, Array] | None:
        """One distribution for all the parents' draws, with the `given` values or else new ones.

        SciPy takes about a millisecond to freeze a distribution, and thousands are needed. None,
        unless the function gives arrays what it gives single values.
        """
        count = len(parents[self.parents[0]])
        shape = (count, *self.variable.shape)
        padded = {
            name: np.expand_dims(values, tuple(range(1, 1 + len(shape) - values.ndim)))
            for name, values in parents.items()
        }
        try:
            with quietly():
                frozen = self.claimed(padded)
                if not hasattr(frozen, "dist"):
                    return None
                values = frozen.rvs(size=shape, random_state=rng) if given is None else given
                heights = (frozen.logpmf if is_discrete(frozen) else frozen.logpdf)(values)
                for at in rng.choice(count, _SPOT_CHECKS):
                    one = self.at({name: each[at] for name, each in parents.items()})
                    if not math.isclose(one.log_density(values[at]), heights[at].sum()):
                        return None
        except Exception:  # Whatever is really wrong shows again one by one, with its message.
            return None
        return (frozen, values) if values.shape == shape == heights.shape else None

    def _wrap(self, point: Mapping[str, Array]) -> Distribution:
        with naming_errors(self.variable.name, point):
            return distribution_of(self.claimed(point), self.variable.name, self.variable.shape)


class PairFactor:
    """A joint distribution of a mean and its variance, such as `NormalInverseGamma`."""

    parents: Sequence[str] = ()

    def __init__(self, variables: Sequence[Variable], joint: Any) -> None:
        self._variables = variables
        self.names = tuple(variable.name for variable in variables)
        self._label = " and ".join(self.names)
        if len(variables) != 2 or not is_pair(joint):
            raise InputError(
                f"The claim for {self._label} must be a joint distribution of two variables, "
                f"such as bz.NormalInverseGamma, not {type(joint).__name__}."
            )
        self.joint = joint
        self._own_shapes = [np.shape(each)[1:] for each in joint.rvs(2, np.random.default_rng(0))]
        for variable, shape in zip(variables, self._own_shapes, strict=True):
            require_shape(variable.name, variable.shape, shape)

    def log_density(self, point: Mapping[str, Array]) -> float:
        values = map(np.reshape, (point[name] for name in self.names), self._own_shapes)
        with naming_errors(self._label, point):
            return float(np.sum(self.joint.logpdf(*values)))

    def draw(self, count: int, earlier: Values, rng: np.random.Generator) -> Values:
        drawn = zip(self._variables, self.joint.rvs(count, rng), strict=True)
        return {each.name: np.reshape(values, (count, *each.shape)) for each, values in drawn}

    def marginals_of(self, name: str) -> list[Frozen | None]:
        return [None] * self._variables[self.names.index(name)].size

    def runs(self) -> list[int]:
        return [sum(variable.size for variable in self._variables)]

    def condition_number(self, point: Mapping[str, Array]) -> float:
        return condition_number(self.joint)


def is_pair(claimed: Any) -> bool:
    """Whether `logpdf` takes two variables, as that of a normal-inverse-gamma does."""
    if callable(claimed) or not hasattr(claimed, "rvs") or not hasattr(claimed, "logpdf"):
        return False
    return len(inspect.signature(claimed.logpdf).parameters) == 2


@contextmanager
def naming_errors(name: str, point: Mapping[str, Array]) -> Iterator[None]:
    """Turn whatever the user's claim raises into a message that says whose it was."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        place = f" at {describe_point(point)}" if point else ""
        raise InputError(
            f"The claim for {name} raised {type(error).__name__}{place}: {error}"
        ) from error


def _parents(function: Any, name: str, earlier: Sequence[str]) -> list[str]:
    parents = []
    for argument in inspect.signature(function).parameters.values():
        if argument.kind is argument.VAR_KEYWORD:
            return list(earlier)
        if argument.name in earlier:
            parents.append(argument.name)
        elif argument.default is argument.empty:
            raise InputError(
                f"The function claimed for {name} takes {argument.name!r}, but its arguments must "
                f"be named after variables that come before it in the claim: "
                f"{listing(earlier) or 'there are none'}."
            )
    return parents
