"""What a wrong claim should have said: "you claimed ...; the model implies ..."."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ...core.laws.claims import Claim, bind_claim
from ...core.laws.claims.factorised import Factorised
from ...core.laws.claims.factors import Factor
from ...core.types import Array, Frozen
from ...core.variables import Values, describe_point
from ..checks.identity import check_identity
from ..checks.verdict import Check
from ..exact.derive import NotConjugate, derive_quickly
from ..exact.derive.derived import Derived
from ..exact.derive.descriptions import Description, arguments_of, describe_claimed
from ..programs.held import Held
from ..programs.pymc.natural import Bridge

_MOST_SCALARS, _MOST_NUMBERS, _MOST_SHOWN = 60, 500_000, 3
_QUANTILES = np.linspace(0.02, 0.98, 25)


def corrected(check: Check, bridge: Bridge, claim: Claim) -> Check:
    """A failed identity with the right distributions added, where they can be found quickly."""
    if check.status != "fail" or check.details.get("fault") not in ("density", "support"):
        return check
    scalars = sum(variable.size for variable in bridge.variables.values())
    if scalars > _MOST_SCALARS or scalars * bridge.rows > _MOST_NUMBERS:
        return check
    lines: list[str] = []
    # The verdict stands without a correction, so a claim that breaks down here gets none.
    with suppress(ValueError), np.errstate(all="ignore"):
        lines += _corrections(bridge, claim)
    return with_lines(check, lines)


def with_lines(check: Check, lines: list[str]) -> Check:
    shown = lines[:_MOST_SHOWN]
    if more := len(lines) - len(shown):
        shown.append(f"{more:,} more {'is' if more == 1 else 'are'} wrong.")
    message = " ".join([check.message, *shown])
    return replace(check, message=message, details={**check.details, "corrections": lines})


def wrong_chance(label: str, state: int, claimed: float, implied: float) -> str:
    digits = 7 if abs(claimed - implied) > 1e-6 * implied else 12
    return (
        f"For P({label} = {state}), you claimed {claimed:.{digits}g}; "
        f"the model implies {implied:.{digits}g}."
    )


def _corrections(bridge: Bridge, claim: Claim) -> Iterator[str]:
    drawn = {name: draws[0] for name, draws in claim.draw(1, np.random.default_rng(0)).items()}

    @cache
    def given(*parents: str) -> tuple[Bridge, Derived | None]:
        rest = [name for name in bridge.variables if name not in parents]
        point = bridge.initial_point() | {name: drawn[name] for name in parents}
        held = Held(bridge, rest, point) if parents else bridge
        try:
            return held, derive_quickly(held)
        except NotConjugate:
            return held, None

    if not isinstance(claim, Factorised):
        if (derived := given()[1]) is not None:
            for at, label in enumerate(derived.layout.labels):
                yield from _contrasts(derived, np.array(at), claim.marginals[label])
        return
    lines: list[str] = []
    for factor in claim.factors:
        held, derived = given(*factor.parents)
        parents: Values = {name: drawn[name] for name in factor.parents}
        condition = f" given {describe_point(parents)}" if parents else ""
        claimed = factor.claimed(drawn) if isinstance(factor, Factor) else factor.joint
        if derived is not None:
            places = [derived.layout.places[name] for name in factor.names]
            own = places[0] if len(places) == 1 else np.concatenate(places, axis=None)
            lines += _contrasts(derived, own, claimed, condition)
        elif [each.shape for each in held.variables.values()] == [()]:
            implied = describe_claimed(_refitted(held, claimed))
            lines += _sentence(factor.names[0] + condition, describe_claimed(claimed), implied)
    yield from lines
    # No factor is wrong alone, as when right marginals are claimed to be independent.
    if not lines and (derived := given()[1]) is not None:
        for name, description in derived.factors.items():
            yield f"For {name}, the model implies {description}."


def _contrasts(derived: Derived, places: Array, claimed: Any, condition: str = "") -> Iterator[str]:
    """A sentence for each part of what was claimed for `places` that the model contradicts."""
    if isinstance(claimed, list | tuple | np.ndarray):
        for row, each in zip(places, claimed, strict=True):
            yield from _contrasts(derived, row, each, condition)
    elif hasattr(claimed, "dist") and places.size > 1:
        arguments = arguments_of(claimed)
        for at, values in zip(places.flat, np.broadcast(*arguments.values()), strict=True):
            entry = claimed.dist(**dict(zip(arguments, values, strict=True)))
            yield from _contrasts(derived, np.array(at), entry, condition)
    elif hasattr(claimed, "pmf") and places.size == 1:
        states, chances = derived.marginals[places.item()].arguments.get("values", ([], []))
        gaps = np.abs(np.ravel(claimed.pmf(states)) - chances)
        if gaps.max(initial=0) > 1e-9:
            state, label = states[gaps.argmax()], derived.layout.name(places)
            yield wrong_chance(label, state, claimed.pmf(state).item(), chances[gaps.argmax()])
    else:
        subject = derived.layout.name(places) + condition
        yield from _sentence(subject, describe_claimed(claimed), derived.describe(places))


def _refitted(bridge: Bridge, claimed: Frozen) -> Frozen | None:
    """For a family that `derive` lacks: other values of its arguments, if any are right."""
    if not hasattr(claimed, "dist"):
        return None
    (name,), points = bridge.variables, np.unique(claimed.ppf(_QUANTILES))
    arguments = {key: np.ravel(each)[0] for key, each in arguments_of(claimed).items()}
    given = {*list(arguments)[: len(claimed.args)], *claimed.kwds}
    free = [key for key in arguments if key in given and np.isfinite(arguments[key])]
    target = np.array([bridge.log_density({name: point}) for point in points])
    points, target = points[np.isfinite(target)], target[np.isfinite(target)]
    if not 0 < len(free) < len(points):
        return None

    def misfit(values: Array) -> Array:
        density = claimed.dist.logpmf if hasattr(claimed, "pmf") else claimed.dist.logpdf
        gap = target - density(points, **arguments | dict(zip(free, values, strict=True)))
        return np.asarray(np.nan_to_num(gap - gap.mean(), nan=1e10, posinf=1e10, neginf=1e10))

    start = [float(arguments[key]) for key in free]
    fit = least_squares(misfit, start, x_scale="jac", xtol=1e-14, gtol=None, max_nfev=60)
    if fit.cost > 1e-14:
        return None
    found = claimed.dist(**arguments | dict(zip(free, fit.x, strict=True)))
    claim = bind_claim({name: found}, bridge.variables, "the model")
    holds = check_identity(bridge, claim, None, np.random.default_rng(0)).status == "pass"
    return found if holds else None


def _sentence(
    subject: str, claimed: Description | None, implied: Description | None
) -> Iterator[str]:
    if claimed and implied and (texts := claimed.contrast(implied)):
        yield "For {}, you claimed {}; the model implies {}.".format(subject, *texts)
