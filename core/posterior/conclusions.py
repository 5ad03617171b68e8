"""What a posterior says, in a sentence or two."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..errors import counted
from ..parameters import Parameter

_MOST_NAMED, _SURE = 3, 0.95


def of_parameters(parameters: Sequence[Parameter], summary: pd.DataFrame) -> str:
    """The most probable state, or else the few scalars, or else the range of the first array."""
    first = parameters[0]
    if first.states:
        chances = summary["mean"].to_numpy()[: len(first.states)]
        best = first.states[int(chances.argmax())]
        return f"The most probable {first.name} is {best}, with {chance(chances.max())}."
    if first.size > _MOST_NAMED:
        return extremes(first.name, summary.loc[first.labels])
    few = [x for each in parameters if each.size <= _MOST_NAMED for x in each.labels]
    named = [label for label in few if label in summary.index][:_MOST_NAMED]
    return "; ".join(f"{x} is {estimate(summary.loc[x])}" for x in named) + "."


def of_weights(response: str, weights: pd.DataFrame) -> str:
    """`weights` is a summary with a row a term."""
    terms = weights.drop(index="Intercept", errors="ignore")
    if terms.empty:
        return f"The intercept of {response} is {estimate(weights.iloc[0])}."
    clear = terms[(terms["lower"] > 0) | (terms["upper"] < 0)]
    if clear.empty:
        return f"No single term has a clear effect on {response}: every 95% interval includes 0."
    order = (clear["mean"].abs() / (clear["upper"] - clear["lower"])).argsort().to_numpy()[::-1]
    effects = "; ".join(
        f"{'rises' if row['mean'] > 0 else 'falls'} with {term}, whose weight is {estimate(row)}"
        for term, row in clear.iloc[order[:_MOST_NAMED]].iterrows()
    )
    if len(terms) == 1:
        return f"On average, {response} {effects}."
    return (
        f"With the other terms held fixed, {response} {effects}. The interval excludes 0 for "
        f"{len(clear):,} of the {len(terms):,} terms."
    )


def of_groups(measure: str, comparison: pd.DataFrame) -> str:
    """`comparison` is what `compare_groups` gives."""
    ranked = comparison.sort_values("p_best", ascending=False, kind="stable")
    (best, second), chances = ranked.index[:2], ranked["p_best"].to_numpy()
    verdict = f"{best} has the highest {measure}, with {chance(chances[0])}."
    if chances[0] < _SURE:
        verdict = (
            f"The data do not settle which group has the highest {measure}: {best} leads, with "
            f"{chance(chances[0])}."
        )
    return (
        f"{verdict} It is {estimate(ranked.iloc[0])} for {best}, and "
        f"{estimate(ranked.iloc[1])} for {second}."
    )


def of_classes(target: str, features: int, shares: "pd.Series[float]") -> str:
    return (
        f"The model tells {len(shares):,} classes of {target} apart by "
        f"{counted(features, 'feature')}. Before a row's features are seen, {shares.idxmax()} is "
        f"the likeliest, with {chance(shares.max())}."
    )


def extremes(measure: str, summary: pd.DataFrame) -> str:
    low, high = (summary.iloc[int(x)] for x in summary["median"].argsort().to_numpy()[[0, -1]])
    return (
        f"Over its {len(summary):,} values, {measure} runs from {estimate(low)} for {low.name} "
        f"to {estimate(high)} for {high.name}."
    )


def estimate(row: Any) -> str:
    """A summary's row, to the digits that its interval supports."""
    centre = row["mean"] if math.isfinite(row["mean"]) or "median" not in row else row["median"]
    shown = [_rounded(x, row["upper"] - row["lower"]) for x in (centre, row["lower"], row["upper"])]
    return "{} (95% interval {} to {})".format(*shown)


def chance(probability: float) -> str:
    return "a probability " + ("above 99.9%" if probability > 0.999 else f"of {probability:.1%}")


def _rounded(value: float, width: float) -> str:
    if not 0 < width < math.inf or not math.isfinite(value):
        return f"{value:.6g}"
    places = 1 - math.floor(math.log10(width))
    value = round(value, places) + 0.0
    return f"{value:,.{max(places, 0)}f}" if -9 < places < 9 else f"{value:.12g}"
