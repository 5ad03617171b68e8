"""Models with independent parameters in each group of rows, or in a single unnamed group."""

from abc import ABC
from typing import Any

import numpy as np
import pandas as pd

from ..errors import tail_probability
from ..posterior import Posterior, conclusions
from ..tables.chunk import Chunk
from ..tables.levels import Levels
from ..types import Array, Coords
from .comparison import compare, compare_draws
from .lines import line_of

_ONE_GROUP = Levels("", ("all",))
_MOST_GROUPS_COMPARED_UNASKED = 50
_MOST_GROUPS_BY_QUADRATURE = 3_000


def group_labels(chunk: Chunk, by: str | None) -> tuple[Levels, Array]:
    """The groups found here and each row's code. Without `by` there is one group."""
    return (_ONE_GROUP, np.zeros(len(chunk), dtype=np.intp)) if by is None else chunk.groups(by)


def group_codes(chunk: Chunk, groups: Levels) -> Array:
    """Each row's position among the fitted groups: -1 where missing."""
    return chunk.codes(groups) if groups.column else np.zeros(len(chunk), dtype=np.intp)


def group_coords(groups: Levels) -> Coords:
    """Without `by`, parameters are scalars."""
    return {"group": groups.names} if groups.column else {}


class GroupedPosterior(Posterior, ABC):
    """Its statistics have `groups`, and groups are compared on its first parameter."""

    @property
    def groups(self) -> Levels:
        return self.statistics.groups  # type: ignore[no-any-return]

    def compare_groups(self, level: float = 0.95, baseline: Any = None) -> pd.DataFrame:
        if not self.groups.column:
            return super().compare_groups(level, baseline)
        parameter = self.parameters[0]
        line = line_of(parameter) if len(self.groups) <= _MOST_GROUPS_BY_QUADRATURE else None
        if line is not None:
            return compare(self.groups, parameter, line, level, baseline)
        means, tail = parameter.mean_and_sd()[0], tail_probability(level)
        table = compare_draws(self.groups, means, self.draw_compared, level, baseline)
        table[["lower", "upper"]] = parameter.quantiles([tail, 1 - tail])
        return table

    def draw_compared(self, count: int, rng: np.random.Generator) -> Array:
        """Joint draws of what groups are compared on, a row a group."""
        return self.draw(count, rng)[self.parameters[0].name].T.copy()

    @property
    def compares_groups_unasked(self) -> bool:
        return 1 < len(self.groups) <= _MOST_GROUPS_COMPARED_UNASKED

    def conclusion(self) -> str:
        measure = f"{getattr(self.model, 'measure', 'mean of')} {self.model.response}"
        if self.compares_groups_unasked:
            return conclusions.of_groups(measure, self.compare_groups().rename(self._called))
        summary = self.summary().loc[self.parameters[0].labels]
        if len(summary) == 1:
            return f"The {measure} is {conclusions.estimate(summary.iloc[0])}."
        names = list(map(self._called, self.groups.names))
        return conclusions.extremes(f"the {measure}", summary.set_axis(names))

    def _called(self, label: Any) -> str:
        """In a sentence, a bare number would pass for an estimate."""
        return f"{self.groups.column} " * (not str(label)[:1].isalpha()) + str(label)

    def in_own_group(self, draws: Array, design: Chunk) -> Array:
        """From the i-th draw of a parameter, the entry of the i-th row's group."""
        by_group = draws.reshape(len(design), len(self.groups))
        return by_group[np.arange(len(design)), group_codes(design, self.groups)]
