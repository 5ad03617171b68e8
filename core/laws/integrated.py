"""A numerical law: a few hyperparameters by quadrature, and the rest in closed form given them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..errors import InputError
from ..parameters import Parameter
from ..types import Array
from ..variables import Layout, Values, Variable
from .law import Law
from .quadrature import LINEAR, LOGARITHMIC, Integral, Integrand, Measured, Unresolved, integrate
from .quadrature.climbing import climb
from .quadrature.marginals import Marginals, Tables, numerical_family
from .quadrature.mixtures import Component
from .quadrature.search import weighty

_TOLERANCE, _FINE_ENOUGH, _NO_ACCOUNT = 1e-4, 1e-7, 1e-13
_NUMBERS_AT_ONCE = 2_000_000


class Link(NamedTuple):
    """From a coordinate that has no edge to a hyperparameter, and back."""

    natural: Callable[[Array], Array]
    coordinate: Callable[[Array], Array]
    log_slope: Callable[[Array], Array]
    limit: float = LOGARITHMIC

    def scaled(self, unit: float, origin: float = 0.0) -> "Link":
        """So that the coordinate is the same in any units."""
        return Link(
            lambda x: origin + unit * self.natural(x),
            lambda value: self.coordinate((value - origin) / unit),
            lambda x: self.log_slope(x) + math.log(unit),
            self.limit,
        )


def _log_logistic_slope(x: Array) -> Array:
    return np.asarray(-np.logaddexp(0, x) - np.logaddexp(0, -x))


REAL = Link(np.positive, np.positive, np.zeros_like, LINEAR)
POSITIVE = Link(np.exp, np.log, np.positive)
SHARE = Link(expit, logit, _log_logistic_slope)
CORRELATION = Link(np.tanh, np.arctanh, lambda x: _log_logistic_slope(2 * x) + math.log(4))


class Hyperparameter(NamedTuple):
    variable: Variable
    link: Link
    start: float | Array
    """A plausible value, in the data's units."""


class Conditional(NamedTuple):
    """Each entry's law given the hyperparameters: arguments by entry, and then by point."""

    variable: Variable
    component: Component
    arguments: tuple[Array, ...]

    def mixed(self, weights: Array, places: Array | None = None) -> Parameter:
        marginals = self.component.mixed(weights, *self.arguments)
        return NumericalParameter(self.variable, marginals, _moments(self, weights), places)


class Nodes(NamedTuple):
    """Hyperparameters along a first axis, and weights that sum to one."""

    given: Values
    weights: Array


class Integrated(Law):
    """`given` always holds natural hyperparameters, a batch along its first axis."""

    seconds_a_point = 1e-6
    """Roughly what `log_joint` costs, from which the quadrature plans its effort."""
    remedy = "give that hyperparameter a value"
    """What the user can do if the quadrature does not settle."""
    rounding = 0.0
    """The rounding error of `log_joint`, where it is more than that of its last digit."""
    has_good_start = False
    """Whether the hyperparameters' starts came from a search, so that one climb will do."""
    other_starts: Sequence[Sequence[float]] = ()
    """Where that search saw further peaks: the hyperparameters of each, in order."""
    aim = 0.0
    """An error, in sds, that will do. Otherwise the quadrature goes as far as is cheap."""
    aligned = False
    """Whether `log_joint` shares work between points that have one hyperparameter in common."""

    @property
    def fixed(self) -> Mapping[str, float]:
        """Hyperparameters that were given values. They are in every `given` too."""
        return {}

    @property
    @abstractmethod
    def hyperparameters(self) -> Sequence[Hyperparameter]:
        """Up to four scalars in all. With none, the law is a closed form."""

    @abstractmethod
    def log_joint(self, given: Values) -> Array:
        """The log density of the hyperparameters and the data, the rest integrated out."""

    def log_joint_and_size(self, given: Values) -> tuple[Array, Array]:
        """Override it if large terms cancel: their size sets the rounding error."""
        logs = self.log_joint(given)
        return logs, np.abs(logs)

    @abstractmethod
    def conditionals(self, given: Values) -> Sequence[Conditional]: ...

    @abstractmethod
    def log_conditional(self, point: Mapping[str, Array]) -> float:
        """The joint log density of the rest, given the point's hyperparameters and the data."""

    @abstractmethod
    def draw_given(self, given: Values, rng: np.random.Generator) -> Values:
        """One joint draw of the rest for each point."""

    @cached_property
    def integral(self) -> Integral:
        starts = [np.broadcast_to(h.start, h.variable.shape).ravel() for h in self.hyperparameters]
        start = self._each("coordinate", np.vstack([np.concatenate(starts), *self.other_starts]))
        limits = np.array([link.limit for link in self._links])
        effort = self.seconds_a_point, dict[int, Array](), self.aim, self.aligned
        integrand = Integrand(self._measure, start[0], limits, start[:0], *effort)
        try:
            peaks = weighty(climb(integrand, start, [])) if self.has_good_start else []
            return integrate(integrand, max(_TOLERANCE, 30 * self.aim), peaks=peaks)
        except Unresolved as trouble:
            raise InputError(
                f"The quadrature over {self._layout.labels[trouble.axis]} did not settle "
                f"({trouble.cause}), so there is no answer to trust. This is a limit of bayeszoo: "
                f"{self.remedy}, or sample the PyMC form."
            ) from trouble

    @cached_property
    def nodes(self) -> Nodes:
        """The coarsest rule that is fine enough for whatever is mixed over it."""
        if not self.hyperparameters:
            return Nodes(self._with_fixed({}, 1), np.ones(1))
        return self._nodes(self._level)

    @property
    def finest_nodes(self) -> Nodes:
        return self._nodes(-1) if self.hyperparameters else self.nodes

    @cached_property
    def error(self) -> float:  # type: ignore[override]
        if not self.hyperparameters:
            return 0.0
        other = self._nodes(self._level - 1 if self._level else 1)
        moves = [self.integral.error]
        for ours, theirs in zip(self._mixed, self.conditionals(other.given), strict=True):
            means, sds = _moments(ours, self.nodes.weights)
            with np.errstate(all="ignore"):
                moved = np.abs(_moments(theirs, other.weights)[0] - means) / sds
            moves.append(moved[np.isfinite(moved)].max(initial=0))
        return float(max(moves))

    @cached_property
    def log_evidence(self) -> float:
        if not self.hyperparameters:
            return float(self.log_joint(self.nodes.given)[0])
        return self.integral.log_integral

    @property
    def log_evidence_error(self) -> float:  # type: ignore[override]
        return self.integral.error if self.hyperparameters else 0.0

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        if not self.hyperparameters:
            return list(map(_closed_form, self._mixed))
        return [*self.mixed_parameters(), *self._own_parameters()]

    def mixed_parameters(self) -> list[Parameter]:
        return [each.mixed(self.nodes.weights) for each in self._mixed]

    def log_density(self, point: Mapping[str, Array]) -> float:
        point = {**{name: np.asarray(x) for name, x in self.fixed.items()}, **point}
        if not self.hyperparameters:
            return self.log_conditional(point)
        with np.errstate(all="ignore"):
            natural = self._layout.flatten(point)[np.newaxis]
            if not np.isfinite(self._each("coordinate", natural)).all():
                return -math.inf
            value = self._log_joint(natural)[0][0] + self.log_conditional(point)
        return -math.inf if np.isnan(value) else float(value - self.integral.log_integral)

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        free = self._given(self.integral.draw(count, rng)) if self.hyperparameters else {}
        return self.draw_given(self._with_fixed(free, count), rng) | free

    def batches_of_rows(self, rows: int) -> Iterator[slice]:
        """So that a table with a column a node stays small."""
        step = 1 + _NUMBERS_AT_ONCE // len(self.nodes.weights)
        return (slice(at, at + step) for at in range(0, max(rows, 1), step))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(each.variable for each in self.hyperparameters)

    @cached_property
    def _links(self) -> list[Link]:
        return [each.link for each in self.hyperparameters for _ in range(each.variable.size)]

    @cached_property
    def _level(self) -> int:
        enough = max(_FINE_ENOUGH, self.aim)
        fine = [at for at, change in enumerate(self.integral.changes) if change < enough]
        return min(fine, default=len(self.integral.changes))

    @cached_property
    def _mixed(self) -> Sequence[Conditional]:
        return self.conditionals(self.nodes.given)

    def _each(self, function: str, points: Array) -> Array:
        pairs = zip(self._links, points.T, strict=True)
        return np.column_stack([getattr(link, function)(column) for link, column in pairs])

    def _given(self, points: Array) -> Values:
        return self._layout.unflatten(self._each("natural", points))

    def _nodes(self, level: int) -> Nodes:
        rule = self.integral.rules[level]
        kept = rule.weights > max(_NO_ACCOUNT, self.aim / 10 / len(rule.weights))
        given = self._with_fixed(self._given(rule.points[kept]), int(kept.sum()))
        return Nodes(given, rule.weights[kept] / rule.weights[kept].sum())

    def _with_fixed(self, free: Values, count: int) -> Values:
        return {name: np.full(count, float(x)) for name, x in self.fixed.items()} | free

    def _log_joint(self, natural: Array) -> tuple[Array, Array]:
        given = self._with_fixed(self._layout.unflatten(natural), len(natural))
        return self.log_joint_and_size(given)

    def _measure(self, points: Array, watching: bool) -> Measured:
        natural = self._each("natural", points)
        logs, sizes = self._log_joint(natural)
        noise = np.finfo(float).eps * sizes + self.rounding
        slopes = self._each("log_slope", points).sum(axis=1)
        return Measured(logs + slopes, noise, natural.T, np.zeros(natural.T.shape))

    @np.errstate(all="ignore")
    def _own_parameters(self) -> Iterator[Parameter]:
        integral = self.integral
        values, weights = self._each("natural", integral.rule.points).T, integral.rule.weights
        means = values @ weights
        offsets = np.abs(values - means[:, None])
        far = np.abs(self._each("natural", integral.far_points).T - means[:, None])
        variances = offsets**2 @ weights
        variances[integral.diverges(far**2, variances)] = np.inf
        means[integral.diverges(far, offsets @ weights)] = np.nan
        ends = self._each("natural", np.outer([-np.inf, np.inf], np.ones(len(means)))).T
        for variable in self._layout.variables:
            axes = self._layout.places[variable.name].ravel()

            def table(entry: int, axes: Array = axes) -> tuple[Array, Array]:
                places, cdf, _ = integral.distribution(int(axes[entry]))
                return self._links[axes[entry]].natural(places), cdf

            moments = np.array([means[axes], np.sqrt(variances[axes])])
            yield NumericalParameter(variable, Tables(table, ends[axes]), moments)


def _moments(conditional: Conditional, weights: Array) -> Array:
    means, variances = conditional.component.moments(*conditional.arguments)
    mean = means @ weights
    return np.array([mean, np.sqrt((variances + (means - mean[:, None]) ** 2) @ weights)])


def _closed_form(conditional: Conditional) -> Parameter:
    variable, component, arguments = conditional
    frozen = component.scipy(*(each.reshape(variable.shape) for each in arguments))
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    named = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return Parameter(variable.name, frozen.dist, named, variable.coords)


class NumericalParameter(Parameter):
    """Its marginals are dressed as SciPy's only on request, which takes longer than a summary."""

    def __init__(
        self, variable: Variable, marginals: Marginals, moments: Array, places: Array | None = None
    ) -> None:
        """Entries that have the same law may share a place among the marginals."""
        entries = np.arange(variable.size)
        self._marginals, self._places = marginals, entries if places is None else places
        arguments, moments = {"entry": entries.reshape(variable.shape)}, moments[:, self._places]
        super().__init__(variable.name, None, arguments, variable.coords, (moments[0], moments[1]))
        del self.family

    @cached_property
    def family(self) -> Any:
        places, moments = self._places, np.array(self.moments)
        return numerical_family(lambda _: self._marginals, 0 * places, places, moments)

    @np.errstate(all="ignore")
    def quantiles(self, probabilities: Sequence[float]) -> Array:
        chances, entries = np.meshgrid(probabilities, self._places)
        return self._marginals.ppf(chances.ravel(), entries.ravel()).reshape(chances.shape)
