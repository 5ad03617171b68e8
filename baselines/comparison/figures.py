"""Differences with their errors, and whether stated uncertainty can be believed."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLUE, GREY, RED, literal, name_rows, subplots
from .differences import UNCALLED, WORSE, reliability
from .wording import RULE, SCORES

_FEWEST_ROWS_A_BIN = 5


def differences(table: pd.DataFrame) -> Exhibit:
    scores = [name for name in SCORES if name in table and table[name].notna().any()]
    height = 1.1 + 0.3 * len(table)
    figure, panels = subplots(1, len(scores), height=height, sharey=True, squeeze=False)
    for score, axes in zip(scores, panels[0], strict=True):
        gaps, errors = table[f"{score}_diff"], 2 * table[f"{score}_diff_se"]
        verdicts = table[f"{score}_verdict"]
        reach = _reach(gaps.abs() + errors, verdicts)
        for row, (gap, error, kind) in enumerate(zip(gaps, errors, table["kind"], strict=True)):
            colour, marker = (BLUE, "o") if kind == "Bayesian" else (RED, "s")
            if abs(gap) > reach:
                side, text = ("left", f"← {gap:.3g}") if gap < 0 else ("right", f"{gap:.3g} →")
                axes.text(np.sign(gap) * reach, row, text, color=colour, ha=side, va="center")
            else:
                axes.errorbar(gap, row, xerr=error, color=colour, marker=marker)
        axes.axvline(0, color=GREY, linewidth=1, zorder=0)
        limits = (-0.4 * reach, 1.04 * reach) if score == "rmse" else (-1.04 * reach, 0.4 * reach)
        axes.set(xlim=limits, xlabel=f"{SCORES[score]}\nminus the best")
        axes.locator_params(axis="x", nbins=4)
    name_rows(panels[0, 0], table.index)
    caption = (
        "Cross-validation on the same folds. Circles are Bayesian models and squares baselines; "
        f"bars are two paired standard errors, and arrows point off the scale. {RULE}"
    )
    return Exhibit("Differences from the best", caption, figure)


def _reach(extents: pd.Series, verdicts: pd.Series) -> float:
    """How far the axis goes: a hopeless model must not squeeze the close ones into a dot."""
    extents = extents[np.isfinite(extents) & (extents > 0)]
    close = extents[verdicts == UNCALLED].max(), extents[verdicts == WORSE].min() / 6
    yardstick = max(np.nan_to_num(close))
    return float(min(8 * yardstick, extents.max())) if len(extents) else 1.0


def calibration(held_out: Mapping[str, pd.DataFrame], level: float) -> list[Exhibit]:
    recorded = next(iter(held_out.values()))
    if "covered" in recorded:
        return [_coverage(held_out, len(recorded), level)]
    return [_reliability(held_out)] if "confidence" in recorded else []


def _coverage(held_out: Mapping[str, pd.DataFrame], rows: int, level: float) -> Exhibit:
    figure, axes = subplots(height=1.1 + 0.3 * len(held_out))
    axes.axvspan(*np.divide(stats.binom.interval(0.95, rows, level), rows), color=GREY, alpha=0.2)
    axes.axvline(level, color=GREY, linewidth=1)
    axes.plot([each["covered"].mean() for each in held_out.values()], range(len(held_out)), "o")
    axes.set_xlabel(f"share of held-out rows inside their {level * 100:g}% interval")
    name_rows(axes, list(held_out))
    caption = (
        "Honest intervals land in the grey band 19 times in 20. To its left they are too narrow, "
        "and to its right too wide."
    )
    return Exhibit("Interval coverage", caption, figure)


def _reliability(held_out: Mapping[str, pd.DataFrame]) -> Exhibit:
    figure, axes = subplots(height=3.8)
    lines = []
    for outcomes, marker in zip(held_out.values(), cycle("os^vDPX*")):
        bins = reliability(outcomes).query(f"rows >= {_FEWEST_ROWS_A_BIN}")
        lines += axes.plot(bins["confidence"], bins["correct"], marker=marker, linewidth=1, ms=4)
    axes.axline((1, 1), slope=1, color=GREY, linewidth=1, zorder=0)
    axes.set(xlabel="probability given to the predicted class", ylabel="share that was right")
    figure.legend(lines, [literal(x, 40) for x in held_out], loc="outside right upper", fontsize=9)
    caption = (
        "A calibrated model follows the diagonal; below it, it is too sure of itself. Points "
        f"with fewer than {_FEWEST_ROWS_A_BIN} rows are not drawn, and those with few are noisy."
    )
    return Exhibit("Calibration", caption, figure)
