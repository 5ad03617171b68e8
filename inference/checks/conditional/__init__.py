"""Check one step of a Gibbs sampler: a full conditional is proportional to the joint density."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....core.errors import InputError
from ....core.laws.law import Law
from ....core.variables import Values, describe_point
from ...programs.held import Held
from ..check import Check
from ..identity import check_identity
from .findings import Proportional, TooFewSettings
from .settings import scattered_settings, usable
from .step import Step
from .tables import check_table

_SETTINGS, _FEWEST_SETTINGS = 6, 4


class Trial(NamedTuple):
    """The claim at one setting of the other variables."""

    held: Held
    claim: Law
    check: Check


def check_conditional(
    step: Step, sampled: Callable[[], Iterable[Values]], rng: np.random.Generator
) -> tuple[Check, Trial | None]:
    """With the trial that failed, if any.

    `sampled` gives points of a short MCMC run, for when underflow swamps the scattered ones.
    """
    found = list(_trials(step, scattered_settings(step.program, rng), rng, may_underflow=True))
    trials = [trial for trial in found if trial]
    passes = sum(trial.check.status == "pass" for trial in trials)
    has_failed = bool(trials and trials[-1].check.fault)
    if not has_failed and (passes < _FEWEST_SETTINGS or len(trials) < len(found)):
        settings = usable(step.program, sampled())
        trials += filter(None, _trials(step, settings, rng, may_underflow=False))

    if trials and trials[-1].check.fault:
        return replace(trials[-1].check, name="conditional", details={}), trials[-1]
    passed = [trial.check for trial in trials if trial.check.status == "pass"]
    if len(passed) < _FEWEST_SETTINGS:
        doubts = (trial.check.findings for trial in trials if trial.check.status != "pass")
        return Check("conditional", next(doubts, (TooFewSettings(),))), None
    points = sum(check.details["points"] for check in passed)
    details = {"settings": len(passed), "points": points}
    return Check("conditional", (Proportional(len(passed), points),), details), None


def _trials(
    step: Step, settings: Iterable[Values], rng: np.random.Generator, may_underflow: bool
) -> Iterator[Trial | None]:
    """Up to the first that fails. None stands for a failure that is put down to underflow."""
    passes = 0
    for setting in settings:
        held = Held(step.program, step.names, setting)
        try:
            claim = step.claim_at(held)
            check = check_table(held, claim, rng) or check_identity(held, claim, None, rng)
        except InputError as error:
            if may_underflow and (step.underflowed or _is_singular(error.__cause__)):
                continue
            others = step.others(setting)
            place = f" The point was {describe_point(others)}." if others else ""
            raise InputError(f"{error}{place}") from error
        # Far from the posterior, a right formula such as exp(-d²) / sum may underflow.
        if check.fault and step.underflowed and may_underflow:
            yield None
            continue
        yield Trial(held, claim, check)
        passes += check.status == "pass"
        if check.fault or passes == _SETTINGS:
            return


def _is_singular(error: BaseException | None) -> bool:
    """SciPy refuses a matrix whose eigenvalues span ten decades, as scattered scales may."""
    return isinstance(error, np.linalg.LinAlgError) or "positive semidefinite" in str(error)
