"""The conjugate distribution of a Gaussian's mean and covariance."""

import numbers
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import multigammaln

from ...errors import InputError
from ...storable import storable
from ...types import Array, Seed


@storable("normal-inverse-wishart")
@dataclass(frozen=True, eq=False)
class NormalInverseWishart:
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
        mean, kappa, scale = (_finite(n, getattr(self, n)) for n in ("mean", "kappa", "scale"))
        if scale.ndim == 0:
            scale = scale * np.eye(mean.shape[-1] if mean.ndim else 1)
        _require_covariance(scale)
        size = len(scale)
        if mean.ndim > 2 or (mean.ndim and mean.shape[-1] != size):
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
        object.__setattr__(self, "scale", np.broadcast_to((scale + scale.T) / 2, scale.shape))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NormalInverseWishart) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("mean", "kappa", "df", "scale")
        )

    def __hash__(self) -> int:
        return hash((self.df, self.mean.shape))

    @property
    def dimension(self) -> int:
        return len(self.scale)

    @cached_property
    def scale_root(self) -> Array:
        """The lower Cholesky factor of `scale`."""
        return np.linalg.cholesky(self.scale)

    @cached_property
    def log_normaliser(self) -> float:
        """The log integral of the density's kernel. An evidence is a difference of two."""
        size = self.dimension
        half_log_det = np.log(np.diag(self.scale_root)).sum()
        wishart = multigammaln(self.df / 2, size) + self.df * (size * np.log(2) / 2 - half_log_det)
        return float(wishart + size / 2 * np.log(2 * np.pi / self.kappa).sum())

    def logpdf(self, mu: Any, Sigma: Any) -> float:
        """The joint log density at one point: -inf unless Sigma is symmetric positive definite."""
        mu, Sigma = np.asarray(mu, dtype=float), np.asarray(Sigma, dtype=float)
        if mu.shape != self.mean.shape or Sigma.shape != self.scale.shape:
            raise InputError(
                f"mu and Sigma have shapes {self.mean.shape} and {self.scale.shape}, "
                f"not {mu.shape} and {Sigma.shape}."
            )
        root = _cholesky(Sigma)
        if root is None or not np.isfinite(mu).all():
            return -np.inf
        offsets = np.atleast_2d(mu - self.mean).T * np.sqrt(self.kappa)
        whitened = solve_triangular(root, np.hstack([self.scale_root, offsets]), lower=True)
        power = self.df + self.dimension + 1 + np.size(self.kappa)
        kernel = -power * np.log(np.diag(root)).sum() - (whitened**2).sum() / 2
        return float(kernel - self.log_normaliser)

    def rvs(self, size: int = 1, random_state: Seed = None) -> tuple[Array, Array]:
        """Independent draws of (mu, Sigma) along a first axis, by Bartlett's decomposition."""
        rng = np.random.default_rng(random_state)
        steps = np.arange(self.dimension)
        bartlett = np.tril(rng.standard_normal((size, *self.scale.shape)), -1)
        squares = rng.chisquare(self.df - steps[::-1], (size, self.dimension))
        bartlett[:, steps, steps] = np.sqrt(np.maximum(squares, np.finfo(float).tiny))
        root_transposed = np.linalg.solve(bartlett.mT, self.scale_root.T)
        noise = rng.standard_normal((size, np.size(self.kappa), self.dimension)) @ root_transposed
        offsets = noise / np.sqrt(np.reshape(self.kappa, (-1, 1)))
        Sigma = root_transposed.mT @ root_transposed
        return self.mean + offsets.reshape(size, *self.mean.shape), (Sigma + Sigma.mT) / 2


def _finite(name: str, value: Any) -> Array:
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a number or an array of them, not {value!r}.") from error
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} must hold finite numbers, not {value!r}.")
    return array


def _require_covariance(scale: Array) -> None:
    if scale.ndim != 2 or scale.shape[0] != scale.shape[1]:
        raise InputError(f"scale must be a square matrix, but its shape is {scale.shape}.")
    if _cholesky(scale) is None:
        raise InputError("scale must be a symmetric, positive definite matrix.")


def _cholesky(matrix: Array) -> Array | None:
    """The lower factor, or None. Symmetry is judged on correlations, so units do not matter."""
    sd = np.sqrt(np.abs(np.diag(matrix)))
    if not np.isfinite(matrix).all() or (np.abs(matrix - matrix.T) > 1e-8 * np.outer(sd, sd)).any():
        return None
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
