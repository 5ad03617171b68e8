"""One change, at an unknown time, in a rate, a share or a mean."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...core.errors import InputError, listing, require_choice, require_positive
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma, of_one_mean
from ...core.laws.families.stated import finite_numbers
from ...core.model import Model, PriorKind, Task
from ...core.options import option
from ...core.statistics import KeptRows
from ...core.tables.chunk import Chunk
from ...core.types import Array, Rows
from .exact import ChangePointPosterior
from .regimes import REGIMES

_OUTCOMES = {"no": 0, "false": 0, "failure": 0, "0": 0, "yes": 1, "true": 1, "success": 1, "1": 1}
_NAMES_OF_TIME = ("time", "date", "year", "month", "week", "day")


@dataclass(frozen=True)
class ChangePoint(Model):
    """When a rate, a share or a mean changed, from what to what, and whether it changed at all.

    The change is as likely at any moment between the first time and the last, and every
    possibility is summed exactly. The default prior is weak and scales with the data.
    """

    name = "change-point"
    prior_arguments = "prior="

    target: str = option("Column of counts, successes or measurements.")
    time: str | None = option(
        "Column of numbers or dates. Otherwise the rows' order.", default=None
    )
    family: str = option("poisson, binomial or normal.", default="poisson")
    exposure: str | None = option("For poisson: column of exposures. Otherwise 1.", default=None)
    trials: str | None = option("For binomial: column of trials. Otherwise 1.", default=None)
    prior: Any = option(
        'For both regimes, as JSON: {"shape": 1, "rate": 1} for poisson, {"a": 1, "b": 1} for '
        'binomial, {"mean": 0, "precision": 1, "shape": 1, "scale": 1} for normal.',
        json.loads,
        default=None,
    )
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        require_choice("family", self.family, tuple(REGIMES))
        for name, family in (("exposure", "poisson"), ("trials", "binomial")):
            if getattr(self, name) is not None and self.family != family:
                raise InputError(f'{name}= (--{name}) needs family="{family}" (--family {family}).')
        if self.target in self.given_columns:
            raise InputError(f"Column {self.target!r} is the target, so it can be nothing else.")
        if self.prior is not None:
            object.__setattr__(self, "prior", self._checked(self.prior))

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        times = [name for name in task.numeric if name.lower() in _NAMES_OF_TIME]
        is_series = times and not task.has_classes
        return {cls.name: cls(task.target, times[0], "normal")} if is_series else {}

    @property
    def given_columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.time, self.exposure, self.trials))))

    @property
    def time_columns(self) -> list[str]:
        return [self.time] if self.time else []

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.prior_from_data or self.prior is None else "fixed"

    def describe_prior(self) -> str:
        text = REGIMES[self.family].wording.format(**self.prior) if self.prior else "from the data"
        return f"change ~ uniform in time; {text}"

    def with_prior_strength(self, factor: float) -> Self:
        prior = {key: x if key == "mean" else x * factor for key, x in self.prior.items()}
        return replace(self, prior=prior)

    def resolve(self, statistics: KeptRows) -> Self:
        if self.prior is not None:
            return self
        rows = self.encode(statistics.chunk, statistics)
        order = np.lexsort((rows["values"], rows["times"]))
        if not rows["sizes"].any():
            raise InputError(
                f"Every {self.exposure or self.trials!r} is 0: there is nothing to fit."
            )
        prior = REGIMES[self.family].default_prior(rows["values"][order], rows["sizes"][order])
        return replace(self, prior=prior, prior_from_data=True)

    def encode(self, chunk: Chunk, statistics: Any) -> Rows:
        values, sizes = self.observed(chunk), self.sizes(chunk)
        if self.family == "binomial":
            most = (
                f"the trials in {self.trials!r}" if self.trials else "1 without trials= (--trials)"
            )
            chunk.refuse(values > sizes, self.target, f"successes cannot be more than {most}")
        impossible = (values > 0) & (sizes == 0)
        chunk.refuse(impossible, self.target, "no event can happen in an exposure of 0")
        times = chunk.times(self.time) if self.time else np.arange(1.0, len(chunk) + 1)
        return {"times": times, "values": values, "sizes": sizes}

    def observed(self, chunk: Chunk) -> Array:
        if self.family == "binomial" and not (self.trials or chunk.is_numeric(self.target)):
            levels, codes = chunk.labels(self.target)
            values = np.array([_OUTCOMES.get(x.lower(), np.nan) for x in [*levels.names, ""]])[
                codes
            ]
            rule = "an outcome is 1 or 0, true or false, or yes or no"
            chunk.refuse(np.isnan(values) & (codes >= 0), self.target, rule)
            return np.asarray(values)
        values = chunk.numbers(self.target)
        if self.family != "normal":
            rule = 'a count is a whole number, 0 or more. A measurement needs family="normal"'
            chunk.refuse((values < 0) | (values % 1 > 0), self.target, f"{rule} (--family normal)")
        return values

    def sizes(self, chunk: Chunk) -> Array:
        """Each row's exposure or trials."""
        if self.exposure is None:
            return chunk.counts(self.trials) if self.trials else np.ones(len(chunk))
        chunk.refuse(
            chunk.numbers(self.exposure) < 0, self.exposure, "an exposure cannot be negative"
        )
        return chunk.numbers(self.exposure)

    def posterior_type(self) -> type[ChangePointPosterior]:
        return ChangePointPosterior

    def _checked(self, prior: Any) -> dict[str, float]:
        keys = REGIMES[self.family].keys
        if isinstance(prior, NormalInverseGamma):
            prior = {key: getattr(of_one_mean(prior), key) for key in REGIMES["normal"].keys}
        if not isinstance(prior, Mapping) or set(prior) != set(keys):
            raise InputError(
                f"The prior for {self.family} is a dict with the keys {listing(keys)}."
            )
        for key in set(keys) - {"mean"}:
            require_positive(f"The prior's {key}", prior[key])
        return {key: float(finite_numbers(f"The prior's {key}", prior[key], 0)) for key in keys}
