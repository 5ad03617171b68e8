"""The posterior after each outcome, and three ways to predict the next."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import PALETTE, literal, name_rows, subplots
from .exact import HypothesesPosterior
from .tables import MAX_HISTORY_CELLS, METHODS, history

_MARKED_ROWS = 30
_BARS = 20


def exhibits(posterior: HypothesesPosterior) -> list[Exhibit]:
    preview, model = posterior.preview, posterior.model
    cells = posterior.rows * (len(model.hypotheses) + 3 * len(model.outcomes))
    if preview is None or len(preview) < posterior.rows or cells > MAX_HISTORY_CELLS:
        return [_before_and_after(posterior)]
    steps = history(posterior, [preview])
    outcome = model.outcomes.names[posterior.log_next.argmax()]
    return [_posterior_by_row(steps["posterior"]), _predictions_by_row(steps, outcome)]


def _posterior_by_row(chances: pd.DataFrame) -> Exhibit:
    leading = chances.columns.isin(chances.max().nlargest(len(PALETTE)).index)
    shown = chances.loc[:, leading]
    is_short = len(chances) <= _MARKED_ROWS
    figure, axes = subplots()
    lines = axes.plot(shown.index, shown.to_numpy(), marker="o" * is_short, markersize=4)
    axes.set(xlabel="rows seen", ylabel="posterior probability", ylim=(-0.02, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(lines, list(map(literal, shown.columns)), loc="outside right upper")
    caption = (
        "Each line starts at a hypothesis's prior. Every outcome multiplies it by the "
        "probability that the hypothesis gave that outcome, and one that it forbids ends it."
    )
    if not leading.all():
        caption += f" Only the {leading.sum()} hypotheses that rise highest are drawn."
    return Exhibit("The posterior, row by row", caption, figure, shown if is_short else None)


def _predictions_by_row(steps: pd.DataFrame, outcome: str) -> Exhibit:
    table = pd.DataFrame({label: steps[method, outcome] for method, label in METHODS.items()})
    figure, axes = subplots()
    for label, dashes in zip(table, ("-", "--", ":"), strict=True):
        axes.plot(table[label], dashes, label=label, linewidth=2)
    axes.set(xlabel="rows seen", ylabel=literal(f"P(next is {outcome})"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=len(METHODS))
    caption = (
        f"The probability that the next outcome is {outcome}. MAP and maximum likelihood jump "
        "from one hypothesis to another, while the Bayesian prediction averages over them all. "
        "The three meet once a single hypothesis holds nearly all the probability."
    )
    is_short = len(table) <= _MARKED_ROWS
    return Exhibit("Three predictions", caption, figure, table if is_short else None)


def _before_and_after(posterior: HypothesesPosterior) -> Exhibit:
    model = posterior.model
    shown = np.sort(np.argsort(-posterior.log_posterior, kind="stable")[:_BARS])
    places = np.arange(len(shown))
    figure, axes = subplots(height=1.2 + 0.35 * len(shown))
    axes.barh(places - 0.2, model.prior_vector[shown], 0.4, label="prior")
    axes.barh(places + 0.2, posterior.probabilities[shown], 0.4, label="posterior")
    name_rows(axes, [model.hypotheses[at] for at in shown], 60)
    axes.set(xlabel="probability")
    figure.legend(loc="outside upper center", ncols=2)
    caption = "The data move probability to the hypotheses that predicted them best."
    if len(shown) < len(model.hypotheses):
        caption += f" These are the {len(shown)} most probable."
    return Exhibit("Before and after the data", caption, figure)
