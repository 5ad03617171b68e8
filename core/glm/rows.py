"""Encoded rows, with equal ones counted once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..types import Array, Rows


@dataclass(frozen=True, eq=False)
class Observations:
    """A row's linear predictor is X w + offset. It stands for `repeats` rows of the table.

    The outcome of a row that is to be predicted is NaN.
    """

    X: Array
    offset: Array
    y: Array
    trials: Array
    repeats: Array

    @classmethod
    def of(cls, rows: Rows) -> "Observations":
        ones = np.ones(len(rows["X"]))
        offset = rows.get("offset", 0) + np.log(rows.get("exposure", ones))
        return cls(
            rows["X"], offset, rows.get("response", np.nan * ones), rows.get("trials", ones), ones
        )

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Observations":
        return Observations(*(each[rows] for each in vars(self).values()))

    def __add__(self, other: "Observations") -> "Observations":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Observations(*map(np.concatenate, pairs))

    def distinct(self) -> tuple["Observations", Array]:
        """In an order that does not depend on the table's, and where each row went."""
        columns = dict(enumerate([*self.X.T, self.offset, self.y, self.trials]))
        keys = pd.util.hash_pandas_object(pd.DataFrame(columns, copy=False), index=False)
        _, first, places = np.unique(keys.to_numpy(), return_index=True, return_inverse=True)
        return replace(self[first], repeats=np.bincount(places, self.repeats)), places

    def outcomes(self) -> "Observations":
        """Without the predictors, which leaves far fewer."""
        return replace(self, X=self.X[:, :0], offset=0 * self.offset).distinct()[0]
