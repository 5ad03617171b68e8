"""Other modes, found by climbing from the prior and from far away. No move nearby can see one."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ....core.types import Array
from ..check import Finding
from . import findings
from .cloud import Cloud
from .moves import Move, Shift

_MOST_STARTS, _STEPS, _SECONDS_A_STEP = 24, 60, 1e-4
_MOST_MODES, _DRAWS_MOVED, _MOST_SWITCHES = 4, 200, 12
_LEAST_SHARE, _WORTH_A_WORD, _LEAST_EXPECTED = 0.02, 1e-3, 20


class Search(NamedTuple):
    found: list[Finding]
    moves: list[Move]
    """Between modes that the chains do visit, which tests their weights."""


def search_modes(
    cloud: Cloud, rows: Array, steps: Array, seconds: float, rng: np.random.Generator
) -> Search:
    free = np.flatnonzero(~cloud.discrete)
    count = min(
        int(seconds / (_STEPS * (cloud.space.seconds_a_gradient + _SECONDS_A_STEP))),
        6 + 4 * len(free),
        _MOST_STARTS,
    )
    if not len(free) or count < 2:
        return Search([findings.Searched(0)], [])
    best = cloud.x[rows[cloud.heights[rows].argmax()]]
    ours = _climb(cloud, best, free, best[free])[1]
    starts = [(best, x) for x in _starts(cloud, free, count, rng)]
    starts += [(other, ours[free]) for other in _other_states(cloud, best, rng)[:count]]
    peaks = [_climb(cloud, around, free, x, (ours, steps)) for around, x in starts]
    modes = [ours]
    for height, peak in sorted(peaks, key=lambda peak: -peak[0]):
        is_new = all(np.max((np.abs(peak - each) / steps)[free]) > 2 for each in modes)
        if np.isfinite(height) and is_new and cloud.contains(peak[np.newaxis])[0]:
            modes.append(peak)

    search, some = Search([], []), rows[:: len(rows) // _DRAWS_MOVED + 1]
    for peak in modes[1 : _MOST_MODES + 1]:
        shift = peak - ours
        ratios = cloud.heights_at(cloud.x[some] + shift) - cloud.heights[some]
        flow = np.nan_to_num(np.exp(np.minimum(ratios, 0))).mean()
        if not flow > _WORTH_A_WORD:
            continue
        unseen = (peak < cloud.x.min(axis=0)) | (peak > cloud.x.max(axis=0))
        column = int(np.abs(shift / cloud.sd * (unseen | ~unseen.any())).argmax())
        point = {name: each[0] for name, each in cloud.space.decode(peak[np.newaxis]).items()}
        if names := _exchanged(cloud, ours, peak):
            search.found.append(findings.SwitchedLabels(names))
        elif not unseen.any():
            upwards = Shift(shift * np.sign(shift[column]))
            search.moves.append(Move(column, abs(shift[column]), (upwards, upwards)))
        elif flow > _LEAST_SHARE and flow * len(cloud.x) / cloud.times[column] > _LEAST_EXPECTED:
            search.found.append(findings.UnvisitedMode(point, flow / (1 + flow)))
        else:
            search.found.append(findings.MinorMode(point))
    one_of_each = {type(each): each for each in reversed(search.found)}
    return Search([*one_of_each.values(), findings.Searched(len(peaks))], search.moves)


def _starts(cloud: Cloud, free: Array, count: int, rng: np.random.Generator) -> list[Array]:
    centre, sd = cloud.centre[free], cloud.sd[free]
    starts = [-centre]
    if prior := cloud.program.prior_points(count // 2, rng):
        stacked = {name: np.array([point[name] for point in prior]) for name in prior[0]}
        starts += [x for x in cloud.space.encode(stacked)[:, free] if np.all(np.abs(x) < 1e8)]
    for turn in range(count):
        # Both ways, at sizes that run from the draws' own to far beyond them.
        noise, reach = rng.normal(size=len(free)), 3.0 ** (1 + turn // 2 % 4)
        starts += [
            centre + way * noise * reach * sd if turn % 2 == 0 else way * noise * reach / 3
            for way in (1, -1)
        ]
    return starts[:count]


def _other_states(cloud: Cloud, point: Array, rng: np.random.Generator) -> list[Array]:
    """One of a few discrete entries changed. It may be a switch that the rest must follow."""
    columns, others = np.flatnonzero(cloud.discrete), []
    for column in columns if len(columns) <= _MOST_SWITCHES else ():
        low, high = cloud.low[column], cloud.high[column]
        states = (
            np.linspace(low, high, 6).round()
            if np.isfinite(high - low)
            else point[column] + np.array([-1, 1])
        )
        others += [
            np.where(np.arange(len(point)) == column, state, point)
            for state in np.setdiff1d(states, point[column])
        ]
    return [others[at] for at in rng.permutation(len(others))]


def _climb(
    cloud: Cloud, around: Array, free: Array, start: Array, known: tuple[Array, Array] | None = None
) -> tuple[float, Array]:
    """It gives up within a step of a `known` mode."""
    point, sd = around.copy(), cloud.sd[free]

    def depth(z: Array) -> tuple[float, Array]:
        point[free] = start + z * sd
        height, slopes = cloud.space.value_and_gradient(point)
        if not (np.isfinite(height) and np.isfinite(slopes[free]).all()):
            return 1e100, np.zeros(len(z))
        return -height, -slopes[free] * sd

    def stop_if_known(z: Array) -> None:
        if known and np.all(np.abs(start + z * sd - known[0][free]) < known[1][free]):
            raise StopIteration

    options = {"maxfun": _STEPS, "gtol": 1e-2}
    result = minimize(
        depth,
        np.zeros(len(free)),
        jac=True,
        method="L-BFGS-B",
        options=options,
        callback=stop_if_known,
    )
    point[free] = start + result.x * sd
    # A slope that is left belongs to a climb that ran out of steps, or down a funnel.
    return -result.fun if result.fun < 1e100 and np.abs(result.jac).max() < 0.3 else -np.inf, point


def _exchanged(cloud: Cloud, ours: Array, other: Array) -> list[str]:
    """The variables whose values have only changed places, as a mixture's components can."""
    far = np.abs(other - ours) > 3 * cloud.sd
    is_real = [cloud.program.variables[name].support == "real" for name in cloud.owners]
    moved = np.flatnonzero(far & is_real if (far & is_real).any() else far)
    near = np.abs(np.subtract.outer(other[moved], ours[moved])) < 3 * cloud.sd[moved]
    is_exchange = len(moved) > 1 and near.any(axis=0).all() and near.any(axis=1).all()
    return list(dict.fromkeys(cloud.owners[at] for at in moved)) if is_exchange else []
