"""The inverse-Wishart for PyMC, whose own Wishart would round fractional degrees of freedom."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import CholeskyCovTransform
from pytensor.tensor.random.op import RandomVariable
from scipy import stats


class _InverseWishartRV(RandomVariable):
    name = "inverse_wishart"
    signature = "(),(p,p)->(p,p)"
    dtype = "floatX"
    _print_name = ("InverseWishart", "\\operatorname{InverseWishart}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, df: Any, scale: Any, size: Any) -> Any:
        square = scale.shape[-2:]
        draws = stats.invwishart.rvs(df.item(), scale.reshape(square), size or 1, random_state=rng)
        return np.reshape(draws, (*(size or ()), *square))


class InverseWishart(pm.Continuous):
    """With SciPy's parameters. Every matrix of a batch has the same `df` and `scale`."""

    rv_op = _InverseWishartRV()

    def __new__(cls, name: str, df: Any, scale: Any, **keywords: Any) -> Any:
        transform = CholeskyCovTransform(len(scale.get_value()))
        return super().__new__(cls, name, df, scale, default_transform=transform, **keywords)

    @classmethod
    def dist(cls, df: Any, scale: Any, **keywords: Any) -> Any:
        return super().dist([pt.as_tensor(df), pt.as_tensor(scale)], **keywords)

    def support_point(rv: Any, size: Any, df: Any, scale: Any) -> Any:  # noqa: N805
        return pt.broadcast_to(scale / df[..., None, None], rv.shape)

    def logp(value: Any, df: Any, scale: Any) -> Any:  # noqa: N805
        size = scale.shape[-1]
        root, scale_root = pt.linalg.cholesky(value), pt.linalg.cholesky(scale)
        trace = pt.sum(pt.linalg.solve_triangular(root, scale_root, lower=True) ** 2, (-2, -1))
        gammas = pt.gammaln((df[..., None] - pt.arange(size)) / 2).sum(axis=-1)
        normaliser = gammas + size * (df / 2 * np.log(2) + (size - 1) / 4 * np.log(np.pi))
        powers = df * log_det_of_root(scale_root) - (df + size + 1) * log_det_of_root(root)
        return powers - trace / 2 - normaliser


def log_det_of_root(root: Any) -> Any:
    return pt.log(pt.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
