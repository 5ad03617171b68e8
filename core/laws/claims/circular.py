"""SciPy's von Mises density repeats for ever; its draws, and PyMC's, lie in one turn."""

from typing import Any

import numpy as np
from scipy import stats

from ...types import Array, Frozen


def on_one_turn(frozen: Frozen) -> Frozen:
    """A von Mises distribution as one on [-π, π]. Any other is left as it is."""
    if frozen.dist.name != "vonmises":
        return frozen
    given = dict(zip(("kappa", "loc", "scale"), frozen.args, strict=False)) | frozen.kwds
    if np.any(given.get("scale", 1) != 1):
        return frozen
    family = _VonMises(momtype=0, a=-np.pi, b=np.pi, name="von_mises")
    return family(given["kappa"], given.get("loc", 0))


class _VonMises(stats.rv_continuous):
    def _argcheck(self, kappa: Array, mu: Array) -> Any:
        return (kappa >= 0) & np.isfinite(mu)

    def _logpdf(self, x: Array, kappa: Array, mu: Array) -> Any:
        return stats.vonmises.logpdf(x, kappa, mu)

    def _pdf(self, x: Array, kappa: Array, mu: Array) -> Any:
        return stats.vonmises.pdf(x, kappa, mu)

    def _cdf(self, x: Array, kappa: Array, mu: Array) -> Any:
        return stats.vonmises.cdf(x, kappa, mu) - stats.vonmises.cdf(-np.pi, kappa, mu)

    def _rvs(self, kappa: Array, mu: Array, size: Any = None, random_state: Any = None) -> Any:
        return stats.vonmises.rvs(kappa, mu, size=size, random_state=random_state)
