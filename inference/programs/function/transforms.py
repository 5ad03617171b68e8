"""Maps between a support and all of the real numbers. Arrays have a point along the first axis."""

import math
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from ....core.errors import InputError, listing
from ....core.types import Array
from ....core.variables import Support


class Transform(NamedTuple):
    support: Support
    encode: Callable[[Array], Array]
    decode: Callable[[Array], tuple[Array, Array]]
    """With terms that add up to the logarithm of the Jacobian."""
    axes: int = 0
    """How many of the last axes it needs."""


def _between(low: Any, high: Any) -> Transform:
    if np.all(np.isinf(low) & np.isinf(high)):
        return REAL
    if np.all(np.isinf(high)):
        support: Support = "interval" if np.any(low) else "positive"
        return Transform(support, lambda x: np.log(x - low), lambda u: (low + np.exp(u), u))
    if np.all(np.isinf(low)):
        return Transform("interval", lambda x: -np.log(high - x), lambda u: (high - np.exp(-u), -u))

    def decode(u: Array) -> tuple[Array, Array]:
        width = np.subtract(high, low)
        return low + width * expit(u), np.log(width) + log_expit(u) + log_expit(-u)

    return Transform("interval", lambda x: np.log(x - low) - np.log(high - x), decode)


def _from_simplex(x: Array) -> Array:
    logs = np.log(x)
    return np.asarray(logs[..., :-1] - logs.mean(axis=-1, keepdims=True))


def _to_simplex(u: Array) -> tuple[Array, Array]:
    logs = log_softmax(np.concatenate([u, -u.sum(axis=-1, keepdims=True)], axis=-1), axis=-1)
    return np.exp(logs), logs + math.log(logs.shape[-1]) / logs.shape[-1]


def _from_covariance(x: Array) -> Array:
    size = x.shape[-1]
    usable = np.isfinite(x).all(axis=(-2, -1), keepdims=True)
    usable &= np.linalg.eigvalsh(np.where(usable, x, 0))[..., :1, np.newaxis] > 0
    root = np.linalg.cholesky(np.where(usable, x, np.eye(size)))
    root = np.where(usable, np.log(root, out=root, where=np.eye(size, dtype=bool)), np.nan)
    return np.asarray(root[..., *np.tril_indices(size)])


def _to_covariance(u: Array) -> tuple[Array, Array]:
    size = math.isqrt(2 * u.shape[-1])
    root, diagonal = np.zeros((*u.shape[:-1], size, size)), np.diag_indices(size)
    root[..., *np.tril_indices(size)] = u
    logs = root[..., *diagonal]
    root[..., *diagonal] = np.exp(logs)
    return root @ root.mT, math.log(2) + logs * (size + 1 - np.arange(size))


REAL = Transform("real", lambda x: x, lambda u: (u, np.zeros(len(u))))
DISCRETE = REAL._replace(support="discrete")
_NAMED = {
    "real": REAL,
    "positive": _between(0, math.inf),
    "unit": _between(0, 1),
    "simplex": Transform("simplex", _from_simplex, _to_simplex, axes=1),
    "covariance": Transform("covariance", _from_covariance, _to_covariance, axes=2),
    "integer": DISCRETE,
}


def transform_of(name: str, support: Any) -> Transform:
    if isinstance(support, str) and support in _NAMED:
        return _NAMED[support]
    if isinstance(support, tuple | list) and len(support) == 2:
        low, high = (
            way * math.inf if x is None else x for way, x in zip((-1, 1), support, strict=True)
        )
        if isinstance(low, numbers.Real) and isinstance(high, numbers.Real) and low < high:
            return _between(float(low), float(high))
    raise InputError(
        f"The support of {name} is {support!r}. Give one of {listing(_NAMED)}, or bounds such as "
        "(0, 5) or (1, None), the lower first."
    )
