"""Draws against an exact posterior, on their Monte Carlo errors, under one false-alarm rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.laws.law import Law
from ....core.variables import Values
from ...draws.draws import Draws
from ..check import Check, Finding
from . import faults, findings, support
from .conclusion import conclude, table_of
from .dependence import conditional_differences, dependence_differences
from .diagnostics import Diagnostics
from .differences import SPARE_SHARE, Differences
from .marginal import marginal_differences
from .provisos import heavy_weights, provisos
from .scalars import Scalar

_FEWEST_DRAWS = 10
_REFERENCE_NUMBERS = 8_000_000


def check_draws(
    draws: Draws, claim: Law, false_alarm_rate: float, rng: np.random.Generator
) -> Check:
    chains, length = draws.shape
    reference = _reference_draws(claim, chains * length, rng)
    by_variable = {name: _scalars(name, draws, claim, reference, rng) for name in claim.variables}
    everything = [scalar for scalars in by_variable.values() for scalar in scalars]
    for scalar in everything:
        scalar.claim_error = claim.error
    scalars = [scalar for scalar in everything if scalar.fixed_value is None]
    details: dict[str, Any] = {"chains": chains, "draws": length, "divergences": draws.divergences}
    details |= {"false_alarm_rate": false_alarm_rate, "detectable_shift": None}

    if undefined := [each.label for each in everything if np.isnan(each.reference).any()]:
        return Check("mcmc", (findings.UndefinedClaim(undefined[0]),), details)
    outside: Finding | None = next(filter(None, map(support.outside_support, everything)), None)
    outside = outside or support.outside_joint_support(claim, draws, reference, everything)
    if length < _FEWEST_DRAWS or not scalars:
        otherwise = findings.TooFewDraws(chains, length) if scalars else findings.AllFixed()
        return Check("mcmc", (outside or otherwise,), details)

    found = [difference for scalar in scalars for difference in marginal_differences(scalar)]
    by_label = {scalar.label: scalar for scalar in scalars}
    for labels in claim.dependent_sets():
        together = [by_label[label] for label in labels if label in by_label]
        found += dependence_differences(together, rng)
    found += conditional_differences(by_variable, draws, claim, rng)
    differences = Differences(found, false_alarm_rate)
    diagnostics = Diagnostics.of(scalars, draws)
    spare = false_alarm_rate * SPARE_SHARE / len(scalars)
    # Weighted draws may lie anywhere and repeat: only their weights make them right.
    chained = scalars if draws.weights is None else []
    wild = next(filter(None, (faults.wild_draw(each, 0.02 * spare) for each in chained)), None)
    chief = outside or heavy_weights(draws) or _broken_chains(chained, spare)
    chief = chief or conclude(differences, wild, diagnostics)
    if not chief.fault and (coarse := next((each for each in scalars if each.coarse), None)):
        chief = findings.Coarse(coarse.label, coarse.rounding, coarse.exact_moments[1])

    shift = max(_detectable_shift(differences, each) for each in scalars)
    details |= {
        "comparisons": differences.count,
        "worst_z": differences.all[0].z,
        "r_hat": diagnostics.largest_r_hat,
        "ess": float(diagnostics.ess.min()),
    }
    table = table_of(scalars, differences, diagnostics)
    # The power rests on standard errors, which these two findings distrust.
    powerless = isinstance(chief, findings.Coarse | findings.HeavyWeights)
    power = [] if powerless else [findings.Power(chains, length, shift)]
    details["detectable_shift"] = None if powerless else shift
    return Check("mcmc", (chief, *provisos(draws), *power), details, table)


def _detectable_shift(differences: Differences, scalar: Scalar) -> float:
    """A chain that never moves is counted under the exact variance."""
    location = scalar.mixing[0]
    df = location.df if scalar.moves.any() else np.inf
    return differences.detectable_shift(scalar.effective_draws(location), df)


def _reference_draws(claim: Law, total: int, rng: np.random.Generator) -> Values:
    """Enough exact draws that their own error costs little power."""
    sizes = list(map(len, claim.dependent_sets()))
    if max(sizes) < 2 and all(each is not None for each in claim.marginals.values()):
        return claim.draw(2, rng)
    wanted = min(2 * total, 10_000) if claim.slow_to_draw else max(5 * total, 20_000)
    return claim.draw(max(min(wanted, _REFERENCE_NUMBERS // sum(sizes)), 4_000), rng)


def _scalars(
    name: str, draws: Draws, claim: Law, reference: Values, rng: np.random.Generator
) -> list[Scalar]:
    labels = claim.variables[name].labels
    values = np.moveaxis(draws.values[name].reshape(*draws.shape, len(labels)), -1, 0)
    exact = reference[name].reshape(len(reference[name]), len(labels)).T
    return [
        Scalar(
            label,
            own.astype(float),
            draws,
            claim.marginals[label],
            ours.copy(),
            rng,
            claim.parameter(name).states,
            draws.rounding[name],
        )
        for label, own, ours in zip(labels, values, exact, strict=True)
        if label not in claim.unclaimed
    ]


def _broken_chains(scalars: Sequence[Scalar], rate: float) -> Finding | None:
    for scalar in scalars:
        # A standstill's chance is a rough figure, so it gets far less than a fair share.
        found: Finding | None
        found = faults.never_moves(scalar, 0.96 * rate) or faults.standstill(scalar, 0.02 * rate)
        if found := found or faults.copied_chains(scalar) or faults.repetition(scalar):
            return found
    return None
