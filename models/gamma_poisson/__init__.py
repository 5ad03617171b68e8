"""A rate of events, under a Gamma prior."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core.errors import InputError, require_positive
from ...core.groups.posterior import group_codes, group_coords, group_labels
from ...core.model import Model, PriorKind
from ...core.options import option
from ...core.statistics.tally import Tally
from ...core.tables.chunk import Chunk
from ...core.types import Array, Coords, Rows
from .exact import GammaPoissonPosterior
from .statistics import Events, log_constants


@dataclass(frozen=True)
class GammaPoisson(Model):
    """The rate of events per unit of exposure, from a column of counts.

    The Gamma(shape, rate) prior acts as `shape` earlier events in an exposure of `rate`. By
    default it is worth one event, at the rate of all the rows together.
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

    def __post_init__(self) -> None:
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
        return f"rate ~ Gamma(shape {self.shape:g}, rate {rate})" + " in each group" * bool(self.by)

    def with_prior_strength(self, factor: float) -> Self:
        return replace(self, shape=self.shape * factor, rate=self.rate and self.rate * factor)

    def statistics(self, chunk: Chunk) -> Events:
        counts, exposures = self._counts_and_exposures(chunk)
        groups = [group_labels(chunk, self.by)]
        constant = float(log_constants(counts, exposures).sum())
        products = Tally.of_products(groups[0], counts, exposures if self.exposure else None)
        return Events(Tally.of(groups, counts), Tally.of(groups, exposures), constant, products)

    def resolve(self, statistics: Events) -> Self:
        if self.rate is not None:
            return self
        exposure = statistics.exposures.sums.sum()
        if not exposure:
            raise InputError(f"Every exposure in {self.exposure!r} is 0: there is nothing to fit.")
        # With no event at all, centre the prior on one in the whole exposure.
        pooled = max(statistics.counts.sums.sum(), 1) / exposure
        return replace(self, rate=float(self.shape / pooled), prior_from_data=True)

    def coords(self, statistics: Events) -> Coords:
        return group_coords(statistics.groups)

    def encode(self, chunk: Chunk, statistics: Events) -> Rows:
        counts, exposures = self._counts_and_exposures(chunk)
        # The counts stay floats, since pm.Data would cut integers down to 32 bits.
        rows = {"counts": counts, "exposures": exposures}
        return rows | ({"group_of_row": group_codes(chunk, statistics.groups)} if self.by else {})

    def posterior_type(self) -> type[GammaPoissonPosterior]:
        return GammaPoissonPosterior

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
