"""The conjugate distribution of Gaussian weights and their noise variance."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.linalg import solve_triangular

from ...errors import InputError, require_positive
from ...storable import storable
from ...types import Array, Seed


@storable("normal-inverse-gamma")
@dataclass(frozen=True, eq=False)
class NormalInverseGamma:
    """σ² ~ InverseGamma(shape, scale) and w | σ² ~ N(mean, σ² precision⁻¹).

    `mean` is a number or a vector. `precision` is a number, a vector (the diagonal) or a matrix.
    As a prior, a number stands for the same value on every weight.
    """

    mean: Any
    precision: Any
    shape: float
    scale: float
    precision_root: Array | None = field(default=None, kw_only=True, repr=False)
    """Set by `from_root`: it keeps the digits that an ill-conditioned precision has lost."""

    @classmethod
    def from_root(cls, mean: Any, root: Array, shape: float, scale: float) -> "NormalInverseGamma":
        """From the upper-triangular R, with a positive diagonal, whose RᵀR is the precision."""
        return cls(mean, root.T @ root, shape, scale, precision_root=root)

    def __post_init__(self) -> None:
        for name in ("shape", "scale"):
            value = finite_numbers(f"A normal-inverse-gamma's {name}", getattr(self, name), 0)
            require_positive(f"A normal-inverse-gamma's {name}", value)
            object.__setattr__(self, name, value)
        mean = finite_numbers("A normal-inverse-gamma's mean", self.mean, 1)
        precision = finite_numbers("A normal-inverse-gamma's precision", self.precision, 2)
        if len({*np.shape(mean), *np.shape(precision)}) > 1:
            raise InputError(
                f"A normal-inverse-gamma's mean has shape {np.shape(mean)} and its precision "
                f"{np.shape(precision)}. They must describe the same number of weights."
            )
        object.__setattr__(self, "mean", mean)
        object.__setattr__(self, "precision", precision)
        if not _is_root_of(self.precision_root, precision):
            object.__setattr__(self, "precision_root", None)
        if np.ndim(precision) == 2:
            _ = self.root
        elif np.min(precision) <= 0:
            raise InputError(
                f"A normal-inverse-gamma's precision must be positive, not {precision}."
            )

    @property
    def weight_shape(self) -> tuple[int, ...]:
        """The shape of w: () if mean and precision are both numbers."""
        return tuple(np.shape(self.mean) or np.shape(self.precision)[:1])

    @cached_property
    def root(self) -> Array:
        """The upper-triangular R whose RᵀR is the precision matrix."""
        if self.precision_root is not None:
            return self.precision_root
        if np.ndim(self.precision) == 2:
            return cholesky_root("A normal-inverse-gamma's precision", self.precision)
        return np.diag(np.sqrt(np.broadcast_to(self.precision, self.weight_shape or (1,))))

    def of_size(self, weights: int) -> "NormalInverseGamma":
        """The same distribution, with `mean` a vector of this length and `precision` a matrix."""
        if self.weight_shape not in ((), (weights,)):
            raise InputError(
                f"The prior describes {self.weight_shape[0]} weights, but the model has {weights}."
            )
        full = np.ndim(self.precision) == 2
        precision = self.precision if full else np.diag(np.broadcast_to(self.precision, weights))
        return replace(self, mean=np.broadcast_to(self.mean, weights), precision=precision)

    def logpdf(self, w: Any, sigma2: Any) -> Any:
        """The joint log density. Leading axes of `w` and `sigma2` are a batch of points."""
        w, sigma2 = np.asarray(w, dtype=float), np.asarray(sigma2, dtype=float)
        if self.weight_shape and w.shape[-1:] != self.weight_shape:
            raise InputError(f"w needs {self.weight_shape[0]} entries, but has shape {w.shape}.")
        deviation = w - self.mean if self.weight_shape else (w - self.mean)[..., np.newaxis]
        variance = np.where(sigma2 <= 0, 1.0, sigma2)
        normal = np.log(np.diag(self.root)).sum() - 0.5 * (
            len(self.root) * np.log(2 * math.pi * variance)
            + np.square(deviation @ self.root.T).sum(axis=-1) / variance
        )
        return (normal + stats.invgamma.logpdf(sigma2, self.shape, scale=self.scale))[()]

    def rvs(self, size: Any = None, random_state: Seed = None) -> tuple[Any, Any]:
        """Exact independent draws of (w, sigma2), along leading axes of shape `size`."""
        rng = np.random.default_rng(random_state)
        sigma2 = self.scale / np.asarray(rng.gamma(self.shape, size=size))
        white = rng.standard_normal((len(self.root), sigma2.size))
        deviation = (solve_triangular(self.root, white) * np.sqrt(sigma2.ravel())).T
        return (self.mean + deviation.reshape(sigma2.shape + self.weight_shape))[()], sigma2[()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NormalInverseGamma) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("mean", "precision", "shape", "scale")
        )

    def __hash__(self) -> int:
        return hash((self.shape, self.scale))


def finite_numbers(name: str, value: Any, most_axes: int) -> Any:
    """A float, or a read-only copy as a float array of at most so many axes."""
    kinds = ("a number", "a number or a vector", "a number, a vector or a matrix")[most_axes]
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be {kinds}, not {value!r:.80}.") from error
    if array.ndim > most_axes or not array.size:
        raise InputError(f"{name} must be {kinds}, but it has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, not {value!r:.80}.")
    array.flags.writeable = False
    return array if array.ndim else float(array)


def cholesky_root(name: str, matrix: Array) -> Array:
    """The upper-triangular R whose RᵀR is a symmetric, positive definite matrix."""
    spread = np.sqrt(np.abs(np.diag(matrix)))
    if (np.abs(matrix - matrix.T) > 1e-8 * np.outer(spread, spread)).any():
        raise InputError(f"{name} must be symmetric and positive definite; it is not symmetric.")
    try:
        return np.linalg.cholesky((matrix + matrix.T) / 2, upper=True)
    except np.linalg.LinAlgError as error:
        raise InputError(f"{name} is not positive definite.") from error


def _is_root_of(root: Any, precision: Any) -> bool:
    if not isinstance(root, np.ndarray) or root.ndim != 2 or root.shape != np.shape(precision):
        return False
    spread = np.linalg.norm(root, axis=0)
    close = np.abs(root.T @ root - precision) <= 1e-12 * np.outer(spread, spread)
    return bool(close.all() and (np.diag(root) > 0).all() and not np.tril(root, -1).any())
