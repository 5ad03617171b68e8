"""Least squares and ridge by gradient descent, on all rows at once or on one at a time."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from ..core.errors import InputError, require_choice, require_count, require_positive
from ..core.limits import MAX_DESIGN_COLUMNS
from ..core.types import Array, Seed
from .checks import checked_new, checked_pair, require_not_negative
from .descent_state import Descent

_MOST_BATCH_STEPS = 1_000_000
_STOCHASTIC_STEPS = 50_000
_DECAY_TIME = 20
"""A decaying rate has halved once the steps add up to this many times 1 / curvature."""


@dataclass(eq=False, repr=False)
class GradientDescentRegressor(RegressorMixin, BaseEstimator):
    """Minimises |y - Xw - intercept|² + penalty |w|², as scikit-learn's Ridge does.

    `method` is "batch", which stops within a relative `tol` of the solution or after `max_iter`
    steps, or "stochastic", which makes `max_iter` shuffled passes of one step a row. `schedule`
    is "constant", or "decaying" for a rate that falls as 1/step. The default `rate` cannot
    diverge. It applies to half the mean squared error, with columns centred and scaled unless
    `standardize` is false; weights and penalty are always in the data's units.

    `path_` has the intercept and the weights after each step in `path_steps_`.
    """

    penalty: float = 0
    _: KW_ONLY
    method: str = "batch"
    rate: float | None = None
    schedule: str = "constant"
    standardize: bool = True
    max_iter: int | None = None
    tol: float = 1e-10
    random_seed: Seed = 0

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y, reset=True)
        descent = Descent(X.shape[1], self.standardize)
        design, response = descent.take_in(X, y, self.penalty)
        if self.method == "batch":
            self._descend_in_batch(descent, design, response)
            return self._keep(descent, descent.step)
        rng = np.random.default_rng(self.random_seed)
        passes = self.max_iter or max(5, _STOCHASTIC_STEPS // len(X))
        for _ in range(passes):
            order = rng.permutation(len(X))
            self._descend_by_row(descent, design[order], response[order])
        return self._keep(descent, passes)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """One stochastic step for each row, in order. The penalty is set against all rows seen."""
        first = not hasattr(self, "_descent")
        X, y = self._checked(X, y, reset=first)
        # A copy, so that a pass that diverges leaves the estimator as it was.
        descent = Descent(X.shape[1], self.standardize) if first else self._descent.fork()
        self._descend_by_row(descent, *descent.take_in(X, y, self.penalty))
        return self._keep(descent, 1 if first else self.n_iter_ + 1)

    def predict(self, X: Any) -> Array:
        return np.asarray(checked_new(self, X) @ self.coef_ + self.intercept_)

    @property
    def path_(self) -> Array:
        check_is_fitted(self)
        return self._descent.path()[1]

    @property
    def path_steps_(self) -> Array:
        check_is_fitted(self)
        return self._descent.path()[0]

    def _descend_in_batch(self, descent: Descent, design: Array, response: Array) -> None:
        if design.shape[1] > MAX_DESIGN_COLUMNS + 1:
            raise InputError(
                f"Batch descent takes at most {MAX_DESIGN_COLUMNS:,} columns. Use the stochastic "
                "method."
            )
        # The gradient needs only these moments, so a step costs the same however many rows.
        hessian = design.T @ design / len(design) + np.diag(descent.shrinkage)
        pull = design.T @ response / len(design)
        flattest, steepest = _curvatures(hessian)
        descent.rate = self.rate or 1 / steepest
        if descent.rate * steepest >= 2:
            raise _divergence(descent.rate, 1 / steepest)

        rounding = 8 * np.finfo(float).eps * steepest
        threshold = max(self.tol * flattest, rounding) ** 2
        weights = descent.weights
        for _ in range(self.max_iter or _MOST_BATCH_STEPS):
            gradient = hessian @ weights - pull
            weights -= self._rate_now(descent, flattest) * gradient
            descent.count_step()
            # The solution is no farther away than |gradient| / flattest.
            if gradient @ gradient <= threshold * (weights @ weights):
                return
        warnings.warn(
            f"Gradient descent has not converged in {descent.step:,} steps: the loss is "
            f"{steepest / flattest:.3g} times steeper one way than another. Raise max_iter or "
            "the penalty, standardize, or leave out nearly collinear columns.",
            ConvergenceWarning,
            stacklevel=3,
        )

    def _descend_by_row(self, descent: Descent, design: Array, response: Array) -> None:
        safe = 1 / descent.steepest_row
        descent.rate = self.rate or safe
        weights, shrinkage = descent.weights, descent.shrinkage
        with np.errstate(over="ignore", invalid="ignore"):
            for row, value in zip(design, response, strict=True):
                gradient = (row @ weights - value) * row + shrinkage * weights
                # Standardized columns have curvature 1, and correlated ones less between them.
                weights -= self._rate_now(descent, 1) * gradient
                descent.count_step()
            loss = np.mean((design @ weights - response) ** 2)
        if descent.rate > 2 * safe and not loss <= 100 * descent.starting_loss:
            raise _divergence(descent.rate, safe)

    def _rate_now(self, descent: Descent, curvature: float) -> float:
        if self.schedule == "constant":
            return descent.rate
        return descent.rate / (1 + descent.step * descent.rate * curvature / _DECAY_TIME)

    def _keep(self, descent: Descent, iterations: int) -> Self:
        self._descent, self.n_iter_, self.rate_ = descent, iterations, float(descent.rate)
        weights = descent.in_data_units()
        self.intercept_, self.coef_ = float(weights[0]), weights[1:]
        return self

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Array, Array]:
        require_choice("method", self.method, ("batch", "stochastic"))
        require_choice("schedule", self.schedule, ("constant", "decaying"))
        require_not_negative("The penalty", self.penalty)
        require_not_negative("tol", self.tol)
        if self.rate is not None:
            require_positive("The rate", self.rate)
        if self.max_iter is not None:
            require_count("max_iter", self.max_iter)
        return checked_pair(self, X, y, reset)


def _curvatures(hessian: Array) -> tuple[float, float]:
    """The least and the greatest, apart from directions that change no prediction."""
    sizes = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
    rank = np.linalg.matrix_rank(hessian / np.outer(sizes, sizes), rtol=1e-13, hermitian=True)
    curvatures = np.linalg.eigvalsh(hessian)
    return max(curvatures[-rank], curvatures[-1] * np.finfo(float).eps), curvatures[-1]


def _divergence(rate: float, safe: float) -> InputError:
    return InputError(
        f"Gradient descent diverges at rate {rate:g}. Try a rate of {safe:.3g}, or leave the rate "
        "out to have a safe one derived from the data."
    )
