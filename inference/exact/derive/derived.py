"""A posterior that `derive` found: a product of independent blocks."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy import stats

from ....core.errors import InputError
from ....core.laws.families.family import Marginal
from ....core.laws.law import Law
from ....core.parameters import Parameter
from ....core.types import Array
from ....core.variables import Layout, Variable
from .block import Block
from .descriptions import Description, describe_claimed
from .naming import describe_part, independent_parts
from .target import not_conjugate

_LINES = 30


class Derived(Law):
    """An exact posterior. Printing it shows the families and their parameters."""

    is_read_off_a_program = True

    def __init__(
        self, layout: Layout, blocks: Sequence[Block[Any]], log_evidence: float | None
    ) -> None:
        self.layout, self._blocks, self._log_evidence = layout, blocks, log_evidence
        self.variables = {variable.name: variable for variable in layout.variables}

    @cached_property
    def entries(self) -> dict[int, Marginal]:
        """By their place in the flat vector."""
        pairs = (zip(each.places.tolist(), each.marginals(), strict=True) for each in self._blocks)
        return dict(chain.from_iterable(pairs))

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [
            _parameter(
                variable, [self.entries[at] for at in self.layout.places[variable.name].flat]
            )
            for variable in self.layout.variables
        ]

    @property
    def log_evidence(self) -> float | None:
        return self._log_evidence

    @cached_property
    def factors(self) -> dict[str, Description]:
        """Each independent factor's `family` and `parameters`, by the entries that it covers."""
        parts = [
            (at, describe_part(each, at)) for each in self._blocks for at in independent_parts(each)
        ]
        parts.sort(key=lambda part: part[0].min())
        return {self.layout.name(at): description for at, description in parts if description}

    def estimate(self, kind: str = "map") -> dict[str, Any]:
        """The joint posterior mode by variable name: NaN where there is no single one."""
        if kind != "map":
            raise InputError(
                f"A derived posterior has the estimate 'map' only, not {kind!r}: it does not tell "
                "the prior from the likelihood."
            )
        x = np.empty(len(self.layout.labels))
        with np.errstate(divide="ignore", invalid="ignore"):
            for block in self._blocks:
                block.mode(x)
        return {name: np.asarray(value)[()] for name, value in self.layout.unflatten(x).items()}

    def describe(self, places: Array) -> Description | None:
        """The marginal of some entries of the flat vector, if it has a named family."""
        places = np.ravel(places)
        if len(places) == 1 and "values" not in (entry := self.entries[places[0]]).arguments:
            known = not np.isnan([*entry.arguments.values()]).any()
            return describe_claimed(entry.family(**entry.arguments)) if known else None
        owners = [block for block in self._blocks if np.isin(places, block.places).all()]
        return describe_part(owners[0], places) if owners else None

    def log_density(self, point: Mapping[str, Array]) -> float:
        x = self.layout.flatten(point)
        with np.errstate(all="ignore"):
            return float(sum(block.terms(x).sum() for block in self._blocks))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        draws = np.empty((count, len(self.layout.labels)))
        for block in self._blocks:
            block.draw(draws, rng)
        return self.layout.unflatten(draws)

    def __repr__(self) -> str:
        lines = [f"{name} ~ {description}" for name, description in self.factors.items()]
        if len(lines) > _LINES:
            lines[_LINES:] = [f"... and {len(lines) - _LINES} more in .factors"]
        if self.log_evidence is None:
            return "\n".join([*lines, "no evidence: the prior is improper"])
        return "\n".join([*lines, f"log evidence {self.log_evidence:.10g}"])


def _parameter(variable: Variable, entries: Sequence[Marginal]) -> Parameter:
    if variable.discrete:
        return _discrete_parameter(variable, [entry.arguments["values"] for entry in entries])
    families = {entry.family for entry in entries}
    if families == {stats.norm, stats.t}:
        entries = [Marginal(stats.t, {"df": math.inf, **entry.arguments}) for entry in entries]
    elif len(families) > 1:
        raise not_conjugate(f"the entries of {variable.name} are in different families")
    family = entries[0].family
    arguments = {
        name: np.reshape([entry.arguments[name] for entry in entries], variable.shape)
        for name in entries[0].arguments
    }
    moments = entries[0].moments and tuple(np.transpose([entry.moments for entry in entries]))
    return Parameter(variable.name, family, arguments, variable.coords, moments)


def _discrete_parameter(variable: Variable, tables: Sequence[tuple[Array, Array]]) -> Parameter:
    if not variable.shape:
        values = tables[0][0]
        states = tuple(map(str, values)) if values[0] == 0 else ()
        return Parameter(variable.name, stats.rv_discrete(values=tables[0]), states=states)
    if all(values.tolist() == [0, 1] for values, _ in tables):
        p = np.reshape([chances[1] for _, chances in tables], variable.shape)
        return Parameter(variable.name, stats.bernoulli, {"p": p}, variable.coords)
    return Parameter.listed(variable, [stats.rv_discrete(values=each)() for each in tables])
