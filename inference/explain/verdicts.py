"""A verdict's headline, which says who is at fault, and its notes."""

from collections.abc import Iterable, Sequence

from xarray import DataTree

from ...core.errors import listing
from ...core.laws.claims.factorised import Factorised
from ...core.laws.law import Law
from ..checks.check import Check, worst
from ..checks.draws.dependence import GROUP_SIZE
from ..draws import variables_in
from ..programs.program import Program

OWN_DRAWS = (
    'The draws given were made from this very answer, by method="exact". They were set aside, '
    "and the model was sampled by MCMC."
)
CONDITIONAL = {
    "pass": "The full conditional of {} matches the model.",
    "fail": "The full conditional of {} does not match the model.",
    "inconclusive": "The full conditional of {} could not be compared with the model.",
}
CALIBRATION = {
    "pass": "The sampler is calibrated: the truth ranks uniformly among its draws.",
    "fail": "The sampler's draws are not the posterior of the model that simulated the data.",
    "inconclusive": "These simulations cannot show that the sampler is calibrated.",
}
_DRAWS = {
    "pass": "The draws agree with the claimed posterior.",
    "fail": "The draws do not follow the claimed posterior: the sampler is wrong, or the claim is.",
    "inconclusive": "These draws can neither confirm nor refute the claimed posterior.",
}
_DERIVATION_FAULTS = {
    "evidence": "The posterior is right, but the claimed evidence does not match the model.",
    "integral": "The claim's density has the model's shape, but its numerical integral is wrong.",
    "rows": "The derivation does not match the model: the sufficient statistics are not the rows'.",
}


def headline(identity: Check | None, mcmc: Check | None) -> str:
    if identity is not None and (fault := identity.fault):
        return _DERIVATION_FAULTS.get(fault, "The derivation does not match the model.")
    if identity is not None and identity.status == "pass":
        return {
            None: "The derivation matches the model.",
            "pass": "The derivation matches the model, and the draws agree with both.",
            "fail": "The sampler is at fault: the claim is the model's posterior, and the draws "
            "do not follow it.",
            "inconclusive": "The derivation matches the model, but the draws settle nothing.",
        }[None if mcmc is None else mcmc.status]
    if mcmc is None:
        return "The identity could not tell whether the derivation matches the model."
    if identity is not None and mcmc.status == "pass":
        return "The draws agree with the claim, but the identity could not be checked."
    if mcmc.fault == "chains":  # Without the identity, nothing else shows whose the fault is.
        return "The sampler is at fault: its chains do not behave like draws from the posterior."
    return _DRAWS[mcmc.status]


def notes_on_draws(draws: DataTree, claim: Law, present: Iterable[str]) -> list[str]:
    notes = []
    labels = [label for each in claim.variables.values() for label in each.labels]
    entries = [label for label in labels if label in claim.unclaimed]
    if unclaimed := [name for name in present if name not in claim.variables] + entries:
        notes.append(f"Left unchecked, as the claim says nothing of them: {listing(unclaimed)}.")
    if len(claim.dependent_sets()) > 1:
        notes.append("Only marginals were claimed, so the variables' dependence is unchecked.")
    if max(map(len, claim.dependent_sets())) > GROUP_SIZE:
        notes.append(f"Dependence was compared within runs of up to {GROUP_SIZE} adjacent scalars.")
    return notes + _own_note(draws)


def telling(balance: Check, exactly: Check) -> list[Check]:
    """The exact posterior is a second witness. Its stricter demands on R-hat decide nothing."""
    return [balance] if exactly.status == "inconclusive" else [balance, exactly]


def sampler_headline(checks: Sequence[Check], is_ours: bool) -> str:
    return {
        "pass": "The draws agree with the model's posterior.",
        "fail": "The draws do not follow the model's posterior."
        + " They are our own sampler's, so the model is hard to sample, and need not be wrong."
        * is_ours,
        "inconclusive": "These draws can be neither accepted nor rejected.",
    }[worst({check.status for check in checks})]


def notes_on_sampler(draws: DataTree, program: Program, truth: Law | None) -> list[str]:
    notes = []
    if others := [name for name in variables_in(draws) if name not in program.variables]:
        notes.append(f"Left unchecked, as they are not unknowns of the model: {listing(others)}.")
    if truth is not None:
        notes.append("The posterior could be found without sampling, and served as the claim.")
    return notes + _own_note(draws)


def _own_note(draws: DataTree) -> list[str]:
    return [str(draws.attrs["note"])] if "note" in draws.attrs else []


def marginals_agree_note(identity: Check | None, mcmc: Check | None, claim: Law) -> list[str]:
    if identity is None or mcmc is None or identity.fault not in ("density", "support"):
        return []
    if mcmc.status != "pass" and mcmc.fault != "dependence":
        return []
    note = "The claim's marginals agree with the draws."
    if isinstance(claim, Factorised) and len(claim.marginals) > 1:
        note += (
            " A dict claims the joint distribution, with entries independent unless a function "
            "links them. If you meant only the marginals, pass bz.Marginals({...})."
        )
    if mcmc.status == "pass":
        note += " The identity sees slips far smaller than any that draws can."
    return [note]
