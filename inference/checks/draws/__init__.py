"""Draws against an exact posterior, on their Monte Carlo errors, under one false-alarm rate."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....core.laws.claims import Claim
from ....core.types import Array
from ....core.variables import Values
from ..verdict import Check
from . import faults
from .conclusion import conclude, sentence, table_of
from .dependence import conditional_findings, dependence_findings
from .diagnostics import Diagnostics
from .findings import POWER, SPARE_SHARE, Findings
from .marginal import marginal_findings
from .scalars import Scalar

_FEWEST_DRAWS = 10
_REFERENCE_NUMBERS = 8_000_000


def check_draws(
    draws: Mapping[str, Array],
    divergences: int,
    claim: Claim,
    false_alarm_rate: float,
    rng: np.random.Generator,
) -> Check:
    """`details["fault"]` of a failure is "support", "chains", "marginal" or "dependence"."""
    chains, length = next(iter(draws.values())).shape[:2]
    reference = _reference_draws(claim, chains * length, rng)
    by_variable = {name: _scalars(name, draws, claim, reference, rng) for name in claim.variables}
    everything = [scalar for scalars in by_variable.values() for scalar in scalars]
    scalars = [scalar for scalar in everything if scalar.fixed_value is None]
    details: dict[str, Any] = {"chains": chains, "draws": length, "divergences": divergences}

    outside = next(filter(None, map(faults.outside_support, everything)), None)
    outside = outside or faults.outside_joint_support(claim, draws, reference, everything)
    if length < _FEWEST_DRAWS or not scalars:
        return _without_statistics(outside, bool(scalars), details)

    found = [finding for scalar in scalars for finding in marginal_findings(scalar)]
    for names in claim.dependent_sets():
        together = [
            each for name in names for each in by_variable[name] if each.fixed_value is None
        ]
        found += dependence_findings(together, rng)
    pooled = {name: draws[name].reshape(-1, *draws[name].shape[2:]) for name in claim.variables}
    for name, cdfs in claim.conditional_cdfs(pooled, rng).items():
        found += conditional_findings(by_variable[name], cdfs, rng)
    findings = Findings(found, false_alarm_rate)
    diagnostics = Diagnostics.of(scalars, divergences)
    spare = false_alarm_rate * SPARE_SHARE / len(scalars)
    broken = _broken_chains(scalars, spare)
    wild = next(filter(None, (faults.wild_draw(each, 0.02 * spare) for each in scalars)), None)
    status, fault, message = conclude(outside, broken, wild, findings, diagnostics)

    shift = max(_detectable_shift(findings, each) for each in scalars)
    message += (
        f" With {chains} × {length:,} draws, a mean shifted by {shift:.2g} posterior sd would "
        f"have been caught {POWER:.0%} of the time."
    )
    details |= {
        "fault": fault,
        "comparisons": findings.count,
        "worst_z": findings.all[0].z,
        "r_hat": float(diagnostics.r_hat.max()),
        "ess": float(diagnostics.ess.min()),
        "detectable_shift": shift,
    }
    return Check("mcmc", status, message, details, table_of(scalars, findings, diagnostics))


def _detectable_shift(findings: Findings, scalar: Scalar) -> float:
    """A chain that never moves is counted under the exact variance."""
    location = scalar.mixing[0]
    df = location.df if scalar.moves.any() else np.inf
    return findings.detectable_shift(scalar.effective_draws(location), df)


def _reference_draws(claim: Claim, total: int, rng: np.random.Generator) -> Values:
    """Enough exact draws that their own error costs little power."""
    sizes = [sum(claim.variables[name].size for name in names) for names in claim.dependent_sets()]
    if max(sizes) < 2 and all(each is not None for each in claim.marginals.values()):
        return claim.draw(2, rng)
    wanted = min(2 * total, 10_000) if claim.slow_to_draw else max(5 * total, 20_000)
    return claim.draw(max(min(wanted, _REFERENCE_NUMBERS // sum(sizes)), 4_000), rng)


def _scalars(
    name: str, draws: Mapping[str, Array], claim: Claim, reference: Values, rng: np.random.Generator
) -> list[Scalar]:
    labels = claim.variables[name].labels
    values = np.moveaxis(draws[name].reshape(*draws[name].shape[:2], len(labels)), -1, 0)
    exact = reference[name].reshape(len(reference[name]), len(labels)).T
    return [
        Scalar(
            label,
            own.astype(float),
            claim.marginals[label],
            ours.copy(),
            rng,
            claim.state_names(name),
        )
        for label, own, ours in zip(labels, values, exact, strict=True)
    ]


def _broken_chains(scalars: Sequence[Scalar], rate: float) -> str | None:
    for scalar in scalars:
        # A standstill's chance is a rough figure, so it gets far less than a fair share.
        found = faults.never_moves(scalar, 0.96 * rate) or faults.standstill(scalar, 0.02 * rate)
        if found := found or faults.copied_chains(scalar) or faults.repetition(scalar):
            return found
    return None


def _without_statistics(outside: str | None, varies: bool, details: dict[str, Any]) -> Check:
    details = details | {"fault": "support" if outside else None, "detectable_shift": None}
    if outside:
        return Check("mcmc", "fail", sentence([outside]), details)
    if not varies:
        message = "The claim fixes every value and the draws have them; any shift would show."
        return Check("mcmc", "pass", message, details)
    message = (
        f"Too few draws: {details['draws']} in each of {details['chains']} chains, so no shift of "
        "any size would surely have been caught. Arrays are read as [chain, draw, ...]."
    )
    return Check("mcmc", "inconclusive", message, details)
