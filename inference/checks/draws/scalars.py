"""One scalar's draws beside its exact distribution, mapped so that right draws are uniform."""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ....core.laws.claims.distributions import is_discrete
from ....core.types import Array, Frozen
from .mixing import Mixing, mixing_of

_LARGEST_SCORE = 6.0


class Scalar:
    """`values[chain, draw]`, against a SciPy `marginal` or else against exact `reference` draws."""

    def __init__(
        self,
        label: str,
        values: Array,
        marginal: Frozen | None,
        reference: Array,
        rng: np.random.Generator,
        states: tuple[str, ...] = (),
    ) -> None:
        self.label, self.values, self.states = label, values, states
        self.marginal, self.reference = marginal, reference
        self.discrete = reference.dtype.kind in "biu" if marginal is None else is_discrete(marginal)
        self._rng = rng

    @property
    def reference_count(self) -> float:
        """How many exact draws stand in for the distribution, and add their own error."""
        return len(self.reference) if self.marginal is None else np.inf

    @cached_property
    def fixed_value(self) -> float | None:
        """The one value of an entry that is no unknown, such as that of a simplex of size one."""
        if self.marginal is not None or self.discrete:
            return None
        value = float(self.reference[0])
        return value if np.ptp(self.reference) <= 1e-15 * abs(value) else None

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
        return _pooled_at_edges(self.marginal, self.values)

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
            mixing = mixing_of(_normal_scores((below + upto) / 2)[np.newaxis])[0]
            time, df = mixing.time, min(df, mixing.df)
        return Mixing(time, df)

    @cached_property
    def mixing(self) -> tuple[Mixing, Mixing]:
        """That of the location, and that of the spread."""
        location, spread = mixing_of(np.stack([self.scores, np.abs(self.scores)]))
        return location.no_better_than(self.stickiness), spread.no_better_than(self.stickiness)

    @cached_property
    def exact_moments(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            if self.marginal is None:
                return float(self.reference.mean()), float(self.reference.std())
            mean, variance = self.marginal.stats("mv")
            return float(mean), float(np.sqrt(variance))

    @cached_property
    def sampled_moments(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            return float(self.values.mean()), float(self.values.std())

    def effective_draws(self, mixing: Mixing) -> float:
        """Independent draws that would give the same error, the reference's included."""
        return 1 / (mixing.time / self.values.size + 1 / self.reference_count)

    def name_of(self, state: float) -> str:
        named = state % 1 == 0 and 0 <= state < len(self.states)
        return repr(self.states[int(state)]) if named else f"{state:.8g}"


def _normal_scores(uniform: Array) -> Array:
    return np.asarray(np.clip(ndtri(np.clip(uniform, 0, 1)), -_LARGEST_SCORE, _LARGEST_SCORE))


def _pooled_at_edges(marginal: Frozen, values: Array) -> tuple[Array, Array]:
    """Draws that round onto an edge of the support stand for all the mass within rounding of it."""
    below = marginal.cdf(values)
    upto = below.copy()
    low, high = marginal.support()
    for edge, inward in ((low, 1), (high, -1)):
        if not np.isfinite(edge):
            continue
        scale = abs(edge) + (high - low if np.isfinite(high - low) else 0)
        distance = inward * (values - edge)
        least, most = 1e-14 * scale + 1e-300, 1e-6 * scale + 1e-37
        if (on_edge := distance <= least).any():
            # Draws kept to fewer digits, as in a CSV file, round from further away.
            margin = (
                least if (distance[on_edge] > 0).any() else distance[~on_edge].min(initial=most)
            )
            step = sorted(marginal.cdf([edge, edge + inward * min(margin, most)]))
            below[on_edge], upto[on_edge] = step
    return below, upto
