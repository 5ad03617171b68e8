"""What every regression posterior does with rows, once it has a predictive distribution."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, require_choice, warn
from ...core.fit_checks import FitCheck
from ...core.formulas.design import Design
from ...core.laws.families.conjugate import Conjugate, Factor
from ...core.laws.families.family import Marginal
from ...core.laws.families.gaussian import Gaussian
from ...core.laws.families.means import Weights
from ...core.posterior import Posterior
from ...core.predictions import numeric_predictions, on_scale
from ...core.statistics.reduction import Digest
from ...core.system.blas_threads import one_blas_thread
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .fit_checks import check_residuals, check_statistics
from .least_squares import LeastSquares
from .rank import PlainFit, plain_fit
from .wide import WideSolution

_FRAGILE = 1e-5
"""A row that leaves less than this share of the information is not subtracted but left out."""
_MOST_REFIT_WORK = 1e10


class RegressionPosterior(Conjugate, Posterior):
    """`solution` is the least-squares problem of the rows and the prior together."""

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.design: Design = model.design
        self.coords = model.coords(self.statistics)
        self.prior_root, prior_mean = model.penalty_rows()
        self.solution: Any
        if model.is_wide:
            self.prior_diagonal, prior = self.prior_root, (self.prior_root, prior_mean)
            self.solution = WideSolution(self.statistics, *prior)
            if self.prior_root.all():
                self.before = WideSolution(self.statistics.emptied(), *prior).gaussian
            return
        self.prior_diagonal = np.diag(self.prior_root)
        rows = LeastSquares.of(self.statistics, self.design.has_intercept)
        self.solution = rows.plus_penalty(self.prior_root, prior_mean)
        self.before = Weights.of(prior_mean, self.prior_root, len(prior_mean))

    @abstractmethod
    def families(self, after: Weights) -> tuple[Gaussian, Gaussian | None]:
        """The posterior with these weights, and the prior unless it is improper."""

    @cached_property
    def factors(self) -> list[Factor]:  # type: ignore[override]
        noise: dict[str, Any] = {} if self.model.noise_sd else {"sigma2": {}}
        return [Factor({"w": self.coords} | noise, *self.families(self.solution.gaussian))]

    @property
    def family(self) -> Gaussian:
        return self.factors[0].posterior  # type: ignore[return-value]

    def predictive(self, location: Array, variance_ratio: Array) -> Marginal:
        return self.family.predictive(location, variance_ratio)

    def condition_number(self, point: Mapping[str, Array]) -> float:
        """Of a matrix that was stated, which the two forms factor with their own rounding."""
        prior = getattr(self.model, "prior", None)
        matrix = getattr(prior, "covariance", getattr(prior, "precision", None))
        if matrix is None or np.ndim(matrix) < 2 or self.model.prior_from_data:
            return 1.0
        sd = np.sqrt(np.diag(matrix))
        return float(np.linalg.cond(matrix / np.outer(sd, sd)))

    @cached_property
    def plain_fit(self) -> PlainFit:
        if self.model.is_wide:
            size = len(self.design.labels)
            unknown = np.broadcast_to(True, (size, size - self.rows))
            return PlainFit(np.full(size, np.nan), np.nan, unknown)
        return plain_fit(self.statistics, self.design.has_intercept)

    def maximum_likelihood(self) -> dict[str, Any]:
        return {"w": np.where(self.plain_fit.undetermined, np.nan, self.plain_fit.weights)}

    def fit_checks(self) -> Iterator[FitCheck]:
        yield from check_statistics(self)
        yield from super().fit_checks()

    def check_rows(self, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
        return check_residuals(self, spread, consecutive)

    def predict_rows(
        self, chunk: Chunk, level: float, kind: str = "observation", scale: str = "fitted"
    ) -> pd.DataFrame:
        require_choice("kind of prediction", kind, ("observation", "mean"))
        complete = ~chunk.incomplete(self.design.given_columns)
        location, ratio = np.full((2, len(chunk)), np.nan)
        rows = chunk if complete.all() else chunk.take(complete)
        errors, leverages = self._errors_and_leverages(rows, response=False)
        # At a leverage of 0 the mean is known, but SciPy wants a positive scale.
        location[complete] = -errors
        ratio[complete] = 1 + leverages if kind == "observation" else np.maximum(leverages, 1e-300)
        new = self.predictive(location, ratio)
        table = numeric_predictions(new.family, level, **new.arguments)
        return on_scale(scale, self.design, table, location)

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self._score(*self._errors_and_leverages(chunk))

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        errors, leverages = self._errors_and_leverages(chunk)
        with np.errstate(divide="ignore", invalid="ignore"):
            slack = 1 - leverages
            scores, kept = self.family.log_left_out(self._squares(errors), 1 / slack)
        left = slack * kept
        fragile = ~(left > _FRAGILE)
        work = fragile.sum() * len(self.design.labels) * self._solved_size**2
        if 0 < work < _MOST_REFIT_WORK and len(chunk) == self.rows:
            scores[fragile] = self._scores_by_refitting(chunk, fragile)
        else:
            scores[~(left > 1e-13)] = -np.inf
        if np.isinf(scores).any():
            warn(
                f"Without {chunk.place(int(np.isinf(scores).argmax()))}, the other rows and this "
                "prior cannot predict it, so its score is -inf. A firmer prior gives a finite one."
            )
        return scores

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        X = self.design.matrix(design, response=False)[:, :-1]
        sd = self.model.noise_sd or np.sqrt(points["sigma2"])
        values = rng.normal(np.einsum("ij,ij->i", X, points["w"]), sd)
        name, values = self.design.response_column(values)
        return design.to_frame(self.design.given_columns).assign(**{name: values})

    def require_square(self) -> None:
        if self.model.is_wide:
            raise InputError("So many weights have no covariance matrix: use summary or sample.")

    @property
    def _solved_size(self) -> int:
        return self.rows if self.model.is_wide else len(self.design.labels)

    def require_determined(self, spare_rows: int) -> None:
        """A flat prior leaves it to the rows to determine every weight."""
        weights = len(self.design.labels)
        remedy = "or use a proper prior, such as the default"
        if self.rows < weights + spare_rows:
            raise InputError(
                f"The reference prior needs at least {weights + spare_rows} rows for {weights} "
                f"weights, and there are {self.rows}. Remove terms, {remedy}."
            )
        names = [self.design.labels[at] for at in np.flatnonzero(self.plain_fit.undetermined)]
        if names:
            fault = "are collinear" if len(names) > 1 else "is all zeros, and so collinear"
            raise InputError(
                f"The design's column{'s' * (len(names) > 1)} {listing(names, 30)} {fault}: the "
                f"reference prior cannot determine their weights. Remove one, {remedy}."
            )

    def _errors_and_leverages(self, chunk: Chunk, response: bool = True) -> tuple[Array, Array]:
        solution, blocks = self.solution, self.design.blocks(chunk, response)
        # NumPy and SciPy each bring BLAS threads, which fight when short calls alternate.
        many_short_calls = len(chunk) > 10_000 and len(self.design.labels) < 200
        with one_blas_thread(many_short_calls):
            both = np.hstack([(solution.errors(each), solution.leverages(each)) for each in blocks])
        return both[0], both[1]

    def _score(self, errors: Array, leverages: Array) -> Array:
        return self.family.log_predictive(self._squares(errors), 1 + leverages)

    def _squares(self, errors: Array) -> Array:
        return np.asarray(errors / self.family.root.item()) ** 2

    def _scores_by_refitting(self, chunk: Chunk, fragile: Array) -> list[float]:
        sturdy = self.model.statistics(chunk.take(~fragile))
        block = self.design.matrix(chunk.take(fragile))
        scores = []
        for at, row in enumerate(block[:, np.newaxis]):
            others = sturdy.of([*np.delete(block, at, 0).T], self.design.has_intercept)
            try:
                rest = type(self)(self.model, Digest(sturdy.merge(others), self.rows - 1))
                score = rest._score(rest.solution.errors(row), rest.solution.leverages(row)).item()
            except (InputError, np.linalg.LinAlgError):
                score = np.nan
            scores.append(-np.inf if np.isnan(score) else score)
        return scores
