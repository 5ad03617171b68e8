"""Check a claimed posterior against a program, by Bayes' identity and by sampling."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from xarray import DataTree

from ...core.errors import InputError, listing, require_choice, require_count, require_rate
from ...core.laws.claims.examples import example_of
from ...core.system.exclusive import exclusive
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.check import Check
from ..checks.draws import check_draws
from ..checks.identity import check_identity
from ..checks.verdict import Verdict
from ..draws import bind_draws, read_for
from ..exact.corrections import corrected
from ..explain import explained, verdicts
from ..programs import as_program, is_program, is_pymc
from .binding import bind_to_program
from .formulas import right_formulas
from .known import check_marginals_exactly, with_integral_checked
from .runs import sample_and_judge
from .verify_port import verify_port
from .verify_sampler import examples_in, is_exact_sample, verify_sampler

CHECKS = ("identity", "mcmc")


@exclusive
def verify(
    program: Any,
    claim: Any = None,
    *,
    checks: Sequence[str] = CHECKS,
    draws: Any = None,
    log_evidence: float | None = None,
    false_alarm_rate: float = 0.001,
    random_seed: Seed = None,
) -> Verdict:
    """Judge whether `claim` is the posterior of `program`, or with no claim whether `draws` are.

    A program is a PyMC model, a `LogDensity` or what `from_numpyro` returns.

    A claim is a fitted posterior; a dict from variable name to a frozen SciPy distribution (a list
    of them for a batch) or to a function of earlier variables that returns one; or `Marginals`.
    A second program in its place is compared with the first: is it the same density?

    The "identity" check compares the two log densities, and `log_evidence` with their difference;
    a fitted posterior brings its own. The "mcmc" check samples the model and compares the draws
    with the claim, sampling longer if they are too poor to judge. `draws` is the number to start
    with in each chain, or your own draws in any form that `read_draws` takes. A right claim and
    a right sampler fail with probability at most `false_alarm_rate`. The "marginals" check compares
    each cdf with that from `solve`; it is added to the identity for `Marginals`, where it is cheap.
    """
    # Bind: names, shapes, labels and supports are agreed once.
    checks = _validated(checks, draws, log_evidence)
    require_rate(false_alarm_rate)
    seed = recorded_seed(random_seed)
    count, draws = (int(draws), None) if isinstance(draws, numbers.Integral) else (None, draws)
    if claim is None:
        if log_evidence is not None or "mcmc" not in checks:
            raise InputError("The identity check, and log_evidence with it, needs a claim.")
        return verify_sampler(program, draws, count, false_alarm_rate, seed)
    if is_program(claim):
        if count or draws is not None or log_evidence is not None or "identity" not in checks:
            raise InputError(
                "Of two programs only the densities are compared: no draws or evidence."
            )
        return verify_port(program, claim, seed)
    density = as_program(program, lambda: example_of(claim) | examples_in(draws))
    density, exact = bind_to_program(claim, density)
    if log_evidence is not None and not (exact.claims_dependence and "identity" in checks):
        raise InputError("log_evidence needs the identity check, and so a claim of the joint.")
    tree = None if draws is None else read_for(draws, {**density.variables, **exact.variables})
    notes = []
    if is_exact_sample(tree) and exact.is_read_off_a_program:
        tree, notes = None, [verdicts.OWN_DRAWS]

    # Check.
    def judge(tree: DataTree, rate: float, rng: np.random.Generator) -> list[Check]:
        return [check_draws(bind_draws(tree, exact.variables.values()), exact, rate, rng)]

    identity = marginals = mcmc = None
    if "marginals" in checks or ("identity" in checks and not exact.claims_dependence):
        marginals = check_marginals_exactly(density, exact)
        if marginals is None and "marginals" in checks:
            raise InputError("The marginals check needs a model that bz.solve answers quickly.")
    if "identity" in checks:
        evidence = exact.log_evidence if log_evidence is None else float(log_evidence)
        identity = check_identity(density, exact, evidence, generator(seed, "identity"))
        identity = with_integral_checked(corrected(identity, density, exact), density, exact)
    if tree is not None:
        (mcmc,) = judge(tree, false_alarm_rate, generator(seed, "reference"))
    elif "mcmc" in checks:
        sampled = program if is_pymc(program) else density
        patient = not any(check and check.fault for check in (identity, marginals))
        (mcmc,), tree = sample_and_judge(sampled, judge, count, false_alarm_rate, seed, patient)

    # Explain.
    if identity and (mcmc or "marginals" in checks) and not exact.claims_dependence:
        notes.append(explained(identity).message)
        identity = None
    if tree is not None:
        notes += verdicts.notes_on_draws(tree, exact, density.variables)
    notes += verdicts.marginals_agree_note(identity, mcmc, exact)
    if identity and identity.fault:
        notes += right_formulas(density)
    made = tuple(explained(check) for check in (identity, marginals, mcmc) if check)
    headline = verdicts.headline(
        marginals if marginals and (marginals.fault or not identity) else identity, mcmc
    )
    return Verdict(made, headline, tuple(notes), program, claim, tree, seed, exact=exact)


def _validated(checks: Sequence[str], draws: Any, log_evidence: object) -> tuple[str, ...]:
    checks = (checks,) if isinstance(checks, str) else tuple(checks or ())
    if not checks:
        raise InputError(f"checks is empty. Choose from {listing(CHECKS)}.")
    for name in checks:
        require_choice("check", name, (*CHECKS, "marginals"))
    if isinstance(draws, numbers.Number):
        require_count("draws", draws)
    elif draws is not None and "mcmc" not in checks:
        raise InputError('Draws are judged by the "mcmc" check, which checks leaves out.')
    if log_evidence is not None and not (
        isinstance(log_evidence, numbers.Real) and math.isfinite(log_evidence)
    ):
        raise InputError(f"log_evidence must be a finite number, not {log_evidence!r}.")
    return checks
