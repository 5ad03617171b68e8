"""Probability that lies where no draw does, and draws that lie where no probability does."""

import math

import numpy as np

from ....core.types import Array
from ..check import Finding
from . import findings
from .cloud import Cloud
from .flows import Flows

_LEAST_SHARE = 0.02
_NEAR = 0.1
_EDGE_SAFETY, _MOST_LOST = 30, 0.005


def unreached(flows: Flows, false_alarm_rate: float) -> Finding | None:
    """A tail that the chains keep approaching and never enter, such as a funnel's neck.

    A chain that sticks has few effective draws, but each of its visits to the outermost tenth of
    its range is still a fresh chance to go further.
    """
    cloud, found = flows.cloud, []
    if cloud.draws.weights is not None:
        return None
    for way, ratios in ((1, flows.log_up), (-1, flows.log_down)):
        furthest = (way * cloud.x).max(axis=0)[flows.columns]
        beyond = (way * flows.level + flows.steps > furthest) * np.exp(np.minimum(ratios, 0))
        # A long stay at the very end would overstate what lies beyond it.
        shares = beyond[cloud.is_fresh[flows.rows]].mean(axis=0)
        for at in np.flatnonzero((shares > _LEAST_SHARE) & ~cloud.discrete[flows.columns]).tolist():
            move, share = flows.moves[at], shares[at]
            level = way * cloud.x[:, move.column]
            surprise = _visits(level.reshape(cloud.draws.shape)) * math.log1p(share / _NEAR)
            if surprise > math.log(2 * len(flows.moves) / false_alarm_rate):
                extreme, rises = (
                    cloud.value(int(level.argmax()), move.column),
                    cloud.entry(move.column)[1],
                )
                label, is_below = cloud.label(move.column), (way < 0) == rises
                found.append(
                    findings.Unreached(label, extreme, is_below, share / (1 + share), move.is_neck)
                )
    return max(found, key=lambda each: each.share, default=None)


def _visits(level: Array) -> int:
    """How often the chains go from below the median to the highest tenth of their values."""
    middle, near = np.quantile(np.unique(level), [0.5, 1 - _NEAR])
    sides = (np.where(chain >= near, 1, -1)[(chain >= near) | (chain <= middle)] for chain in level)
    return sum(int(np.sum(np.diff(each) > 0)) for each in sides)


def stray(flows: Flows, false_alarm_rate: float) -> Finding | None:
    """For right draws a ratio of densities has a mean of at most one: Markov's inequality."""
    ratios = np.where(flows.single, np.maximum(flows.log_up, flows.log_down), -np.inf)
    row, at = np.unravel_index(ratios.argmax(), ratios.shape)
    cloud, column = flows.cloud, flows.columns[at]
    if cloud.draws.weights is not None or ratios[row, at] < math.log(
        2 * ratios.size / false_alarm_rate
    ):
        return None
    draw = flows.rows[row]
    return findings.Stray(
        cloud.label(column), cloud.value(draw, column), *cloud.place(draw), ratios[row, at]
    )


def at_edges(cloud: Cloud, kept: Array) -> Finding | None:
    """Rounding puts draws on an edge only where the density is high there. Clipping always does."""
    for column in np.flatnonzero(cloud.on_edge.sum(axis=0) > _MOST_LOST * len(cloud.x)).tolist():
        rows, name = np.flatnonzero(cloud.on_edge[:, column]), cloud.owners[column]
        inner = cloud.x[~cloud.on_edge[:, column], column]
        middle = np.full((len(rows), 1), np.median(inner) if len(inner) else 0.0)
        rise = (
            cloud.space.changed(cloud.x[rows], np.array([column]), middle)[:, 0]
            - cloud.heights[rows]
        )
        if math.log(len(rows) / len(cloud.x) / _EDGE_SAFETY) > -np.median(rise):
            return findings.PiledAtEdge(
                cloud.label(column), cloud.value(rows[0], column), len(rows)
            )
        if cloud.program.variables[name].support not in ("positive", "interval"):
            return findings.LostAtEdge(name, len(rows))
    if kept.mean() < 0.25:
        return findings.LostAtEdge(
            cloud.owners[cloud.on_edge.sum(axis=0).argmax()], int(np.sum(~kept))
        )
    return None
