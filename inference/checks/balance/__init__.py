"""Do these draws come from this program? A test that needs no claim, gradient or normaliser.

For a bijection T, let a(x, T) = expit(log p(Tx) - log p(x) + log |det T'|). If x follows p, then
a(x, T) and a(x, T⁻¹) have the same mean. Their difference is bounded, so its mean over the chains
has a standard error that can be trusted.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ....core.system.exclusive import quietly
from ....core.types import Array
from ...draws.draws import Draws
from ...programs.program import Program
from ..check import Check, Finding
from ..draws import faults
from ..draws.differences import POWER, Differences
from ..draws.findings import Power, TooFewDraws
from ..draws.provisos import heavy_weights, provisos
from ..draws.scalars import Scalar
from . import findings
from .cloud import Cloud
from .flows import Flows
from .imbalance import Imbalance
from .modes import search_modes
from .moves import Move, conditional_steps, joint_moves, single_moves
from .unreached import at_edges, stray, unreached

LEAST_ESS = 300
_FEWEST_DRAWS, _FEWEST_SCREENED, _FEWEST_IN_FULL = 10, 250, 6
_MOST_BLUR, _MOST_DIVERGENT, _WORTH_STATING = 0.1, 0.01, 10
# Of what `Differences` leaves of the false-alarm rate. Stuck chains get as much as strays.
_UNREACHED_SHARE, _STRAY_SHARE = 0.08, 0.01


@quietly()
def check_balance(
    program: Program, draws: Draws, false_alarm_rate: float, rng: np.random.Generator
) -> Check:
    chains, length = draws.shape
    details: dict[str, Any] = {"chains": chains, "draws": length, "divergences": draws.divergences}
    details |= {"false_alarm_rate": false_alarm_rate, "detectable_shift": None}
    cloud = Cloud(program, draws)
    too_few = TooFewDraws(chains, length) if length < _FEWEST_DRAWS else None
    if obstacle := cloud.unusable() or too_few or heavy_weights(draws):
        return Check("balance", (obstacle,), details)
    kept = cloud.keep_from_edges()
    if obstacle := at_edges(cloud, kept) or _broken_chains(
        cloud, _STRAY_SHARE * false_alarm_rate, rng
    ):
        return Check("balance", (obstacle,), details)
    rows = np.flatnonzero(kept)
    steps = conditional_steps(cloud, rows)
    blurs = cloud.blur(rows, rng) / steps**2
    if blurs.max() > _MOST_BLUR:
        return Check("balance", (findings.TooCoarse(cloud.label(blurs.argmax())),), details)

    seconds = 0.8 + 0.012 * cloud.x.shape[1]
    search = search_modes(cloud, rows, steps, seconds / 4, rng)
    moves = [*single_moves(cloud, steps), *joint_moves(cloud, steps, rows), *search.moves]
    rounds = _rounds(cloud, kept, moves, seconds * max(len(cloud.x) / 4000, 1), blurs.max())
    differences = Differences(
        [each for done in rounds for each in done.differences()], false_alarm_rate
    )
    rate = false_alarm_rate / len(rounds)
    missed = [unreached(done.flows, _UNREACHED_SHARE * rate) for done in reversed(rounds)]
    strays = [stray(done.flows, _STRAY_SHARE * rate) for done in rounds]

    ess = cloud.slowest[1]
    wrong = findings.Unbalanced(differences.significant) if differences.significant else None
    found: list[Finding] = [*filter(None, [wrong, next(filter(None, missed), None)])]
    found = found or [*filter(None, strays)][:1]
    found += [each for each in search.found if each.fault]
    worst = differences.all[0].z if differences.all else 0.0
    if not found:
        found = _doubts(cloud, differences) or [
            findings.Balanced(differences.count, abs(worst), ess)
        ]
        found += [each for each in search.found if not each.fault]
    if 0 < draws.divergences <= _MOST_DIVERGENT * len(cloud.x):
        found.append(findings.FewDivergences(draws.divergences))
    if undefined := rounds[0].flows.undefined:
        found.append(findings.UndefinedNearby(undefined))
    shift = _detectable_shift(cloud, rounds, differences)
    power = [] if shift is None else [Power(chains, length, shift)]
    details |= {
        "comparisons": differences.count,
        "worst_z": worst,
        "ess": float(ess),
        "detectable_shift": shift,
    }
    return Check("balance", (*found, *provisos(draws), *power), details, _table(differences))


def _rounds(
    cloud: Cloud, kept: Array, moves: list[Move], seconds: float, blur: float
) -> list[Imbalance]:
    """Every move on all the draws, if that fits the budget; else on some, and the worst on all."""
    costs = cloud.space.seconds_to_change(np.array([move.column for move in moves], dtype=int))
    costs = (
        2
        * len(cloud.x)
        * np.where([move.maps is None for move in moves], costs, cloud.space.seconds)
    )
    most = min(len(cloud.x) // _FEWEST_SCREENED, cloud.draws.shape[1] // _FEWEST_DRAWS)
    stride = min(math.ceil(1.5 * costs.sum() / seconds), most)
    if costs.sum() <= seconds or stride < 2 or len(moves) <= 2 * _FEWEST_IN_FULL:
        return [Imbalance(Flows(cloud, kept, moves, 1), blur)]
    screen = Imbalance(Flows(cloud, kept, moves, stride), blur)
    order = np.argsort(-screen.promise())
    # The cheap moves all get the full test, and the others while the budget lasts.
    is_cheap = costs[order] < seconds / (3 * len(moves))
    fits = np.cumsum(costs[order] * ~is_cheap) < seconds / 3
    chosen = order[is_cheap | fits | (np.arange(len(order)) < _FEWEST_IN_FULL)]
    return [screen, Imbalance(Flows(cloud, kept, [moves[at] for at in chosen], 1), blur)]


def _broken_chains(cloud: Cloud, rate: float, rng: np.random.Generator) -> Finding | None:
    """These make every standard error meaningless. Weighted draws may repeat."""
    if (frozen := np.flatnonzero(~cloud.discrete & ~cloud.moves)).size:
        return findings.Frozen(cloud.label(frozen[0]))
    for column in np.flatnonzero(~cloud.discrete)[: 3 * (cloud.draws.weights is None)]:
        values = cloud.x[:, column]
        scalar = Scalar(
            cloud.label(column), values.reshape(cloud.draws.shape), cloud.draws, None, values, rng
        )
        found: Finding | None = faults.standstill(scalar, rate / 3)
        if found := found or faults.copied_chains(scalar) or faults.repetition(scalar):
            return found
    return None


def _doubts(cloud: Cloud, differences: Differences) -> list[Finding]:
    (slowest, ess), divergences = cloud.slowest, cloud.draws.divergences
    if ess < LEAST_ESS:
        return [findings.SlowChains(cloud.label(slowest), ess, LEAST_ESS)]
    if divergences > _MOST_DIVERGENT * len(cloud.x):
        return [findings.ManyDivergences(divergences)]
    return [findings.Doubtful(each) for each in differences.suspicious[:1]]


def _detectable_shift(
    cloud: Cloud, rounds: list[Imbalance], differences: Differences
) -> float | None:
    """For the coordinate where it is largest, by the move that suits that coordinate best."""
    first, shifts = rounds[0], np.full(cloud.x.shape[1], np.inf)
    needed = differences.detectable_shift(1, float(np.median(rounds[-1].location.df)))
    errors = first.errors_of_means()
    if len(rounds) > 1:
        # It must first stand out among the screened moves, and then among all the draws.
        cut = -ndtri(len(rounds[1].flows.moves) / len(first.flows.moves) / 6)
        gain = np.clip(first.flows.stride / cloud.times[first.flows.columns], 1, None) ** 0.5
        errors = errors * np.maximum(1 / gain, (cut + ndtri(POWER)) / needed)
    np.minimum.at(shifts, first.flows.columns, needed * errors)
    np.minimum.at(shifts, rounds[-1].flows.columns, needed * rounds[-1].errors_of_means())
    shifts = shifts[~cloud.discrete] if not cloud.discrete.all() else shifts[np.isfinite(shifts)]
    return float(shifts.max()) if len(shifts) and shifts.max() < _WORTH_STATING else None


def _table(differences: Differences) -> pd.DataFrame:
    rows = [(" with ".join(each.labels), each.statistic, each.z) for each in differences.all]
    table = pd.DataFrame(rows, columns=["variable", "statistic", "z"])
    return table.drop_duplicates(["variable", "statistic"], ignore_index=True)[:12]
