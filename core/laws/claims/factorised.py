"""A dict claim: the joint distribution as a product of factors, in the dict's order."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from ...errors import InputError
from ...parameters import Parameter
from ...types import Array
from ...variables import Values, Variable
from ..law import Law
from .factors import Factor, PairFactor

_EDGE_MARGIN = 1e-6


class Factorised(Law):
    log_evidence = None

    def __init__(
        self,
        entries: Mapping[Any, Any],
        variables: Mapping[str, Variable],
        joint: bool,
        unclaimed: frozenset[str] = frozenset(),
    ) -> None:
        self.claims_dependence, self.unclaimed = joint, unclaimed
        self.variables: dict[str, Variable] = {}
        self.factors: list[Factor | PairFactor] = []
        for key, claimed in entries.items():
            if isinstance(key, tuple):
                self._append(PairFactor([variables[name] for name in key], claimed), variables)
            else:
                self._append(Factor(variables[key], claimed, list(self.variables)), variables)
        self.slow_to_draw = any(factor.parents for factor in self.factors)
        # Wrong shapes and functions that raise show here, before any sampling is paid for.
        for name, values in self.draw(2, np.random.default_rng(0)).items():
            labels = np.array(self.variables[name].labels)
            if set(labels[np.isnan(values).any(axis=0).ravel()]) - unclaimed:
                raise InputError(f"The claim for {name} draws NaN. Check its parameters.")

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [
            Parameter.listed(self.variables[name], factor.marginals_of(name))
            for factor in self.factors
            for name in factor.names
        ]

    def log_density(self, point: Mapping[str, Array]) -> float:
        total = 0.0
        for factor in self.factors:
            total += factor.log_density(point)
            if total == -math.inf:
                break  # Later functions need not cope with a parent outside its support.
        return total

    def draw(self, count: int, rng: np.random.Generator) -> Values:
        drawn: Values = {}
        for factor in self.factors:
            drawn |= factor.draw(count, drawn, rng)
        return drawn

    def dependent_sets(self) -> list[list[str]]:
        if self.claims_dependence:
            return super().dependent_sets()
        labels = (label for variable in self.variables.values() for label in variable.labels)
        sets = [list(islice(labels, run)) for factor in self.factors for run in factor.runs()]
        return [each for each in sets if self.unclaimed.isdisjoint(each)]

    def conditional_cdfs(self, drawn: Values, rng: np.random.Generator) -> Values:
        chained = [factor for factor in self._single_factors if factor.parents]
        found = {factor.variable.name: factor.conditional_cdf(drawn, rng) for factor in chained}
        return {name: values for name, values in found.items() if values is not None}

    def excluded(self, point: Mapping[str, Array]) -> str | None:
        for factor in self._single_factors:
            low, high = factor.at(point).bounds()
            value = point[factor.variable.name]
            if np.any((value < low) | (value > high)):
                return factor.variable.name
        return None

    def edge_points(self, point: Values) -> list[Values]:
        moved = []
        for factor in self._single_factors:
            name, value = factor.variable.name, point[factor.variable.name]
            for edge in factor.at(point).bounds():
                if not np.isfinite(edge).any():
                    continue
                steps: list[int] | list[Array]
                if factor.variable.discrete:
                    steps = [-1, 0, 1]
                else:
                    margin = _EDGE_MARGIN * (np.abs(value - edge) + _EDGE_MARGIN * np.abs(edge))
                    steps = [-margin, margin]
                moved += [
                    point
                    | {name: np.where(np.isfinite(edge), edge + step, value).astype(value.dtype)}
                    for step in steps
                ]
        return moved

    def condition_number(self, point: Mapping[str, Array]) -> float:
        return max(factor.condition_number(point) for factor in self.factors)

    @property
    def _single_factors(self) -> list[Factor]:
        return [factor for factor in self.factors if isinstance(factor, Factor)]

    def _append(self, factor: Factor | PairFactor, variables: Mapping[str, Variable]) -> None:
        if factor.parents and not self.claims_dependence:
            raise InputError(
                f"Marginals cannot depend on other variables, as that of {factor.names[0]} does. "
                "A plain dict takes functions."
            )
        for name in factor.names:
            if name in self.variables:
                raise InputError(f"The claim gives {name} two distributions.")
            self.variables[name] = variables[name]
        self.factors.append(factor)
