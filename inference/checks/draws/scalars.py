"""One scalar's draws beside its exact distribution, mapped so that right draws are uniform."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ....core.laws.claims.distributions import is_discrete
from ....core.types import Array, Frozen
from ...draws.draws import Draws
from ...draws.means import Means
from ...draws.rounding import EXACT, SINGLE, Rounding

_LARGEST_SCORE = 6.0


class Mixing(NamedTuple):
    time: float = 1.0
    """Draws per effective draw, never below one."""
    df: float = np.inf
    """The degrees of freedom of a standard error that rests on `time`."""

    @classmethod
    def of_each(cls, means: Means) -> list["Mixing"]:
        return list(map(cls, means.time.tolist(), means.df.tolist()))

    def no_better_than(self, other: "Mixing") -> "Mixing":
        return Mixing(max(self.time, other.time), min(self.df, other.df))


class Scalar:
    """`values[chain, draw]`, against a SciPy `marginal` or else against `exact` draws."""

    claim_error = 0.0
    """What a numerical claim states as the error of its means, in sds."""

    def __init__(
        self,
        label: str,
        values: Array,
        draws: Draws,
        marginal: Frozen | None,
        exact: Array,
        rng: np.random.Generator,
        states: tuple[str, ...] = (),
        rounding: Rounding = EXACT,
    ) -> None:
        self.label, self.draws, self.marginal, self.states = label, draws, marginal, states
        self.discrete = exact.dtype.kind in "biu" if marginal is None else is_discrete(marginal)
        self.rounding = EXACT if self.discrete else rounding
        # The exact draws are rounded as the sampler's were, so that like is compared with like.
        self.values, self.reference = self.rounding(values), self.rounding(exact)
        self._exact, self._rng, self._blur = exact, rng, 0.0
        for edge in marginal.support() if marginal is not None and self.rounding == SINGLE else ():
            if np.isfinite(edge):
                self.values = self._onto(edge, self.values)
                self.reference = self._onto(edge, self.reference)

    def _onto(self, edge: float, values: Array) -> Array:
        near = np.abs(values - edge) <= (margin := _single_margin(edge))
        self._blur = max(self._blur, margin * near.any())
        return np.where(near, edge, values)

    @property
    def reference_count(self) -> float:
        """How many exact draws stand in for the distribution, and add their own error."""
        return len(self.reference) if self.marginal is None else np.inf

    @cached_property
    def fixed_value(self) -> float | None:
        """The one value of an entry that is no unknown, such as that of a simplex of size one."""
        if self.marginal is not None or self.discrete:
            return None
        value = float(self._exact[0])
        return value if np.ptp(self._exact) <= 1e-15 * abs(value) else None

    @cached_property
    def cdf_step(self) -> tuple[Array, Array]:
        """The exact distribution function just below each draw, and at it."""
        if self.marginal is None:
            ordered = np.sort(self.reference)
            below = np.searchsorted(ordered, self.values, "left")
            upto = np.searchsorted(ordered, self.values, "right")
            return below / (len(ordered) + 1), (upto + 1) / (len(ordered) + 1)
        if self.discrete:
            states, which = np.unique(self.values, return_inverse=True)
            upto = self.marginal.cdf(states)
            return np.maximum(upto - self.marginal.pmf(states), 0)[which], upto[which]
        return _steps_of(self.marginal, self.values, self.rounding)

    @cached_property
    def uniform(self) -> Array:
        """A value with a probability of its own is spread at random over its step."""
        below, upto = self.cdf_step
        return np.asarray(below + (upto - below) * self._rng.random(below.shape))

    @cached_property
    def scores(self) -> Array:
        """Standard normal for right draws, however heavy the tails of the scalar itself."""
        return _normal_scores(self.uniform)

    @cached_property
    def moves(self) -> Array:
        """For each step of each chain, whether the value changed."""
        return np.asarray(self.values[:, 1:] != self.values[:, :-1])

    @cached_property
    def stickiness(self) -> Mixing:
        """A bound on the mixing of anything computed from this scalar.

        A chain that seldom moves says little about how seldom, and the random spread over a
        discrete value's step looks like mixing but is none.
        """
        below, upto = self.cdf_step
        time = 1.0
        df = float(max(self.moves.sum(), 1))
        if self.discrete or np.max(upto - below) > 0.01:
            mixing = self.mixing_of(_normal_scores((below + upto) / 2)[np.newaxis])[0]
            time, df = mixing.time, min(df, mixing.df)
        return Mixing(time, df)

    @cached_property
    def mixing(self) -> tuple[Mixing, Mixing]:
        """That of the location, and that of the spread."""
        location, spread = self.mixing_of(np.stack([self.scores, np.abs(self.scores)]))
        return location.no_better_than(self.stickiness), spread.no_better_than(self.stickiness)

    @cached_property
    def exact_moments(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            if self.marginal is None:
                return float(self._exact.mean()), float(self._exact.std())
            mean, variance = self.marginal.stats(moments="mv")
            return float(mean), float(np.sqrt(variance))

    @cached_property
    def sampled_moments(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            mean, variance = self.moments_of(self.values)
            return mean, variance**0.5

    @cached_property
    def coarse(self) -> bool:
        """Whether the stored values lie further apart than the exact sd."""
        step = max(float(np.median(self.rounding.step(self.values))), self._blur)
        return not self.rounding.exact and bool(step > self.exact_moments[1])

    def moments_of(self, series: Array) -> tuple[float, float]:
        """The mean and variance of series[chain, draw], under the draws' weights."""
        mean = np.average(series, weights=self.draws.weights)
        return float(mean), float(np.average((series - mean) ** 2, weights=self.draws.weights))

    def mixing_of(self, series: Array) -> list[Mixing]:
        return Mixing.of_each(self.draws.means(series))

    def effective_draws(self, mixing: Mixing) -> float:
        """Independent draws that would give the same error, the reference's included."""
        return 1 / (mixing.time / self.values.size + 1 / self.reference_count + self.claim_error**2)

    def name_of(self, state: float) -> str:
        named = state % 1 == 0 and 0 <= state < len(self.states)
        return repr(self.states[int(state)]) if named else f"{state:.8g}"


def _normal_scores(uniform: Array) -> Array:
    return np.asarray(np.clip(ndtri(np.clip(uniform, 0, 1)), -_LARGEST_SCORE, _LARGEST_SCORE))


def _single_margin(edge: float) -> float:
    """Arithmetic in single precision errs by a few of its steps, and flushes tiny numbers."""
    return 4.5 * 2.0**-24 * abs(edge) + 1e-37


def _steps_of(marginal: Frozen, values: Array, rounding: Rounding) -> tuple[Array, Array]:
    """A draw stands for all that rounds to it, and at an edge of the support that can be much."""
    if rounding.exact:
        upto = (below := marginal.cdf(values)).copy()
    else:
        below, upto = map(marginal.cdf, rounding.interval(values))
    low, high = marginal.support()
    for edge, inward in ((low, 1), (high, -1)):
        if not np.isfinite(edge):
            continue
        scale = abs(edge) + (high - low if np.isfinite(high - low) else 0)
        distance = inward * (values - edge)
        least, most = 1e-14 * scale + 1e-300, 1e-6 * scale + 1e-37
        if rounding == SINGLE:
            least = most = _single_margin(edge)
        elif rounding.step(edge) > least:
            continue
        if (on_edge := distance <= least).any():
            # Draws right on the edge may have come from anywhere short of the nearest other draw.
            margin = (
                least if (distance[on_edge] > 0).any() else distance[~on_edge].min(initial=most)
            )
            step = sorted(marginal.cdf([edge, edge + inward * min(margin, most)]))
            below[on_edge], upto[on_edge] = step
    return below, upto
