"""Poisson and negative binomial regression."""

from dataclasses import dataclass
from typing import Self

from ...core.errors import InputError
from ...core.glm.model import PRIOR_SD_HELP, GeneralisedLinear
from ...core.model import Task
from ...core.options import option
from ...core.tables.chunk import Chunk
from ...core.types import Array, Rows
from .exact import NegativeBinomialPosterior, PoissonPosterior
from .likelihood import NegativeBinomial, Poisson


@dataclass(frozen=True)
class PoissonRegression(GeneralisedLinear):
    """Counts whose log rate is linear in a formula's terms.

    If `overdispersed`, they are negative binomial, with variance mean + dispersion × mean². The
    posterior is numerical, and comes with an estimate of its error.
    """

    name = "poisson-regression"
    log_dispersion_prior = (-2.0, 2.5)

    exposure: str | None = option("Column with each row's time, area or population.", default=None)
    overdispersed: bool = option(
        "Let the counts vary more than a Poisson's: a negative binomial.", bool, default=False
    )
    prior_sd: float | None = option(PRIOR_SD_HELP, float, default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.overdispersed not in (True, False):
            raise InputError(f"overdispersed is True or False, not {self.overdispersed!r}.")

    @property
    def size_column(self) -> str | None:
        return self.exposure

    @property
    def event(self) -> str:
        return self.response

    def describe_prior(self) -> str:
        dispersion = "; log dispersion ~ Normal(mean {:g}, sd {:g})" * self.overdispersed
        return super().describe_prior() + dispersion.format(*self.log_dispersion_prior)

    def likelihood(self) -> Poisson:
        return NegativeBinomial() if self.overdispersed else Poisson()

    def posterior_type(self) -> type[PoissonPosterior]:
        return NegativeBinomialPosterior if self.overdispersed else PoissonPosterior

    def sizes_of(self, chunk: Chunk) -> Rows:
        if self.exposure is None:
            return {}
        exposures = chunk.numbers(self.exposure)
        rule = "an exposure must be positive: leave out rows that had none"
        chunk.refuse(exposures <= 0, self.exposure, rule)
        return {"exposure": exposures}

    def outcomes_of(self, chunk: Chunk) -> Array:
        return self.counts_of(chunk)

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        if not task.has_counts or not (formula := cls.quick_formula(task)):
            return {}
        return {cls.name: cls(formula), f"{cls.name} (overdispersed)": cls(formula, None, True)}
