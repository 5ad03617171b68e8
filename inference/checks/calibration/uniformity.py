"""From the ranks of all simulations to findings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ..check import Check, Finding
from . import findings
from .experiment import Failed, Ranked
from .flows import Flows, Row
from .ranks import normal_scores

_LEAST_SIMULATIONS = 20
_LEAST_DRAWS = 5
_COLUMNS = ["quantity", "test", "finding", "p_value"]


def check_ranks(
    outcomes: Sequence[Ranked | Failed], false_alarm_rate: float, flows: Flows | None = None
) -> tuple[Check, pd.DataFrame | None]:
    """With the ranks, a row a simulation."""
    ranked = [outcome for outcome in outcomes if isinstance(outcome, Ranked)]
    numbers = [at for at, outcome in enumerate(outcomes) if isinstance(outcome, Ranked)]
    ranks = pd.DataFrame([each.ranks for each in ranked], pd.Index(numbers, name="simulation"))
    centres = pd.DataFrame([each.centres for each in ranked], ranks.index)
    rows = [row for name in ranks for row in _tests(ranks[name].dropna(), centres.get(name))]
    table = pd.DataFrame(rows + (flows.tests() if flows else []), columns=_COLUMNS)
    table = table.sort_values("p_value", kind="stable", ignore_index=True)
    threshold = false_alarm_rate / max(len(table), 1)
    shift, width = _detectable(max(len(ranks), 1), threshold)
    if flows:
        shift, width = map(min, (shift, width), flows.detectable(threshold))
    faults = table[table["p_value"] < threshold]
    # A quantity is described by its location or spread if it can be: they say more than its shape.
    faults = faults.iloc[np.argsort(faults["test"] == "shape", kind="stable")]
    faults = faults.drop_duplicates("quantity")
    found: list[Finding] = _doubts(outcomes, ranked)
    if len(faults):
        found.insert(0, findings.NotUniform(faults))
    found = found or [findings.Uniform(ranks.shape[1], len(ranks), shift, width)]
    details = {
        "simulations": len(outcomes),
        "failed_simulations": len(outcomes) - len(ranked),
        "false_alarm_rate": false_alarm_rate,
        "detectable_shift": float(shift) if ranked else None,
        "detectable_width": float(width) if ranked else None,
    }
    check = Check("calibration", tuple(found), details, table if ranked else None)
    return check, ranks if ranked else None


def _tests(ranks: pd.Series, centres: pd.Series | None) -> list[Row]:
    """Exact tests. The normal scores of uniform ranks are standard normal."""
    quantity, scores, count = str(ranks.name), stats.norm.ppf(ranks), len(ranks)
    squares, size = stats.chi2(count), scores @ scores
    location = 2 * stats.norm.sf(abs(scores.sum()) / np.sqrt(count))
    spread = 2 * min(squares.cdf(size), squares.sf(size))
    rows = [
        (quantity, "location", "low" if scores.mean() > 0 else "high", location),
        (quantity, "spread", "narrow" if size > count else "wide", spread),
        (quantity, "shape", "uneven", stats.kstest(ranks, "uniform").pvalue),
    ]
    # A prior of the wrong width errs one way for high values and the other way for low ones.
    if centres is not None and (weights := normal_scores(centres[ranks.index].to_numpy())).any():
        z = scores @ weights / np.linalg.norm(weights)
        rows.append((quantity, "shrinkage", "in" if z > 0 else "out", 2 * stats.norm.sf(abs(z))))
    return rows


def _detectable(count: int, threshold: float) -> tuple[float, float]:
    """The shift in sds, and the relative change of an sd, that fail 19 times in 20."""
    shift = (stats.norm.isf(threshold / 2) + stats.norm.ppf(0.95)) / np.sqrt(count)
    ratio = stats.chi2.isf(0.05, count) / stats.chi2.ppf(threshold / 2, count)
    return float(shift), float(np.sqrt(ratio) - 1)


def _doubts(outcomes: Sequence[Ranked | Failed], ranked: list[Ranked]) -> list[Finding]:
    doubts: list[Finding] = []
    if reasons := Counter(outcome.reason for outcome in outcomes if isinstance(outcome, Failed)):
        reason, count = reasons.most_common(1)[0]
        first = outcomes.index(Failed(reason))
        doubts.append(findings.Failures(reasons.total(), len(outcomes), reason, count, first))
    elif len(ranked) < _LEAST_SIMULATIONS:
        doubts.append(findings.TooFewSimulations(_LEAST_SIMULATIONS))
    if ranked and np.median([each.fewest_draws for each in ranked]) < _LEAST_DRAWS:
        doubts.append(findings.ShortChains())
    return doubts
