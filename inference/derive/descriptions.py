"""Distributions in words, with the parameterisation spelled out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from ...core.types import Array, Frozen

_SHOWN = 6
_NEGLIGIBLE = 1e-10

# From SciPy's shapes, loc and scale, where loc (and a Beta's scale) has its default.
_FAMILIES: dict[str, Callable[..., tuple[str, dict[str, Any]]]] = {
    "beta": lambda a, b, loc, scale: ("Beta", {"a": a, "b": b}),
    "chi2": lambda df, loc, scale: ("Gamma", {"shape": df / 2, "rate": 0.5 / scale}),
    "expon": lambda loc, scale: ("Gamma", {"shape": 1, "rate": 1 / scale}),
    "gamma": lambda a, loc, scale: ("Gamma", {"shape": a, "rate": 1 / scale}),
    "invgamma": lambda a, loc, scale: ("InverseGamma", {"shape": a, "scale": scale}),
    "uniform": lambda loc, scale: ("Beta", {"a": 1, "b": 1}),
}


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    family: str
    parameters: dict[str, Any]

    def text(self, digits: int = 7) -> str:
        parts = [f"{name} {_numbers(value, digits)}" for name, value in self.parameters.items()]
        return f"{self.family}({', '.join(parts)})"

    def __repr__(self) -> str:
        return self.text()

    def agrees_with(self, other: "Description") -> bool:
        return (self.family, list(self.parameters)) == (other.family, list(other.parameters)) and all(
            np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, 2e-7, 1e-300)
            for ours, theirs in zip(self.parameters.values(), other.parameters.values(), strict=True)
        )


def normal_description(mean: Array, covariance: Array) -> Description:
    sds = np.sqrt(np.diag(covariance))
    mean = np.where(np.abs(mean) < _NEGLIGIBLE * sds, 0, mean)
    if len(mean) == 1:
        return Description("Normal", {"mean": mean.item(), "sd": sds.item()})
    return Description("MultivariateNormal", {"mean": mean, "covariance": cleaned(covariance)})


def finite_description(states: Array, chances: Array) -> Description:
    if np.array_equal(states, np.arange(len(states))):
        return Description("Categorical", {"p": chances})
    return Description("Finite", {"states": states, "p": chances})


def cleaned(matrix: Array) -> Array:
    """A covariance or precision, with the correlations that are only rounding set to zero."""
    sds = np.sqrt(np.diag(matrix))
    return np.where(np.abs(matrix) < _NEGLIGIBLE * np.outer(sds, sds), 0, matrix)


def describe_scalar(family: Any, arguments: dict[str, float]) -> Description:
    """One continuous SciPy distribution, given all of its shapes, loc and scale."""
    *shapes, loc, scale = arguments.values()
    if family.name == "norm" or (family.name == "t" and shapes[0] == np.inf):
        return normal_description(np.array([loc]), np.array([[scale**2]]))
    if family.name == "t":
        loc = 0 if abs(loc) < _NEGLIGIBLE * scale else loc
        return Description("StudentT", {"df": shapes[0], "location": loc, "scale": scale})
    rescaled_share = family.name in ("beta", "uniform") and scale != 1
    if family.name in _FAMILIES and loc == 0 and not rescaled_share:
        return Description(*_FAMILIES[family.name](**arguments))
    return Description(family.name, arguments)


def describe_entries(frozen: Frozen) -> list[Description]:
    """A description for each entry of a continuous, univariate SciPy distribution."""
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return [
        describe_scalar(frozen.dist, dict(zip(names, map(float, values), strict=True)))
        for values in np.broadcast(*[given[name] for name in names])
    ]


def describe_multivariate(frozen: Frozen) -> Description | None:
    if isinstance(frozen, type(stats.multivariate_normal())):
        return normal_description(frozen.mean, frozen.cov)
    if isinstance(frozen, type(stats.dirichlet([1, 1]))):
        return Description("Dirichlet", {"alpha": frozen.alpha})
    for name, family in (("Wishart", stats.wishart), ("InverseWishart", stats.invwishart)):
        if isinstance(frozen, type(family(1, 1))):
            return Description(name, {"df": frozen.df, "scale": cleaned(frozen.scale)})
    return None


def _numbers(value: Any, digits: int) -> str:
    if np.ndim(value) == 0:
        return f"{float(value):.{digits}g}"
    parts = [_numbers(each, digits) for each in value[:_SHOWN]]
    return f"[{', '.join(parts + ['...'] * (len(value) > _SHOWN))}]"
