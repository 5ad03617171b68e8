"""The numerics of the checks of events in groups, out of trials or in an exposure."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..types import Array, Frozen
from .measures import Departure, excess_of_squares

_ROWS_IN_CACHE, _FEW_GROUPS, _FEWEST_TRIALS = 8_192, 8, 50


@np.errstate(over="ignore", invalid="ignore")
def products(codes: Array, groups: int, events: Array, sizes: Array | None) -> Array | None:
    """For each group the sums of y², y n, n² and n³, where a row has y events in a size of n."""
    sums = np.zeros((1 if sizes is None else 4, groups))
    space = np.empty((len(sums) + min(groups, _FEW_GROUPS), _ROWS_IN_CACHE))
    for at in range(0, len(codes), _ROWS_IN_CACHE):
        rows = slice(at, at + _ROWS_IN_CACHE)
        y = events[rows]
        terms, members = space[: len(sums), : len(y)], space[len(sums) :, : len(y)]
        np.square(y, out=terms[0])
        if sizes is not None:
            n = sizes[rows]
            np.multiply(y, n, out=terms[1])
            np.multiply(np.square(n, out=terms[2]), n, out=terms[3])
        if groups <= _FEW_GROUPS:
            sums += terms @ np.equal(codes[rows], np.arange(groups)[:, None], out=members).T
            continue
        for total, term in zip(sums, terms, strict=True):
            np.add.at(total, codes[rows], term)
    in_range = sizes is None or 1e-270 < sums[3].sum() < 1e270 or not sizes.any()
    return sums.T if in_range else None


class Sway(NamedTuple):
    """The chances that `group` lies `above` (or below) `rival`: as it is, and under a prior of
    the same weight that is centred on the rival."""

    group: int
    rival: int
    above: bool
    chance: float
    neutral_chance: float


@dataclass(frozen=True, eq=False)
class Counts:
    """Each group's events and size, and the events and size that the prior is worth."""

    events: Array
    sizes: Array
    prior_events: float
    prior_size: float
    is_binomial: bool

    @property
    def observed(self) -> Array:
        return np.asarray(self.events / np.where(self.sizes > 0, self.sizes, np.nan))

    @property
    def means(self) -> Array:
        return (self.events + self.prior_events) / (self.sizes + self.prior_size)

    def dispersion(self, sums: Array) -> Departure | None:
        """From `products`. None where no group has two rows to compare."""
        if sums.shape[1] == 1:
            sums = np.column_stack([sums, self.events, self.sizes, self.sizes])
        seen, bound = self.events > 0, float(self.is_binomial)
        (yy, yn, nn, nnn), y, n = sums[seen].T, self.events[seen], self.sizes[seen]
        rate = y / n
        unit = rate * (1 - bound * rate)
        squares = yy * (1 - 1e-14) - 2 * rate * yn + rate**2 * nn
        # The last term gives back what fitting the group's rate took from the squares.
        excess = squares - y * (1 - bound * rate) + unit * (nn / n - bound)
        pairs = unit**2 * np.maximum(nn * (1 - 1e-9) - 2 * nnn / n + (nn / n) ** 2 - bound * n, 0)
        if not (usable := pairs > 0).any():
            return None
        expected, third = unit * (n - nn / n), pairs * (8 * unit * nnn / nn + 4)
        return excess_of_squares(*(x[usable].sum() for x in (excess, expected, 2 * pairs, third)))

    def sway(self) -> Sway | None:
        """The small group that the prior takes farthest past the best of the large ones."""
        rival = int(np.where(3 * self.sizes >= self.sizes.max(), self.means, -1).argmax())
        if self.is_binomial and self.sizes[rival] < _FEWEST_TRIALS:
            return None
        mark = self.means[rival]
        above = bool(self.prior_events / self.prior_size > mark)
        small = np.flatnonzero((self.sizes > 0) & (5 * self.sizes <= self.sizes[rival]))
        if not small.size or 0.1 < self._law(self.prior_events, self.prior_size).cdf(mark) < 0.95:
            return None
        events, sizes = self.events[small], self.sizes[small] + self.prior_size
        laws = (self._law(events + x, sizes) for x in (self.prior_events, mark * self.prior_size))
        chance, neutral = (law.sf(mark) if above else law.cdf(mark) for law in laws)
        at = (chance - neutral).argmax()
        return Sway(int(small[at]), rival, above, chance[at], neutral[at])

    def conflict(self, least_shift: float) -> tuple[int, float] | None:
        """Of the groups that the prior moves so many sds, the least expected, with its p-value."""
        bound, means = float(self.is_binomial), self.means
        sds = np.sqrt(means * (1 - bound * means) / (self.sizes + self.prior_size + bound))
        moved = np.flatnonzero(np.abs(means - self.observed) > least_shift * sds)
        if not moved.size:
            return None
        prior = self._law(self.prior_events, self.prior_size)
        is_low = self.observed[moved] < means[moved]
        data = self._law(self.events[moved] + is_low, self.sizes[moved] + bound)
        # How far each lies from the other's centre, combined as it would be for two normals.
        tails = (
            np.minimum(a.cdf(b.median()), a.sf(b.median()))
            for a, b in ((prior, data), (data, prior))
        )
        distances = sum(special.ndtri(np.clip(x, 1e-300, 0.49)) ** -2.0 for x in tails) ** -0.5
        p_value = 2 * len(means) * special.ndtr(-np.max(distances))
        return int(moved[np.argmax(distances)]), p_value

    def _law(self, events: Array | float, sizes: Array | float) -> Frozen:
        if self.is_binomial:
            return stats.beta(events, sizes - events)
        return stats.gamma(events, scale=1 / sizes)
