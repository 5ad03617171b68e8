"""The identity's findings in words."""

from ...core.errors import listing
from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.identity import findings

_TINY, _MOST_VARIABLES = 1e-4, 5
_NOT_CONSTANT = "The model's log density minus the claim's should be constant, but"
_ROWS = "the row-wise likelihood of all {:,} rows, summed over chunks"


def words(found: Finding) -> str | None:
    match found:
        case findings.Constant():
            meaning = ", the claimed log evidence" * found.is_claimed_evidence
            return (
                f"At {found.points} points ({', '.join(found.regions)}) the model's log density "
                f"minus the claim's is one constant, {found.constant:.10g}{meaning}. Over the "
                f"posterior it varies by {found.spread:.1g}, where rounding allows "
                f"{found.resolution:.1g}."
            )
        case findings.TooWide(point, True):
            return (
                f"The model rules out every point tried, such as {describe_point(point)}. "
                "Check that it allows the observed data."
            )
        case findings.TooWide(point):
            reason = f"it allows {describe_point(point)}, which the model rules out"
            return f"The claim's support is too wide: {reason}."
        case findings.TooNarrow(point):
            reason = f"it rules out {describe_point(point)}, which the model allows"
            return f"The claim's support is too narrow: {reason}."
        case findings.Varies(spread, resolution):
            hint = " So small a slip may be a number that was rounded, or summed in float32."
            return (
                f"{_NOT_CONSTANT} over the claimed posterior it varies by {spread:.3g}, where "
                f"rounding allows {resolution:.1g}.{hint * bool(spread < _TINY)}"
            )
        case findings.Departs(point, departure, tolerance):
            return (
                f"{_NOT_CONSTANT} at {describe_point(point)} it is off by {departure:.3g}, where "
                f"rounding allows {tolerance:.1g}."
            )
        case findings.Located():
            return f"The difference lies in {place_in_words(found)}."
        case findings.WrongEvidence(claimed, implied):
            return (
                f"The density is right, but the log evidence is not: you claimed {claimed:.10g}; "
                f"the model implies {implied:.10g}, a difference of {implied - claimed:.6g}."
            )
        case findings.IntegralAgrees(difference):
            return f"The claim's numerical integral is within {difference:.1g} of solve's, in logs."
        case findings.IntegralUnchecked():
            return "That does not test the claim's numerical integral, which only draws can here."
        case findings.WrongIntegral(claimed, solved):
            return (
                f"But the claim is not normalised: its integral gives a log evidence of "
                f"{claimed:.8g}, and solving the model gives {solved:.8g}."
            )
        case findings.Undefined(where, error) if where and error:
            return (
                f"The model's log density could not be computed at {describe_point(where)}, which "
                f"says nothing against the claim. It raised {error.rstrip('.')}."
            )
        case findings.Uneven(steps):
            return (
                f"Over the posterior, the model's own log density moves in steps that explain the "
                f"difference of {steps:.1g}, as log(1 - p) does for p near 1, or a sum in float32. "
                "Write it in a form that keeps its digits."
            )
        case findings.IllConditioned(variables, condition):
            return (
                f"The claimed covariance of {listing(variables)} is nearly singular (condition "
                f"number {condition:.0e}), and rounding in that matrix could explain all that "
                "differs, which is in its thinnest directions. Add more jitter to the model and "
                "the claim alike, such as 1e-6."
            )
        case findings.Undefined(where):
            return (
                f"At {describe_point(where) if where else 'nearly every point tried'}, the model's "
                "or the claim's log density is not a finite number, so the two could not be "
                "compared. Look for NaN in the data and the parameters."
            )
        case findings.Swamped(resolution):
            return (
                f"Rounding error alone could move these log densities by {resolution:.2g}, enough "
                "to hide a wrong claim. Centre and rescale the data, and try again."
            )
        case findings.NeedsTheJoint():
            return "The identity was left unchecked: it needs the joint, and these are marginals."
        case findings.RowsNotUsed():
            return "The collapsed program was changed after it was made, so its rows were not used."
        case findings.RowsAgree(rows):
            return f"The program is collapsed; the same holds for {_ROWS.format(rows)}."
        case findings.RowsDisagree(rows) | findings.RowsSettleNothing(rows):
            return f"The claim matches the collapsed program. Against {_ROWS.format(rows)}:"
    return None


def place_in_words(place: findings.Located) -> str:
    parts = [
        f"{name} (most in {', '.join(place.entries[name])})" if name in place.entries else name
        for name in place.variables[:_MOST_VARIABLES]
    ]
    if more := len(place.variables) - len(parts):
        parts.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
