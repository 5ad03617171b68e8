"""Which of several independent quantities is highest, and by how much, by quadrature."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import elementwise
from scipy.special import expit, ndtr, ndtri

from ..laws.quantiles import by_secants
from ..types import Array
from .lines import Line


class _Panels(NamedTuple):
    """Gauss-Legendre rules between quantiles, and the error sought in a normal score."""

    chances: Array
    rule: tuple[Array, Array]
    tolerance: float

    def nodes(self, edges: Array) -> Array:
        """For rows of sorted edges, rows of nodes."""
        half = np.diff(edges)[..., np.newaxis] / 2
        return np.reshape(edges[:, :-1, np.newaxis] + half * (self.rule[0] + 1), (len(edges), -1))

    def masses(self, line: Line, edges: Array, nodes: Array) -> Array:
        """Each panel's mass is known exactly. The density only shares it among the nodes."""
        logs = line.log_kernel(nodes).reshape(-1, edges.shape[1] - 1, len(self.rule[0]))
        shares = np.exp(logs - logs.max(axis=2, keepdims=True)) * self.rule[1]
        masses = np.diff(line.cdf(edges[:, 1:-1]), prepend=0, append=1) / shares.sum(axis=2)
        return np.reshape(np.nan_to_num(shares * masses[..., np.newaxis]), (len(logs), -1))


# Evenly spaced in log odds: 1e-14 of the mass is left on each side.
_LOG_ODDS = np.concatenate([np.arange(-32.0, -8, 2), np.arange(-8.0, 9), np.arange(10.0, 33, 2)])
_FINE = _Panels(expit(_LOG_ODDS), np.polynomial.legendre.leggauss(8), 1e-10)
_COARSE = _Panels(ndtr(np.linspace(-4.8, 4.8, 13)), np.polynomial.legendre.leggauss(4), 1e-5)
_FEW_GROUPS, _GROUPS_AT_ONCE, _NEVER = 12, 200, 4e-11
# A share that lies at both of its bounds has no quantile in between.
_LANDMARKS = np.outer([-1, 1], 2.0 ** np.arange(6))


def best_and_loss(line: Line, means: Array) -> tuple[Array, Array]:
    """P(X_k is the highest), and E[max X − X_k] = ∫ F_k (1 − ∏ of the other F) dx."""
    quantiles = line.ppf(_FINE.chances)
    # The maximum lies above the leader's lowest quantile, which many groups never reach.
    leader = quantiles[:, 0].argmax()
    floor, top = quantiles[leader, 0], quantiles.max()
    rivals = np.flatnonzero(quantiles[:, -1] >= floor)
    edges = np.union1d(_thinned_edges(quantiles[rivals]), _LANDMARKS)
    edges = np.concatenate([[floor], edges[(edges > floor) & (edges < top)], [top]])[np.newaxis]
    nodes = _FINE.nodes(edges)
    log_cdfs = np.log(np.maximum(line[rivals].cdf(nodes), 1e-300))
    log_others = log_cdfs.sum(axis=0) - log_cdfs
    best = np.zeros(len(means))
    best[rivals] = (_FINE.masses(line[rivals], edges, nodes) * np.exp(log_others)).sum(axis=1)
    widths = np.outer(np.diff(edges) / 2, _FINE.rule[1]).ravel() * line.slope(nodes[0])
    at = np.searchsorted(rivals, leader)
    loss = (np.exp(log_cdfs[at]) * -np.expm1(log_others[at])) @ widths
    return np.clip(np.round(best, 14), 0, 1), np.maximum(means[leader] - means + loss, 0)


def against(line: Line, groups: int, base: int, tail: float) -> Array:
    """A row a group: P(it is the higher), then three quantiles each of difference and of lift."""
    panels = _FINE if groups <= _FEW_GROUPS else _COARSE
    parts = (slice(at, at + _GROUPS_AT_ONCE) for at in range(0, groups, _GROUPS_AT_ONCE))
    return np.vstack([_against(line[part], line[[base]], tail, panels) for part in parts])


def _thinned_edges(quantiles: Array) -> Array:
    """As few edges as leave no panel with two of one group's quantiles inside it."""
    order = np.argsort(quantiles, axis=None)
    edges, inside = [], set[int]()
    for at, owner in enumerate((order // quantiles.shape[1]).tolist()):
        if owner in inside:
            edges.append(at)
            inside = set()
        inside.add(owner)
    return np.asarray(quantiles.ravel()[order[edges]])


def _against(own: Line, base: Line, tail: float, panels: _Panels) -> Array:
    own_edges, base_edges = own.ppf(panels.chances), base.ppf(panels.chances)
    everyone = np.arange(len(own_edges))

    def chance_below(moved: Callable[[Array, Array], Array], by: Array, rows: Array) -> Array:
        """P(own ≤ the baseline, moved), integrated over the baseline."""
        met = np.clip(moved(own_edges[rows], -by[:, None]), base_edges[0, 0], base_edges[0, -1])
        edges = np.sort(np.hstack([met, np.repeat(base_edges, len(rows), axis=0)]))
        nodes = panels.nodes(edges)
        below = own[rows].cdf(moved(nodes, by[:, None]))
        return np.asarray((below * panels.masses(base, edges, nodes)).sum(axis=1))

    def quantiles(moved: Callable[[Array, Array], Array], scale: Callable[[Array], Array]) -> Array:
        scores = ndtri([0.5, tail, 1 - tail])

        def miss_of(by: Array, at: Array) -> Array:
            chance = chance_below(moved, by, at // 3).clip(1e-16, 1 - 1e-16)
            return np.asarray(ndtri(chance) - scores[at % 3])

        chances = np.array([0.5, tail, 1 - tail, tail / 4, 1 - tail / 4])
        ours, theirs = scale(own.ppf(chances)), scale(base.ppf(1 - chances))
        # The guess is right for normals.
        reach = np.hypot(ours - ours[:, :1], theirs - theirs[:, :1])
        guess = (ours - theirs)[:, :1] + np.sign(scores) * reach[:, :3]
        slope = np.repeat(scores[2] / reach[:, 1:3].mean(axis=1), 3)
        found = by_secants(miss_of, guess.ravel(), slope, panels.tolerance)
        # If each of the two lies within its own central 1 − tail/2, the result lies between these.
        low, high = (ours - theirs)[:, 3:].T.repeat(3, axis=1)
        left = np.flatnonzero(~((low <= found) & (found <= high)) & (low < high))
        if len(left):
            shares = elementwise.find_root(
                lambda share, low, width, at: miss_of(low + share * width, at.astype(np.intp)),
                (0.0, 1.0),
                args=(low[left], (high - low)[left], left),
                tolerances={"fatol": panels.tolerance, "xatol": 1e-15},
            ).x
            found[left] = low[left] + shares * (high - low)[left]
        return np.where(low == high, low, found).reshape(-1, 3)

    higher = 1 - chance_below(lambda place, _: place, np.zeros(len(everyone)), everyone)
    # A ratio means nothing where the quantity can be negative.
    signed = np.isnan(sum(each.log_value(each.ppf(np.array([_NEVER]))) for each in (own, base)))
    lift = np.nan if signed.all() else np.expm1(quantiles(base.scaled, base.log_value))
    lift = np.where(signed, np.full(3, np.nan), lift)
    return np.column_stack([higher.clip(0, 1), quantiles(base.shifted, base.value), lift])
