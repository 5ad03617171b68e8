"""What the closed forms for known and unknown noise have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.groups.posterior import GroupedPosterior, group_codes
from ...core.predictions import numeric_predictions
from ...core.tables.chunk import Chunk
from ...core.types import Array


class GroupedMeasurements(GroupedPosterior, ABC):
    """Arrays have a row a group and one column, as `Moments` has them."""

    @property
    @abstractmethod
    def distribution(self) -> Any: ...

    def flat(self, arrays: Mapping[str, Array]) -> dict[str, Array]:
        """Without the column axis, and without the group axis if there is no `by`."""
        return {name: self.shaped(values[..., 0]) for name, values in arrays.items()}

    def by_label(self, values: Sequence[Any]) -> Any:
        return dict(zip(self.groups.labels, values, strict=True)) if self.model.by else values[0]

    def rows_of(self, chunk: Chunk) -> tuple[Array, Array]:
        """Each row's value and its group."""
        return chunk.numbers(self.model.target), group_codes(chunk, self.groups)

    def predictions(
        self, chunk: Chunk, level: float, family: Any, **arguments: Array
    ) -> pd.DataFrame:
        by_group = {name: values[:, 0] for name, values in arguments.items()}
        table = numeric_predictions(family, level, **by_group)
        return table.reindex(group_codes(chunk, self.groups))

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        sd = self.model.noise_sd or np.sqrt(self.in_own_group(points["sigma2"], design))
        values = rng.normal(self.in_own_group(points["mu"], design), sd)
        return design.to_frame(self.model.given_columns).assign(**{self.model.target: values})

    def require_of_each_group(self, holds: Array, need: str) -> None:
        """The reference prior is improper, so every group has to make its own posterior proper."""
        if self.model.prior == "reference" and not holds.all():
            label = self.groups.labels[int(holds.argmin())]
            where = f" in each group, and {label!r} lacks them" if self.model.by else ""
            raise InputError(
                f"Under the reference prior, {need} of {self.model.target!r}{where}. "
                "Use the default prior, or another proper one."
            )
