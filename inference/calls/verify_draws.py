"""Check any sampler's draws against a known posterior, with no PyMC."""

import numbers
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from xarray import DataTree

from ...core.errors import InputError, listing
from ...core.laws.claims import Claim, bind_claim, declared_variables
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.draws import check_draws
from ..checks.draws.dependence import GROUP_SIZE
from ..checks.verdict import Check, Verdict
from ..draws import arrays_of, divergences_in, read_draws, variables_in

_HEADLINES = {
    "pass": "The draws agree with the claimed posterior.",
    "fail": "The draws do not follow the claimed posterior: the sampler is wrong, or the claim is.",
    "inconclusive": "These draws can neither confirm nor refute the claimed posterior.",
}


def verify_draws(
    draws: Any, claim: Any, *, false_alarm_rate: float = 0.001, random_seed: Seed = 0
) -> Verdict:
    """Judge whether draws come from the claimed posterior.

    `draws` is a dict of arrays[chain, draw, ...], a DataTree, a netCDF file, or a table (such as
    a CSV file) with the columns chain and draw. `claim` is a fitted posterior, a dict of frozen
    SciPy distributions and functions that return them, or `Marginals`. Right draws fail with
    probability at most `false_alarm_rate`. `random_seed` is for the exact draws that they are
    compared with; by default the same draws always get the same verdict.
    """
    require_rate(false_alarm_rate)
    seed = recorded_seed(random_seed)
    declared = declared_variables(claim)
    tree = read_draws(draws, declared)
    found = variables_in(tree)
    labelled = {
        name: declared[name] if name in declared and declared[name].shape == each.shape else each
        for name, each in found.items()
    }
    exact = bind_claim(claim, labelled, "the draws")
    check = judge_draws(tree, exact, false_alarm_rate, generator(seed, "reference"))
    return Verdict(
        (check,),
        draws_headline(check),
        (*left_unchecked(exact, found), *sampler_notes(tree)),
        claim=claim,
        draws=tree,
        random_seed=seed,
        exact=exact,
    )


def judge_draws(
    draws: DataTree, claim: Claim, false_alarm_rate: float, rng: np.random.Generator
) -> Check:
    arrays = arrays_of(draws, claim.variables.values())
    check = check_draws(arrays, divergences_in(draws), claim, false_alarm_rate, rng)
    return replace(check, details={**check.details, "false_alarm_rate": false_alarm_rate})


def draws_headline(check: Check) -> str:
    """Without the identity, only broken chains show on which side the fault lies."""
    if check.details["fault"] == "chains":
        return "The sampler is at fault: its chains do not behave like draws from the posterior."
    return _HEADLINES[check.status]


def left_unchecked(claim: Claim, present: Iterable[str]) -> list[str]:
    notes = []
    if unclaimed := [name for name in present if name not in claim.variables]:
        notes.append(f"Left unchecked, as the claim says nothing of them: {listing(unclaimed)}.")
    if len(claim.dependent_sets()) > 1:
        notes.append("Only marginals were claimed, so the variables' dependence is unchecked.")
    sizes = [sum(claim.variables[name].size for name in names) for names in claim.dependent_sets()]
    if max(sizes, default=0) > GROUP_SIZE:
        notes.append(f"Dependence was compared within runs of up to {GROUP_SIZE} adjacent scalars.")
    return notes


def sampler_notes(draws: DataTree) -> list[str]:
    return [str(draws.attrs["note"])] if "note" in draws.attrs else []


def require_rate(rate: object) -> None:
    if not isinstance(rate, numbers.Real) or not 0 < float(rate) < 1:
        raise InputError(f"false_alarm_rate must lie between 0 and 1, such as 0.001, not {rate!r}.")
