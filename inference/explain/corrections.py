"""What a wrong claim should have said: "you claimed ...; the model implies ..."."""

from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.conditional.findings import WrongChance
from ..exact.corrections import WrongDistribution


def words(found: Finding) -> str | None:
    match found:
        case WrongChance(label, state, claimed, implied):
            digits = 7 if abs(claimed - implied) > 1e-6 * implied else 12
            return (
                f"For P({label} = {state}), you claimed {claimed:.{digits}g}; "
                f"the model implies {implied:.{digits}g}."
            )
        case WrongDistribution(subject, given):
            subject += f" given {describe_point(given)}" if given else ""
            if texts := found.claimed and found.claimed.contrast(found.implied):
                return "For {}, you claimed {}; the model implies {}.".format(subject, *texts)
            return f"For {subject}, the model implies {found.implied}."
    return None
