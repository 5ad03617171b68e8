"""A finite table of hypotheses, each giving every outcome a probability."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax, xlogy

from ...core.errors import InputError, listing
from ...core.model import Model
from ...core.options import option
from ...core.statistics.tally import Tally
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.types import Array, Rows
from .arguments import parse_likelihoods, parse_prior, tidy
from .exact import HypothesesPosterior

_SHOWN = 6


@dataclass(frozen=True)
class Hypotheses(Model):
    """Which of a finite set of hypotheses produced a column of outcomes.

    `likelihoods` is {hypothesis: {outcome: probability}}, or a table with a row a hypothesis and
    a column an outcome. `prior` is a dict, a Series or a sequence, and uniform by default.
    """

    name = "hypotheses"

    target: str = option("Column of outcomes.")
    likelihoods: Any = option(
        'JSON such as {"fair": {"H": 0.5, "T": 0.5}, "bent": {"H": 0.9, "T": 0.1}}, or a file '
        "with a row a hypothesis: its name, then a column an outcome.",
        parse_likelihoods,
        example="bags.csv",
    )
    prior: Any = option(
        'Probabilities in order, as 0.8,0.2, or by name, as {"fair": 0.8, "bent": 0.2}. '
        "Uniform if left out.",
        parse_prior,
        default=None,
    )

    def __post_init__(self) -> None:
        likelihoods, prior = tidy(self.target, self.likelihoods, self.prior)
        object.__setattr__(self, "likelihoods", likelihoods)
        object.__setattr__(self, "prior", prior)

    @cached_property
    def hypotheses(self) -> tuple[str, ...]:
        return tuple(self.likelihoods)

    @cached_property
    def outcomes(self) -> Levels:
        return Levels.declare(self.target, self.likelihoods[self.hypotheses[0]])

    @cached_property
    def likelihood_matrix(self) -> Array:
        """P(outcome | hypothesis), a row a hypothesis."""
        return np.array([list(row.values()) for row in self.likelihoods.values()])

    @cached_property
    def prior_vector(self) -> Array:
        return np.array(list(self.prior.values()))

    def describe_prior(self) -> str:
        shown = [f"{name} {self.prior[name]:.4g}" for name in self.hypotheses[:_SHOWN]]
        return f"h ~ Categorical({', '.join(shown + ['...'] * (len(self.prior) > _SHOWN))})"

    def with_prior_strength(self, factor: float) -> Self | None:
        if np.ptp(self.prior_vector) == 0:
            return None
        return replace(self, prior=softmax(xlogy(factor, self.prior_vector)))

    def statistics(self, chunk: Chunk) -> Tally:
        return Tally.of([(self.outcomes, chunk.codes(self.outcomes))])

    def resolve(self, statistics: Tally) -> Self:
        self.require_possible(statistics.sums)
        return self

    def encode(self, chunk: Chunk, statistics: Tally) -> Rows:
        return {"outcome": chunk.codes(self.outcomes).astype(np.int64)}

    def posterior_type(self) -> type[HypothesesPosterior]:
        return HypothesesPosterior

    def require_possible(self, counts: Array) -> None:
        """Refuse counts of outcomes that every hypothesis rules out."""
        forbidden = (self.likelihood_matrix == 0) & (counts > 0)
        if (~forbidden.any(axis=1) & (self.prior_vector > 0)).any():
            return
        reasons = [
            f"{name!r} gives probability 0 to {listing(self.outcomes.take(row).tolist(), 3)}"
            if row.any()
            else f"{name!r} has prior probability 0"
            for name, row in zip(self.hypotheses[:_SHOWN], forbidden, strict=False)
        ] + ["and so on"] * (len(forbidden) > _SHOWN)
        raise InputError(
            f"No hypothesis allows the data in column {self.target!r}: {'; '.join(reasons)}. "
            "Correct the data, or add a hypothesis under which they can occur."
        )
