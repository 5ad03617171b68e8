"""Which of several independent quantities is highest, and by how much, by quadrature."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import elementwise
from scipy.special import expit

from ..errors import InputError, listing, tail_probability, warn
from ..exhibits import Exhibit
from ..laws.summary import interval_label
from ..parameters import Parameter
from ..tables.levels import Levels
from ..types import Array, Frozen

# Panels end at quantiles, evenly spaced in log odds: 1e-14 of the mass is left on each side.
_LOG_ODDS = np.concatenate([np.arange(-32.0, -8, 2), np.arange(-8.0, 0)])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_FEATURES = expit(np.concatenate([_LOG_ODDS, [0], -_LOG_ODDS[::-1]]))


def compare(groups: Levels, parameter: Parameter, level: float, baseline: Any) -> pd.DataFrame:
    tail = tail_probability(level)
    base = 0 if baseline is None else groups.find(baseline)
    if base < 0:
        raise InputError(
            f"There is no group {baseline!r}. The groups are {listing(groups.labels)}."
        )
    marginals = [parameter.marginal(entry) for entry in range(len(groups))]
    if not all(np.isfinite(marginal.median()) for marginal in marginals):
        raise InputError("Groups cannot be compared: the posterior of one has no spread.")
    means = parameter.mean_and_sd()[0]
    with np.errstate(all="ignore"):
        best, loss = _best_and_loss(marginals)
        against = [
            {} if entry == base else _against(marginal, marginals[base], tail)
            for entry, marginal in enumerate(marginals)
        ]
    if abs(best.sum() - 1) > 1e-6:
        warn(
            f"The chances of being best add up to {best.sum():.6f}: so weak a prior piles mass "
            "closer to a bound than floating point can tell apart. Use a stronger one."
        )
    table = pd.DataFrame(against, columns=list(_AGAINST_BASELINE), dtype=float)
    table.index = pd.Index(groups.labels, name=groups.column)
    table.insert(0, "expected_loss", np.where(np.isfinite(means).all(), loss, np.nan))
    table.insert(0, "p_best", best)
    table.insert(0, "upper", parameter.quantile(1 - tail))
    table.insert(0, "lower", parameter.quantile(tail))
    table.insert(0, "mean", means)
    table.attrs = {"interval": interval_label(level), "baseline": groups.labels[base]}
    return table


def group_exhibit(comparison: pd.DataFrame) -> Exhibit:
    caption = (
        "p_best: the chance of being the highest. expected_loss: how far the group falls short of "
        f"the highest, on average. Against the baseline, {comparison.attrs['baseline']}: the "
        "chance of being higher, and the difference and the lift (ratio minus 1), as medians "
        f"with {comparison.attrs['interval']} intervals."
    )
    shown = comparison.drop(columns=["mean", "lower", "upper"]).dropna(axis=1, how="all")
    return Exhibit("Groups compared", caption, table=shown)


_AGAINST_BASELINE = (
    "p_beats_baseline",
    "difference",
    "difference_lower",
    "difference_upper",
    "lift",
    "lift_lower",
    "lift_upper",
)


def _panels(edges: Array) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights between sorted edges, along the last axis."""
    half = np.diff(edges)[..., np.newaxis] / 2
    nodes = edges[..., :-1, np.newaxis] + half * (_NODES + 1)
    shape = (*edges.shape[:-1], -1)
    return nodes.reshape(shape), (half * _WEIGHTS).reshape(shape)


def _best_and_loss(marginals: list[Frozen]) -> tuple[Array, Array]:
    """P(X_k is the highest), and E[max X − X_k] = ∫ F_k (1 − ∏ of the other F) dx."""
    quantiles = np.array([marginal.ppf(_FEATURES) for marginal in marginals])
    edges = _graded(_thinned_edges(quantiles), marginals[0].support())
    nodes, weights = _panels(edges)
    cdfs = np.array([marginal.cdf(nodes) for marginal in marginals])
    log_cdfs = np.log(np.maximum(cdfs, 1e-300))
    log_others = log_cdfs.sum(axis=0) - log_cdfs
    loss = (cdfs * -np.expm1(log_others)) @ weights
    best = []
    for marginal, others in zip(marginals, np.exp(log_others), strict=True):
        # Each panel's mass is known exactly. The density only weights the nodes inside it, so
        # one that is infinite at an end of its support does no harm.
        inside = np.nan_to_num(marginal.pdf(nodes) * weights, posinf=0).reshape(-1, len(_NODES))
        inside += 1e-300
        average = (inside * others.reshape(inside.shape)).sum(axis=1) / inside.sum(axis=1)
        cumulative = marginal.cdf(edges)
        best.append(np.diff(np.concatenate([[0], cumulative[1:-1], [1]])) @ average)
    return np.clip(np.round(best, 14), 0, 1), loss


def _thinned_edges(quantiles: Array) -> Array:
    """As few edges as leave no panel with two of one group's quantiles inside it."""
    order = np.argsort(quantiles, axis=None)
    values, owners = quantiles.ravel()[order], order // quantiles.shape[1]
    edges, inside = [values[0]], {owners[0]}
    for value, owner in zip(values[1:], owners[1:], strict=True):
        if owner in inside:
            edges.append(value)
            inside = set()
        inside.add(owner)
    unique = np.unique([*edges, values[-1]])
    return np.asarray(unique[np.isfinite(unique)])


def _graded(edges: Array, support: tuple[float, float]) -> Array:
    """More edges, halving the distance to each end of the support, where densities may blow up."""
    halvings = 2.0 ** np.arange(-1000, 1000)
    extra = np.concatenate([support[0] + halvings, support[1] - halvings])
    return np.union1d(edges, extra[(extra > edges[0]) & (extra < edges[-1])])


def _against(own: Frozen, base: Frozen, tail: float) -> dict[str, float]:
    probabilities = np.array([0.5, tail, 1 - tail])
    own_edges, base_edges = own.ppf(_FEATURES), base.ppf(_FEATURES)

    def chance_below(own_at: Callable[[Array], Array], base_at_own_edges: Array) -> Array:
        """P(own ≤ own_at(base)), integrated over the baseline's quantiles."""
        shared = np.broadcast_to(_FEATURES, base_at_own_edges.shape)
        ends = np.broadcast_to([0.0, 1.0], (len(shared), 2))
        edges = np.sort(np.hstack([ends, shared, np.nan_to_num(base.cdf(base_at_own_edges))]))
        nodes, weights = _panels(edges)
        # SciPy's root finders give up far out in a tail, where there is no mass to count.
        values = base.ppf(np.maximum(nodes, 1e-17))
        return np.asarray(np.nansum(own.cdf(own_at(values)) * weights, axis=-1))

    def difference_cdf(shift: Array) -> Array:
        shift = shift[:, np.newaxis]
        return chance_below(lambda value: value + shift, own_edges - shift)

    def log_ratio_cdf(log_ratio: Array) -> Array:
        ratio = np.exp(log_ratio)[:, np.newaxis]
        return chance_below(lambda value: value * ratio, own_edges / ratio)

    # If each of the two lies within its own central 1 − tail/2, the result lies between these.
    (own_low, own_high), (base_low, base_high) = (x.interval(1 - tail / 2) for x in (own, base))
    values = [1 - difference_cdf(np.zeros(1))[0]]
    values += _quantiles(difference_cdf, own_low - base_high, own_high - base_low, probabilities)
    # A ratio means nothing where the quantity can be negative.
    if min(own.support()[0], base.support()[0]) >= 0 or min(own_edges[4], base_edges[4]) > 0:
        low, high = np.log(own_low) - np.log(base_high), np.log(own_high) - np.log(base_low)
        values += np.expm1(_quantiles(log_ratio_cdf, low, high, probabilities)).tolist()
    return dict(zip(_AGAINST_BASELINE, values, strict=False))


def _quantiles(
    cdf: Callable[[Array], Array], low: float, high: float, wanted: Array
) -> list[float]:
    found = elementwise.find_root(
        lambda x, probability: cdf(x) - probability,
        (low, high),
        args=(wanted,),
        tolerances={"fatol": 1e-11},
    )
    return list(found.x)
