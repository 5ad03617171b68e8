"""Draws as points of a program's space, with what moving them needs to know."""

from contextlib import suppress
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from ....core.types import Array
from ....core.variables import Values, unstack
from ...draws.draws import Draws
from ...programs.program import Program, UnboundedError
from ..check import Finding
from . import findings

_EDGE_MARGIN = 4.0
"""How far inside a rounded edge moves are trusted, in units of a logarithm."""
_ROUND_TRIPS = 6
_SLOWEST_UNSEEN = 10


class Cloud:
    """`x` has a row a draw, chain after chain. Moves stay between `low` and `high`."""

    def __init__(self, program: Program, draws: Draws) -> None:
        self.program, self.space, self.draws = program, program.space, draws
        self.natural = program.layout.flatten_each(draws.pooled)
        self.x = self.space.encode(draws.pooled)
        self.discrete = np.isin(np.arange(self.x.shape[1]), self.space.layout.scalars("discrete"))
        self.owners = [each.name for each in self.space.layout.variables for _ in range(each.size)]
        self.entry = cache(self._entry)
        """The natural scalar that a sum of coordinates follows, and whether they rise together."""
        self.low, self.high = self._ranges()
        self.on_edge = ~np.isfinite(self.x)
        self.heights = self.heights_at(self.x)
        # A draw that was rounded onto an edge, or just over it, is taken back in by one step.
        if len(lost := np.flatnonzero(~np.isfinite(self.heights))):
            inward = np.sign(np.median(self.natural, axis=0) - self.natural[lost])
            x = self._encoded(self.natural[lost] + inward * self.steps_of_rounding(lost))
            heights = self.heights_at(x)
            found = np.isfinite(heights)
            self.x[lost[found]], self.heights[lost[found]] = x[found], heights[found]

    def unusable(self) -> Finding | None:
        """Why some draws have no density."""
        outside = ~np.isfinite(self.x) | (self.x < self.low) | (self.x > self.high)
        outside[:, self.discrete] |= self.x[:, self.discrete] % 1 != 0
        if (rows := np.flatnonzero(outside.any(axis=1))).size:
            name = self.owners[outside[rows[0]].argmax()]
            return findings.Impossible(
                len(rows), *self.place(rows[0]), {name: self.point(rows[0])[name]}
            )
        if (rows := np.flatnonzero(self.heights == -np.inf)).size:
            return findings.Impossible(len(rows), *self.place(rows[0]), self.point(rows[0]))
        if (rows := np.flatnonzero(~np.isfinite(self.heights))).size:
            point = self.point(rows[0])
            error = self.program.error_at(point)
            return findings.NotANumber(len(rows), *self.place(rows[0]), point, error)
        return self._off_the_surface()

    def keep_from_edges(self) -> Array:
        """The draws that are far enough from every rounded edge for their digits to be trusted."""
        for column in np.flatnonzero(self.on_edge.any(axis=0)):
            edges, centre = self.x[self.on_edge[:, column], column], self.centre[column]
            self.low[column] = np.max(edges[edges <= centre] + _EDGE_MARGIN, initial=-np.inf)
            self.high[column] = np.min(edges[edges > centre] - _EDGE_MARGIN, initial=np.inf)
        return self.contains(self.x)

    def contains(self, x: Array) -> Array:
        return np.asarray(((self.low <= x) & (x <= self.high)).all(axis=1))

    @cached_property
    def centre(self) -> Array:
        return np.asarray(np.where(self.discrete, self.x.mean(axis=0), np.median(self.x, axis=0)))

    @cached_property
    def sd(self) -> Array:
        """From quantiles where those differ, so that heavy tails do not set it. Never zero."""
        robust = np.ptp(np.quantile(self.x, [0.1, 0.9], axis=0), axis=0) / 2.563
        sd = np.where(self.discrete | (robust == 0), self.x.std(axis=0), robust)
        return np.asarray(np.where(sd > 0, sd, 1.0))

    @cached_property
    def scores(self) -> Array:
        return np.asarray(np.clip((self.x - self.centre) / self.sd, -2.5, 2.5))

    @cached_property
    def moves(self) -> Array:
        """Whether each coordinate ever changes within a chain."""
        return np.asarray(np.ptp(self.by_chain(self.x), axis=2).any(axis=1))

    @cached_property
    def is_fresh(self) -> Array:
        """False where a draw only repeats the two before it, as in a long stay."""
        same = (self.x[1:] == self.x[:-1]).all(axis=1)
        return np.concatenate([[True, True], ~(same[1:] & same[:-1])])

    @cached_property
    def times(self) -> Array:
        """Draws per effective draw. A state that is never left is credited with one in ten."""
        ranks = ndtri((rankdata(self.x, axis=0) - 0.375) / (len(self.x) + 0.25))
        times = self.draws.means(self.by_chain(ranks)).time
        return np.asarray(np.where(self.moves, times, np.maximum(times, _SLOWEST_UNSEEN)))

    @cached_property
    def slowest(self) -> tuple[int, float]:
        """A coordinate and its effective draws. A state that is hardly ever left tells nothing."""
        settled = self.discrete & (np.mean(self.x == np.median(self.x, axis=0), axis=0) > 0.98)
        column = int(np.where(settled, 0, self.times).argmax())
        return column, float(len(self.x) / self.times[column])

    def blur(self, rows: Array, rng: np.random.Generator) -> Array:
        """The variance that rounding has added to each coordinate."""
        if all(each.exact for each in self.draws.rounding.values()):
            return np.zeros(self.x.shape[1])
        noise = self.steps_of_rounding(rows) * rng.uniform(-0.5, 0.5, self.natural[rows].shape)
        change = self._encoded(self.natural[rows] + noise) - self.x[rows]
        return np.asarray(np.nan_to_num(change**2, posinf=0).mean(axis=0))

    def steps_of_rounding(self, rows: Array) -> Array:
        values = self.program.layout.unflatten(self.natural[rows])
        steps = {
            name: self.draws.rounding[name].step(each) * (not self.program.variables[name].discrete)
            for name, each in values.items()
        }
        return self.program.layout.flatten_each(steps)

    def _entry(self, column: int, *more: int) -> tuple[int, bool]:
        name = self.owners[column]
        own, natural = (each.layout.places[name].ravel() for each in (self.space, self.program))
        if self.program.variables[name].support in ("real", "positive", "discrete"):
            return int(natural[column - own[0]]), True
        candidates = natural[own == column] if len(own) == len(natural) else natural
        both = rankdata(
            np.column_stack([self.x[:, [column, *more]].sum(axis=1), self.natural[:, candidates]]),
            axis=0,
        )
        alike = (both[:, 0] - both[:, 0].mean()) @ both[:, 1:]
        best = np.abs(alike).argmax()
        return int(candidates[best]), bool(alike[best] >= 0)

    def label(self, column: int) -> str:
        return self.program.layout.labels[self.entry(column)[0]]

    def value(self, row: int, column: int) -> float:
        return float(self.natural[row, self.entry(column)[0]])

    def point(self, row: int) -> Values:
        return {name: self.natural[row, at] for name, at in self.program.layout.places.items()}

    def place(self, row: int) -> tuple[int, int]:
        """A row's chain and draw."""
        chain, draw = divmod(int(row), self.draws.shape[1])
        return chain, draw + self.draws.burn_in

    def by_chain(self, columns: Array) -> Array:
        """From [row, quantity] to [quantity, chain, draw]."""
        chains = self.draws.shape[0]
        return columns.T.reshape(-1, chains, len(columns) // chains)

    def heights_at(self, x: Array) -> Array:
        heights, inside = np.full(len(x), -np.inf), self.contains(x) & np.isfinite(x).all(axis=1)
        if inside.any():
            heights[inside] = self.space.log_densities(x[inside])
        return heights

    def _encoded(self, natural: Array) -> Array:
        return self.space.encode(self.program.layout.unflatten(natural))

    def _ranges(self) -> tuple[Array, Array]:
        low, high = self.space.bounds()
        for variable in self.space.layout.variables:
            if variable.discrete:
                with suppress(UnboundedError):
                    at = self.space.layout.places[variable.name]
                    low[at], high[at] = self.program.range_of(variable.name)
        return low, high

    def _off_the_surface(self) -> Finding | None:
        """A transform does not notice that a simplex has the wrong sum, but its inverse does."""
        surfaces = [
            name
            for name, each in self.program.variables.items()
            if each.support in ("simplex", "covariance", "other")
        ]
        if not surfaces:
            return None
        rows = np.linspace(0, len(self.x) - 1, _ROUND_TRIPS).astype(int)
        for row, back, steps in zip(
            rows,
            unstack(self.space.decode(self.x[rows])),
            self.steps_of_rounding(rows),
            strict=True,
        ):
            for name in surfaces:
                value, at = self.point(row)[name], self.program.layout.places[name]
                if (
                    np.abs(back[name] - value).max()
                    > 1e-4 * np.abs(value).max() + 4 * steps[at].sum()
                ):
                    return findings.Impossible(1, *self.place(row), {name: value})
        return None
