"""Whether independent noise of one size, under this prior, suits a regression's rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from ...core.fit_checks import FitCheck, findings
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .least_squares import LeastSquares

_FEWEST_SPARE_ROWS, _MOST_COLUMNS_SEARCHED = 5, 12


def check_statistics(posterior: Any) -> Iterator[FitCheck]:
    model, plain, misfit = posterior.model, posterior.plain_fit, posterior.solution.residual
    spare = posterior.rows - plain.rank
    has_noise = spare >= _FEWEST_SPARE_ROWS and (plain.residual or not plain.undetermined.any())
    if model.noise_sd:
        advice = (
            "Set noise_sd (--noise-sd) to that, or let LinearRegression without it, or "
            "choose_penalty (choose-penalty), estimate the noise."
        )
        # Where least squares leaves nothing over, the rows are judged together with the prior.
        squares = (plain.residual, spare)
        if not has_noise:
            squares = (misfit, posterior.rows - np.count_nonzero(posterior.prior_diagonal == 0))
        yield from findings.noise_level(*squares, model.noise_sd, advice)
    is_stated = posterior.prior_diagonal.any() and not getattr(model, "prior_from_data", False)
    if is_stated and has_noise and plain.residual and plain.rank:
        yield _prior(posterior, plain.residual / spare, spare)


def check_residuals(posterior: Any, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
    design, rows, solution = posterior.design, posterior.rows, posterior.solution
    spare = rows - len(design.labels)
    if spare < max(rows / 4, 3) or not posterior.plain_fit.residual:
        return
    # A firm prior would leave signal in the residuals, so it helps out only if it must.
    if not posterior.plain_fit.undetermined.any():
        solution = LeastSquares.of(posterior.statistics, design.has_intercept)
    block = design.matrix(spread)
    residuals, used = _residuals(solution, block)
    is_sample = len(block) < rows
    # With the prior's share of the squares, no residual can pass its bound.
    squares = posterior.plain_fit.residual if is_sample else solution.residual
    sd = np.sqrt(squares / spare)
    advice = "Look for mistakes in the rows that `loo` scores worst, or fit the response's log."
    yield from findings.tails(residuals / sd, advice, spare, is_sample and bool(posterior.preview))
    against = {"the fitted value": (block[:, -1] - solution.errors(block))[used]}
    searched = list(enumerate(design.labels))[design.has_intercept :][:_MOST_COLUMNS_SEARCHED]
    against = {repr(label): block[used, at] for at, label in searched} | against
    advice = (
        "Transform the response, as in log(y), or use PoissonRegression for counts and "
        "LogisticRegression for yes or no."
    )
    yield from findings.equal_variance(residuals / sd, against if searched else {}, advice)
    if is_sample:
        residuals = solution.errors(design.matrix(consecutive))
    advice = (
        "Use TimeSeries (time-series) for rows in time, MixedRegression (mixed-regression) for "
        "rows in clusters, or more terms for a curve that is missed."
    )
    yield from findings.independence(residuals / sd, advice)


def _residuals(solution: Any, block: Array) -> tuple[Array, Array]:
    """With the variance of the noise, for the rows that have no weight to themselves."""
    slack = 1 - solution.leverages(block)
    used = slack > 0.01
    return solution.errors(block)[used] / np.sqrt(slack[used]), used


def _prior(posterior: Any, variance: float, spare: int) -> FitCheck:
    plain, solution = posterior.plain_fit, posterior.solution
    surprise = (solution.residual - plain.residual) / plain.rank / variance
    penalty = np.square(posterior.before.whiten(solution.gaussian.mean)).sum()
    added = (solution.residual - penalty - plain.residual) / variance
    is_clear = special.fdtrc(plain.rank, spare, surprise) < findings.CHANCE
    if not (is_clear and added > findings.LEAST_SHIFT**2 * plain.rank):
        return findings.PRIOR_AGREES
    return FitCheck(
        "prior",
        False,
        "The prior decides the weights, and the data contradict it: it holds the fit "
        f"{np.sqrt(added / plain.rank):,.1f} standard errors from least squares, so the intervals "
        "may miss the true weights. Weaken it (for ridge, lower the penalty: choose-penalty finds "
        "one), or use LinearRegression's default.",
    )
