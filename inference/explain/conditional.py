"""What was found of a full conditional, in words."""

from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.conditional import findings


def words(found: Finding) -> str | None:
    match found:
        case findings.Proportional(settings, points):
            return (
                f"At each of {settings} settings of the other variables, and {points:,} points in "
                "all, the claimed density is proportional to the model's joint density."
            )
        case findings.Given(others):
            return f"The point was {describe_point(others)}." if others else ""
        case findings.TooFewSettings():
            return "Too few points were found at which the model's density is finite."
        case findings.TableSwamped():
            return "Rounding error swamps the model's log density at the points tried."
        case findings.StrayMass(label, low, high, total):
            return (
                f"The model allows {label} only the states {low} to {high}, and the claim gives "
                f"those a probability of {total:.7g}."
            )
        case findings.ImpossibleMode():
            return "The model rules out the claim's most probable state."
        case findings.WrongChances():
            return "The probabilities are not the model's."
        case findings.EntriesDepend(name):
            return (
                f"The claim's probabilities are not the model's when several entries of {name} "
                "change together. If they depend on each other, update them one at a time."
            )
    return None
