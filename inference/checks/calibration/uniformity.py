"""From the ranks of all simulations to findings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ..check import Check, Finding
from . import findings
from .experiment import Failed, Ranked

_LEAST_SIMULATIONS = 20
_LEAST_DRAWS = 5


def check_ranks(
    outcomes: Sequence[Ranked | Failed], false_alarm_rate: float
) -> tuple[Check, pd.DataFrame | None]:
    """With the ranks, a row a simulation."""
    ranked = [outcome for outcome in outcomes if isinstance(outcome, Ranked)]
    numbers = [at for at, outcome in enumerate(outcomes) if isinstance(outcome, Ranked)]
    ranks = pd.DataFrame([each.ranks for each in ranked], pd.Index(numbers, name="simulation"))
    table = _tests(ranks)
    threshold = false_alarm_rate / max(len(table), 1)
    shift = (stats.norm.isf(threshold / 2) + stats.norm.ppf(0.95)) / np.sqrt(max(len(ranks), 1))
    faults = table[table["p_value"] < threshold]
    # A quantity is described by its location or spread if it can be: they say more than its shape.
    faults = faults.iloc[np.argsort(faults["test"] == "shape", kind="stable")]
    faults = faults.drop_duplicates("quantity")
    found: list[Finding] = _doubts(outcomes, ranked)
    if len(faults):
        found.insert(0, findings.NotUniform(faults))
    found = found or [findings.Uniform(ranks.shape[1], len(ranks), shift)]
    details = {
        "simulations": len(outcomes),
        "failed_simulations": len(outcomes) - len(ranked),
        "false_alarm_rate": false_alarm_rate,
        "detectable_shift": float(shift) if ranked else None,
    }
    check = Check("calibration", tuple(found), details, table if ranked else None)
    return check, ranks if ranked else None


def _tests(ranks: pd.DataFrame) -> pd.DataFrame:
    """Three exact tests a quantity. The normal scores of uniform ranks are standard normal."""
    rows = []
    for quantity in ranks:
        values = ranks[quantity].dropna().to_numpy()
        scores, count = stats.norm.ppf(values), len(values)
        squares, size = stats.chi2(count), scores @ scores
        location = 2 * stats.norm.sf(abs(scores.sum()) / np.sqrt(count))
        rows += [
            (quantity, "location", "low" if scores.mean() > 0 else "high", location),
            (
                quantity,
                "spread",
                "narrow" if size > count else "wide",
                2 * min(squares.cdf(size), squares.sf(size)),
            ),
            (quantity, "shape", "uneven", stats.kstest(values, "uniform").pvalue),
        ]
    table = pd.DataFrame(rows, columns=["quantity", "test", "finding", "p_value"])
    return table.sort_values("p_value", kind="stable", ignore_index=True)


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
