"""Revenue a visitor: a chance of buying times a positive amount."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core.errors import InputError, require_positive
from ...core.groups.posterior import group_codes, group_coords, group_labels
from ...core.model import Model, PriorKind
from ...core.options import option
from ...core.statistics.moments import Moments
from ...core.statistics.tally import Tally
from ...core.tables.chunk import Chunk
from ...core.types import Array, Coords, Rows
from .exact import RevenuePosterior
from .priors import default_typical_sale, default_variation
from .statistics import Sales


@dataclass(frozen=True)
class Revenue(Model):
    """The mean revenue a visitor, from amounts that are 0 for those who bought nothing.

    Each group has a chance of buying, `theta`, and a mean sale, `amount`. Groups are compared on
    the product of the two.
    """

    name = "revenue"
    advice_on_scores = (
        "it gives 0 a probability where other models give it a density, so their order by elpd or "
        "log score depends on the unit of money. Go by the RMSE and the coverage."
    )

    target: str = option("Column with what each visitor spent: 0 for no sale.")
    by: str | None = option("Column of groups, such as the arms of a test.", default=None)
    a: float = option("Prior visitors who bought.", float, default=1.0)
    b: float = option("Prior visitors who did not.", float, default=1.0)
    typical_sale: float | None = option(
        "The prior mean of a group's mean sale. By default, from the data.", float, default=None
    )
    shape: float = option("The shape of that inverse-gamma prior: over 2.", float, default=2.5)
    variation: float | None = option(
        "The sd of a sale over its group's mean. By default, from the data.", float, default=None
    )
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.by == self.target:
            raise InputError(f"Column {self.by!r} cannot be both the target and the groups.")
        for name in ("a", "b", "shape"):
            require_positive(f"The prior's {name}", getattr(self, name))
        for name in ("typical_sale", "variation"):
            if getattr(self, name) is not None:
                require_positive(name, getattr(self, name))
        if self.shape <= 2:
            raise InputError("The prior's shape must be over 2, or a mean sale has no variance.")

    @property
    def given_columns(self) -> list[str]:
        return [] if self.by is None else [self.by]

    @property
    def prior_kind(self) -> PriorKind:
        is_stated = self.typical_sale and self.variation and not self.prior_from_data
        return "fixed" if is_stated else "data-dependent"

    def describe_prior(self) -> str:
        typical, variation = (
            "from the data" if x is None else f"{x:g}" for x in (self.typical_sale, self.variation)
        )
        return (
            f"theta ~ Beta(a {self.a:g}, b {self.b:g}), amount ~ InverseGamma(shape "
            f"{self.shape:g}, mean {typical}){' in each group' * bool(self.by)}; a sale is Gamma "
            f"with that mean, and an sd over the mean of {variation}"
        )

    def with_prior_strength(self, factor: float) -> Self:
        shape = 2 + (self.shape - 2) * factor
        return replace(self, a=self.a * factor, b=self.b * factor, shape=shape)

    def statistics(self, chunk: Chunk) -> Sales:
        (groups, codes), spent = group_labels(chunk, self.by), self.observed(chunk)
        sales = spent[spent > 0]
        amounts = Moments.of(groups, codes[spent > 0], [sales])
        return Sales(Tally.of([(groups, codes)]), amounts, float(np.log(sales).sum()))

    def resolve(self, statistics: Sales) -> Self:
        if self.typical_sale and self.variation:
            return self
        if not (self.typical_sale or statistics.sold.any()):
            raise InputError(
                f"Every amount in {self.target!r} is 0, so nothing tells how large a sale is. "
                "Give typical_sale (--typical-sale), or fit the chance alone with BetaBinomial."
            )
        variation = self.variation or default_variation(statistics)
        typical = self.typical_sale or default_typical_sale(statistics, variation)
        return replace(self, typical_sale=typical, variation=variation, prior_from_data=True)

    def coords(self, statistics: Sales) -> Coords:
        return group_coords(statistics.groups)

    def encode(self, chunk: Chunk, statistics: Sales) -> Rows:
        rows = {"spent": self.observed(chunk)}
        return rows | ({"group_of_row": group_codes(chunk, statistics.groups)} if self.by else {})

    def observed(self, chunk: Chunk) -> Array:
        spent = chunk.numbers(self.target)
        rule = "an amount is 0 or more: set a refund against its sale"
        chunk.refuse(spent < 0, self.target, rule)
        return spent

    def posterior_type(self) -> type[RevenuePosterior]:
        return RevenuePosterior
