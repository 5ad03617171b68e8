"""A rate of events, under a Gamma prior."""

from dataclasses import dataclass, field, replace
from typing import Self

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
from ...core.laws.families.counts import require_room_for_rows
from ...core.model import Model, PriorKind
from ...core.options import option
from ...core.statistics.tally import Tally
from ...core.tables.chunk import Chunk
from ...core.types import Array, Coords, Rows
from .exact import GammaPoissonPosterior
from .pooled import PooledRates
from .statistics import Events, log_constants


@dataclass(frozen=True)
class GammaPoisson(Model):
    """The rate of events per unit of exposure, from a column of counts.

    The Gamma(shape, rate) prior acts as `shape` earlier events in an exposure of `rate`. By
    default it is worth one event, at the rate of all the rows together. With `pool`, it is the
    prior of the population's mean rate.
    """

    name = "gamma-poisson"
    measure = "rate of"
    prior_arguments = "shape= and rate="

    target: str = option("Column of event counts.")
    exposure: str | None = option(
        "Column with each row's time, area or population. Otherwise 1 a row.", default=None
    )
    by: str | None = option("Column of groups, each with a rate of its own.", default=None)
    shape: float = option("The prior's shape: events seen beforehand.", float, default=1.0)
    rate: float | None = option(
        "The prior's rate, not its scale: exposure seen beforehand.", float, default=None
    )
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)
    pool: bool = pool_option()
    prior_spread: float = spread_option("as an sd over the mean", 1.0)

    def __post_init__(self) -> None:
        check_pooling(self)
        require_positive("The prior's shape", self.shape)
        if self.rate is not None:
            require_positive("The prior's rate", self.rate)

    @property
    def given_columns(self) -> list[str]:
        return [name for name in (self.by, self.exposure) if name is not None]

    @property
    def prior_kind(self) -> PriorKind:
        return "data-dependent" if self.prior_from_data or self.rate is None else "fixed"

    def describe_prior(self) -> str:
        rate = "from the data" if self.rate is None else f"{self.rate:g}"
        prior = f"Gamma(shape {self.shape:g}, rate {rate})"
        if self.pool:
            population = "rate ~ Gamma with that mean, and that spread as its sd over its mean"
            return f"population_mean ~ {prior}" + describe_pooling(self, population)
        return f"rate ~ {prior}" + " in each group" * bool(self.by)

    def with_prior_strength(self, factor: float) -> Self:
        rate, spread = self.rate and self.rate * factor, tightened(self, factor)
        return replace(self, shape=self.shape * factor, rate=rate, prior_spread=spread)

    def statistics(self, chunk: Chunk) -> Events:
        counts, exposures = self._counts_and_exposures(chunk)
        groups = [group_labels(chunk, self.by)]
        constant = float(log_constants(counts, exposures).sum())
        products = Tally.of_products(groups[0], counts, exposures if self.exposure else None)
        return Events(Tally.of(groups, counts), Tally.of(groups, exposures), constant, products)

    def resolve(self, statistics: Events) -> Self:
        require_room_for_rows("shape", self.shape)
        if self.rate is not None:
            return self
        exposure = statistics.exposures.sums.sum()
        if not exposure:
            raise InputError(f"Every exposure in {self.exposure!r} is 0: there is nothing to fit.")
        # With no event at all, centre the prior on one in the whole exposure.
        pooled = max(statistics.counts.sums.sum(), 1) / exposure
        if self.pool:
            # Small groups count as much as large ones in the population's mean.
            counts, exposures = statistics.counts.sums, statistics.exposures.sums
            pooled = 2 * max(pooled, np.mean(counts[exposures > 0] / exposures[exposures > 0]))
        return replace(self, rate=float(self.shape / pooled), prior_from_data=True)

    def coords(self, statistics: Events) -> Coords:
        return group_coords(statistics.groups)

    def encode(self, chunk: Chunk, statistics: Events) -> Rows:
        counts, exposures = self._counts_and_exposures(chunk)
        # The counts stay floats, since pm.Data would cut integers down to 32 bits.
        rows = {"counts": counts, "exposures": exposures}
        return rows | ({"group_of_row": group_codes(chunk, statistics.groups)} if self.by else {})

    def posterior_type(self) -> type[GroupedPosterior]:
        return PooledRates if self.pool else GammaPoissonPosterior

    def exposures(self, chunk: Chunk) -> Array:
        if self.exposure is None:
            return np.ones(len(chunk))
        exposures = chunk.numbers(self.exposure)
        chunk.refuse(exposures < 0, self.exposure, "an exposure cannot be negative")
        return exposures

    def _counts_and_exposures(self, chunk: Chunk) -> tuple[Array, Array]:
        counts, exposures = chunk.counts(self.target), self.exposures(chunk)
        impossible = (counts > 0) & (exposures == 0)
        chunk.refuse(impossible, self.target, "no event can happen in an exposure of 0")
        return counts, exposures
