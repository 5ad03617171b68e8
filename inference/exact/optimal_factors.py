"""What a mean field's factors should have been, and how far it is from the posterior."""

import math
from contextlib import suppress

import numpy as np
from scipy.special import softmax

from ...core.laws.law import Law
from ...core.types import Point
from ...core.variables import Values, Variable
from ..checks.check import Check, Finding
from ..checks.mean_field.factors import Factor
from ..checks.mean_field.field import MeanField, Sample
from ..checks.mean_field.findings import NotOptimal
from ..programs.program import Evaluation, Program
from .derive import NotConjugate, derive, derive_quickly
from .derive.descriptions import Description, describe_claimed

_MOST_CORRECTED, _MOST_SCALARS, _MOST_NUMBERS = 3, 60, 500_000
_ROWS, _EVALUATIONS, _MOST_STATES = 16_384, 300, 6


class OptimalFactor(Finding):
    subject: str
    claimed: Description | None
    implied: Description | None


class Divergence(Finding):
    nats: float
    log_evidence: float
    narrowest: tuple[str, float] | None
    """A scalar, and its sd under the mean field over its sd under the posterior."""


class _Optimum(Program):
    """One factor's unnormalised optimum. Any average of conjugate conditionals is conjugate."""

    def __init__(self, sample: Sample, factor: Factor) -> None:
        self._sample, self._factor = sample, factor
        self.variables = {}
        for name, at in factor.parts.items():
            whole = sample.field.program.variables[name]
            axes = list(whole.coords.items())[len(whole.coords) - at.ndim :]
            self.variables[name] = Variable(name, dict(axes), whole.support)

    def evaluate(self, point: Point) -> Evaluation:
        (height,) = self._sample.averages([(self._factor, self.layout.flatten(point)[np.newaxis])])
        return Evaluation.of_sum(height.item())

    def initial_point(self) -> Values:
        return self.layout.unflatten(self._sample.rows[:, self._factor.places].mean(axis=0))


def with_optima(check: Check, field: MeanField, rng: np.random.Generator) -> Check:
    first, *rest = check.findings
    if not isinstance(first, NotOptimal):
        return check
    sample = Sample(field, field.rows_for(_EVALUATIONS * field.space.seconds, _ROWS), rng, 1)
    found = [
        OptimalFactor(name, *_both(sample, factor, rng))
        for name, _, factor in first.off[:_MOST_CORRECTED]
    ]
    return Check(check.name, (first, *found, *rest), check.details, check.table)


def _both(
    sample: Sample, factor: Factor, rng: np.random.Generator
) -> tuple[Description | None, Description | None]:
    """The factor as claimed, and at its optimum."""
    if hasattr(factor.frozen, "pmf"):
        states, chances, _ = factor.probes(rng)
        logs = sample.averages([(factor, states)])[0].ravel()
        optimum = softmax(np.where(np.isnan(logs), -np.inf, logs))
        if states.shape[1] > 1:
            if not np.array_equal(states[::-1], np.eye(states.shape[1])):
                return None, None
            states, chances, optimum = np.arange(len(states)), chances[::-1], optimum[::-1]
        shown = np.sort(np.argsort(-np.maximum(chances, optimum))[:_MOST_STATES])
        ours, theirs = (
            {"states": states.ravel()[shown], "p": p[shown]} for p in (chances, optimum)
        )
        return Description("Finite", ours), Description("Finite", theirs)
    claimed = describe_claimed(factor.frozen)
    with suppress(NotConjugate):
        if len(factor.places) <= _MOST_SCALARS:
            derived = derive_quickly(_Optimum(sample, factor))
            return claimed, derived.describe(np.arange(len(factor.places)))
    return claimed, None


def derived_if_cheap(program: Program) -> Law | None:
    scalars = program.layout.size
    with suppress(NotConjugate):
        if scalars <= _MOST_SCALARS and scalars * program.rows <= _MOST_NUMBERS:
            return derive(program)
    return None


def with_divergence(check: Check, q: Law, exact: Law | None) -> Check:
    """The ELBO falls short of the log evidence by KL(q, posterior)."""
    if exact is None or exact.log_evidence is None:
        return check
    elbo, is_small = check.details["elbo"], len(q.marginals) <= _MOST_SCALARS
    ratios = {
        label: float(ours.std() / theirs.std())
        for label, ours in q.marginals.items()
        if is_small
        and ours is not None
        and (theirs := exact.marginals.get(label)) is not None
        and not hasattr(ours, "pmf")
    }
    finite = [pair for pair in ratios.items() if 0 < pair[1] < math.inf]
    nats = max(exact.log_evidence - elbo, 0.0)
    found = Divergence(nats, exact.log_evidence, min(finite, key=lambda x: x[1], default=None))
    return check.adding(found, log_evidence=exact.log_evidence, kl_divergence=nats)
