"""Distributions in words, with the parameterisation spelled out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.types import Array, Frozen

_SHOWN = 6
_SAME = 2e-7
_NEGLIGIBLE = 1e-10
"""A mean or a correlation this small, in sds, is rounding and is shown as zero."""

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

    def contrast(self, other: "Description") -> tuple[str, str] | None:
        """Both in words, with enough digits to tell them apart; None if they are the same."""
        if self.family == other.family and all(
            _close(ours, other.parameters[name], self._unit(name))
            for name, ours in self.parameters.items()
        ):
            return None
        pairs = ((self.text(digits), other.text(digits)) for digits in (7, 10, 15))
        alike = (self.text(), other.text()) if self.hidden_differences(other) else None
        return next((pair for pair in pairs if pair[0] != pair[1]), alike)

    def hidden_differences(self, other: "Description") -> list[tuple[str, tuple[int, ...]]]:
        """Where parameters too long to print differ: by name and index, worst first."""
        shapes = [
            {name: np.shape(x) for name, x in each.parameters.items()} for each in (self, other)
        ]
        longest = max((max(shape, default=0) for shape in shapes[0].values()), default=0)
        if self.family != other.family or shapes[0] != shapes[1] or longest <= _SHOWN:
            return []
        found = []
        for name, ours in self.parameters.items():
            with np.errstate(all="ignore"):
                sizes = np.abs(ours - other.parameters[name]) / self._unit(name)
            sizes = np.triu(sizes) if sizes.ndim == 2 and name != "mean" else sizes
            found += [(sizes[*at], name, tuple(map(int, at))) for at in np.argwhere(sizes > _SAME)]
        return [(name, at) for _, name, at in sorted(found, reverse=True)]

    def _unit(self, name: str) -> Any:
        """What a difference in a parameter is measured against."""
        value, known = np.abs(self.parameters[name]), self.parameters
        if name in ("mean", "location"):
            spread = known.get("sd", known.get("scale")) if len(known) < 4 and not value.ndim else 0
            return spread + 1e-7 * value if spread else value.max()
        if value.ndim == 2 and name != "mean":
            return np.sqrt(np.outer(np.diag(value), np.diag(value)))
        return value


def _close(ours: Any, theirs: Any, unit: Any) -> bool:
    return np.shape(ours) == np.shape(theirs) and bool(np.all(abs(ours - theirs) <= _SAME * unit))


def normal(mean: Array, covariance: Array) -> Description:
    sds = np.sqrt(np.diag(covariance))
    mean = zeroed(mean, sds)
    if len(mean) == 1:
        return Description("Normal", {"mean": mean.item(), "sd": sds.item()})
    return Description("MultivariateNormal", {"mean": mean, "covariance": cleaned(covariance)})


def zeroed(values: Array, units: Array) -> Array:
    return np.where(np.abs(values) < _NEGLIGIBLE * units, 0, values)


def cleaned(matrix: Array) -> Array:
    """A covariance or precision, with the correlations that are only rounding set to zero."""
    sds = np.sqrt(np.diag(matrix))
    return zeroed(matrix, np.outer(sds, sds))


def wishart(
    is_variance: bool, df: float, scale: Array, mean: Any = (), precision: Any = ()
) -> Description:
    """A Wishart or inverse-Wishart in SciPy's terms, with a row of `mean` for each normal."""
    parameters: dict[str, Any] = {}
    if np.size(mean):
        precision = cleaned(precision)
        if np.count_nonzero(precision) == len(precision):
            precision = np.diag(precision)
        key = "precision" if len(scale) == 1 else "kappa"
        parameters = {"mean": mean.squeeze(), key: precision.squeeze()}
    if len(scale) > 1:
        parameters |= {"df": df, "scale": cleaned(scale)}
    elif is_variance:
        parameters |= {"shape": df / 2, "scale": scale.item() / 2}
    else:
        parameters |= {"shape": df / 2, "rate": 0.5 / scale.item()}
    prefix = "Normal" * bool(np.size(mean)) + "Inverse" * is_variance
    return Description(prefix + ("Wishart" if len(scale) > 1 else "Gamma"), parameters)


def student(df: float, location: Array, shape: Array) -> Description:
    scales = np.sqrt(np.diag(shape))
    location = zeroed(location, scales)
    if len(location) == 1:
        return Description("StudentT", {"df": df, "location": location[0], "scale": scales[0]})
    return Description("MultivariateT", {"df": df, "location": location, "shape": cleaned(shape)})


def arguments_of(frozen: Frozen) -> dict[str, Any]:
    """The shapes, loc and scale of a univariate SciPy distribution, by name."""
    defaults = {"loc": 0} if hasattr(frozen, "pmf") else {"loc": 0, "scale": 1}
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), *defaults]
    given = defaults | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return {name: given[name] for name in names}


def describe_claimed(claimed: Any) -> Description | None:
    """A scalar SciPy distribution, or a joint one of a family that `derive` knows."""
    if hasattr(claimed, "dist"):
        arguments = {name: np.ravel(each)[0] for name, each in arguments_of(claimed).items()}
        return _describe_scalar(claimed.dist.name, arguments)
    match type(claimed).__name__.removesuffix("_frozen"):
        case "multivariate_normal":
            return normal(claimed.mean, claimed.cov)
        case "multivariate_t":
            return student(claimed.df, claimed.loc, claimed.shape)
        case "dirichlet":
            return Description("Dirichlet", {"alpha": claimed.alpha})
        case "wishart" | "invwishart" as family:
            return wishart(family != "wishart", claimed.df, claimed.scale)
        case "NormalInverseGamma":
            scale, precision = np.array([[2 * claimed.scale]]), claimed.root.T @ claimed.root
            mean = np.broadcast_to(claimed.mean, len(precision))
            return wishart(True, 2 * claimed.shape, scale, mean, precision)
        case "NormalInverseWishart":
            kappa = np.diag(np.ravel(claimed.kappa))
            return wishart(True, claimed.df, claimed.scale, claimed.mean, kappa)
    return None


def _describe_scalar(family: str, arguments: dict[str, float]) -> Description:
    df, loc, scale = arguments.get("df", np.inf), arguments["loc"], arguments.get("scale", 1)
    if family in ("norm", "t"):
        centre, square = np.array([loc]), np.array([[scale**2]])
        if df == np.inf:
            return normal(centre, square)
        return student(df, centre, square)
    rescaled_share = family in ("beta", "uniform") and scale != 1
    if family in _FAMILIES and loc == 0 and not rescaled_share:
        return Description(*_FAMILIES[family](**arguments))
    return Description(family, arguments)


def _numbers(value: Any, digits: int) -> str:
    if np.ndim(value) == 0:
        return f"{float(value):.{digits}g}"
    parts = [_numbers(each, digits) for each in value[:_SHOWN]]
    return f"[{', '.join(parts + ['...'] * (len(value) > _SHOWN))}]"
