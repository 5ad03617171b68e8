"""Check a claimed posterior against a PyMC model, by algebra's identity and by sampling."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

from xarray import DataTree

from ...core.errors import InputError, listing, require_choice, require_count, require_rate
from ...core.laws.claims import Marginals, bind_claim, claimed_names
from ...core.laws.law import Law
from ...core.system.exclusive import exclusive
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.check import Check
from ..checks.draws import check_draws
from ..checks.draws.findings import SampledLonger
from ..checks.identity import check_identity
from ..checks.verdict import Verdict
from ..draws import bind_draws, read_for
from ..exact.corrections import corrected
from ..explain import explained, verdicts
from ..programs import as_program
from ..programs.program import Program
from .sample import sample

CHECKS = ("identity", "mcmc")
DEFAULT_DRAWS = 1000
# Each run: its length in units of the first, its share of the false-alarm rate, and its settings.
RUNS: tuple[tuple[int, float, dict[str, Any]], ...] = (
    (1, 0.8, {}),
    (3, 0.15, {"tune": 1000, "target_accept": 0.95}),
    (8, 0.05, {"tune": 2000, "target_accept": 0.99}),
)


@exclusive
def verify(
    program: Any,
    claim: Any,
    *,
    checks: Sequence[str] = CHECKS,
    draws: Any = None,
    log_evidence: float | None = None,
    false_alarm_rate: float = 0.001,
    random_seed: Seed = None,
) -> Verdict:
    """Judge whether `claim` is the posterior of the PyMC model `program`.

    A claim is a fitted posterior; a dict from variable name to a frozen SciPy distribution (a list
    of them for a batch) or to a function of earlier variables that returns one; or `Marginals`.

    The "identity" check compares the two log densities, and `log_evidence` with their difference;
    a fitted posterior brings its own. The "mcmc" check samples the model and compares the draws
    with the claim, sampling longer if they are too poor to judge. `draws` is the number to start
    with in each chain, or your own draws in any form that `read_draws` takes. A right claim and
    a right sampler fail with probability at most `false_alarm_rate`.
    """
    # Bind: names, shapes, labels and supports are agreed once.
    checks = _validated(checks, draws, log_evidence)
    require_rate(false_alarm_rate)
    seed = recorded_seed(random_seed)
    density = as_program(program)
    exact = _bound(claim, density)
    if log_evidence is not None and not (exact.claims_dependence and "identity" in checks):
        raise InputError("log_evidence needs the identity check, and so a claim of the joint.")
    own_draws = not (draws is None or isinstance(draws, numbers.Number))
    tree = read_for(draws, {**density.variables, **exact.variables}) if own_draws else None

    # Check.
    identity = mcmc = None
    if "identity" in checks:
        evidence = exact.log_evidence if log_evidence is None else float(log_evidence)
        identity = check_identity(density, exact, evidence, generator(seed, "identity"))
        identity = corrected(identity, density, exact)
    if tree is not None:
        bound = bind_draws(tree, exact.variables.values())
        mcmc = check_draws(bound, exact, false_alarm_rate, generator(seed, "reference"))
    elif "mcmc" in checks:
        runs = RUNS[:1] if identity and identity.fault else RUNS
        mcmc, tree = _sampled(program, exact, draws or DEFAULT_DRAWS, runs, false_alarm_rate, seed)

    # Explain.
    notes = []
    if identity and mcmc and not exact.claims_dependence:
        notes.append(explained(identity).message)
        identity = None
    if tree is not None:
        notes += verdicts.notes_on_draws(tree, exact, density.variables)
    notes += verdicts.marginals_agree_note(identity, mcmc, exact)
    made = tuple(explained(check) for check in (identity, mcmc) if check)
    headline = verdicts.headline(identity, mcmc)
    return Verdict(made, headline, tuple(notes), program, claim, tree, seed, exact=exact)


def _sampled(
    program: Any,
    claim: Law,
    draws: int,
    runs: Sequence[tuple[int, float, dict[str, Any]]],
    false_alarm_rate: float,
    seed: int,
) -> tuple[Check, DataTree]:
    """Only "inconclusive" earns another run, and the runs' shares add up to the one rate."""
    count = 0
    for count, (multiple, share, settings) in enumerate(runs, start=1):
        rng = generator(seed, f"run {count}")
        tree = sample(program, multiple * draws, random_seed=rng, **settings)
        bound = bind_draws(tree, claim.variables.values())
        check = check_draws(bound, claim, share * false_alarm_rate, rng)
        if check.status != "inconclusive":
            break
    longer = [SampledLonger(count)] * (count > 1)
    return check.adding(*longer, false_alarm_rate=false_alarm_rate, runs=count), tree


def _bound(claim: Any, density: Program) -> Law:
    variables = density.variables
    named = claimed_names(claim, variables)
    others = [name for name in named if name not in variables]
    derived = [name for name in others if name in density.deterministics]
    if derived and isinstance(claim, Marginals):
        variables = {**variables, **density.deterministics}
    elif derived:
        raise InputError(
            f"{derived[0]} is a Deterministic, and a joint claim is about the free variables: "
            f"{listing(variables)}. bz.Marginals can claim it."
        )
    exact = bind_claim(claim, variables, "the model")
    if exact.claims_dependence and (absent := [name for name in variables if name not in named]):
        raise InputError(
            f"The claim has no distribution for {listing(absent)}. A dict is the joint "
            "distribution of all the free variables; to claim only some, use bz.Marginals({...})."
        )
    return exact


def _validated(checks: Sequence[str], draws: Any, log_evidence: object) -> tuple[str, ...]:
    checks = (checks,) if isinstance(checks, str) else tuple(checks or ())
    if not checks:
        raise InputError(f"checks is empty. Choose from {listing(CHECKS)}.")
    for name in checks:
        require_choice("check", name, CHECKS)
    if isinstance(draws, numbers.Number):
        require_count("draws", draws)
    elif draws is not None and "mcmc" not in checks:
        raise InputError('Draws are judged by the "mcmc" check, which checks leaves out.')
    if log_evidence is not None and not (
        isinstance(log_evidence, numbers.Real) and math.isfinite(log_evidence)
    ):
        raise InputError(f"log_evidence must be a finite number, not {log_evidence!r}.")
    return checks
