"""Rows in order of time, and the joint probability of them and each time of change."""

from typing import Any

import numpy as np

from ...core.tables.times import packed_days
from ...core.types import Array
from .regimes import REGIMES


class Splits:
    """Split k puts the change between `times[k]` and `times[k + 1]`.

    `regimes` has one more, with every row before it: that is the model of no change.
    """

    def __init__(self, model: Any, times: Array, values: Array, sizes: Array) -> None:
        order = np.argsort(times, kind="stable")
        self.row_times, self.values, self.sizes = times[order], values[order], sizes[order]
        self.times, self.starts = np.unique(self.row_times, return_index=True)
        cuts = np.append(self.starts[1:], len(order))
        self.regimes = REGIMES[model.family](model.prior, self.values, self.sizes, cuts)
        gaps = np.diff(self.times if (days := packed_days(self.times)) is None else days)
        log_prior = np.log(gaps / gaps.sum())
        self.log_joint = log_prior + self.regimes.log_evidences[:-1]
