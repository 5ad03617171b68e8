"""What is said of a change point: the conclusion, whether there is one, and the checks of fit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ...core.exhibits import Exhibit
from ...core.fit_checks import FitCheck
from ...core.fit_checks import findings as shared
from ...core.posterior.conclusions import chance, estimate
from .splits import Splits

if TYPE_CHECKING:
    from .exact import ChangePointPosterior

_DRIFT = "For a trend, a season or a drifting level, use time-series."
_FEWEST_ROWS = 8
_LEAST_VARIANCE = 0.5
"""Of a count whose residual is near enough to a normal one to be correlated with the next."""


def conclusion(posterior: "ChangePointPosterior") -> str:
    model, summary = posterior.model, posterior.summary()
    measure, none = (
        f"{posterior.regimes.measure} of {model.target}",
        posterior.probability_of_no_change,
    )
    before, after = (estimate(summary.loc[name]) for name in ("before", "after"))
    change = f"from {before} to {after}. {_when(posterior)}"
    if none < 0.05:
        return f"The {measure} changed, with {chance(1 - none)}, {change}"
    return (
        f"The data do not show that the {measure} changed: no change has {chance(none)}. "
        f"If it did, it went {change}"
    )


def whether(posterior: "ChangePointPosterior") -> Exhibit:
    none = posterior.probability_of_no_change
    columns = {
        "log evidence": [posterior.log_evidence, posterior.log_evidence_no_change],
        "probability": [1 - none, none],
    }
    caption = (
        "One change against none, from even odds. The estimates take it that there is one. "
        f"{_when(posterior)}"
    )
    table = pd.DataFrame(columns, ["one change", "no change"])
    return Exhibit("Was there a change?", caption, table=table)


def fit_checks(posterior: "ChangePointPosterior") -> Iterator[FitCheck]:
    """Of the residuals under the likeliest split."""
    splits, family, best = posterior.splits, posterior.model.family, posterior.chances.argmax()
    is_after, laws = splits.row_times > splits.times[best], splits.regimes.conditionals(np.r_[best])
    with np.errstate(divide="ignore"):  # With two rows sigma2 has a mean, but no variance.
        level = {name: law.moments(*given)[0].item() for name, (law, given) in laws.items()}
    own = np.where(is_after, level["after"], level["before"])
    means, trials = own * splits.sizes, splits.sizes if family == "binomial" else None
    residuals = splits.values - means
    yield _one_change(posterior, is_after)
    if family == "normal":
        if posterior.model.prior_from_data and len(own) < _FEWEST_ROWS:
            yield FitCheck(
                "prior",
                False,
                f"With under {_FEWEST_ROWS} rows the best split leaves too little noise, so the "
                "default prior makes a change look surer than it is. Give prior= (--prior).",
            )
        variances, least = np.full(len(own), level["sigma2"]), 0.0
        scores, logs = residuals / np.sqrt(variances), "Correct such rows, or model a logarithm."
        yield from shared.tails(scores, logs)
        apart = "Model a logarithm, or fit normal with the regimes as groups."
        yield from shared.equal_variance(scores, {"time": splits.row_times}, apart)
    else:
        variances, least = means * (1 if trials is None else 1 - own), _LEAST_VARIANCE
        instead = 'Use family="normal" on the rates or their roots, which learns the noise.'
        yield from shared.dispersion(splits.values, means, instead, trials)
    sums, variances = (np.add.reduceat(each, splits.starts) for each in (residuals, variances))
    usable = variances > least
    yield from shared.independence(sums[usable] / np.sqrt(variances[usable]), _DRIFT)


def _one_change(posterior: "ChangePointPosterior", is_after: np.ndarray) -> FitCheck:
    """Where there is no change, a Bayes factor passes 1 / x with a chance of x at most."""
    rows = posterior.splits
    for own in (~is_after, is_after):
        part = Splits(posterior.model, rows.row_times[own], rows.values[own], rows.sizes[own])
        if logsumexp(part.log_joint) - part.regimes.log_evidences[-1] > -np.log(shared.CHANCE):
            (time,) = posterior.labels(part.times[1:][[part.log_joint.argmax()]])
            return FitCheck(
                "one change",
                False,
                f"There is a second change or a trend, near {time}. A regime then averages unlike "
                "stretches, and the time of the change looks surer than it is. Fit the stretches "
                f"apart. {_DRIFT}",
            )
    return FitCheck("one change", True, "There is no sign of a second change.")


def _when(posterior: "ChangePointPosterior") -> str:
    best, (first, last) = posterior.further_figures()["change"], posterior.change_interval()
    return (
        f"The likeliest start of the new regime is {'row ' * (not posterior.model.time)}{best} "
        f"(95% interval {first} to {last})."
    )
