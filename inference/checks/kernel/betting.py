"""A test that bounded numbers have mean zero: exact, and free to stop or go on at any time.

A gambler who stakes a fixed share of their wealth on each number expects to gain nothing, so by
Ville's inequality the wealth ever reaches 1 / rate with probability at most that rate.
"""

import numpy as np
from scipy import special

from ....core.types import Array

_STAKES = np.outer([1, -1], [0.03, 0.07, 0.15, 0.3, 0.6, 0.9]).ravel()


class Bets:
    """On several series at once, each of independent numbers between -1 and 1."""

    def __init__(self, series: int) -> None:
        self._log_wealth = np.zeros((len(_STAKES), series))
        self.total, self._squares = np.zeros(series), np.zeros(series)
        self.count = self.unseen = 0

    def add(self, numbers: Array, unseen: int = 0) -> None:
        """A row of `numbers` a round. An `unseen` round is lost, whichever way the bet was."""
        for wealth, stake in zip(self._log_wealth, _STAKES, strict=True):
            wealth += np.log1p(stake * numbers).sum(axis=0) + unseen * np.log1p(-abs(stake))
        self.total += numbers.sum(axis=0)
        self._squares += np.square(numbers).sum(axis=0)
        self.count, self.unseen = self.count + len(numbers), self.unseen + unseen

    @property
    def log_p_values(self) -> Array:
        return np.asarray(
            np.minimum(np.log(len(_STAKES)) - special.logsumexp(self._log_wealth, 0), 0)
        )

    @property
    def z(self) -> Array:
        """The size of the mean in standard errors: a guide to whether to go on, and no test."""
        beyond = np.maximum(np.abs(self.total) - self.unseen, 0)
        return np.asarray(beyond / np.sqrt(self._squares + 0.1))
