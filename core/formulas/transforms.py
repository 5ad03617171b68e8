"""center, scale, poly and bs: transforms that first learn a state from the whole column.

`summarise` reduces a chunk's values to something that merges, `state` turns the merged summary
into numbers to keep, and `apply` transforms any values with those.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from ..errors import InputError, require_count
from ..limits import MAX_DEGREE, MAX_DESIGN_COLUMNS
from ..types import Array
from .quadrature import Quadrature


@dataclass(frozen=True)
class Scale:
    center: bool = True
    scale: bool = True
    ddof: int = 1

    width = None
    """The number of columns in a basis, or None for a transform that gives one value a row."""

    def __post_init__(self) -> None:
        if not isinstance(self.center, bool) or not isinstance(self.scale, bool):
            raise InputError("center and scale are True or False. Write others as I((x - 5) / 2).")
        require_count("ddof", self.ddof, 0)

    def summarise(self, values: Array) -> Quadrature:
        return Quadrature.of(values, 1)

    def state(self, summary: Quadrature) -> Array:
        a, b = summary.recurrence()
        mean, rows = a[0], round(b[0] ** 2)
        if not self.scale:
            return np.array([mean * self.center, 1.0])
        spread = np.hypot(b[1:].sum(), 0 if self.center else mean)
        if spread == 0 or rows <= self.ddof:
            raise InputError("its values are all the same, so they cannot be scaled.")
        return np.array([mean * self.center, spread * np.sqrt(rows / (rows - self.ddof))])

    def apply(self, values: Array, state: Array) -> Array:
        shift, divisor = state
        return np.asarray((values - shift) / divisor)


@dataclass(frozen=True)
class Polynomial:
    degree: int = 1
    raw: bool = False

    def __post_init__(self) -> None:
        _require_degree(self.degree)

    @property
    def width(self) -> int:
        return self.degree

    def summarise(self, values: Array) -> Quadrature:
        return Quadrature.of(values, self.degree)

    def state(self, summary: Quadrature) -> Array:
        a, b = summary.recurrence()
        if len(a) <= self.degree:
            raise InputError(f"its {len(a)} distinct values allow only degree {len(a) - 1}.")
        return np.array([a, b])

    def apply(self, values: Array, state: Array) -> Array:
        if self.raw:
            return np.array([values**power for power in range(1, self.degree + 1)]).T
        a, b = state
        basis = [np.zeros(len(values)), np.full(len(values), 1 / b[0])]
        for k in range(self.degree):
            basis.append(((values - a[k]) * basis[-1] - b[k] * basis[-2]) / b[k + 1])
        return np.array(basis[2:]).T


@dataclass(frozen=True, eq=False)
class Values:
    parts: tuple[Array, ...]

    def merge(self, other: "Values") -> "Values":
        return Values(self.parts + other.parts)


@dataclass(frozen=True)
class Spline:
    """B-splines. Past the bounds, the outermost polynomial pieces continue."""

    df: int | None = None
    knots: tuple[float, ...] | None = None
    degree: int = 3
    lower_bound: float | None = None
    upper_bound: float | None = None

    def __post_init__(self) -> None:
        _require_degree(self.degree)
        if self.df is not None:
            require_count("df", self.df, self.degree)
            if self.knots is not None:
                raise InputError("Give df or knots, not both.")
        if not isinstance(self.knots, tuple | None):
            raise InputError("Give the knots as a list, such as knots=[1.5].")
        given = [*(self.knots or ()), self.lower_bound or 0, self.upper_bound or 0]
        if not all(isinstance(each, int | float) and np.isfinite(float(each)) for each in given):
            raise InputError("Knots and bounds are finite numbers.")
        if self.width > MAX_DESIGN_COLUMNS:
            raise InputError(f"The limit is {MAX_DESIGN_COLUMNS:,} columns.")

    @property
    def width(self) -> int:
        return self.df or len(self.knots or ()) + self.degree

    def summarise(self, values: Array) -> Values:
        # Only knots at quantiles need every value.
        if len(values) and (self.df or 0) <= self.degree:
            return Values((np.array([values.min(), values.max()]),))
        return Values((values.copy(),))

    def state(self, summary: Values) -> Array:
        values = np.concatenate(summary.parts)
        lower = values.min() if self.lower_bound is None else self.lower_bound
        upper = values.max() if self.upper_bound is None else self.upper_bound
        shares = np.linspace(0, 1, self.width - self.degree + 2)[1:-1]
        inner = np.sort(self.knots or np.quantile(values, shares, overwrite_input=True))
        if not (lower < upper and (lower < inner).all() and (inner < upper).all()):
            raise InputError(
                f"its knots must lie strictly between {lower:g} and {upper:g}. "
                "Lower df, or give other knots."
            )
        return np.array([lower, *inner, upper], dtype=float)

    def apply(self, values: Array, state: Array) -> Array:
        knots = np.pad(state, self.degree, mode="edge")
        return np.asarray(BSpline.design_matrix(values, knots, self.degree, True).toarray()[:, 1:])


type Transform = Scale | Polynomial | Spline


def needs_state(transform: Transform) -> bool:
    return not (isinstance(transform, Polynomial) and transform.raw)


def _require_degree(degree: int) -> None:
    require_count("The degree", degree)
    if degree > MAX_DEGREE:
        raise InputError(f"The limit on a degree is {MAX_DEGREE}.")
