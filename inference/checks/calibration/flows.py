"""What a program's density adds to a calibration: every draw is tested, not one rank a simulation.

Under the posterior, as much probability flows up a step as flows down it. The step's length comes
from the truth, which is independent of the draws, so a simulation's net flow has mean zero however
its draws are correlated.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np
import pandas as pd
from scipy import special, stats

from ....core.types import Array
from ....core.variables import Values
from ...programs.simulator import Simulator
from ..neighbours import Neighbours
from .experiment import Failed, Ranked, Simulation
from .ranks import fractional_rank, normal_scores

LOG_DENSITY = "log density"

type Row = tuple[str, str, str, float]

_MOST_ENTRIES, _MOST_DRAWS, _AT_ONCE = 12, 40, 25
_STEP, _LARGEST_GAIN = 1.5, 3.0
_SATURATED = 30.0
"""Beyond this a transformed value may have rounded onto its edge."""
_FORGIVEN = 0.02
"""A shift in sds, or a change of width, as small as a sound warm-up may leave."""
_UNSEEN = 2.0
"""One simulation this far out joins every variance, as a rare state may not have come up."""
_WAYS = {"location": ("low", "high"), "spread": ("tight", "loose"), "shrinkage": ("in", "out")}


@dataclass(frozen=True)
class Flows:
    """For each test a frame of net flows in sds, a row a simulation and a column a quantity."""

    frames: dict[str, pd.DataFrame]
    continuous: list[str]

    def tests(self) -> list[Row]:
        rows: list[Row] = []
        for test, frame in self.frames.items():
            excess = np.maximum(frame.mean().abs() - _FORGIVEN, 0) / _errors(frame)
            p_values = 2 * stats.t.sf(excess, max(len(frame) - 1, 1))
            for (quantity, mean), p in zip(frame.mean().items(), p_values, strict=True):
                rows.append((str(quantity), f"{test} of flow", _WAYS[test][int(mean > 0)], p))
        return rows

    def detectable(self, threshold: float) -> list[float]:
        """The shift and the change of width that fail 19 times in 20, for the worst scalar."""
        count = len(self.frames["location"])
        z = stats.t.isf(threshold / 2, max(count - 1, 1)) + stats.norm.ppf(0.95)
        errors = [_errors(self.frames[test])[self.continuous] for test in ("location", "spread")]
        return [_FORGIVEN + z * each.max() if len(each) else np.inf for each in errors]


def with_densities(
    simulator: Simulator,
    simulations: Sequence[Simulation],
    outcomes: Sequence[Ranked | Failed],
    rng: np.random.Generator,
) -> tuple[list[Ranked | Failed], Flows | None]:
    """The outcomes with the rank of the truth's log density, and the flows."""
    near = Neighbours(simulator, _MOST_ENTRIES)
    ranked = {at: each for at, each in enumerate(outcomes) if isinstance(each, Ranked)}
    completed, flows, truths = list(outcomes), [], []
    for some in batched(ranked, _AT_ONCE):
        parts = [_with_truth_first(simulations[at], ranked[at]) for at in some]
        ends = np.cumsum([ranked[at].fewest_draws + 1 for at in some])[:-1]
        x = near.space.encode({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
        each_apart = zip(some, np.split(x, ends), np.split(near.heights(x), ends), strict=True)
        for at, rows, heights in each_apart:
            rank = {LOG_DENSITY: fractional_rank(heights[0], heights[1:], rng)}
            completed[at] = replace(ranked[at], ranks=ranked[at].ranks | rank, draws={})
            flows.append(_mean_flows(near, rows[:1], rows[1:][-_MOST_DRAWS:]))
            truths.append(np.nan_to_num(rows[0, near.columns]))
    if not flows:
        return completed, None

    location, spread = np.moveaxis(np.array(flows), 1, 0) / _slopes()[:, None, None]
    shrinkage = location * np.clip(normal_scores(np.array(truths)), -2, 2)
    frames = {}
    for test, each in zip(_WAYS, (location, spread, shrinkage), strict=True):
        by_entry = pd.DataFrame(each.T).groupby(np.array(near.labels), sort=False).mean().T
        by_variable = pd.DataFrame(each.T).groupby(np.array(near.names), sort=False).mean().T
        frames[test] = by_variable.drop(columns=near.labels, errors="ignore").join(by_entry)
    return completed, Flows(frames, list(np.array(near.labels)[~near.discrete]))


def _with_truth_first(simulation: Simulation, outcome: Ranked) -> Values:
    (truth, data), count = simulation, outcome.fewest_draws + 1
    values = {name: np.concatenate([[truth[name]], x]) for name, x in outcome.draws.items()}
    return values | {name: np.broadcast_to(x, (count, *x.shape)) for name, x in data.items()}


def _mean_flows(near: Neighbours, truth: Array, draws: Array) -> Array:
    steps = near.widths(truth) * np.where(near.discrete, 1, _STEP)
    steps = np.broadcast_to(steps, (len(draws), len(near.columns)))
    here, gains = draws[:, near.columns], []
    for sign, gain in zip((1, -1), near.gains(draws, steps), strict=True):
        saturated = np.maximum(np.abs(here), np.abs(here + sign * steps)) > _SATURATED
        gains.append(np.where(np.isfinite(gain) & ~(saturated & near.transformed), gain, -np.inf))
    return np.asarray(_flows(*gains).mean(axis=1))


def _flows(up: Array, down: Array) -> Array:
    """The net flow downwards, and towards a higher density."""
    rising, falling = special.expit(up), special.expit(down)
    gains = np.clip([up, down], -_LARGEST_GAIN, _LARGEST_GAIN)
    return np.array([falling - rising, rising * gains[0] + falling * gains[1]])


def _slopes() -> Array:
    """How the flows of a normal answer to its draws being shifted, and widened."""
    z, change = stats.norm.ppf(np.linspace(0, 1, 4001)[1:-1]), 0.05

    def means(draws: Array) -> Array:
        return np.asarray(_flows(*(-_STEP * (_STEP / 2 + s * draws) for s in (1, -1))).mean(axis=1))

    moved = np.array([means(z + change)[0], means(z * (1 + change))[1]])
    return np.asarray((moved - means(z)) / change)


def _errors(frame: pd.DataFrame) -> pd.Series:
    return (len(frame) * frame.var(ddof=0) + _UNSEEN**2) ** 0.5 / len(frame)
