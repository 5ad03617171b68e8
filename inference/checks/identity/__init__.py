"""Bayes' rule as a test: log p(data, x) - log q(x) is one constant just when q is the posterior."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....core.laws.claims import Claim
from ....core.model import Origin
from ....core.variables import Values, describe_point
from ...programs.pymc.natural import OUTSIDE, Bridge, Evaluation
from ...programs.pymc.rowwise import RowwiseDensity
from ..verdict import Check, Status
from .comparison import FEWEST_POINTS, Comparison
from .points import Probe, choose_probes
from .tolerance import POWERLESS

_ROWWISE_POINTS = {"posterior": 8, "tails": 4, "prior": 2}
_TINY = 1e-4


def check_identity(
    bridge: Bridge, claim: Claim, log_evidence: float | None, rng: np.random.Generator
) -> Check:
    """`details["fault"]` of a failure is "support", "density", "evidence" or "rows"."""
    probes = choose_probes(bridge, claim, rng)
    comparison = Comparison(partial(_evaluate, bridge), claim, probes, rng)
    check = judge(comparison, log_evidence, bridge)
    origin = Origin.of(bridge.program)
    if check.status != "pass" or origin is None or not origin.collapsed:
        return check

    # The collapsed form shares its statistics with the closed form, so the rows get a say too.
    rowwise = RowwiseDensity(origin)
    if _changed_since(origin, bridge, comparison):
        addition = "The collapsed program was changed after it was made, so its rows were not used."
        return replace(check, message=f"{check.message} {addition}")
    few = _few(probes, comparison)
    by_rows = judge(Comparison(rowwise.evaluate, claim, few, rng), comparison.constant, rowwise)
    likelihood = f"the row-wise likelihood of all {rowwise.rows:,} rows, summed over chunks"
    if by_rows.status == "pass":
        message = f"{check.message} The program is collapsed; the same holds for {likelihood}."
        return replace(check, message=message, details={**check.details, "rows": rowwise.rows})
    message = f"The claim matches the collapsed program. Against {likelihood}: {by_rows.message}"
    details = {**by_rows.details, "rows": rowwise.rows}
    if by_rows.status == "fail":
        details["fault"] = "rows"
    return replace(by_rows, message=message, details=details)


def judge(
    comparison: Comparison, log_evidence: float | None, density: Bridge | RowwiseDensity
) -> Check:
    status, fault, message = _conclude(comparison, log_evidence, leeway=0.0)
    if fault == "evidence":
        # Measuring the rounding in the constant costs time, so it waits until it could matter.
        point = comparison.points[comparison.typical.argmax()]
        leeway = density.constant_rounding(point) + comparison.spread
        status, fault, message = _conclude(comparison, log_evidence, leeway)
    figures = {
        "log_evidence": comparison.constant if fault in (None, "evidence") else math.nan,
        "claimed_log_evidence": math.nan if log_evidence is None else log_evidence,
        "spread": comparison.spread,
        "tolerance": comparison.resolution,
    }
    details = {name: value if math.isfinite(value) else None for name, value in figures.items()}
    points = int(comparison.compared.sum())
    return Check(
        "identity",
        status,
        message,
        {"fault": fault, "points": points, **details},
        comparison.table(),
    )


def _conclude(
    comparison: Comparison, log_evidence: float | None, leeway: float
) -> tuple[Status, str | None, str]:
    low, high = comparison.allowed_constants
    resolution, constant = comparison.resolution, comparison.constant
    if message := _wrong_support(comparison):
        return "fail", "support", message
    if low > high:
        return "fail", "density", _not_constant(comparison)
    if (point := comparison.undefined()) or comparison.compared.sum() < FEWEST_POINTS:
        place = describe_point(point) if point else "nearly every point tried"
        message = (
            f"At {place}, the model's or the claim's log density is not a finite number, so the "
            "two could not be compared. Look for NaN in the data and the parameters."
        )
        return "inconclusive", None, message
    if log_evidence is not None and not low - leeway <= log_evidence <= high + leeway:
        message = (
            f"The density is right, but the log evidence is not: you claimed {log_evidence:.10g}; "
            f"the model implies {constant:.10g}, a difference of {constant - log_evidence:.6g}."
        )
        return "fail", "evidence", message
    if resolution > POWERLESS:
        message = (
            f"Rounding error alone could move these log densities by {resolution:.2g}, enough to "
            "hide a wrong claim. Centre and rescale the data, and try again."
        )
        return "inconclusive", None, message
    regions = ", ".join(dict.fromkeys(comparison.regions[comparison.compared]))
    meaning = "" if log_evidence is None else ", the claimed log evidence"
    message = (
        f"At {comparison.compared.sum()} points ({regions}) the model's log density minus the "
        f"claim's is one constant, {constant:.10g}{meaning}. Over the posterior it varies by "
        f"{comparison.spread:.1g}, where rounding allows {resolution:.1g}."
    )
    return "pass", None, message


def _wrong_support(comparison: Comparison) -> str | None:
    if point := comparison.too_wide():
        if not np.isfinite(comparison.log_model).any():
            return (
                f"The model rules out every point tried, such as {describe_point(point)}. "
                "Check that it allows the observed data."
            )
        reason = f"it allows {describe_point(point)}, which the model rules out"
        return f"The claim's support is too wide: {reason}."
    if point := comparison.too_narrow():
        reason = f"it rules out {describe_point(point)}, which the model allows"
        return f"The claim's support is too narrow: {reason}."
    return None


def _not_constant(comparison: Comparison) -> str:
    start = "The model's log density minus the claim's should be constant, but"
    if comparison.spread > 2 * comparison.resolution:
        hint = " So small a slip may be a number that was rounded, or summed in float32."
        return (
            f"{start} over the claimed posterior it varies by {comparison.spread:.3g}, where "
            f"rounding allows {comparison.resolution:.1g}.{hint * (comparison.spread < _TINY)}"
        )
    worst = comparison.table().iloc[0]
    return (
        f"{start} at {worst['point']} it is off by {worst['departure from constant']:.3g}, where "
        f"rounding allows {worst['tolerance']:.1g}."
    )


def _evaluate(bridge: Bridge, points: Sequence[Values]) -> list[Evaluation]:
    return [bridge.evaluate(point) if bridge.contains(point) else OUTSIDE for point in points]


def _few(probes: Sequence[Probe], comparison: Comparison) -> list[Probe]:
    """Each point costs a pass over all the rows."""
    return [
        probes[at]
        for region, count in _ROWWISE_POINTS.items()
        for at in np.flatnonzero(comparison.compared & (comparison.regions == region))[:count]
    ]


def _changed_since(origin: Origin, bridge: Bridge, comparison: Comparison) -> bool:
    fresh = Bridge(origin.model.collapsed_program(origin.statistics))
    if [rv.name for rv in fresh.program.free_RVs] != list(bridge.variables):
        return True
    return any(
        abs(fresh.log_density(comparison.points[at]) - comparison.log_model[at])
        > comparison.tolerance[at]
        for at in np.flatnonzero(comparison.typical)[:2]
    )
