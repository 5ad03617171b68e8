"""Ridge regression as the posterior mode under a Gaussian prior."""

from dataclasses import dataclass, replace
from typing import Self

from ...core.errors import InputError, require_positive
from ...core.model import PriorKind
from ...core.options import option
from ...core.types import Array
from ..linear_regression.formula_model import FormulaModel
from .exact import RidgePosterior


@dataclass(frozen=True)
class Ridge(FormulaModel):
    """Regression whose posterior mode minimises |y - Xw|² + penalty |w|².

    Each penalised weight has the prior N(0, noise_sd² / penalty). The penalty is in the data's
    units, so it matters how the columns are scaled. A free intercept has a flat prior.
    """

    name = "ridge"

    penalty: float = option("λ: the noise variance times each weight's prior precision.", float)
    noise_sd: float = option("The noise's sd. It sets widths, not the mode.", float, default=1.0)
    penalize_intercept: bool = option("Penalise the intercept too.", bool, default=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.penalty, int | float) and self.penalty == 0:
            raise InputError(
                "The penalty must be positive. For none at all, which is least squares, fit a "
                "linear regression with the reference prior."
            )
        require_positive("The penalty", self.penalty)
        require_positive("noise_sd", self.noise_sd)

    @property
    def has_free_intercept(self) -> bool:
        return self.design.has_intercept and not self.penalize_intercept

    @property
    def prior_kind(self) -> PriorKind:
        return "improper" if self.has_free_intercept else "fixed"

    def describe_prior(self) -> str:
        sd = self.noise_sd / self.penalty**0.5
        intercept = ", but flat on the intercept" * self.has_free_intercept
        return (
            f"each weight ~ Normal(mean 0, sd {sd:.4g}){intercept}; that is penalty "
            f"{self.penalty:g} at the known noise sd {self.noise_sd:g}"
        )

    def with_prior_strength(self, factor: float) -> Self:
        return replace(self, penalty=self.penalty * factor)

    def penalty_rows(self) -> tuple[Array, Array]:
        return RidgePosterior.penalty_rows(self)

    def posterior_type(self) -> type[RidgePosterior]:
        return RidgePosterior
