"""What was found of marginals that could be checked exactly, in words."""

from ...core.errors import counted, listing
from ..checks.check import Finding
from ..checks.conditional.findings import Collapses
from ..checks.marginals import MarginalDiffers, MarginalsAgree

COLLAPSED = "The collapsed step for {} matches the model."


def words(found: Finding) -> str | None:
    match found:
        case MarginalsAgree(count, gap, allowed):
            return (
                f"Against the posterior that solve finds, the cdf of {counted(count, 'marginal')} "
                f"is off by at most {gap:.1g}, where the numerical error allows {allowed:.1g}."
            )
        case MarginalDiffers(label, at, claimed, true, allowed, others):
            return (
                f"The claim gives P({label} ≤ {at:.6g}) = {claimed:.7g}, and the posterior that "
                f"solve finds gives {true:.7g}, to within {allowed:.1g}."
            ) + f" {counted(others, 'other marginal')} differ{'s' * (others == 1)} too." * (
                others > 0
            )
        case Collapses(ignored, True):
            return (
                f"The step is not the full conditional: it integrates out {listing(ignored)}. That "
                "is valid if a sampler draws those afresh before any other step uses them."
            )
        case Collapses(ignored, False):
            return f"Nor is it the collapsed step that integrates out {listing(ignored)}."
    return None
