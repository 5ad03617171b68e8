"""A posterior that `solve` found."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pytensor.tensor as pt

from ....core.errors import InputError, listing, tail_probability
from ....core.exhibits import Study
from ....core.laws.law import Law
from ....core.laws.quadrature import Integral
from ....core.laws.quadrature.marginals import finite_parameter, numerical_family
from ....core.laws.summary import summarise
from ....core.parameters import Parameter
from ....core.system.exclusive import quietly
from ....core.types import Array, Frozen, Seed
from ....core.variables import Variable
from .collapsed import Collapsed
from .function import Function
from .graph import is_flat
from .marginals import Sources
from .study import exhibits
from .tracing import Untraceable

if TYPE_CHECKING:
    from xarray import DataTree

_DRAWS, _DRAWN_NUMBERS = 20_000, 20_000_000
_CDF_ROUNDING = 1e-5


class Solved(Law):
    """A numerical posterior. `error` estimates that of its means, in posterior sds."""

    is_read_off_a_program = True

    def __init__(self, collapsed: Collapsed, integral: Integral) -> None:
        self._collapsed, self._integral, graph = collapsed, integral, collapsed.graph
        self.variables = graph.program.variables
        self.error = self.log_evidence_error = integral.error
        self.blocks = {name: part.kind for part in collapsed.parts for name in part.names}
        """The kind of block of each variable that was integrated in closed form."""
        self.remainder = [label for _, label in collapsed.remainder.labels]
        self.nodes = len(integral.rule.keys) * collapsed.states
        self.is_proper = not any(map(is_flat, graph.rvs.values()))
        # Recorded at once, since the model's data may be replaced later.
        self._named: dict[str, Array] = {}
        self._observed, self._summaries = np.sort(graph.observations), dict[float, pd.DataFrame]()
        for each in graph.model.deterministics:
            with suppress(Untraceable):
                (self._named[each.name],) = graph.trace(
                    [pt.as_tensor(each, allow_xtensor_conversion=True)]
                )

    @property
    def log_evidence(self) -> float | None:
        return self._integral.log_integral if self.is_proper else None

    @cached_property
    def parameters(self) -> list[Parameter]:
        graph = self._collapsed.graph
        return [
            self._parameter(each, graph.values[name].ravel())
            for name, each in graph.program.variables.items()
        ]

    @cached_property
    def deterministics(self) -> list[Parameter]:
        program = self._collapsed.graph.program
        return [
            self._parameter(program._describe(program.model[name], x.shape), x.ravel(), True)
            for name, x in self._named.items()
        ]

    def log_density(self, point: Mapping[str, Array]) -> float:
        collapsed = self._collapsed
        with np.errstate(all="ignore"):
            value = collapsed.joint(collapsed.layout.flatten(point)[:, None])[0][0]
        if np.isnan(value) or not collapsed.graph.program.contains(point):
            return -math.inf
        return float(value - self._integral.log_integral)

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return self._collapsed.draw_given(self._integral.draw(count, rng), rng)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A row a scalar, Deterministics last. `attrs["notes"]` names moments that are lacking."""
        tail_probability(level)
        if level not in self._summaries:
            with quietly():
                table = summarise(
                    [*self.parameters, *self.deterministics], lambda *_: self._drawn, level
                )
            table.attrs["notes"] = _notes(
                table,
                len(next(iter(self._drawn.values()))) if table.attrs["quantiles_from_draws"] else 0,
            )
            table.attrs["notes"] += self._rougher_rows()
            self._summaries[level] = table
        return self._summaries[level].copy()

    def log_bayes_factor(self, other: "Solved") -> float:
        """The log evidence of this model less that of another, of the same observations."""
        if not isinstance(other, Solved):
            raise InputError(
                f"A Bayes factor needs what solve returns, not {type(other).__name__}."
            )
        if self.log_evidence is None or other.log_evidence is None:
            raise InputError("There is no Bayes factor under an improper prior, such as pm.Flat.")
        if not np.array_equal(self._observed, other._observed):
            raise InputError("There is no Bayes factor between models of different observations.")
        return self.log_evidence - other.log_evidence

    def study(self) -> Study:
        """What `report` shows."""
        return Study("solved", "A solved model", "What is its posterior?", partial(exhibits, self))

    def describe_evidence(self) -> str:
        if self.log_evidence is None:
            return "no evidence: the prior is improper"
        return f"log evidence {self.log_evidence:.10g}"

    def exact_marginals(self, name: str) -> list[tuple[Frozen, float]] | None:
        known = self._with_deterministics() if name in self._named else self
        if name not in known.variables or not known.parameter(name).has_marginal.all():
            return None
        sources = self._sources
        slots = (self._named | self._collapsed.graph.values)[name].ravel()
        errors = [
            sources.all[number].accuracy(at) + _CDF_ROUNDING for number, at in sources.find(slots).T
        ]
        return (
            list(zip(known.marginals_of(name), errors, strict=True)) if max(errors) < 0.1 else None
        )

    def marginal(self, label: str) -> Frozen:
        """The frozen SciPy distribution of one scalar, which may be a Deterministic's."""
        if any(str(label).partition("[")[0] == name for name in self._named):
            return self._with_deterministics().marginal(label)
        return super().marginal(label)

    def sample(self, draws: int = 4000, random_seed: Seed = None) -> "DataTree":
        """Independent draws, as one chain, with the Deterministics."""
        return self._with_deterministics().sample(draws, random_seed)

    def __repr__(self) -> str:
        lines = [
            f"{name}: {kind}, in closed form given the rest" for name, kind in self.blocks.items()
        ]
        if self.remainder:
            lines.append(f"{', '.join(self.remainder)}: numerical, on {self.nodes:,} nodes")
        lines.append(f"estimated error of the unknowns' means: {self.error:.1g} sd")
        return "\n".join([*lines, self.describe_evidence()])

    @quietly()
    def _rougher_rows(self) -> list[str]:
        """Functions of the remainder whose figures are less accurate than `error` suggests."""
        means, quantiles = dict[str, float](), dict[str, float]()
        for each in [*self.parameters, *self.deterministics]:
            slots = (self._named | self._collapsed.graph.values)[each.name].ravel()
            numbers, places = self._sources.find(slots)
            for at in np.flatnonzero(each.has_marginal & (numbers >= 0)):
                if (source := self._sources.all[numbers[at]]).family.is_certain:
                    quantiles[each.labels[at]] = source.accuracy(places[at]) / 3
                    if each.name in self._named:
                        means[each.labels[at]] = source.errors[places[at]]
        notes = []
        for kind, unit, errors, least in (
            ("means", "sd", means, max(10 * self.error, 1e-8)),
            ("quantiles", "in probability", quantiles, 2e-4),
        ):
            if rough := {label: error for label, error in errors.items() if error > least}:
                notes.append(
                    f"The {kind} of {listing(rough, 6)} have an estimated error of up to "
                    f"{max(rough.values()):.1g} {unit}."
                )
        return notes

    def _with_deterministics(self) -> Law:
        return _Extended(self)

    def _extend(self, drawn: dict[str, Array]) -> dict[str, Array]:
        count, graph = len(next(iter(drawn.values()))), self._collapsed.graph
        flat = np.hstack([each.reshape(count, -1) for each in drawn.values()]).T
        for name, slots in self._named.items():
            values = Function(graph.circuit, self._collapsed.slots, slots.ravel()).in_batches(flat)
            drawn[name] = values.T.reshape(count, *slots.shape)
        return drawn

    @cached_property
    def _drawn(self) -> dict[str, Array]:
        size = self._collapsed.layout.size + sum(each.size for each in self._named.values())
        count = np.clip(min(_DRAWN_NUMBERS / size, 1 / self._collapsed.seconds), 1000, _DRAWS)
        return self._extend(self.draw(int(count), np.random.default_rng(0)))

    @cached_property
    def _sources(self) -> Sources:
        further = np.unique(
            np.concatenate([np.empty(0, np.intp), *map(np.ravel, self._named.values())])
        )
        return Sources(self._collapsed, self._integral, further)

    @quietly()
    def _parameter(self, variable: Variable, slots: Array, is_derived: bool = False) -> Parameter:
        sources = self._sources.all
        (source_of, place), moments = self._sources.find(slots), np.full((2, len(slots)), np.nan)
        for number in np.setdiff1d(source_of, -1):
            source, mine = sources[number], source_of == number
            moments[:, mine] = np.array(source.moments)[:, place[mine]]
            if is_derived and source.family.is_certain and self._collapsed.remainder.dimension:
                source_of[mine] = np.where(source.errors[place[mine]] > 3e-3, -1, number)
        if variable.discrete and not is_derived and source_of[0] >= 0:
            return finite_parameter(variable, *self._chances(sources[source_of[0]], place))
        if (lacking := source_of < 0).any():
            drawn = self._drawn[variable.name].reshape(-1, len(slots))[:, lacking]
            moments[:, lacking] = _moments_of_draws(drawn)
        family = numerical_family(
            lambda number: sources[number].marginals, source_of, place, moments
        )
        entries = np.where(lacking, np.nan, np.arange(len(slots))).reshape(variable.shape)
        parameter = Parameter(
            variable.name, family, {"entry": entries}, variable.coords, (moments[0], moments[1])
        )
        parameter.support = variable.support
        return parameter

    def _chances(self, source: Any, places: Array) -> tuple[Array, Array]:
        if not source.family.is_certain:
            return source.family.states, source.chances()[places]
        nodes = self._sources.nodes(-1)
        values = nodes.values[places].astype(int)
        states = np.arange(
            self._collapsed.remainder.states[places].min(),
            self._collapsed.remainder.states[places].max() + 1,
        ).astype(int)
        return states, np.array(
            [np.bincount(row - states[0], nodes.weights, len(states)) for row in values]
        )


class _Extended(Law):
    """A solved law's unknowns and Deterministics together, which have no joint density."""

    log_evidence = None

    def __init__(self, solved: Solved) -> None:
        self._solved = solved

    @property
    def parameters(self) -> list[Parameter]:
        return [*self._solved.parameters, *self._solved.deterministics]

    def log_density(self, point: Mapping[str, Array]) -> float:
        raise NotImplementedError

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        return self._solved._extend(self._solved.draw(count, rng))


def _moments_of_draws(drawn: Array) -> Array:
    """By Hill's index of the tail, the sd ceases to exist at 1/2, and the mean at 1."""
    largest = np.sort(np.abs(drawn - np.median(drawn, axis=0)), axis=0)[-int(len(drawn) ** 0.5) :]
    index = np.nan_to_num(np.log(largest / largest[0]).mean(axis=0), posinf=0)
    sds = np.where(index > 0.42, np.inf, drawn.std(axis=0))
    return np.where(index > 0.75, np.nan, [drawn.mean(axis=0), sds])


def _notes(table: pd.DataFrame, count: int) -> list[str]:
    lacking = {
        "mean": table.index[~np.isfinite(table["mean"])],
        "sd": table.index[np.isinf(table["sd"])],
    }
    notes = [
        f"The {moment} of {listing(labels, 6)} does not exist, or its tail is too heavy to tell."
        for moment, labels in lacking.items()
        if len(labels)
    ]
    if drawn := table.attrs["quantiles_from_draws"]:
        notes.append(
            f"The rows {listing(drawn, 6)} come from {count:,} independent draws, so their means "
            f"have a Monte Carlo error of {count**-0.5:.1g} sd."
        )
    return notes
