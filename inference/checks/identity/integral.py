"""A wrong integral moves a numerical law's density and evidence alike: the identity holds."""

from ....core.laws.law import Law
from ..check import Finding
from . import findings

# Two rules of quadrature can agree by luck, so the allowance has a floor.
_ERRORS, _FLOOR, _ROUNDING = 10, 1e-3, 1e-9


def compare_integrals(claim: Law, truth: Law | None) -> Finding:
    if truth is None or truth.log_evidence is None or claim.log_evidence is None:
        return findings.IntegralUnchecked()
    difference = abs(claim.log_evidence - truth.log_evidence)
    allowed = max(_ERRORS * (claim.log_evidence_error + truth.log_evidence_error), _FLOOR)
    if difference <= allowed + _ROUNDING * abs(truth.log_evidence):
        return findings.IntegralAgrees(difference)
    return findings.WrongIntegral(claim.log_evidence, truth.log_evidence)
