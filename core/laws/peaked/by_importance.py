"""Many unknowns, by importance sampling at seeded Sobol points in mirrored pairs."""

import math

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri, softmax
from scipy.stats import qmc

from ...types import Array
from .density import NODES, Answer, Nodes, Whitened
from .proposal import Proposal

_REPLICATES, _STANDARD_ERRORS, _LEAST_ERROR = 16, 3, 1e-5
_FEWEST_POINTS, _LARGEST_ROUND, _FIRST_SECONDS, _KEPT_NUMBERS = 512, 32_768, 0.05, 6_000_000
_TAIL_COST, _WIDE_TAIL_COST = 0.3, 10.0
"""How much of the sample's efficiency is spent on heavy tails, about three times over."""


class ByImportance(Answer):
    """Each of 16 replicates has its own scrambling. The error is three of their standard errors."""

    pareto_k: float

    def __init__(self, density: Whitened, proposal: Proposal, is_wide: bool = False) -> None:
        self.density, self.proposal, size = density, proposal, density.size
        self.is_wide = is_wide
        rngs = np.random.default_rng(0).spawn(_REPLICATES)
        self._engines = [qmc.Sobol(size, rng=rng) for rng in rngs]
        self._masses, self._normal_masses = np.zeros((2, _REPLICATES))
        self._sums, self._squares = np.zeros((_REPLICATES, size)), np.zeros((size, size))
        self._kept: list[tuple[Array, ...]] = []
        self._weights, self._level = np.empty(0), 0.0
        wanted = np.clip(_FIRST_SECONDS / density.seconds, max(_FEWEST_POINTS, 16 * size), NODES)
        self._add(2 ** math.ceil(math.log2(wanted)))

    @property
    def count(self) -> int:
        return len(self._weights)

    def has_heavy_tail(self, most_k: float) -> bool:
        """Nearly equal weights can have any k, and do no harm."""
        return bool(self.pareto_k > most_k and self._weights.max() > 5 * self._weights.mean())

    def extend(self) -> None:
        self._add(min(self.count, _LARGEST_ROUND))

    def distribution(self, axis: int) -> tuple[Array, Array]:
        """A quantile is paired with that of a known normal at the same points, which errs alike."""
        normal, normal_weights = (
            np.concatenate([each[at] for each in self._kept]) for at in (2, 3)
        )
        direction = self.density.directions[axis]
        twin = direction @ self.proposal.mixing
        levels = ndtr(np.linspace(1, -1, 25) * ndtri(2 / len(normal)).clip(-4))
        places = _quantiles(self.rule.points @ direction, self.rule.weights, levels)
        scores = _quantiles(normal @ (twin / np.linalg.norm(twin)), normal_weights, levels)
        rising = (np.diff(places, prepend=-np.inf) > 0) & (np.diff(scores, prepend=-np.inf) > 0)
        places, scores = places[rising], scores[rising]
        low, high = (
            (places[a] - places[b]) / (scores[a] - scores[b]) for a, b in ((0, 2), (-1, -3))
        )
        places = np.hstack([places[0] - 9 * low, places, places[-1] + 9 * high])
        scores, fine = np.hstack([scores[0] - 9, scores, scores[-1] + 9]), np.linspace(-8, 8, 4001)
        return PchipInterpolator(scores, places)(fine), ndtr(fine)

    @np.errstate(all="ignore")
    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """By rejection, under a ceiling that cuts off far less of the mass than the error."""
        weights = np.sort(self._weights / self._weights.mean())[::-1]
        excess = (
            np.cumsum(weights) / self.count - weights * np.arange(1, self.count + 1) / self.count
        )
        ceiling = weights[excess < self.error / 4][-1]
        drawn = [np.empty((0, self.density.size))]
        while (lacking := count - sum(map(len, drawn))) > 0:
            batch = min(int(1.05 * ceiling * lacking) + 4, NODES)
            normal, logs = _stretched(rng.standard_normal((batch, self.density.size)), self.is_wide)
            points, ratios = self._weighed(normal)
            accepted = ceiling * rng.random(batch) < np.exp(logs + ratios - self.log_integral)
            drawn.append(points[accepted])
        return np.vstack(drawn)[:count]

    def _evenly(self, rng: np.random.Generator) -> Array:
        order = rng.permutation(len(self.rule.weights))
        picked = np.searchsorted(
            self.rule.weights[order].cumsum(), (np.arange(NODES) + 0.5) / NODES
        )
        return np.asarray(self.rule.points[rng.permutation(order[picked])])

    def _weighed(self, normal: Array) -> tuple[Array, Array]:
        """Points, and the log of the density over what the proposal makes of a standard normal."""
        points, volumes = self.proposal.apply(normal)
        logs = self.density.log(points) + volumes + (normal**2 + math.log(2 * math.pi)).sum(1) / 2
        return points, np.where(logs < np.inf, logs, -np.inf)

    @np.errstate(all="ignore")
    def _add(self, count: int) -> None:
        half = [ndtri(each.random(count // _REPLICATES // 2) + 2.0**-31) for each in self._engines]
        normal, logs = _stretched(
            np.vstack([x for each in half for x in (each, -each)]), self.is_wide
        )
        # With its second moments made exact, the rule has no error at all for a normal density.
        plain = np.exp(logs)
        root = np.linalg.cholesky(normal.T * plain @ normal / plain.sum())
        normal = normal @ np.linalg.inv(root).T
        points, ratios = map(
            np.concatenate, zip(*map(self._weighed, np.split(normal, _REPLICATES)), strict=True)
        )
        self._level = self._level if self.count else (logs + ratios).max()
        weights = np.exp(logs + ratios - self._level)
        points[weights == 0] = 0
        weighted = points * weights[:, np.newaxis]
        self._masses += weights.reshape(_REPLICATES, -1).sum(axis=1)
        self._normal_masses += plain.reshape(_REPLICATES, -1).sum(axis=1)
        self._sums += weighted.reshape(_REPLICATES, -1, self.density.size).sum(axis=1)
        self._squares += weighted.T @ points
        if self.count * self.density.size < _KEPT_NUMBERS:
            self._kept.append((points, weights, normal.astype(np.float32), plain))
            kept, masses = (np.concatenate([each[at] for each in self._kept]) for at in (0, 1))
            self.rule = Nodes(kept, masses / masses.sum())
        self._weights = np.append(self._weights, weights)
        self._conclude()

    def _conclude(self) -> None:
        total, size = self._masses.sum(), self.density.size
        self.mean = self._sums.sum(axis=0) / total
        self.covariance = self._squares / total - np.outer(self.mean, self.mean)
        self.log_integral = float(self._level + np.log(total / self._normal_masses.sum()))
        along = np.vstack([self.density.directions, np.eye(size)])
        sds = np.sqrt((along @ self.covariance * along).sum(axis=1))
        moves = (self._sums - np.outer(self._masses, self.mean)) @ along.T / total / sds
        shares = self._masses / total - self._normal_masses / self._normal_masses.sum()
        errors = np.column_stack([shares, moves]).std(axis=0, ddof=1) * math.sqrt(_REPLICATES)
        errors = _STANDARD_ERRORS * np.nan_to_num(errors, nan=np.inf) + _LEAST_ERROR
        self.log_error, self.error = float(errors[0] + self.density.noise), float(errors.max())
        self.pareto_k = pareto_k(self._weights)
        self.seconds = self.count * (self.density.seconds + 8e-8 * size)


def pareto_k(weights: Array) -> float:
    """The shape of the tail of the weights, by Zhang and Stephens' (2009) estimator."""
    count = int(min(len(weights) / 5, 3 * math.sqrt(len(weights))))
    tail = np.sort(np.partition(weights, -count - 1)[-count - 1 :])
    tail, size = tail[1:] - tail[0], 30 + int(math.sqrt(count))
    spacing = 1 - np.sqrt(size / (np.arange(size) + 0.5))
    rates = 1 / tail[-1] + spacing / (3 * tail[int(count / 4 + 0.5) - 1])
    shapes = np.log1p(-np.outer(rates, tail)).mean(axis=1)
    rate = rates @ softmax(count * (np.log(-rates / shapes) - shapes - 1))
    return float(np.nan_to_num(np.log1p(-rate * tail).mean(), nan=np.inf))


def _stretched(normal: Array, is_wide: bool) -> tuple[Array, Array]:
    """Points with tails heavier than any exponential's, and the log weights that undo that."""
    strength = ((_WIDE_TAIL_COST if is_wide else _TAIL_COST) / max(normal.shape[1], 4)) ** 0.25
    far = np.sinh(strength * normal) / strength
    return far, (normal**2 - far**2 + np.log1p((strength * far) ** 2)).sum(axis=1) / 2


def _quantiles(values: Array, weights: Array, levels: Array) -> Array:
    order = np.argsort(values)
    shares = weights[order] / weights.sum()
    return np.asarray(np.interp(levels, shares.cumsum() - shares / 2, values[order]))
