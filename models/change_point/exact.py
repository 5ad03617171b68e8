"""A mixture, over every time of change, of the conjugate posteriors of the two regimes."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, log_softmax, logsumexp

from ...core.errors import InputError, tail_probability
from ...core.exhibits import Exhibit
from ...core.fit_checks import FitCheck
from ...core.laws.integrated import Conditional
from ...core.parameters import Parameter
from ...core.posterior import Posterior
from ...core.predictions import mixed_predictions
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.tables.times import time_labels
from ...core.types import Array, Label
from ...core.variables import Variable
from . import findings
from .splits import Splits

MAX_PAIRS = 400_000_000
_MOST_COMPONENTS, _PAIRS_AT_ONCE, _NO_ACCOUNT = 256, 500_000, 1e-18


class ChangePointPosterior(Posterior):
    """Given that there is a change. The value of `change` is a position in `change_times`."""

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self._rows = model.encode(self.statistics.chunk, self.statistics)
        self.splits = Splits(model, **self._rows)
        self.times, self.regimes = self.splits.times, self.splits.regimes
        if len(self.times) < 2:
            raise InputError("A change needs rows at two different times at least, and has one.")
        self.log_chances = log_softmax(self.splits.log_joint)
        self.chances = np.exp(self.log_chances)
        self.are_dates = bool(model.time and self.statistics.chunk.holds_dates(model.time))

    @property
    def log_evidence(self) -> float:
        return float(logsumexp(self.splits.log_joint))

    @property
    def log_evidence_no_change(self) -> float:
        """With one regime throughout, under the same prior."""
        return float(self.regimes.log_evidences[-1])

    @property
    def probability_of_no_change(self) -> float:
        """Against one change, from even odds."""
        return float(expit(self.log_evidence_no_change - self.log_evidence))

    @cached_property
    def change_times(self) -> "pd.Series[float]":
        """For each time but the first, the probability that it is the new regime's first."""
        index = pd.Index(self.labels(self.times[1:]), name=self.model.time or "row")
        return pd.Series(self.chances, index, name="probability")

    def change_interval(self, level: float = 0.95) -> tuple[Label, Label]:
        """Equal-tailed, and with both ends included."""
        tail = tail_probability(level)
        ends = self.chances.cumsum()[:-1].searchsorted([tail, 1 - tail])
        first, last = self.labels(self.times[1:][ends])
        return first, last

    def labels(self, times: Array) -> list[Label]:
        return time_labels(times, self.are_dates)

    @cached_property
    def parameters(self) -> list[Parameter]:
        family = stats.rv_discrete(values=(np.arange(len(self.chances)), self.chances))
        change = Parameter("change", family, states=tuple(map(str, self.change_times.index)))
        live = np.flatnonzero(self.chances > _NO_ACCOUNT)
        mixed = (
            Conditional(Variable(name), component, tuple(x[np.newaxis] for x in arguments))
            for name, (component, arguments) in self.regimes.conditionals(live).items()
        )
        return [change, *(each.mixed(self.chances[live]) for each in mixed)]

    def log_density(self, point: Mapping[str, Array]) -> float:
        change = point["change"].item()
        states = self.parameters[0].states if isinstance(change, str) else range(len(self.chances))
        if change not in states:
            return -np.inf
        split = states.index(change)
        return float(self.log_chances[split] + self.regimes.log_density(split, point))

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        splits = rng.choice(len(self.chances), count, p=self.chances)
        return {"change": splits, **self.regimes.draw(splits, rng)}

    def chance_after(self, times: Array) -> Array:
        """That the change has happened by each time."""
        by_then = np.append(0, self.chances.cumsum()).clip(0, 1)
        return np.asarray(np.interp(times, self.times, by_then))

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        splits = np.flatnonzero(self.chances > _NO_ACCOUNT)
        weights = self.chances[splits]
        if len(splits) > _MOST_COMPONENTS:
            # Evenly spaced quantiles stand in for the regimes. A row's side is still exact.
            picked = self.chances.cumsum().searchsorted(
                np.arange(0.5, _MOST_COMPONENTS) / _MOST_COMPONENTS
            )
            splits, counts = np.unique(picked, return_counts=True)
            weights = counts / _MOST_COMPONENTS
        times, sizes = self._times_of(chunk), self.model.sizes(chunk)
        known = ~np.isnan(times + sizes)
        asked, which = np.unique(
            (self.chance_after(times) + 1j * sizes)[known], return_inverse=True
        )
        sides, parts = np.append(2 * splits, 2 * splits + 1), []
        for some in np.array_split(asked[:, np.newaxis], 1 + len(asked) * len(sides) // 100_000):
            after = (some.real - (weights.cumsum() - weights)).clip(0, weights)
            shares = np.hstack([weights - after, after])
            new = self.regimes.predictive(sides, some.imag)
            parts.append(mixed_predictions(new.family, level, shares, **new.arguments))
        table = pd.concat(parts).iloc[which].set_axis(np.flatnonzero(known))
        return table.reindex(range(len(chunk)))

    def score(self, chunk: Chunk, target: str | None) -> Array:
        rows = {**self.model.encode(chunk, None), "times": self._times_of(chunk)}
        return self._log_means(rows, np.flatnonzero(self.chances), left_out=False)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        # A split of no weight counts here, since the row that is left out may be what refutes it.
        return -self._log_means(self._rows, np.arange(len(self.chances)), left_out=True)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        model, sizes = self.model, self.model.sizes(design)
        times = self._times_of(design) if model.time else np.arange(1, len(design) + 1)
        is_after = rng.random(len(design)) < self._past(times, points["change"])
        own = np.where(is_after, points["after"], points["before"])
        if model.family == "normal":
            values: Array = rng.normal(own, np.sqrt(points["sigma2"]))
        elif model.family == "binomial":
            values = rng.binomial(sizes.astype(np.int64), own)
        else:
            values = rng.poisson(own * sizes)
        given = design.to_frame(model.given_columns, model.time_columns)
        return given.assign(**{model.target: values})

    def fit_checks(self) -> Iterator[FitCheck]:
        return findings.fit_checks(self)

    def conclusion(self) -> str:
        return findings.conclusion(self)

    def findings(self) -> list[Exhibit]:
        return [findings.whether(self)]

    def further_figures(self) -> dict[str, Any]:
        names = "log_evidence_no_change", "probability_of_no_change"
        best = self.labels(self.times[1:][[self.chances.argmax()]])[0]
        return {"change": best, **{name: getattr(self, name) for name in names}}

    def _times_of(self, chunk: Chunk) -> Array:
        """Without a column of times, new rows come after the fitted ones."""
        if (name := self.model.time) is None:
            return np.full(len(chunk), self.times[-1])
        if chunk.holds_dates(name) != self.are_dates:
            rule = f"the fitted times are {'dates' if self.are_dates else 'numbers'}"
            chunk.refuse(~chunk.missing(name), name, rule)
        return chunk.times(name)

    def _past(self, times: Array, splits: Array) -> Array:
        """The share of the gap that holds the change which has gone by: 0 or 1 at a fitted time."""
        starts, ends = self.times[splits], self.times[splits + 1]
        return np.asarray(((times - starts) / (ends - starts)).clip(0, 1))

    @np.errstate(divide="ignore")
    def _log_means(self, rows: Mapping[str, Array], splits: Array, left_out: bool) -> Array:
        """Over the splits, of each row's probability or, without that row, of its reciprocal."""
        count, step = len(rows["times"]), 1 + _PAIRS_AT_ONCE // len(splits)
        if count * len(splits) > MAX_PAIRS:
            raise InputError(
                f"Scoring {count:,} rows against {len(splits):,} times of change is past the limit "
                f"of {MAX_PAIRS:,} pairs. Use fewer rows, or group the times."
            )
        result = np.empty(count)
        for at in range(0, count, step):
            times, *own = (
                rows[x][at : at + step, np.newaxis] for x in ("times", "values", "sizes")
            )
            past = self._past(times, splits)
            logs = self.regimes.log_predictive(2 * splits + (past > 0), own[0], own[1], left_out)
            if (past % 1).any():
                early = self.regimes.log_predictive(
                    2 * splits + 0 * (past > 0), own[0], own[1], False
                )
                logs = np.logaddexp(np.log(past) + logs, np.log1p(-past) + early)
            weighed = self.log_chances[splits] + (-logs if left_out else logs)
            result[at : at + step] = logsumexp(weighed, axis=1)
        return result
