"""The priors that a user may give, as values that can be saved."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from ...core.errors import InputError
from ...core.laws.families.means import inverse
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.laws.families.stated import Stated, brief, cholesky_root, finite_numbers, parse_stated
from ...core.limits import MAX_DESIGN_COLUMNS
from ...core.storable import storable
from ...core.types import Array

_FORMS = (
    '--prior is reference, or JSON: {"mean": 0, "precision": 1, "shape": 1, "scale": 1} or, '
    'with --noise-sd, {"mean": 0, "covariance": 1}. Each mean may be a list, and each precision '
    "or covariance a list (the diagonal) or a list of rows."
)


@storable("gaussian-weights")
@dataclass(frozen=True, eq=False)
class GaussianWeights(Stated):
    """w ~ N(mean, (RᵀR)⁻¹) for the upper-triangular `root` R. Numbers apply to every weight.

    For a wide table, `root` and `cov` may be diagonals alone.
    """

    mean: Any
    root: Any
    covariance: Any = field(default=None, init=False, repr=False, compare=False)
    """If that is what was stated: the program factors it for itself."""

    @classmethod
    def from_covariance(cls, mean: Any, covariance: Any) -> "GaussianWeights":
        covariance = finite_numbers("The prior's covariance", covariance, 2)
        matrix = covariance if np.ndim(covariance) == 2 else np.diag(np.atleast_1d(covariance))
        # Factoring in reverse order gives the covariance as UUᵀ, so that R is the inverse of U.
        upper = cholesky_root("The prior's covariance", matrix[::-1, ::-1]).T[::-1, ::-1]
        prior = cls(mean, inverse(upper) if np.ndim(covariance) else 1 / upper.item())
        object.__setattr__(prior, "covariance", covariance)
        return prior

    def __post_init__(self) -> None:
        mean = finite_numbers("The prior's mean", self.mean, 1)
        root = finite_numbers("The root of the prior's precision", self.root, 2)
        if len({*np.shape(mean), *np.shape(root)}) > 1:
            raise InputError("The prior's mean and covariance differ in their number of weights.")
        is_diagonal = np.ndim(root) == 1 and len(root) > MAX_DESIGN_COLUMNS
        matrix = np.atleast_2d(root.min() if is_diagonal else root)
        if len(matrix) != len(matrix.T) or np.diag(matrix).min() <= 0 or np.tril(matrix, -1).any():
            raise InputError("The prior's covariance is not positive definite.")
        object.__setattr__(self, "mean", mean)
        object.__setattr__(self, "root", root)

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.mean) or np.shape(self.root)[:1])

    @property
    def cov(self) -> Array:
        if np.ndim(self.root) == 1:
            return np.asarray(self.root**-2)
        spread = inverse(np.atleast_2d(self.root))
        return np.asarray(spread @ spread.T)

    def strengthened(self, factor: float) -> "GaussianWeights":
        return GaussianWeights(self.mean, self.root * factor**0.5)


def checked_prior(prior: Any, known_noise: bool) -> Any:
    """None, "reference", a NormalInverseGamma or, if the noise is known, GaussianWeights."""
    if prior is None or (isinstance(prior, str) and prior == "reference"):
        return prior
    if isinstance(prior, type(stats.multivariate_normal())):
        prior = GaussianWeights.from_covariance(prior.mean, prior.cov)
    elif isinstance(getattr(prior, "dist", None), type(stats.norm)):
        prior = GaussianWeights.from_covariance(prior.mean(), prior.var())
    if not isinstance(prior, NormalInverseGamma | GaussianWeights):
        raise InputError(
            'The prior is "reference", a NormalInverseGamma or, with noise_sd, a SciPy '
            f"multivariate_normal, not {prior!r:.60}."
        )
    if known_noise and isinstance(prior, NormalInverseGamma):
        raise InputError(
            "A normal-inverse-gamma prior is for unknown noise. Leave out noise_sd (--noise-sd), "
            "or give a normal prior with a mean and a covariance."
        )
    if not known_noise and isinstance(prior, GaussianWeights):
        raise InputError(
            "A normal prior on the weights needs noise_sd (--noise-sd). For unknown noise, give "
            "a normal-inverse-gamma prior."
        )
    return prior


def diagonal_of(prior: Any, size: int) -> tuple[Array, Array]:
    """The diagonal of the precision's root, and the mean."""
    stated = getattr(prior, "precision", getattr(prior, "root", None))
    if stated is None or np.ndim(stated) == 2:
        raise InputError(
            f"With {size:,} weights, the prior is the default, or has a number or a vector for its "
            "precision, or a number for its covariance."
        )
    root = stated if isinstance(prior, GaussianWeights) else np.sqrt(stated)
    return np.full(size, root), np.full(size, prior.mean)


def parse_prior(text: str) -> Any:
    makers = NormalInverseGamma, GaussianWeights.from_covariance
    return text if text == "reference" else parse_stated(text, _FORMS, *makers)


def describe(prior: NormalInverseGamma | GaussianWeights) -> str:
    if isinstance(prior, GaussianWeights):
        return f"w ~ Normal(mean {_brief(prior.mean)}, covariance {_brief(prior.cov)})"
    return (
        f"sigma2 ~ InverseGamma(shape {prior.shape:.4g}, scale {prior.scale:.4g}); w | sigma2 ~ "
        f"Normal(mean {_brief(prior.mean)}, precision {_brief(prior.precision)} / sigma2)"
    )


def _brief(value: Any) -> str:
    if np.ndim(value) < 2:
        return brief(value)
    diagonal = np.diag(value)
    if np.array_equal(value, np.diag(diagonal)):
        return brief(diagonal) + " on the diagonal" * (len(diagonal) > 1)
    return f"a full matrix with diagonal {brief(diagonal)}"
