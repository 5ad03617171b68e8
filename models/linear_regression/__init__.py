"""Linear regression from a formula, with known or unknown noise."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from ...core.errors import InputError, listing, require_positive, warn
from ...core.formulas.quoting import quote
from ...core.laws.families.means import Weights
from ...core.model import ScalingModel, Task
from ...core.options import option
from ...core.posterior import Posterior
from ...core.statistics.reduction import Digest
from ...core.tables.table import Table
from ...core.types import Array
from .default_prior import default_prior
from .exact import KnownNoisePosterior, UnknownNoisePosterior
from .exact_fit import NO_NOISE, ExactFitPosterior, no_density
from .formula_model import FormulaModel
from .priors import checked_prior, describe, diagonal_of, parse_prior
from .shrinking_prior import is_crowded, shrinking_prior
from .statistics import RegressionFactor


@dataclass(frozen=True)
class LinearRegression(FormulaModel, ScalingModel):
    """A response that is linear in a formula's terms, plus Gaussian noise.

    `prior` is "reference", which reproduces least squares, a NormalInverseGamma or, with
    `noise_sd`, a SciPy multivariate_normal. By default it is weak and scales with the data.
    """

    name = "linear-regression"

    prior: Any = option(
        "'reference', or JSON with mean, precision, shape and scale or, with --noise-sd, mean "
        "and covariance. By default, a weak prior that scales with the data.",
        parse_prior,
        default=None,
    )
    noise_sd: float | None = option("The noise's sd, if it is known.", float, default=None)
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.noise_sd is not None:
            require_positive("noise_sd", self.noise_sd)
        prior = checked_prior(self.prior, known_noise=self.noise_sd is not None)
        object.__setattr__(self, "prior", prior)

    def describe_prior(self) -> str:
        noise = "" if self.noise_sd is None else f"; noise sd {self.noise_sd:g}, known"
        if self.prior is None:
            return f"a weak g-prior that the first fit scales to the data{noise}"
        if self.prior == "reference":
            return "flat on w" + (noise or "; density 1/sigma2 on sigma2")
        return describe(self.prior) + noise

    def prepare(self, table: Table) -> Self:
        model = super().prepare(table)
        labels = model.design.labels
        size: tuple[int, ...] = getattr(self.prior, "weight_shape", ())
        if size not in ((), (len(labels),)):
            raise InputError(
                f"The prior describes {size[0]} weights, but the formula has {len(labels)}: "
                f"{listing(labels)}."
            )
        return model

    def resolve(self, statistics: RegressionFactor) -> Self:
        if self.prior is not None:
            return self
        given = statistics, self.design.has_intercept, self.noise_sd
        prior = shrinking_prior(*given) if is_crowded(self.design, statistics.count) else None
        return replace(self, prior=prior or default_prior(*given), prior_from_data=True)

    def penalty_rows(self) -> tuple[Array, Array]:
        if self.is_wide:
            diagonal, means = diagonal_of(self.prior, len(self.design.labels))
            return diagonal * (self.noise_sd or 1.0), means
        mean, root = (0.0, 0.0) if self.prior == "reference" else (self.prior.mean, self.prior.root)
        weights = Weights.of(mean, root * (self.noise_sd or 1.0), len(self.design.labels))
        return weights.root, weights.mean[:, 0]

    def posterior_type(self) -> type[Posterior]:
        return UnknownNoisePosterior if self.noise_sd is None else KnownNoisePosterior

    def posterior(self, digest: Digest) -> Posterior:
        posterior = super().posterior(digest)
        if _is_exact_fit(posterior):
            warn(NO_NOISE)
            return ExactFitPosterior(self, digest)
        return posterior

    def program(self, table: Table, digest: Digest, collapsed: bool) -> Any:
        # Where the rows leave the posterior improper, a sampler would wander and be blamed.
        if self.prior == "reference" and _is_exact_fit(super().posterior(digest)):
            raise no_density()
        return super().program(table, digest, collapsed)

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        terms = [*map(quote, task.numeric), *(f"C({quote(each)})" for each in task.labelled)]
        formula = f"{quote(task.target)} ~ {' + '.join(terms) or 1}"
        return {} if task.has_classes else {cls.name: cls(formula)}


def _is_exact_fit(posterior: Posterior) -> bool:
    return isinstance(posterior, UnknownNoisePosterior) and posterior.scale == 0
