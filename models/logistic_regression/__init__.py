"""Logistic regression, of a yes/no outcome or of successes in trials."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from ...core.errors import InputError, listing
from ...core.formulas.nodes import Column, columns_of
from ...core.glm.model import PRIOR_SD_HELP, GeneralisedLinear
from ...core.model import Task
from ...core.options import option
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels, plain_label
from ...core.tables.table import Table
from ...core.types import Array, Label, Rows
from .exact import LogisticPosterior
from .likelihood import Binomial

_FAILURE_AND_SUCCESS = ((0, 1), (False, True), ("no", "yes"), ("failure", "success"))


@dataclass(frozen=True)
class LogisticRegression(GeneralisedLinear):
    """The chance of a success, whose log odds are linear in a formula's terms.

    The response is a column of two outcomes or, with `trials`, of success counts. The posterior is
    numerical, and comes with an estimate of its error.
    """

    name = "logistic-regression"

    success: Label | None = option(
        "The outcome that counts as a success. Not needed for 1/0, true/false or yes/no.",
        default=None,
    )
    trials: str | None = option("Column with the number of trials in each row.", default=None)
    prior_sd: float | None = option(PRIOR_SD_HELP, float, default=None)
    outcomes: Levels | None = field(default=None, kw_only=True, repr=False)
    """The failure and the success, as the first fit found them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.success is not None:
            if self.trials is not None:
                raise InputError("With trials, the response holds counts: leave out success.")
            object.__setattr__(self, "success", plain_label(self.success))
        is_stale = (
            self.outcomes and self.success is not None and self.outcomes.find(self.success) < 1
        )
        if self.coding is None or is_stale:
            vars(self).update(outcomes=None, coding=None, scaled_prior=None)

    @property
    def size_column(self) -> str | None:
        return self.trials

    @property
    def predicts_labels(self) -> bool:
        return self.trials is None

    @property
    def event(self) -> str:
        is_plain = self.outcomes is None or self.outcomes.labels[1] in (1, "yes")
        return self.response + (
            "" if is_plain or not self.outcomes else f" = {self.outcomes.names[1]}"
        )

    def likelihood(self) -> Binomial:
        return Binomial()

    def posterior_type(self) -> type[LogisticPosterior]:
        return LogisticPosterior

    def prepare(self, table: Table) -> Self:
        model = super().prepare(table)
        if model.outcomes is not None or self.trials is not None:
            return model
        seen = Levels(model.response)
        if isinstance(model.design.response.node, Column):
            seen = table.reduce(partial(_outcomes_in, model), Levels.union, model.columns)
        return replace(model, outcomes=Levels.declare(seen.column, self._failure_and_success(seen)))

    def sizes_of(self, chunk: Chunk) -> Rows:
        if self.trials is None:
            return {}
        trials = chunk.counts(self.trials)
        chunk.refuse(trials > 1e15, self.trials, "the limit for trials is 1e15")
        return {"trials": trials}

    def outcomes_of(self, chunk: Chunk) -> Array:
        response = self.design.response
        if self.outcomes is not None and self.trials is None and isinstance(response.node, Column):
            return chunk.codes(self.outcomes).astype(float)
        successes = self.counts_of(chunk)
        rule = f"successes cannot be more than the trials in {self.trials!r}"
        rule = rule if self.trials else f"{response.label} must be 0 or 1"
        chunk.refuse(
            successes > self.sizes_of(chunk).get("trials", 1), columns_of([response])[0], rule
        )
        is_turned = self.outcomes is not None and self.outcomes.labels[1] == 0
        return np.asarray(1 - successes if is_turned else successes)

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        formula = cls.quick_formula(task)
        return (
            {cls.name: cls(formula, task.classes[1])} if formula and len(task.classes) == 2 else {}
        )

    def _failure_and_success(self, seen: Levels) -> tuple[Label, ...]:
        """An outcome that has not occurred gets a name too."""
        column = f"Column {seen.column!r} has the outcomes {listing(seen.labels)}"
        if len(seen) > 2:
            raise InputError(
                f"{column}, but a logistic regression takes two. Correct the stray ones, pass "
                "--missing for any that mark a missing value, or --trials if these are counts. For "
                f"one against the rest, write I({seen.column} == {seen.labels[-1]!r}) ~ ..."
            )
        for pair in _FAILURE_AND_SUCCESS:
            usual = Levels.declare(seen.column, pair)
            is_own = self.success is None or usual.find(self.success) >= 0
            if is_own and (usual.positions(seen) >= 0).all():
                spelled = [seen.labels[seen.find(x)] if seen.find(x) >= 0 else x for x in pair]
                return tuple(spelled[:: -1 if usual.find(self.success) == 0 else 1])
        if self.success is None:
            raise InputError(
                f"{column}. Say which is the success, with success= (--success), or name "
                "trials= (--trials) if these are counts. An empty cell is missing, not a failure."
            )
        at = seen.find(self.success)
        others = [label for position, label in enumerate(seen.labels) if position != at]
        if len(others) == 2:
            raise InputError(f"{column}, and neither is the success, {self.success!r}.")
        return (*others, f"not {self.success}")[0], seen.labels[at] if at >= 0 else self.success


def _outcomes_in(model: LogisticRegression, chunk: Chunk) -> Levels:
    return model.complete_rows(chunk).labels(model.response)[0]
