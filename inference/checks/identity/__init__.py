"""Bayes' rule as a test: log p(data, x) - log q(x) is one constant just when q is the posterior."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....core.laws.law import Law
from ...programs.program import Program
from ..check import Check, Finding
from . import findings
from .closeup import allow_for_steps
from .comparison import FEWEST_POINTS, Comparison
from .conditioning import ill_conditioned
from .locate import locate
from .points import Probe, choose_probes
from .supports import support_fault
from .tolerance import POWERLESS

_ROWWISE_POINTS = {"posterior": 8, "tails": 4, "prior": 2}


def check_identity(
    program: Program, claim: Law, log_evidence: float | None, rng: np.random.Generator
) -> Check:
    if not claim.claims_dependence:
        return Check("identity", (findings.NeedsTheJoint(),))
    probes = choose_probes(program, claim, rng)
    comparison = Comparison(program, claim, probes, rng)
    check = judge(comparison, log_evidence, rng)
    if check.status != "pass" or (form := program.by_rows()) is None:
        return check

    # The collapsed form shares its statistics with the closed form, so the rows get a say too.
    if _differs(form.as_made, comparison):
        return check.adding(findings.RowsNotUsed())
    few = _few(probes, comparison)
    by_rows = judge(Comparison(form.rowwise, claim, few, rng), comparison.constant, rng)
    rows = form.rowwise.rows
    if by_rows.status == "pass":
        return check.adding(findings.RowsAgree(rows), rows=rows)
    kind = findings.RowsDisagree if by_rows.fault else findings.RowsSettleNothing
    return replace(by_rows, findings=(kind(rows), *by_rows.findings)).adding(rows=rows)


def judge(comparison: Comparison, log_evidence: float | None, rng: np.random.Generator) -> Check:
    found = _conclude(comparison, log_evidence)
    is_constant = found.fault in (None, "evidence") and comparison.agrees
    if found.fault == "density" or isinstance(found, findings.TooNarrow | findings.Undefined):
        found = ill_conditioned(comparison, rng) or found
    place = locate(comparison) if found.fault == "density" else None
    figures = {
        "log_evidence": comparison.constant if is_constant else math.nan,
        "claimed_log_evidence": math.nan if log_evidence is None else log_evidence,
        "spread": comparison.spread,
        "tolerance": comparison.resolution,
    }
    details = {name: value if math.isfinite(value) else None for name, value in figures.items()}
    points = int(comparison.compared.sum())
    check = Check("identity", (found,), {"points": points, **details}, comparison.table())
    return check.adding(place, variables=list(place.variables)) if place else check


def _conclude(comparison: Comparison, log_evidence: float | None) -> Finding:
    steps = allow_for_steps(comparison)
    low, high = comparison.allowed_constants
    constant, spread, resolution = comparison.constant, comparison.spread, comparison.resolution
    if steps:
        return findings.Uneven(steps)
    if fault := support_fault(comparison):
        return fault
    if comparison.varies and spread > 2 * resolution:
        return findings.Varies(spread, resolution)
    if low > high:
        at = comparison.worst_first[0]
        departure = comparison.gap[at] - constant
        return findings.Departs(comparison.points[at], departure, comparison.tolerance[at])
    if (point := comparison.undefined()) or comparison.compared.sum() < FEWEST_POINTS:
        return findings.Undefined(point, comparison.program.error_at(point) if point else None)
    if log_evidence is not None and not low <= log_evidence <= high:
        # Measuring the rounding in the constant costs time, so it waits until it could matter.
        typical = comparison.points[comparison.typical.argmax()]
        leeway = comparison.program.constant_rounding(typical) + spread
        leeway += 10 * comparison.claim.log_evidence_error
        if not low - leeway <= log_evidence <= high + leeway:
            return findings.WrongEvidence(log_evidence, constant)
    if resolution > POWERLESS:
        return findings.Swamped(resolution)
    regions = comparison.regions[comparison.compared]
    kinds, is_evidence = tuple(dict.fromkeys(regions)), log_evidence is not None
    return findings.Constant(len(regions), kinds, constant, is_evidence, spread, resolution)


def _few(probes: Sequence[Probe], comparison: Comparison) -> list[Probe]:
    """Each point costs a pass over all the rows."""
    return [
        probes[at]
        for region, count in _ROWWISE_POINTS.items()
        for at in np.flatnonzero(comparison.compared & (comparison.regions == region))[:count]
    ]


def _differs(as_made: Program, comparison: Comparison) -> bool:
    return list(as_made.variables) != list(comparison.program.variables) or any(
        abs(as_made.log_density(comparison.points[at]) - comparison.log_model[at])
        > comparison.tolerance[at]
        for at in np.flatnonzero(comparison.typical)[:2]
    )
