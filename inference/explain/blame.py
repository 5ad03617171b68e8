"""Who is at fault: the derivation or the sampler."""

from ...core.laws.claims import Claim
from ...core.laws.claims.factorised import Factorised
from ..calls.verify_draws import draws_headline
from ..checks.verdict import Check

_DERIVATION_FAULTS = {
    "evidence": "The posterior is right, but the claimed evidence does not match the model.",
    "rows": "The derivation does not match the model: the sufficient statistics are not the rows'.",
}


def headline(identity: Check | None, mcmc: Check | None) -> str:
    if identity is not None and identity.status == "fail":
        fault = identity.details["fault"]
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
    return draws_headline(mcmc)


def marginals_agree_note(identity: Check | None, mcmc: Check | None, claim: Claim) -> list[str]:
    if (
        identity is None
        or mcmc is None
        or identity.details.get("fault") not in ("density", "support")
    ):
        return []
    if mcmc.status != "pass" and mcmc.details["fault"] != "dependence":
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
