"""What the PyMC forms of the pooled models share."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Transform, log, logodds


def spread_prior(model: Any) -> Any:
    return pm.HalfNormal("population_spread", pm.Data("prior_spread", float(model.prior_spread)))


def by_group(values: Any, data: dict[str, Any], coords: Any) -> Any:
    return pt.zeros(len(coords["group"]))[data["group_of_row"]].inc(values)


class _Standardised(Transform):
    """Coordinates in which each group lies near 0 with an sd near 1, whatever the population is.

    That takes the funnel out of the sampler's way, with little data or much, and changes neither
    the density nor a name. `name` tells the support, as that of PyMC's own transforms does.
    """

    ndim_supp = 0
    link: Any = None

    def __init__(self, first: Any, second: Any) -> None:
        self.first, self.second = first, second

    def frame(self, first: Any, second: Any) -> tuple[Any, Any]:
        """A centre and a scale, from the two parameters of the variable's prior."""
        raise NotImplementedError

    def forward(self, value: Any, *inputs: Any) -> Any:
        centre, scale = self.frame(*inputs[-2:])
        return ((self.link.forward(value) if self.link else value) - centre) / scale

    def backward(self, value: Any, *inputs: Any) -> Any:
        centre, scale = self.frame(*inputs[-2:])
        return self.link.backward(centre + scale * value) if self.link else centre + scale * value

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        centre, scale = self.frame(*inputs[-2:])
        return pt.log(scale) + (self.link.log_jac_det(centre + scale * value) if self.link else 0)


def _log_of_gamma(shape: Any) -> tuple[Any, Any]:
    """Roughly the mean and the variance of the logarithm of a standard gamma."""
    return pt.log(shape + 0.5) - 1 / shape, 1 / (shape + 0.5) + 1 / shape**2


class AroundShares(_Standardised):
    """From each group's successes and failures."""

    name, link = "logodds", logodds

    def frame(self, first: Any, second: Any) -> tuple[Any, Any]:
        up, down = _log_of_gamma(first + self.first), _log_of_gamma(second + self.second)
        return up[0] - down[0], pt.sqrt(up[1] + down[1])


class AroundRates(_Standardised):
    """From each group's events and exposure."""

    name, link = "log", log

    def frame(self, first: Any, second: Any) -> tuple[Any, Any]:
        centre, variance = _log_of_gamma(first + self.first)
        return centre - pt.log(1 / second + self.second), pt.sqrt(variance)


class AroundMeans(_Standardised):
    """From each group's average and its precision."""

    name = "affine"

    def frame(self, first: Any, second: Any) -> tuple[Any, Any]:
        kept = 1 / (1 + second**2 * self.second)
        return self.first + kept * (first - self.first), second * pt.sqrt(kept)
