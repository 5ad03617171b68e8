"""What was found of a mean field, in words."""

from ...core.errors import counted
from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.mean_field import findings
from ..exact.optimal_factors import Divergence, OptimalFactor

HEADLINES = {
    "pass": "Each factor is the optimum given the others: a mean-field fixed point.",
    "fail": "This is not a mean-field fixed point: an update is wrong, or has not converged.",
    "inconclusive": "The factors could not be shown to be optimal.",
}
_NARROWEST = " The sd of {} is {:.0%} of the posterior's."
_MOST_NAMED, _DIGITS = 3, 4


def words(found: Finding) -> str | None:
    match found:
        case findings.Optimal(factors, resolution):
            count = counted(factors, "factor")
            return f"Of {count}, none is over {resolution:.1g} sds from its optimum."
        case findings.NotOptimal(off):
            named = ", ".join(f"q({name}) by {sds:.2g} sds" for name, sds, _ in off[:_MOST_NAMED])
            return f"Off the optimum: {named}{', and others' * (len(off) > _MOST_NAMED)}."
        case OptimalFactor(subject, claimed, implied):
            if implied is None:
                return f"The optimum of q({subject}) is in no family that derive knows."
            yours = f"you claimed {claimed.text(_DIGITS)}; " if claimed else ""
            return f"For {subject}, {yours}the other factors imply {implied.text(_DIGITS)}."
        case findings.OutsideSupport(point):
            return (
                f"The factors give probability to {describe_point(point)}, which the model rules "
                "out, so the ELBO is -inf."
            )
        case findings.Undefined(point):
            return f"The model's log density is not a finite number at {describe_point(point)}."
        case findings.TooNoisy(name, resolution):
            return (
                f"The expectations behind q({name}) vary too much, and place its optimum only to "
                f"{resolution:.2g} sds. They may not exist."
            )
        case findings.Elbo(value, error):
            return f"The ELBO is {value:.7g}, with a Monte Carlo error of {error:.1g}."
        case Divergence(nats, log_evidence, narrowest):
            said = (
                f"The log evidence is {log_evidence:.7g}, so KL(q, posterior) is {nats:.3g} nats."
            )
            return said + (_NARROWEST.format(*narrowest) if narrowest else "")
    return None
