"""Frozen SciPy distributions of every kind, behind one interface with a fixed shape."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import stats

from ...errors import InputError
from ...types import Array, Frozen
from .adapters import RandomVariable, as_frozen
from .circular import on_one_turn
from .marginals import multivariate_marginals

type Shape = tuple[int, ...]

_MATRICES = ("cov", "shape", "scale", "precision", "rowcov", "colcov")


class Distribution(ABC):
    """The distribution of one variable."""

    shape: Shape

    @abstractmethod
    def log_density(self, value: Array) -> float: ...

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def marginals(self) -> list[Frozen | None]: ...

    def bounds(self) -> tuple[Array, Array]:
        """The least and greatest value of each entry, where these are declared."""
        return np.full(self.shape, -np.inf), np.full(self.shape, np.inf)

    def condition_number(self) -> float:
        return 1.0

    def runs(self) -> list[int]:
        """The lengths of the runs of entries, in C order, that have a joint distribution."""
        return [math.prod(self.shape)]


class Unclaimed(Distribution):
    """An entry that `Marginals` leaves out."""

    shape = ()

    def log_density(self, value: Array) -> float:
        return 0.0

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return np.full(count, np.nan)

    def marginals(self) -> list[Frozen | None]:
        return [None]


def distribution_of(claimed: Any, name: str, shape: Shape) -> Distribution:
    """Wrap a frozen distribution, or a list of them along the first axis, for a variable."""
    if isinstance(claimed, Distribution):
        return claimed
    if isinstance(claimed := as_frozen(claimed), list | np.ndarray):
        if not shape or np.ndim(claimed) == 0 or len(claimed) != shape[0]:
            raise InputError(
                f"{name} has shape {shape}, but the claim lists {np.size(claimed)} for it. "
                "A list holds a frozen SciPy distribution for each entry along the first axis."
            )
        parts = [distribution_of(each, f"{name}[{i}]", shape[1:]) for i, each in enumerate(claimed)]
        return _Batch(parts, shape)
    if isinstance(claimed, RandomVariable):
        return _Entrywise(claimed, name, shape)
    if isinstance(getattr(claimed, "dist", None), stats.rv_continuous | stats.rv_discrete):
        return _Entrywise(on_one_turn(claimed), name, shape)
    if hasattr(claimed, "rvs") and not callable(claimed):
        return _Multivariate(claimed, name, shape)
    advice = " Call it with its parameters." * is_family(claimed)
    raise InputError(
        f"The claim for {name} must be a frozen SciPy distribution, such as stats.norm(0, 1) or "
        f"stats.gamma(3, scale=0.5), not an object of type {type(claimed).__name__}.{advice}"
    )


def is_family(claimed: Any) -> bool:
    """Whether something that can be called is SciPy's, and not a function of earlier variables."""
    return hasattr(claimed, "rvs") or hasattr(claimed, "iccdf")


def is_discrete(marginal: Frozen) -> bool:
    return hasattr(marginal, "pmf")


def condition_number(frozen: Frozen) -> float:
    matrices = [np.asarray(getattr(frozen, name, 1.0)) for name in _MATRICES]
    return max((float(np.linalg.cond(each)) for each in matrices if each.ndim == 2), default=1.0)


def require_shape(name: str, shape: Shape, claimed: Shape) -> None:
    """Axes of length one are ignored, as SciPy drops them."""
    if [n for n in shape if n != 1] != [n for n in claimed if n != 1]:
        raise InputError(
            f"{name} has shape {shape}, but the distribution claimed for it has shape {claimed}. "
            "Give its parameters the variable's shape, or list a distribution for each entry."
        )


def _log_density(frozen: Frozen, value: Array) -> float:
    return float(np.sum((frozen.logpmf if is_discrete(frozen) else frozen.logpdf)(value)))


class _Entrywise(Distribution):
    """A univariate family with a parameter value for each entry."""

    def __init__(self, frozen: Frozen, name: str, shape: Shape) -> None:
        self.frozen, self.shape = frozen, shape
        self._bounds = np.broadcast_arrays(*frozen.support())
        self._own = self._bounds[0].shape
        require_shape(name, shape, self._own)
        if np.isnan(self._bounds).any():
            raise InputError(
                f"The claim for {name}, {_written(frozen)}, has parameters that its family does "
                "not allow."
            )

    def log_density(self, value: Array) -> float:
        return _log_density(self.frozen, np.reshape(value, self._own))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        values = self.frozen.rvs(size=(count, *self._own), random_state=rng)
        return np.reshape(values, (count, *self.shape))

    def marginals(self) -> list[Frozen | None]:
        if not self._own:
            return [self.frozen]
        if isinstance(self.frozen, RandomVariable):
            return self.frozen.entries()
        args = [np.broadcast_to(each, self._own) for each in self.frozen.args]
        kwds = {key: np.broadcast_to(each, self._own) for key, each in self.frozen.kwds.items()}
        return [
            self.frozen.dist(*[each[at] for each in args], **{key: kwds[key][at] for key in kwds})
            for at in np.ndindex(self._own)
        ]

    def bounds(self) -> tuple[Array, Array]:
        low, high = self._bounds
        return low.reshape(self.shape), high.reshape(self.shape)

    def runs(self) -> list[int]:
        return [1] * math.prod(self.shape)


class _Multivariate(Distribution):
    def __init__(self, frozen: Frozen, name: str, shape: Shape) -> None:
        self.frozen, self.shape, self._name = frozen, shape, name

    def log_density(self, value: Array) -> float:
        if self._family == "dirichlet" and (np.min(value) < 0 or abs(np.sum(value) - 1) > 1e-9):
            return -math.inf
        matrix = self._family in ("wishart", "invwishart", "matrix_normal", "matrix_t")
        return _log_density(self.frozen, value if matrix else np.atleast_1d(np.squeeze(value)))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        values = self.frozen.rvs(size=count, random_state=rng)
        if isinstance(values, tuple):
            raise InputError(
                f"The claim for {self._name} is a distribution of two variables. Give it under "
                'both their names, as in {("w", "sigma2"): distribution}.'
            )
        require_shape(self._name, self.shape, np.shape(values)[count > 1 :])
        return np.reshape(values, (count, *self.shape))

    def marginals(self) -> list[Frozen | None]:
        return multivariate_marginals(self._family, self.frozen) or [None] * math.prod(self.shape)

    def condition_number(self) -> float:
        return condition_number(self.frozen)

    @property
    def _family(self) -> str:
        return type(self.frozen).__name__.removesuffix("_frozen")


class _Batch(Distribution):
    def __init__(self, parts: list[Distribution], shape: Shape) -> None:
        self.parts, self.shape = parts, shape

    def log_density(self, value: Array) -> float:
        return sum(part.log_density(row) for part, row in zip(self.parts, value, strict=True))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return np.stack([part.draw(count, rng) for part in self.parts], axis=1)

    def marginals(self) -> list[Frozen | None]:
        return [marginal for part in self.parts for marginal in part.marginals()]

    def bounds(self) -> tuple[Array, Array]:
        low, high = zip(*(part.bounds() for part in self.parts), strict=True)
        return np.stack(low), np.stack(high)

    def condition_number(self) -> float:
        return max(part.condition_number() for part in self.parts)

    def runs(self) -> list[int]:
        return [run for part in self.parts for run in part.runs()]


def _written(frozen: Frozen) -> str:
    if isinstance(frozen, RandomVariable):
        return str(frozen)
    arguments = [*map(str, frozen.args), *(f"{key}={each}" for key, each in frozen.kwds.items())]
    return f"{frozen.dist.name}({', '.join(arguments)})"
