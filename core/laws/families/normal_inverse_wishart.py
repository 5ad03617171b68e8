"""The conjugate distribution of a Gaussian's mean and covariance, as a user states it."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...storable import storable
from ...types import Array, Seed
from .means import Means
from .stated import Stated, cholesky_root, finite_numbers
from .unknown_noise import UnknownNoise


@storable("normal-inverse-wishart")
@dataclass(frozen=True, eq=False)
class NormalInverseWishart(Stated):
    """Sigma ~ inverse-Wishart(df, scale), as in SciPy, and mu | Sigma ~ N(mean, Sigma / kappa).

    For several means under one covariance, `mean` has a row a class and `kappa` an entry a class;
    given for only one of the two, the class axis is lent to the other. A number as `mean` is
    repeated, and a number as `scale` multiplies the identity.
    """

    mean: Any
    kappa: Any
    df: float
    scale: Any

    def __post_init__(self) -> None:
        mean, kappa, scale = (
            np.asarray(finite_numbers(name, getattr(self, name), 2))
            for name in ("mean", "kappa", "scale")
        )
        if scale.ndim == 0:
            scale = np.diag(np.broadcast_to(scale, mean.shape[-1:] or 1))
        cholesky_root("scale", scale)
        size = len(scale)
        if mean.shape[-1:] not in ((), (size,)):
            raise InputError(
                f"scale is {size} by {size}, so mean needs {size} entries, or a row of them for "
                f"each class, but its shape is {mean.shape}."
            )
        classes = mean.shape[:-1] or kappa.shape
        if kappa.ndim > 1 or kappa.shape not in ((), classes) or (kappa <= 0).any():
            raise InputError(
                f"kappa must be a positive number, or one for each row of mean, not {self.kappa!r}."
            )
        if not isinstance(self.df, numbers.Real) or not size - 1 < float(self.df) < np.inf:
            raise InputError(
                f"df must be a finite number above {size - 1}, the number of features less one, "
                f"not {self.df!r}."
            )
        object.__setattr__(self, "mean", np.broadcast_to(mean, (*classes, size)))
        object.__setattr__(self, "kappa", np.broadcast_to(kappa, classes) if classes else kappa[()])
        object.__setattr__(self, "df", float(self.df))
        mirrored = np.where(np.tri(size), scale, scale.T)
        object.__setattr__(self, "scale", np.broadcast_to(mirrored, scale.shape))

    def strengthened(self, factor: float) -> "NormalInverseWishart":
        least = self.dimension - 1
        df = least + (self.df - least) * factor
        return NormalInverseWishart(self.mean, self.kappa * factor, df, self.scale * factor)

    @property
    def dimension(self) -> int:
        return len(self.scale)

    @property
    def scale_root(self) -> Array:
        """The lower Cholesky factor of `scale`."""
        return family_of(self).root

    @property
    def log_normaliser(self) -> float:
        """The log integral of the density's kernel. An evidence is a difference of two."""
        return float(family_of(self).log_normaliser)

    def logpdf(self, mu: Any, Sigma: Any) -> float:
        """The joint log density at one point: -inf unless Sigma is symmetric positive definite."""
        mu, Sigma = np.asarray(mu, dtype=float), np.asarray(Sigma, dtype=float)
        if mu.shape != self.mean.shape or Sigma.shape != self.scale.shape:
            raise InputError(
                f"mu and Sigma have shapes {self.mean.shape} and {self.scale.shape}, "
                f"not {mu.shape} and {Sigma.shape}."
            )
        return float(family_of(self).terms(np.atleast_2d(mu), Sigma).sum())

    def rvs(self, size: int = 1, random_state: Seed = None) -> tuple[Array, Array]:
        """Independent draws of (mu, Sigma) along a first axis."""
        mu, Sigma = family_of(self).draw(size, np.random.default_rng(random_state))
        return mu.reshape(size, *self.mean.shape), Sigma


def family_of(stated: NormalInverseWishart) -> UnknownNoise:
    means = Means(np.atleast_2d(stated.mean), np.reshape(stated.kappa, (-1, 1)))
    return UnknownNoise(means, stated.df, stated.scale)
