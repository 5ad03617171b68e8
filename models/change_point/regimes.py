"""The two regimes under every split of the rows at once, from running sums and one family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import betaln, gammaln, xlogy

from ...core.laws.families.counts import Beta, Gamma
from ...core.laws.families.family import Marginal
from ...core.laws.families.means import Means
from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.laws.quadrature.mixtures import BETA, GAMMA, INVERSE_GAMMA, STUDENT_T, Component
from ...core.types import Array
from ...core.variables import Values

type Conditionals = dict[str, tuple[Component, list[Array]]]


class Regimes(ABC):
    """Rows are in order of time, and split k has `cuts[k]` of them before the change.

    `family` has a member for each split. A `side` is 2k for its first regime, and 2k + 1 after.
    """

    keys: ClassVar[tuple[str, ...]]
    wording: ClassVar[str]
    measure: ClassVar[str]
    family: Any
    log_evidences: Array

    @abstractmethod
    def __init__(self, prior: Mapping[str, float], values: Array, sizes: Array, cuts: Array): ...

    @staticmethod
    @abstractmethod
    def default_prior(values: Array, sizes: Array) -> dict[str, float]: ...

    @abstractmethod
    def conditionals(self, splits: Array) -> Conditionals:
        """Each parameter's law under these splits."""

    @abstractmethod
    def log_density(self, split: int, point: Mapping[str, Array]) -> float: ...

    @abstractmethod
    def draw(self, splits: Array, rng: np.random.Generator) -> Values: ...

    @abstractmethod
    def predictive(self, sides: Array, sizes: Array) -> Marginal: ...

    @abstractmethod
    def log_predictive(
        self, sides: Array, values: Array, sizes: Array, left_out: bool
    ) -> Array: ...


class _Counts(Regimes):
    kind: ClassVar[Any]
    component: ClassVar[Component]

    @staticmethod
    @abstractmethod
    def totals(values: Array, sizes: Array) -> tuple[Array, Array, Array]:
        """What each row adds to the two hyperparameters, and to the log likelihood's constant."""

    def __init__(self, prior: Mapping[str, float], values: Array, sizes: Array, cuts: Array):
        *totals, constants = self.totals(values, sizes)
        self._prior = self.kind(**prior)
        self.family = self._prior.updated(*(_both_ways(np.cumsum, each, cuts) for each in totals))
        self.log_evidences = self.family.log_evidence(self._prior).sum(axis=1) + constants.sum()

    def conditionals(self, splits: Array) -> Conditionals:
        return {
            name: (self.component, list(vars(self._of(2 * splits + side)).values()))
            for side, name in enumerate(("before", "after"))
        }

    def log_density(self, split: int, point: Mapping[str, Array]) -> float:
        both = self._of(2 * split + np.arange(2))
        return float(both.terms(np.array([point["before"], point["after"]])).sum())

    def draw(self, splits: Array, rng: np.random.Generator) -> Values:
        ((before, after),), *_ = self._of(np.add.outer([0, 1], 2 * splits)).draw(1, rng)
        return {"before": before, "after": after}

    def predictive(self, sides: Array, sizes: Array) -> Marginal:
        return self._of(sides).predictive(sizes)  # type: ignore[no-any-return]

    def log_predictive(self, sides: Array, values: Array, sizes: Array, left_out: bool) -> Array:
        own, (*totals, constants) = self._of(sides), self.totals(values, sizes)
        logs = own.log_left_out(self._prior, *totals) if left_out else own.log_predictive(*totals)
        return np.asarray(logs + constants)

    def _of(self, sides: Array) -> Any:
        return self.kind(*(each.take(sides) for each in vars(self.family).values()))


class Rates(_Counts):
    keys, measure, kind, component = ("shape", "rate"), "rate", Gamma, GAMMA
    wording = "before, after ~ Gamma(shape {shape:g}, rate {rate:g})"

    @staticmethod
    def totals(values: Array, sizes: Array) -> tuple[Array, Array, Array]:
        return values, sizes, xlogy(values, sizes) - gammaln(values + 1)

    @staticmethod
    def default_prior(values: Array, sizes: Array) -> dict[str, float]:
        """Worth one event, at the rate of all the rows."""
        return {"shape": 1, "rate": sizes.sum() / max(values.sum(), 1)}


class Shares(_Counts):
    keys, measure, kind, component = ("a", "b"), "share", Beta, BETA
    wording = "before, after ~ Beta(a {a:g}, b {b:g})"

    @staticmethod
    def totals(values: Array, sizes: Array) -> tuple[Array, Array, Array]:
        return values, sizes - values, -np.log1p(sizes) - betaln(values + 1, sizes - values + 1)

    @staticmethod
    def default_prior(values: Array, sizes: Array) -> dict[str, float]:
        """Worth one of the rarer outcome. A uniform prior would hide a change in a small share."""
        a, b = values.sum() + 1, (sizes - values).sum() + 1
        return {"a": a / min(a, b), "b": b / min(a, b)}


class Levels(Regimes):
    """Two means, with one noise variance."""

    keys, measure = ("mean", "precision", "shape", "scale"), "mean"
    wording = (
        "sigma2 ~ InverseGamma(shape {shape:g}, scale {scale:g}); "
        "before, after ~ Normal(mean {mean:g}, variance sigma2 / {precision:g})"
    )

    def __init__(self, prior: Mapping[str, float], values: Array, sizes: Array, cuts: Array):
        means = Means(np.full((2, 1), prior["mean"]), np.full((2, 1), prior["precision"]))
        before = UnknownNoise.of(means, prior["shape"], prior["scale"])
        counts = np.column_stack([cuts, len(values) - cuts])[..., np.newaxis]
        offsets = _both_ways(_running_offsets, values, cuts)[..., np.newaxis]
        scatter = _both_ways(_running_scatter, values, cuts).sum(axis=1).reshape(-1, 1, 1)
        ends = values[[0, -1], np.newaxis]
        averages = ends + offsets
        self.family = before.updated(counts, averages, (ends - averages) + offsets, scatter)
        self.log_evidences = self.family.log_evidence(before)

    @staticmethod
    def default_prior(values: Array, sizes: Array) -> dict[str, float]:
        """The noise is about what the best split leaves, and a mean may lie as far as any value."""
        rows, centre = len(values), values.mean()
        reach = np.abs(values - centre).max() or abs(centre) or 1.0
        least = _both_ways(_running_scatter, values, np.arange(rows)).sum(axis=1).min()
        variance = least / max(rows - 2, 1) or (reach / rows) ** 2
        precision = min(1, variance / reach**2)
        return {"mean": centre, "precision": precision, "shape": 1, "scale": variance}

    def conditionals(self, splits: Array) -> Conditionals:
        own = self.family.member(splits)
        means = own.predictive(own.means.mean, own.means.variances).arguments.values()
        before, after = np.array(np.broadcast_arrays(*means))[..., 0].transpose(2, 0, 1)
        noise = INVERSE_GAMMA, [own.df / 2, own.scale.ravel() / 2]
        return {"before": (STUDENT_T, [*before]), "after": (STUDENT_T, [*after]), "sigma2": noise}

    def log_density(self, split: int, point: Mapping[str, Array]) -> float:
        means, noise = np.array([[point["before"]], [point["after"]]]), point["sigma2"]
        return float(self.family.member(split).terms(means, np.reshape(noise, (1, 1))).sum())

    def draw(self, splits: Array, rng: np.random.Generator) -> Values:
        means, noise = self.family.member(splits).draw(1, rng)
        return {"before": means[0, :, 0, 0], "after": means[0, :, 1, 0], "sigma2": noise.ravel()}

    def predictive(self, sides: Array, sizes: Array) -> Marginal:
        own = self._sides.member(sides)
        new = own.predictive(own.means.mean, 1 + own.means.variances)
        return Marginal(new.family, {k: x.ravel() + 0 * sizes for k, x in new.arguments.items()})

    def log_predictive(self, sides: Array, values: Array, sizes: Array, left_out: bool) -> Array:
        own = self._sides
        squares = own.squares(values, sides)
        if left_out:
            return own.log_left_out(squares, own.means.gain, sides)[0]
        return own.log_predictive(squares, own.means.ratio, sides)

    @cached_property
    def _sides(self) -> UnknownNoise:
        """A member of one mean for each side."""
        both: UnknownNoise = self.family
        means = Means(*(each.reshape(-1, 1, 1) for each in vars(both.means).values()))
        return replace(both, means=means, df=both.df.repeat(2), scale=both.scale.repeat(2, axis=0))


REGIMES: dict[str, type[Regimes]] = {"poisson": Rates, "binomial": Shares, "normal": Levels}


def _both_ways(running: Any, values: Array, cuts: Array) -> Array:
    """Of the rows before each cut and after it. Each runs from its own end, so nothing cancels."""
    before, after = (np.append(0, running(each)) for each in (values, values[::-1]))
    return np.column_stack([before[cuts], after[len(values) - cuts]])


def _running_offsets(values: Array) -> Array:
    """The mean so far, less the first value."""
    return np.asarray(np.cumsum(values - values[0]) / np.arange(1, len(values) + 1))


def _running_scatter(values: Array) -> Array:
    """Welford's increments, none of which is negative."""
    earlier = np.arange(len(values))
    surprises = values - values[0] - np.append(0, _running_offsets(values)[:-1])
    return np.cumsum(surprises**2 * earlier / (earlier + 1))
