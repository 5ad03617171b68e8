"""What was found of two programs, in words."""

from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.ports import findings

HEADLINES = {
    "pass": "The two programs have the same density, up to a constant.",
    "fail": "The two programs have different densities.",
    "inconclusive": "The two programs could not be compared.",
}
_OTHER = {"first": "second", "second": "first"}
_TINY = 1e-4


def words(found: Finding) -> str | None:
    match found:
        case findings.SameDensity(points, constant, resolution):
            return (
                f"At {points} points the first log density minus the second is one constant, "
                f"{constant:.7g}. Near the mode, rounding allows {resolution:.1g}."
            )
        case findings.Differ(size, tolerance, point):
            how = f"at {describe_point(point)} it is off" if point else "near the mode it varies"
            hint = " So small a slip may be a number that was rounded, or data kept in float32."
            return (
                f"The first log density minus the second should be constant, but {how} by "
                f"{size:.3g}, where rounding allows {tolerance:.1g}.{hint * bool(size < _TINY)}"
            )
        case findings.OnlyOneAllows(which, point):
            return (
                f"The supports differ: the {which} program allows {describe_point(point)}, which "
                f"the {_OTHER[which]} rules out."
            )
        case findings.Jacobian(name, times, is_logit, is_summed):
            term = f"log({name} (1 - {name}))" if is_logit else f"log({name})"
            term = f"{abs(times):g} " * (abs(times) != 1) + "sum " * is_summed + term
            return (
                f"The {'first' if times > 0 else 'second'} has {term} more, as when the Jacobian "
                "of a change of variable is in one program only. A density in natural parameters "
                "has none."
            )
        case findings.SinglePrecision(which):
            return f"The {which} keeps about seven digits, as float32 does; that was allowed for."
        case findings.NotANumber(which, point, error):
            cause = f"It raised {error.rstrip('.')}." if error else "Look for NaN in its data."
            return (
                f"The {which} program's log density is not a number at {describe_point(point)}, "
                f"which the {_OTHER[which]} allows. {cause}"
            )
        case findings.TooCoarse(resolution):
            return (
                f"Rounding error alone could move these log densities by {resolution:.2g}, enough "
                "to hide a slip. Compare them in float64, or on fewer rows."
            )
    return None
