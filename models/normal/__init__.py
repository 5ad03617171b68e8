"""The mean and variance of a measurement, in one group or several."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...core.errors import InputError, require_positive
from ...core.groups.options import (
    check_pooling,
    describe_pooling,
    pool_option,
    spread_option,
    tightened,
)
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords, group_labels
from ...core.model import PriorKind, ScalingModel, Task
from ...core.options import option
from ...core.statistics.moments import Moments
from ...core.tables.chunk import Chunk
from ...core.types import Array, Coords, Rows
from .exact import NormalPosterior
from .pooled import KnownErrors, PooledMeans
from .priors import checked_prior, default_prior, default_spread, parse_prior, prior_of_estimates
from .statistics import Estimates, moments_of


@dataclass(frozen=True)
class Normal(ScalingModel):
    """The mean and variance of a measurement, perhaps in each of several groups.

    The default prior is weak and scales with the data. With a known noise sd, or a standard error
    for each row, only the mean is unknown. With `pool`, the prior is that of the population's mean,
    and the groups share one variance.
    """

    name = "normal"

    target: str = option("Column of measurements.")
    by: str | None = option("Column of groups, each with parameters of its own.", default=None)
    prior: Any = option(
        'reference, or JSON: {"mean": 0, "precision": 1, "shape": 1, "scale": 1} for a '
        'normal-inverse-gamma or, with --noise-sd, {"mean": 0, "sd": 10}.',
        parse_prior,
        default=None,
    )
    noise_sd: float | None = option("The sd of a measurement, if known.", float, default=None)
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)
    standard_error: str | None = option(
        "Column with each row's known standard error, as in a meta-analysis.",
        default=None,
        kw_only=True,
    )
    pool: bool = pool_option()
    prior_spread: float | None = spread_option("in the target's units", None)

    def __post_init__(self) -> None:
        check_pooling(self)
        if self.standard_error is not None and (
            self.noise_sd is not None or not isinstance(self.standard_error, str)
        ):
            raise InputError("Give either standard_error, a column's name, or noise_sd, a number.")
        if self.by == self.target:
            raise InputError(f"Column {self.by!r} cannot be both the target and the groups.")
        if self.noise_sd is not None:
            require_positive("noise_sd", self.noise_sd)
        if self.prior is not None:
            object.__setattr__(self, "prior", checked_prior(self.prior, self.knows_noise))
        if self.pool and self.prior == "reference":
            raise InputError("Pooling needs a proper prior: use the default, or state one.")

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        if task.has_classes:
            return {}
        offers = {cls.name: cls(task.target)}
        if len(task.labelled) == 1 and not task.numeric:
            offers["normal, pooled"] = cls(task.target, task.labelled[0], pool=True)
        return offers

    @property
    def given_columns(self) -> list[str]:
        return [name for name in (self.by, self.standard_error) if name is not None]

    @property
    def knows_noise(self) -> bool:
        return self.noise_sd is not None or self.standard_error is not None

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.pool and not self.prior_spread else super().prior_kind

    def with_prior_strength(self, factor: float) -> Self | None:
        model = super().with_prior_strength(factor)
        return model and replace(model, prior_spread=tightened(self, factor))

    def describe_prior(self) -> str:
        prior, known = self.prior, self.knows_noise
        if prior == "reference":
            text = "flat on mu" if known else "reference: p(mu, sigma2) proportional to 1 / sigma2"
        elif known:
            text = f"mu ~ Normal(mean {prior.mean:g}, sd {prior.sd:g})"
        else:
            text = (
                f"sigma2 ~ InverseGamma(shape {prior.shape:g}, scale {prior.scale:g}), "
                f"mu ~ Normal(mean {prior.mean:g}, variance sigma2 / {prior.precision:g})"
            )
        noise = f"; the noise sd is {self.noise_sd:g}" if self.noise_sd else ""
        if self.pool:
            population = describe_pooling(self, "mu ~ Normal with that mean, and that spread as sd")
            return text.replace("mu ~", "population_mean ~") + population + noise
        return text + " in each group" * bool(self.by) + noise

    def statistics(self, chunk: Chunk) -> Moments | Estimates:
        groups, values = group_labels(chunk, self.by), chunk.numbers(self.target)
        if self.standard_error is None:
            return Moments.of(*groups, [values])
        return Estimates.of(*groups, values, self.errors(chunk))

    def resolve(self, statistics: Moments | Estimates) -> Self:
        model, moments = self, moments_of(statistics)
        noise_sd = self.noise_sd if self.standard_error is None else 1.0
        if self.pool and self.prior_spread is None:
            spread = default_spread(moments, noise_sd)
            model = replace(model, prior_spread=spread, prior_from_data=True)
        if self.prior is None:
            prior = (
                default_prior(moments, self.noise_sd)
                if self.standard_error is None
                else prior_of_estimates(moments)
            )
            model = replace(model, prior=prior, prior_from_data=True)
        return model

    def coords(self, statistics: Moments | Estimates) -> Coords:
        return group_coords(statistics.groups)

    def encode(self, chunk: Chunk, statistics: Moments | Estimates) -> Rows:
        rows = {"values": chunk.numbers(self.target)}
        if self.standard_error is not None:
            rows["errors"] = self.errors(chunk)
        return rows | ({"group_of_row": group_codes(chunk, statistics.groups)} if self.by else {})

    def posterior_type(self) -> type[GroupedPosterior]:
        if self.pool:
            return PooledMeans
        return NormalPosterior if self.standard_error is None else KnownErrors

    def errors(self, chunk: Chunk, may_be_exact: bool = False) -> Array:
        """Each row's standard error, or 1. A prediction with an error of 0 is of the true mean."""
        if self.standard_error is None:
            return np.ones(len(chunk))
        errors = chunk.numbers(self.standard_error)
        wrong = (errors < 1e-100) | (errors > 1e100)
        rule = "a standard error is positive, between 1e-100 and 1e100"
        chunk.refuse(wrong & (errors != 0) if may_be_exact else wrong, self.standard_error, rule)
        return errors
