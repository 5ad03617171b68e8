"""Whether one variation for all groups, and the priors, suit the sales."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import betaincc, ndtr, poch

from ...core.fit_checks import FitCheck, findings
from ...core.fit_checks.counts import Counts
from .priors import GUESSED_SQUARE, relative_scatter

_FEWEST_SALES = 20


def check_sales(posterior: Any) -> Iterator[FitCheck]:
    model, data, names = posterior.model, posterior.statistics, posterior.groups.names
    counts = Counts(data.sold, data.visitors.sums, model.a, model.a + model.b, is_binomial=True)
    advice = "For a prior nearer the data, set a and b (--a, --b)."
    yield findings.prior_of_counts(counts, names, advice, can_pool=False)
    yield (largest := _largest_sale(posterior))
    tested = np.flatnonzero(data.sold >= _FEWEST_SALES)
    if not (len(tested) and largest.passed):
        return
    # The sales' shares of their total are Dirichlet, so the sum of their squares has known moments.
    sold, shape = data.sold[tested], posterior.sale_shape
    squares = relative_scatter(data)[tested] / sold
    mean = sold * poch(shape, 2) / poch(sold * shape, 2)
    second = sold * (poch(shape, 4) + (sold - 1) * poch(shape, 2) ** 2) / poch(sold * shape, 4)
    ratios = (1 + squares) / sold / mean
    # Its tail is longer than a log-normal's, hence half as much again on the sd.
    scores = np.log(ratios) / (1.5 * np.sqrt(np.maximum(np.log(second / mean**2), 1e-12)))
    wrong = (len(tested) * ndtr(-abs(scores)) < findings.CHANCE) & ((ratios > 1.4) | (ratios < 0.5))
    if not wrong.any():
        yield FitCheck("variation", True, "The sales vary as the model takes them to.")
        return
    worst = (abs(scores) * wrong).argmax()
    yield FitCheck(
        "variation",
        False,
        f"The sales{f' of {names[tested[worst]]!r}' * bool(model.by)} have another variance than "
        f"the model takes: their sd is {squares[worst] ** 0.5:.2g} times their mean, not "
        f"{model.variation:.2g}, so the mean's interval is too "
        f"{'narrow' if ratios[worst] > 1 else 'wide'}. "
        "Look for outliers among the largest amounts, or fit each group alone and without "
        "variation (--variation).",
    )


def _largest_sale(posterior: Any) -> FitCheck:
    """One huge sale raises the default variation, which would then excuse it."""
    model, data = posterior.model, posterior.statistics
    shape = max(posterior.sale_shape, model.prior_from_data / GUESSED_SQUARE)
    sold = np.maximum(data.sold, 2)
    # The largest share of a total is at least the sum of the squared shares.
    shares = np.minimum((1 + relative_scatter(data) / sold) / sold, 1)
    chances = len(sold) * sold * betaincc(shape, (sold - 1) * shape, shares)
    wrong = (chances < findings.CHANCE) & (shares > 0.25)
    if not wrong.any():
        return FitCheck("largest sale", True, "No single sale decides the answer.")
    at = (shares * wrong).argmax()
    return FitCheck(
        "largest sale",
        False,
        f"One of the {sold[at]:,.0f} sales{f' of {data.groups.names[at]!r}' * bool(model.by)} is "
        f"an outlier, and makes at least {shares[at]:.0%} of their total. It decides the mean, "
        "which looks surer than it is. Look at that sale, or cap all amounts at one limit.",
    )
