"""From the ranks of all simulations to a verdict."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ..verdict import Check, Status, Verdict
from .experiment import LOG_LIKELIHOOD, Failed, Ranked

_LEAST_SIMULATIONS = 20
_LEAST_DRAWS = 5
_HEADLINES = {
    "pass": "The sampler is calibrated: the truth ranks uniformly among its draws.",
    "fail": "The sampler's draws are not the posterior of the model that simulated the data.",
    "inconclusive": "These simulations cannot show that the sampler is calibrated.",
}
_BLIND = "No log_likelihood was given, so a sampler that ignores the data would pass too."


def judge(
    outcomes: Sequence[Ranked | Failed], false_alarm_rate: float, sees_data: bool, random_seed: int
) -> Verdict:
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
    doubts = _doubts(outcomes, ranked)
    status: Status = "fail" if len(faults) else "inconclusive" if doubts else "pass"
    sentences = [
        f"{row.quantity}: {row.finding} (p = {row.p_value:.1e})." for row in faults[:3].itertuples()
    ]
    if len(faults) > 3:
        sentences.append(f"{len(faults) - 3:,} more are off.")
    if status == "pass":
        sentences.append(
            f"The ranks of {ranks.shape[1]:,} quantit{'y' if ranks.shape[1] == 1 else 'ies'} are "
            f"uniform in {len(ranks):,} simulations. A steady shift of about {shift:.2g} "
            "posterior sds would have been caught."
        )
    details = {
        "simulations": len(outcomes),
        "failed_simulations": len(outcomes) - len(ranked),
        "false_alarm_rate": false_alarm_rate,
        "detectable_shift": float(shift) if ranked else None,
    }
    message = " ".join(sentences + doubts)
    return Verdict(
        (Check("calibration", status, message, details, table if ranked else None),),
        _HEADLINES[status],
        () if sees_data else (_BLIND,),
        random_seed=random_seed,
        ranks=ranks if ranked else None,
    )


def _tests(ranks: pd.DataFrame) -> pd.DataFrame:
    """Three exact tests a quantity. The normal scores of uniform ranks are standard normal."""
    rows = []
    for quantity in ranks:
        values = ranks[quantity].dropna().to_numpy()
        scores, count = stats.norm.ppf(values), len(values)
        low, narrow = scores.mean() > 0, np.mean(scores**2) > 1
        squares = stats.chi2(count)
        location = f"the draws lie too {'low' if low else 'high'}"
        if quantity == LOG_LIKELIHOOD:
            location = f"the draws fit the data {'worse' if low else 'better'} than the truth does"
        findings = {
            "location": (location, 2 * stats.norm.sf(abs(scores.sum()) / np.sqrt(count))),
            "spread": (
                f"the draws are too {'narrow, or off centre' if narrow else 'wide'}",
                2 * min(squares.cdf(scores @ scores), squares.sf(scores @ scores)),
            ),
            "shape": ("the ranks are not uniform", stats.kstest(values, "uniform").pvalue),
        }
        rows += [(quantity, test, *finding) for test, finding in findings.items()]
    table = pd.DataFrame(rows, columns=["quantity", "test", "finding", "p_value"])
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def _doubts(outcomes: Sequence[Ranked | Failed], ranked: list[Ranked]) -> list[str]:
    doubts = []
    reasons = Counter(outcome.reason for outcome in outcomes if isinstance(outcome, Failed))
    if reasons:
        reason, count = reasons.most_common(1)[0]
        doubts.append(
            f"{reasons.total():,} of {len(outcomes):,} simulations failed. In {count:,} (the first "
            f"is number {outcomes.index(Failed(reason))}), {reason.rstrip('.')}."
        )
    elif len(ranked) < _LEAST_SIMULATIONS:
        doubts.append(f"Run at least {_LEAST_SIMULATIONS} simulations, and better some hundreds.")
    if ranked and np.median([each.fewest_draws for each in ranked]) < _LEAST_DRAWS:
        doubts.append(
            "Most simulations gave too few independent draws to show the posterior's width: "
            "have the sampler return longer chains."
        )
    return doubts
