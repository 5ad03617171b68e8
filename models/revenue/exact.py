"""Two conjugate parts: sales add to a Beta, and their amounts to a Gamma on 1 / the mean sale."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln, xlogy

from ...core.errors import tail_probability
from ...core.exhibits import Exhibit
from ...core.fit_checks import FitCheck
from ...core.groups.comparison import compare_draws
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords
from ...core.laws.families.counts import Beta, Gamma
from ...core.parameters import Parameter
from ...core.posterior import conclusions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .fit_checks import check_sales


class RevenuePosterior(GroupedPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        data, self.sale_shape = self.statistics, model.variation**-2
        self._priors = (
            Beta(model.a, model.b),
            Gamma(model.shape, (model.shape - 1) * model.typical_sale),
        )
        self.chance = self._priors[0].updated(data.sold, data.visitors.sums - data.sold)
        worth = self.sale_shape * data.sold
        self.cheapness = self._priors[1].updated(worth, worth * data.average)

    @cached_property
    def parameters(self) -> Sequence[Parameter]:
        coords, shaped = group_coords(self.groups), self._shaped
        chance = {"a": shaped(self.chance.a), "b": shaped(self.chance.b)}
        amount = {"a": shaped(self.cheapness.shape), "scale": shaped(self.cheapness.rate)}
        return [
            Parameter("theta", stats.beta, chance, coords),
            Parameter("amount", stats.invgamma, amount, coords),
        ]

    @property
    def log_evidence(self) -> float:
        parts = self.chance.log_evidence(self._priors[0]) + self.cheapness.log_evidence(
            self._priors[1]
        )
        return float(
            parts.sum() + self._constant(self.statistics.sold.sum(), self.statistics.log_amounts)
        )

    def log_density(self, point: Mapping[str, Array]) -> float:
        return float(
            sum(x.family.logpdf(point[x.name], **x.arguments).sum() for x in self.parameters)
        )

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        (theta,), (cheapness,) = (each.draw(count, rng) for each in (self.chance, self.cheapness))
        return {"theta": self._shaped(theta), "amount": self._shaped(1 / cheapness)}

    def mode(self) -> dict[str, Array]:
        amount = self.cheapness.rate / (self.cheapness.shape + 1)
        return {"theta": self._shaped(self.chance.mode()[0]), "amount": self._shaped(amount)}

    def maximum_likelihood(self) -> dict[str, Array]:
        data = self.statistics
        theta, amount = data.sold / data.visitors.sums, data.amounts.determined_mean[:, 0]
        return {"theta": self._shaped(theta), "amount": self._shaped(amount)}

    @cached_property
    def compared_means(self) -> Array:
        return np.asarray(np.prod([each.mean_and_sd()[0] for each in self.parameters], axis=0))

    def draw_compared(self, count: int, rng: np.random.Generator) -> Array:
        drawn = self.draw(count, rng)
        return np.reshape(drawn["theta"] * drawn["amount"], (count, -1)).T.copy()

    def per_visitor(self, level: float = 0.95) -> pd.DataFrame:
        """Each group's mean revenue a visitor: its exact mean, and an interval from exact draws."""
        table = compare_draws(self.groups, self.compared_means, self.draw_compared, level, None)
        return table[["mean", "lower", "upper"]]

    def compare_groups(self, level: float = 0.95, baseline: Any = None) -> pd.DataFrame:
        if not self.model.by:
            return super().compare_groups(level, baseline)
        return compare_draws(self.groups, self.compared_means, self.draw_compared, level, baseline)

    def findings(self) -> Sequence[Exhibit]:
        caption = "theta times amount, with its 95% equal-tailed interval."
        is_short = len(self.groups) == 1 or self.compares_groups_unasked
        return [Exhibit("Revenue a visitor", caption, table=self.per_visitor())] if is_short else []

    def conclusion(self) -> str:
        if self.compares_groups_unasked:
            return super().conclusion()
        table, measure = self.per_visitor(), f"mean of {self.model.target}"
        if len(table) == 1:
            return f"The {measure} is {conclusions.estimate(table.iloc[0])}."
        return conclusions.extremes(f"the {measure}", table.assign(median=table["mean"]))

    def fit_checks(self) -> Iterator[FitCheck]:
        return check_sales(self)

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        chance, tail = self.chance.a / (self.chance.a + self.chance.b), tail_probability(level)
        scale = self.cheapness.rate / self.sale_shape
        sale = stats.betaprime(self.sale_shape, self.cheapness.shape, scale=scale)
        mean, variance = sale.stats()
        table = {"mean": chance * mean, "sd": np.sqrt(chance * (variance + (1 - chance) * mean**2))}
        for column, above in (("lower", 1 - tail), ("upper", tail)):
            table[column] = sale.ppf(np.maximum(1 - above / chance, 0))
        return pd.DataFrame(table).reindex(group_codes(chunk, self.groups))

    def score(self, chunk: Chunk, target: str | None) -> Array:
        constants, *parts = self._of_rows(chunk)
        return np.asarray(constants + sum(own.log_predictive(*totals) for own, totals in parts))

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        constants, *parts = self._of_rows(chunk)
        pairs = zip(parts, self._priors, strict=True)
        return np.asarray(constants + sum(own.log_left_out(prior, *x) for (own, x), prior in pairs))

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        theta, amount = (self.in_own_group(points[name], design) for name in ("theta", "amount"))
        spent = (rng.random(len(design)) < theta) * rng.gamma(
            self.sale_shape, amount / self.sale_shape
        )
        return design.to_frame(self.model.given_columns).assign(**{self.model.target: spent})

    def _of_rows(self, chunk: Chunk) -> tuple[Any, ...]:
        """The rows' constants; then each part's member for each row, with the row's totals."""
        spent, codes = self.model.observed(chunk), group_codes(chunk, self.groups)
        sold = 1.0 * (spent > 0)
        return (
            self._constant(sold, xlogy(sold, spent)),
            (self.chance.of_rows(codes), (sold, 1 - sold)),
            (self.cheapness.of_rows(codes), (self.sale_shape * sold, self.sale_shape * spent)),
        )

    def _constant(self, sold: Any, log_amounts: Any) -> Any:
        shape = self.sale_shape
        return sold * (shape * np.log(shape) - gammaln(shape)) + (shape - 1) * log_amounts

    def _shaped(self, values: Array) -> Array:
        """Without `by`, the axis of groups goes."""
        return values if self.model.by else values[..., 0]
