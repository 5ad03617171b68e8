"""Check a claimed posterior against a PyMC model, by algebra's identity and by sampling."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pymc as pm
from xarray import DataTree

from ...core.errors import InputError, listing, require_choice, require_count
from ...core.laws.claims import Claim, Marginals, bind_claim, claimed_names
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.identity import check_identity
from ..checks.verdict import Check, Verdict
from ..draws import read_draws
from ..explain.blame import headline, marginals_agree_note
from ..explain.correction import corrected
from ..programs.pymc.natural import Bridge
from .sample import sample
from .verify_draws import judge_draws, left_unchecked, require_rate, sampler_notes

CHECKS = ("identity", "mcmc")
DEFAULT_DRAWS = 1000
# Each run: its length in units of the first, its share of the false-alarm rate, and its settings.
RUNS: tuple[tuple[int, float, dict[str, Any]], ...] = (
    (1, 0.8, {}),
    (3, 0.15, {"tune": 1000, "target_accept": 0.95}),
    (8, 0.05, {"tune": 2000, "target_accept": 0.99}),
)


def verify(
    program: pm.Model,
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
    with in each chain, or your own draws in any form that `verify_draws` takes. A right claim and
    a right sampler fail with probability at most `false_alarm_rate`.
    """
    checks = _validated(checks, draws, log_evidence)
    require_rate(false_alarm_rate)
    seed = recorded_seed(random_seed)
    bridge = Bridge(program)
    exact = _bound(claim, bridge)
    if log_evidence is not None and not (exact.joint and "identity" in checks):
        raise InputError("log_evidence needs the identity check, and so a claim of the joint.")
    own_draws = not (draws is None or isinstance(draws, numbers.Number))
    tree = read_draws(draws, exact.variables) if own_draws else None

    identity, mcmc, notes = None, None, []
    if "identity" in checks and exact.joint:
        evidence = exact.log_evidence if log_evidence is None else float(log_evidence)
        identity = check_identity(bridge, exact, evidence, generator(seed, "identity"))
        identity = corrected(identity, bridge, exact)
    elif "identity" in checks:
        unchecked = "The identity was left unchecked: it needs the joint, and these are marginals."
        if "mcmc" in checks:
            notes.append(unchecked)
        else:
            identity = Check("identity", "inconclusive", unchecked)

    if tree is not None:
        mcmc = judge_draws(tree, exact, false_alarm_rate, generator(seed, "reference"))
    elif "mcmc" in checks:
        settled = identity is not None and identity.status == "fail"
        runs = RUNS[:1] if settled else RUNS
        mcmc, tree = _sampled(program, exact, draws or DEFAULT_DRAWS, runs, false_alarm_rate, seed)
    if tree is not None:
        notes += [*left_unchecked(exact, bridge.variables), *sampler_notes(tree)]
    notes += marginals_agree_note(identity, mcmc, exact)

    made = tuple(check for check in (identity, mcmc) if check is not None)
    return Verdict(
        made, headline(identity, mcmc), tuple(notes), program, claim, tree, seed, exact=exact
    )


def _sampled(
    program: pm.Model,
    claim: Claim,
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
        check = judge_draws(tree, claim, share * false_alarm_rate, rng)
        if check.status != "inconclusive":
            break
    longer = f" This was run {count}; the shorter ones before it were inconclusive." * (count > 1)
    details = {**check.details, "false_alarm_rate": false_alarm_rate, "runs": count}
    return replace(check, message=check.message + longer, details=details), tree


def _bound(claim: Any, bridge: Bridge) -> Claim:
    variables = bridge.variables
    named = claimed_names(claim, variables)
    derived = [each.name for each in bridge.program.deterministics if each.name in named]
    if derived and isinstance(claim, Marginals):
        variables = variables | bridge.deterministics
    elif derived:
        raise InputError(
            f"{derived[0]} is a Deterministic, and a joint claim is about the free variables: "
            f"{listing(variables)}. bz.Marginals can claim it."
        )
    exact = bind_claim(claim, variables, "the model")
    if exact.joint and (absent := [name for name in variables if name not in named]):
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
