"""A comparison in sentences, and in tables narrow enough to read."""

from collections.abc import Mapping

import pandas as pd

from ...core.errors import listing
from ...core.exhibits import Exhibit
from .differences import BEST, UNCALLED, Contest
from .evidence import ExactScores, bayes_factors, objection_to, with_fixed_priors

SCORES = {"log_score": "log score", "accuracy": "accuracy", "rmse": "RMSE"}
RULE = (
    "A difference is called only if it is more than two paired standard errors and, summed over "
    "the rows, worth more than 4 nats or 4 correct answers."
)


def conclusions(table: pd.DataFrame, contests: Mapping[str, Contest]) -> list[str]:
    is_bayesian = table["kind"] == "Bayesian"
    sentences = []
    if is_bayesian.sum() > 1:
        ranking = _ranking(table["elpd_verdict"])
        sentences.append(f"By exact leave-one-out of the Bayesian models, {ranking}.")
    for score, contest in contests.items():
        bayesian, baseline = (contest.leader(table.index[x]) for x in (is_bayesian, ~is_bayesian))
        if bayesian is not None and baseline is not None:
            finding = _duel(contest, bayesian, baseline)
        elif table[score].count() > 1:
            finding = _ranking(table[f"{score}_verdict"])
        else:
            continue
        sentences.append(f"By cross-validated {SCORES[score]}, {finding}.")
    return sentences


def _ranking(verdicts: pd.Series) -> str:
    best, close = verdicts.index[verdicts == BEST][0], verdicts.index[verdicts == UNCALLED]
    if len(close):
        return f"{best!r} comes first, but its lead over {listing(close)} is too small to call"
    return f"{best!r} is clearly best"


def _duel(contest: Contest, bayesian: str, baseline: str) -> str:
    gap = contest.difference(bayesian, baseline)
    one, other = f"the best Bayesian model, {bayesian!r},", f"the best baseline, {baseline!r}"
    if gap.is_clear:
        return f"{one} is {'better' if gap.mean > 0 else 'worse'} than {other}"
    return f"the difference between {one} and {other}, is too small to call"


def sections(
    table: pd.DataFrame, bayesians: Mapping[str, ExactScores], folds: int, level: float
) -> list[Exhibit]:
    def section(prefix: str, title: str, caption: str, *more: str) -> Exhibit:
        part = table.filter(regex=f"^{prefix}").join(table[list(more)]).dropna(how="all")
        # "best" sorts before the other verdicts, so it heads those that tie with it.
        order = [part.columns[0], f"{prefix}_verdict"]
        part = part.sort_values(order, ascending=[prefix == "rmse", True])
        short = {name: name.removeprefix(f"{prefix}_") for name in part.columns[1:]}
        return Exhibit(title, caption, table=part.rename(columns=short))

    found = []
    if bayesians:
        caption = (
            "Each row's log predictive density given all other rows, summed. Higher is better. A "
            "prior that scales with the data is held as the full fit set it."
        )
        found.append(section("elpd", "Exact leave-one-out", caption))
    if len(bayesians) > 1:
        found.append(_evidence(bayesians))
    heading = f"{folds}-fold cross-validation"
    if table["log_score"].notna().any():
        caption = "The mean log probability or density of a held-out row. Higher is better."
        if "rmse" in table and (table["kind"] == "baseline").any():
            caption += " A baseline predicts a normal, as wide as its errors in the training fold."
        found.append(section("log_score", f"Log score, {heading}", caption))
    if "accuracy" in table:
        caption = (
            "The share of held-out rows classified correctly. The calibration error is the mean "
            "gap between a model's confidence and its accuracy."
        )
        found.append(section("accuracy", f"Accuracy, {heading}", caption, "calibration_error"))
    if "rmse" in table:
        title = f"RMSE and coverage of {level * 100:g}% intervals, {heading}"
        caption = "The root mean squared error on held-out rows. Lower is better."
        found.append(section("rmse", title, caption, "coverage"))
    return found


def _evidence(bayesians: Mapping[str, ExactScores]) -> Exhibit:
    fixed = with_fixed_priors(bayesians)
    if objection_to(fixed):
        return Exhibit("Evidence", objection_to(bayesians))
    caption = (
        "Only models whose priors are proper and fixed beforehand. Probabilities take them as "
        "equally likely at the start. Unlike leave-one-out, evidence stays sensitive to the prior."
    )
    return Exhibit("Evidence", caption, table=bayes_factors(fixed))


def as_text(section: Exhibit) -> str:
    if section.table is None:
        return f"{section.title}\n{section.caption}"
    table = section.table.rename_axis(None)
    return f"{section.title}\n{table.to_string(na_rep='-', float_format=_rounded)}"


def _rounded(value: float) -> str:
    return f"{value:.1f}" if 1_000 <= abs(value) < 1e9 else f"{value:.4g}"
