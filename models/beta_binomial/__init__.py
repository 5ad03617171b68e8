"""A share of successes, under a Beta prior."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, require_positive
from ...core.groups.options import (
    check_pooling,
    describe_pooling,
    pool_option,
    spread_option,
    tightened,
)
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords, group_labels
from ...core.laws.families.counts import require_room_for_rows
from ...core.model import Model, PriorKind
from ...core.options import option
from ...core.predictions import class_predictions
from ...core.statistics.tally import Tally
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels, plain_label
from ...core.types import Array, Coords, Label, Rows
from .exact import BetaBinomialPosterior
from .pooled import PooledShares
from .statistics import Outcomes, log_arrangements

_SUCCESS_AND_FAILURE = ((1, 0), (True, False), ("yes", "no"), ("success", "failure"))


@dataclass(frozen=True)
class BetaBinomial(Model):
    """The share of successes, from a column of outcomes or from successes and trials.

    The Beta(a, b) prior counts as `a` earlier successes and `b` earlier failures. With `pool`,
    it is the prior of the population's mean share, and by default follows a rare outcome down.
    """

    name = "beta-binomial"

    target: str = option("Column of outcomes or, with --trials, of success counts.")
    success: Label | None = option(
        "The outcome that counts as a success. Not needed for 1/0, true/false or yes/no.",
        default=None,
    )
    trials: str | None = option("Column with the number of trials in each row.", default=None)
    by: str | None = option("Column of groups, each with a share of its own.", default=None)
    a: Any = option("Prior successes: 1 by default.", float, default=None)
    b: Any = option("Prior failures: 1 by default.", float, default=None)
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)
    pool: bool = pool_option()
    prior_spread: float = spread_option("in log odds", 1.0)

    def __post_init__(self) -> None:
        check_pooling(self)
        if not (self.pool and self.a is None and self.b is None):
            for name in "ab":
                if getattr(self, name) is None:
                    object.__setattr__(self, name, 1.0)
                require_positive(f"The prior's {name}", getattr(self, name))
        if self.success is not None:
            if self.trials is not None:
                raise InputError("With trials, the target holds counts: leave out success.")
            object.__setattr__(self, "success", plain_label(self.success))

    @property
    def given_columns(self) -> list[str]:
        return [name for name in (self.by, self.trials) if name is not None]

    @property
    def predicts_labels(self) -> bool:
        return self.trials is None

    @property
    def measure(self) -> str:
        return f"share of {'successes' if self.success is None else self.success} in"

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.prior_from_data or self.a is None else "fixed"

    def describe_prior(self) -> str:
        prior = "Beta(from the data)" if self.a is None else f"Beta(a {self.a:g}, b {self.b:g})"
        if self.pool:
            population = "theta ~ Beta(a, b) with that mean, and 1/a + 1/b that spread squared"
            return f"population_mean ~ {prior}" + describe_pooling(self, population)
        return f"theta ~ {prior}" + " in each group" * bool(self.by)

    def with_prior_strength(self, factor: float) -> Self:
        spread = tightened(self, factor)
        return replace(self, a=self.a * factor, b=self.b * factor, prior_spread=spread)

    def statistics(self, chunk: Chunk) -> Outcomes:
        groups = group_labels(chunk, self.by)
        if self.trials is None:
            return Outcomes(Tally.of([groups, chunk.labels(self.target)]))
        successes, trials = self._counts(chunk, self.trials)
        sums = [Tally.of([groups], each).sums for each in (successes, trials - successes)]
        outcomes = Levels.declare(self.target, ("success", "failure"))
        counts = Tally((groups[0], outcomes), np.column_stack(sums))
        products = Tally.of_products(groups, successes, trials)
        return Outcomes(counts, float(log_arrangements(successes, trials).sum()), products)

    def resolve(self, statistics: Outcomes) -> Self:
        """Under a uniform prior, a few rare shares pass for the low tail of a common one."""
        if self.a is not None:
            require_room_for_rows("a or b", max(self.a, self.b))
            return self
        counts = np.array(statistics.split(self.success_position(statistics.outcomes)))
        counts = counts[:, counts.any(axis=0)]
        a = b = 1.0
        if counts.any(axis=1).all():
            # Small groups count as much as large ones in the population's mean.
            overall, typical = counts.sum(axis=1) / counts.sum(), (counts / counts.sum(0)).mean(1)
            b, a = np.maximum(1 / (5 * np.maximum(overall, typical)) - 1, 1).tolist()
        return replace(self, a=a, b=b, prior_from_data=a != b)

    def coords(self, statistics: Outcomes) -> Coords:
        return group_coords(statistics.groups)

    def encode(self, chunk: Chunk, statistics: Outcomes) -> Rows:
        if self.trials is None:
            outcomes = statistics.outcomes.union(chunk.labels(self.target)[0])
            successes = chunk.codes(outcomes) == self.success_position(outcomes)
            trials = np.ones(len(chunk))
        else:
            successes, trials = self._counts(chunk, self.trials)
        # Floats, since pm.Data would cut integers down to 32 bits.
        rows = {"successes": successes.astype(float), "trials": trials.astype(float)}
        return rows | ({"group_of_row": group_codes(chunk, statistics.groups)} if self.by else {})

    def posterior_type(self) -> type[GroupedPosterior]:
        return PooledShares if self.pool else BetaBinomialPosterior

    def label_predictions(self, statistics: Outcomes, a: Array, b: Array) -> pd.DataFrame:
        """From the weights of success and of failure."""
        outcomes = self.both_outcomes(statistics.outcomes)
        weights = [b, a] if self.success_position(outcomes) else [a, b]
        return class_predictions(outcomes, np.log(np.column_stack(weights)))

    def draw_outcomes(
        self, statistics: Outcomes, theta: Array, trials: Array, rng: np.random.Generator
    ) -> Array:
        if self.trials is not None:
            return rng.binomial(trials.astype(np.int64), theta)
        outcomes = self.both_outcomes(statistics.outcomes)
        success = self.success_position(outcomes)
        return outcomes.take(np.where(rng.random(len(theta)) < theta, success, 1 - success))

    def trials_of(self, chunk: Chunk) -> Array:
        return np.ones(len(chunk)) if self.trials is None else chunk.counts(self.trials)

    def success_position(self, outcomes: Levels) -> int:
        """Where success stands among at most two outcomes: -1 if it has not occurred yet."""
        column = f"Column {self.target!r} has the outcomes {listing(outcomes.labels)}"
        if len(outcomes) > 2:
            raise InputError(
                f"{column}, but a beta-binomial takes two. Correct the stray ones, pass "
                "--missing for any that mark a missing value, or --trials if these are counts."
            )
        if self.success is not None:
            position = outcomes.find(self.success)
            if position < 0 and len(outcomes) == 2:
                raise InputError(f"{column}, and neither is the success, {self.success!r}.")
            return position
        pair = _conventional_pair(outcomes)
        if pair is None:
            raise InputError(
                f"{column}. Say which is the success, with success= (--success), or name "
                "trials= (--trials) if these are counts. An empty cell is missing, not a failure."
            )
        return outcomes.find(pair[0])

    def both_outcomes(self, seen: Levels) -> Levels:
        """The two outcomes, with a name for one that has not occurred yet."""
        if len(seen) == 2:
            return seen
        wanted = _conventional_pair(seen) or (f"not {self.success}",)
        if self.success is not None and seen.find(self.success) < 0:
            wanted = (self.success,)
        return seen.union(Levels(seen.column, tuple(x for x in wanted if seen.find(x) < 0)))

    def _counts(self, chunk: Chunk, trials_column: str) -> tuple[Array, Array]:
        successes, trials = chunk.counts(self.target), chunk.counts(trials_column)
        rule = f"successes cannot be more than the trials in {trials_column!r}"
        chunk.refuse(successes > trials, self.target, rule)
        return successes, trials


def _conventional_pair(outcomes: Levels) -> tuple[Label, ...] | None:
    for pair in _SUCCESS_AND_FAILURE:
        if sum(outcomes.find(label) >= 0 for label in pair) == len(outcomes):
            return pair
    return None
