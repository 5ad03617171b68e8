"""The conjugate distribution of Gaussian weights and their noise variance, as a user states it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import InputError, require_positive
from ...storable import storable
from ...types import Array, Seed
from .means import Means, Weights
from .stated import Stated, cholesky_root, finite_numbers
from .unknown_noise import UnknownNoise


@storable("normal-inverse-gamma")
@dataclass(frozen=True, eq=False)
class NormalInverseGamma(Stated):
    """σ² ~ InverseGamma(shape, scale) and w | σ² ~ N(mean, σ² precision⁻¹).

    `mean` is a number or a vector. `precision` is a number, a vector (the diagonal) or a matrix.
    As a prior, a number stands for the same value on every weight.
    """

    mean: Any
    precision: Any
    shape: float
    scale: float
    precision_root: Array | None = field(default=None, kw_only=True, repr=False, compare=False)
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

    def of_size(self, weights: int) -> "NormalInverseGamma":
        """The same distribution, with `mean` a vector of this length and `precision` a matrix."""
        if self.weight_shape not in ((), (weights,)):
            raise InputError(
                f"The prior describes {self.weight_shape[0]} weights, but the model has {weights}."
            )
        full = np.ndim(self.precision) == 2
        precision = self.precision if full else np.diag(np.broadcast_to(self.precision, weights))
        return replace(self, mean=np.broadcast_to(self.mean, weights), precision=precision)

    @cached_property
    def root(self) -> Array:
        """The upper-triangular R whose RᵀR is the precision matrix."""
        if self.precision_root is not None:
            return self.precision_root
        if np.ndim(self.precision) == 2:
            return cholesky_root("A normal-inverse-gamma's precision", self.precision)
        return np.diag(np.sqrt(np.broadcast_to(self.precision, self.weight_shape or (1,))))

    def logpdf(self, w: Any, sigma2: Any) -> Any:
        """The joint log density. Leading axes of `w` and `sigma2` are a batch of points."""
        w, sigma2 = np.asarray(w, dtype=float), np.asarray(sigma2, dtype=float)
        if self.weight_shape and w.shape[-1:] != self.weight_shape:
            raise InputError(f"w needs {self.weight_shape[0]} entries, but has shape {w.shape}.")
        family, inside = family_of(self), (sigma2 > 0) & (sigma2 < np.inf)
        columns = np.expand_dims(w, -1 if self.weight_shape else (-2, -1))
        kernel = family.log_kernel(columns, np.where(inside, sigma2, 1.0)[..., None, None])
        return np.where(inside, sum(kernel) - family.log_normaliser, -np.inf)[()]

    def rvs(self, size: Any = None, random_state: Seed = None) -> tuple[Any, Any]:
        """Exact independent draws of (w, sigma2), along leading axes of shape `size`."""
        axes = () if size is None else tuple(np.atleast_1d(size))
        w, sigma2 = family_of(self).draw(math.prod(axes), np.random.default_rng(random_state))
        return w.reshape(axes + self.weight_shape)[()], sigma2.reshape(axes)[()]

    def strengthened(self, factor: float) -> "NormalInverseGamma":
        root = None if self.precision_root is None else self.precision_root * factor**0.5
        scaled = (factor * each for each in (self.precision, self.shape, self.scale))
        return NormalInverseGamma(self.mean, *scaled, precision_root=root)


def family_of(stated: NormalInverseGamma) -> UnknownNoise:
    weights = Weights.of(stated.mean, stated.root, len(stated.root))
    return UnknownNoise.of(weights, stated.shape, stated.scale)


def side_by_side(*stated: NormalInverseGamma) -> UnknownNoise:
    """A member for each of these, which have one mean apiece."""
    numbers = [(each.mean, each.precision, each.shape, each.scale) for each in stated]
    mean, kappa, shape, scale = np.transpose(numbers)
    return UnknownNoise.of(Means(mean[:, None, None], kappa[:, None, None]), shape, scale)


def as_stated(member: UnknownNoise) -> NormalInverseGamma:
    mean, kappa = member.means.mean.item(), member.means.kappa.item()
    return NormalInverseGamma(mean, kappa, member.df.item() / 2, member.scale.item() / 2)


def of_one_mean(stated: NormalInverseGamma) -> NormalInverseGamma:
    """With numbers in place of arrays of one entry."""
    return replace(stated, mean=np.ravel(stated.mean)[0], precision=np.ravel(stated.precision)[0])


def _is_root_of(root: Any, precision: Any) -> bool:
    if not isinstance(root, np.ndarray) or root.ndim != 2 or root.shape != np.shape(precision):
        return False
    spread = np.linalg.norm(root, axis=0)
    close = np.abs(root.T @ root - precision) <= 1e-12 * np.outer(spread, spread)
    return bool(close.all() and (np.diag(root) > 0).all() and not np.tril(root, -1).any())
