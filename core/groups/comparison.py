"""Groups side by side: by quadrature where they are independent, and else from joint draws."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, tail_probability
from ..exhibits import Exhibit
from ..laws.summary import interval_label
from ..limits import MAX_COMPARED_GROUPS
from ..parameters import Parameter
from ..tables.levels import Levels
from ..types import Array
from .independent import against, best_and_loss
from .lines import Line

type Draw = Callable[[int, np.random.Generator], Array]
"""So many joint draws, a row a group."""

_ENDS = ("", "_lower", "_upper")
_AGAINST = ["p_beats_baseline", *(name + end for name in ("difference", "lift") for end in _ENDS)]
_COLUMNS = ["mean", "lower", "upper", "p_best", "expected_loss", *_AGAINST]


@np.errstate(all="ignore")
def compare(
    groups: Levels, parameter: Parameter, line: Line, level: float, baseline: Any
) -> pd.DataFrame:
    tail, base = tail_probability(level), _position(groups, baseline)
    if not np.isfinite(parameter.quantile(0.5)).all():
        raise InputError("Groups cannot be compared: the posterior of one has no spread.")
    means = parameter.mean_and_sd()[0]
    best, loss = best_and_loss(line, means)
    loss = np.where(np.isfinite(means).all(), loss, np.nan)
    columns = [means, parameter.quantile(tail), parameter.quantile(1 - tail), best, loss]
    return _table(groups, [*columns, against(line, len(groups), base, tail)], level, base)


@np.errstate(all="ignore")
def compare_draws(
    groups: Levels, means: Array, draw: Draw, level: float, baseline: Any
) -> pd.DataFrame:
    """The draws are seeded and independent. They also rank the groups, the highest first."""
    tail, base, size = tail_probability(level), _position(groups, baseline), len(groups)
    if size > MAX_COMPARED_GROUPS:
        raise InputError(
            f"{size:,} groups are too many to compare: the limit is {MAX_COMPARED_GROUPS:,}. "
            "summary() gives the interval of each."
        )
    count = min(max(10**6 // size, min(5_000, 2 * 10**7 // size), 200), 250_000)
    draws, chances = draw(count, np.random.default_rng(0)), [0.5, tail, 1 - tail]
    highest, other = draws.max(axis=0), draws[base]
    is_best = draws == highest
    lift = np.quantile(draws / other, chances, axis=1).T - 1
    lift[np.minimum(draws.min(axis=1), other.min()) < 0] = np.nan
    columns = [
        means,
        np.quantile(draws, chances[1:], axis=1).T,
        is_best @ (1 / is_best.sum(axis=0)) / count,
        (highest - draws).mean(axis=1),
        (1 + np.sign(draws - other).mean(axis=1)) / 2,
        np.quantile(draws - other, chances, axis=1).T,
        lift,
    ]
    table = _table(groups, columns, level, base)
    ranks = np.empty(draws.shape, np.int32)
    np.put_along_axis(ranks, draws.argsort(axis=0), np.arange(size, 0, -1)[:, None], axis=0)
    table["rank"] = ranks.mean(axis=1)
    ends = np.quantile(ranks, chances[1:], axis=1, method="inverted_cdf")
    table["rank_lower"], table["rank_upper"] = ends
    table.attrs |= {"draws": count, "error": 0.5 / count**0.5}
    return table


def group_exhibit(comparison: pd.DataFrame) -> Exhibit:
    notes = comparison.attrs
    caption = (
        "p_best: the chance of being the highest. expected_loss: how far the group falls short of "
        f"the highest, on average. Against the baseline, {notes['baseline']}: the "
        "chance of being higher, and the difference and the lift (ratio minus 1), as medians "
        f"with {notes['interval']} intervals."
    )
    if "draws" in notes:
        caption += (
            f" rank: its mean, the highest being 1. All are from {notes['draws']:,} joint draws: a "
            f"chance has a standard error of at most {notes['error']:.1g}."
        )
    shown = comparison.drop(columns=["mean", "lower", "upper"]).dropna(axis=1, how="all")
    return Exhibit("Groups compared", caption, table=shown)


def _position(groups: Levels, baseline: Any) -> int:
    base = 0 if baseline is None else groups.find(baseline)
    if base < 0:
        raise InputError(
            f"There is no group {baseline!r}. The groups are {listing(groups.labels)}."
        )
    return base


def _table(groups: Levels, columns: list[Array], level: float, base: int) -> pd.DataFrame:
    values = np.column_stack(columns)
    values[base, -len(_AGAINST) :] = np.nan
    table = pd.DataFrame(values, pd.Index(groups.labels, name=groups.column), _COLUMNS)
    table.attrs = {"interval": interval_label(level), "baseline": groups.labels[base]}
    return table
