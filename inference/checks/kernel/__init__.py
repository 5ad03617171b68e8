"""Does one step leave the posterior as it is?

The truth behind simulated data is an exact draw of their posterior, and after any number of right
steps it still is. So no function of the unknowns and the data changes on average. This needs
neither convergence nor reversibility.
"""

import math

import numpy as np
import pandas as pd
from scipy import stats

from ....core.variables import Values, unstack
from ...programs.simulator import Simulator
from ..check import Check, Finding
from ..neighbours import Neighbours
from . import findings
from .quantities import REACH
from .simulations import Simulations, rows_of
from .step import Step
from .trial import Trial

_BATCH, _LEAST_PILOT, _MOST_ENTRIES = 300, 40, 24
_LONGEST = 10
"""A suspicious run goes on for at most this many times the simulations asked for."""
_SUSPICION, _LEAKS_SHARE = 0.1, 0.1
_LEAST_MOVEMENT, _MOST_LOST = 50, 0.05


def check_kernel(
    simulator: Simulator, step: Step, simulations: int, rate: float, rng: np.random.Generator
) -> Check:
    neighbours = Neighbours(simulator, _MOST_ENTRIES)
    source = Simulations(simulator, _BATCH, rng)
    pilot = source.take(_BATCH)
    pilot = rows_of(pilot, neighbours.is_ordinary(neighbours.space.encode(pilot)))
    if len(unstack(pilot)) < _LEAST_PILOT:
        return Check("kernel", (findings.TooVague(),), {"simulations": 0})
    reads_data, moved = step.survey(unstack(pilot))
    neighbours = Neighbours(simulator, _MOST_ENTRIES, moved)
    trial = Trial(simulator, neighbours, step, pilot)
    tests = len(trial.quantities.table)
    threshold, suspicious = (
        (1 - _LEAKS_SHARE) * rate / tests,
        stats.norm.isf(_SUSPICION / tests / 2),
    )

    found: list[Finding] = []
    for asked in range(0, _LONGEST * simulations, size := min(_BATCH, simulations)):
        if found or (asked >= simulations and trial.drifts.z.max() < suspicious):
            break
        trial.add(source.take(size), rng)
        found = _faults(trial, threshold, _LEAKS_SHARE * rate)

    table, movement = _table(trial), pd.Series(trial.movement, neighbours.names)
    smooth = movement[~neighbours.discrete]
    shift = _detectable_shift(trial, smooth if smooth.any() else movement, suspicious)
    found = found or _doubts(trial, movement, table, suspicious)
    unchanged = [name for name, changed in trial.changed.items() if not changed]
    # A step of a hyperparameter has no use for the data.
    if not (unchanged or reads_data):
        found.append(findings.IgnoresData())
    if not found:
        found.append(findings.Invariant(len(table), trial.count, step.repeats, shift))
    if 0 < len(unchanged) < len(trial.changed):
        found.append(findings.Unchanged(unchanged))
    details = {
        "simulations": trial.count,
        "steps": step.repeats,
        "false_alarm_rate": rate,
        "detectable_shift": shift if math.isfinite(shift) else None,
        "unchanged": unchanged,
    }
    return Check("kernel", tuple(found), details, table)


def _table(trial: Trial) -> pd.DataFrame:
    drifts = trial.drifts
    table = trial.quantities.table.assign(
        change=2 * REACH * drifts.total / max(drifts.count, 1),
        z=drifts.z,
        p_value=np.exp(drifts.log_p_values),
    )
    # A variable that stands still is not to blame when the others move under it.
    moved = [name for name, changed in trial.changed.items() if changed]
    table = table[table["variable"].isin([*moved, ""])]
    return table.sort_values(["p_value", "z"], ascending=[True, False], ignore_index=True)


def _faults(trial: Trial, threshold: float, leaks_threshold: float) -> list[Finding]:
    if trial.leaks.total[0] > 0 and trial.leaks.log_p_values[0] < math.log(leaks_threshold):
        return [findings.Escapes(len(trial.escaped), trial.count, *trial.escaped[0])]
    table = _table(trial)
    failed = table[table["p_value"] < threshold].drop_duplicates("variable")
    named = failed[failed["variable"] != ""]
    return [findings.Drifts(named if len(named) else failed, trial.count)] * bool(len(failed))


def _doubts(
    trial: Trial, movement: pd.Series, table: pd.DataFrame, suspicious: float
) -> list[Finding]:
    doubts: list[Finding] = []
    totals = movement.groupby(level=0).sum()
    moved = [name for name, changed in trial.changed.items() if changed]
    if trial.raised:
        doubts.append(findings.Raises(len(trial.raised), trial.count, *trial.raised[0]))
    # With none skipped, a rare underflow of a right step is one escape or two.
    if len(trial.escaped) > 3 * trial.skipped + 2 * any(map(_is_underflow, trial.escaped)):
        doubts.append(findings.SometimesEscapes(len(trial.escaped), trial.count, *trial.escaped[0]))
    elif len(trial.escaped) > _MOST_LOST * trial.count:
        doubts.append(findings.TooVague())
    if not moved:
        doubts.append(findings.NeverMoves())
    elif slow := [name for name in moved if totals.get(name, math.inf) < _LEAST_MOVEMENT]:
        doubts.append(findings.BarelyMoves(slow))
    if len(table) and table["z"].max() > suspicious:
        doubts.append(findings.Unsettled(table["entry"][table["z"].idxmax()], trial.count))
    return doubts


def _is_underflow(escape: tuple[Values, Values]) -> bool:
    ends = [x for x in escape[1].values() if x.dtype.kind == "f"]
    return any(((np.abs(x) < 1e-300) | (np.abs(x - 1) < 1e-15)).any() for x in ends)


def _detectable_shift(trial: Trial, movement: pd.Series, suspicious: float) -> float:
    """What fails 19 times in 20, in conditional sds of the slowest variable that moves."""
    least = movement[movement > 0].groupby(level=0).mean().min()
    if not least > 0:
        return math.inf
    noise = (suspicious + stats.norm.ppf(0.95)) * math.sqrt(2 / least)
    return float(noise + 2 * REACH * trial.drifts.unseen / least)
