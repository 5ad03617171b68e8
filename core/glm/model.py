"""A formula with offsets, a normal prior on its weights, and a likelihood."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..errors import InputError, require_positive
from ..formulas.evaluation import Evaluator
from ..formulas.learning import learn_design
from ..formulas.nodes import Factor, columns_of
from ..formulas.offsets import split_offsets
from ..formulas.quoting import quote
from ..formulas.syntax import parse
from ..limits import MAX_GLM_CELLS, MAX_GLM_WEIGHTS
from ..model import PriorKind, Task
from ..model.formula import WithFormula
from ..options import option
from ..posterior import Posterior
from ..statistics import KeptRows
from ..tables.chunk import Chunk
from ..tables.table import Table
from ..types import Array, Coords, Rows, Source
from .likelihood import Likelihood
from .priors import Normal, scaled_prior
from .rows import Observations

_DEFAULT_SD = 4.0
_QUICK_WEIGHTS, _QUICK_CELLS = 20, 300_000
PRIOR_SD_HELP = (
    "The sd of a zero-mean normal prior on every weight, the intercept included. By default, a "
    "weak prior that scales with the data."
)


@dataclass(frozen=True)
class GeneralisedLinear(WithFormula, ABC):
    """A subclass has a field `prior_sd`."""

    prior_arguments = "prior_sd="
    prediction_options = {"kind": "A new 'observation' (default), or its 'mean'."}  # noqa: RUF012

    formula: str = option("Such as 'y ~ x + group', 'y ~ .' or 'y ~ x + offset(log(t))'.")
    scaled_prior: tuple[Array, Array] | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )
    """The mean and the root of the precision of the default prior, once a fit has set them."""

    @abstractmethod
    def likelihood(self) -> Likelihood: ...

    @abstractmethod
    def outcomes_of(self, chunk: Chunk) -> Array: ...

    @abstractmethod
    def sizes_of(self, chunk: Chunk) -> Rows:
        """The checked "trials" or "exposure", if the model has one."""

    @property
    @abstractmethod
    def size_column(self) -> str | None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str):
            parse(self.formula)
        super().__post_init__()
        if self.stated_sd is not None:
            require_positive("prior_sd", self.stated_sd)
            if not 1e-100 < self.stated_sd < 1e100:
                raise InputError("prior_sd must lie between 1e-100 and 1e100. Rescale the columns.")
        if self.coding is None or self.stated_sd is not None:
            object.__setattr__(self, "scaled_prior", None)

    @property
    def stated_sd(self) -> float | None:
        return getattr(self, "prior_sd", None)

    @property
    def offsets(self) -> tuple[Factor, ...]:
        return split_offsets(self.formula)[1]

    @cached_property
    def plain_formula(self) -> str:
        """A dot does not stand for the columns of offsets, trials or exposure."""
        plain = split_offsets(self.formula)[0]
        unweighted = self._unweighted_columns if "." in parse(plain).steps else []
        return " - ".join([plain, *map(quote, unweighted)])

    @property
    def given_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.design.given_columns, *self._unweighted_columns]))

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.stated_sd is None else "fixed"

    def describe_prior(self) -> str:
        if self.stated_sd is not None:
            return f"w ~ Normal(mean 0, sd {self.stated_sd:g}) for every weight"
        return (
            "w ~ Normal, scaled to the predictors: about a flat line at the overall level, with an "
            f"sd of {_DEFAULT_SD:g} for the linear predictor of each category or of an outlying row"
        )

    def with_prior_strength(self, factor: float) -> Self | None:
        changes: dict[str, Any] = {"prior_sd": self.stated_sd and self.stated_sd / factor**0.5}
        if self.scaled_prior is not None:
            changes["scaled_prior"] = self.scaled_prior[0], self.scaled_prior[1] * factor**0.5
        return replace(self, **changes)

    def fit(self, table: Source) -> Posterior:
        posterior = super().fit(table)
        if not self.coding:
            posterior.model.question_levels(posterior.rows)
        return posterior

    def prepare(self, table: Table) -> Self:
        if self.coding:
            return self
        design = learn_design(self.plain_formula, table, self.predicts_labels)
        if len(design.labels) > MAX_GLM_WEIGHTS:
            raise InputError(
                f"The formula has {len(design.labels):,} weights, and the limit for {self.name} is "
                f"{MAX_GLM_WEIGHTS}. Use fewer terms, or merge rare labels."
            )
        return replace(self, coding=design)

    def resolve(self, statistics: KeptRows) -> Self:
        if self.stated_sd is not None or self.scaled_prior is not None:
            return self
        prior = self.default_prior(self.observations(statistics.chunk))
        return replace(self, scaled_prior=(prior.mean, prior.root))

    def default_prior(self, rows: Observations) -> Normal:
        level = self.likelihood().level(rows)
        return scaled_prior(rows, self.design.has_intercept, level, _DEFAULT_SD)

    def coords(self, statistics: KeptRows) -> Coords:
        return {"term": self.design.labels}

    def encode(self, chunk: Chunk, statistics: KeptRows | None) -> Rows:
        return self.given(chunk) | {"response": self.outcomes_of(chunk)}

    def given(self, chunk: Chunk) -> Rows:
        rows = {"X": self.design.matrix(chunk, response=False)[:, :-1], **self.sizes_of(chunk)}
        if np.abs(rows["X"]).max(initial=0) > 1e100:
            raise InputError("The predictors are too large to square. Rescale the columns.")
        if self.offsets:
            evaluator = Evaluator(chunk, self.design.booleans, {})
            rows["offset"] = np.sum([evaluator.values(x.node, x.label) for x in self.offsets], 0)
            rule = "an offset is on the log scale, where 300 is the limit: write offset(log(t))"
            chunk.refuse(np.abs(rows["offset"]) > 300, columns_of(self.offsets)[0], rule)
        return rows

    def observations(self, chunk: Chunk) -> Observations:
        """Of the rows to be fitted."""
        if len(chunk) * len(self.design.labels) > MAX_GLM_CELLS:
            raise InputError(
                f"There are {len(chunk):,} rows and {len(self.design.labels)} weights, and the "
                f"limit for {self.name} is a product of {MAX_GLM_CELLS:,}. Fit a sample of the "
                "rows, or add up equal ones into counts with trials= or exposure=."
            )
        return Observations.of(self.encode(chunk, None))

    def counts_of(self, chunk: Chunk) -> Array:
        values, name = self.observed(chunk), columns_of([self.design.response])[0]
        rule = f"{self.response} must be a count: a whole number, from 0 to 1e15"
        chunk.refuse((values < 0) | (values % 1 > 0) | (values > 1e15), name, rule)
        return values

    @staticmethod
    def quick_formula(task: Task) -> str | None:
        """With every column, if that is small enough to be fitted in each fold unasked."""
        terms = [*map(quote, task.numeric), *(f"C({quote(each)})" for each in task.labelled)]
        is_quick = task.weights <= _QUICK_WEIGHTS and task.rows * task.weights <= _QUICK_CELLS
        return f"{quote(task.target)} ~ {' + '.join(terms) or 1}" if is_quick else None

    @property
    def _unweighted_columns(self) -> list[str]:
        return columns_of(self.offsets) + ([self.size_column] if self.size_column else [])
