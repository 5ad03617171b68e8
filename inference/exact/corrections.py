"""What a wrong claim should have said."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ...core.laws.claims import bind_claim
from ...core.laws.claims.factorised import Factorised
from ...core.laws.claims.factors import Factor
from ...core.laws.law import Law
from ...core.types import Array, Frozen
from ...core.variables import Values
from ..checks.check import Check, Finding
from ..checks.conditional.findings import WrongChance
from ..checks.identity import check_identity
from ..programs.held import Held
from ..programs.program import Program
from .derive import NotConjugate, derive_quickly
from .derive.derived import Derived
from .derive.descriptions import Description, arguments_of, describe_claimed

_MOST_SCALARS, _MOST_NUMBERS = 60, 500_000
_QUANTILES = np.linspace(0.02, 0.98, 25)


class WrongDistribution(Finding):
    subject: str
    given: Values
    claimed: Description | None
    implied: Description
    labels: tuple[str, ...] = ()
    """Of the subject's entries."""


def corrected(check: Check, program: Program, claim: Law) -> Check:
    """A failed identity with the right distributions added, where they can be found quickly."""
    if check.fault not in ("density", "support") or isinstance(check.findings[-1], WrongChance):
        return check
    scalars = program.layout.size
    if scalars > _MOST_SCALARS or scalars * program.rows > _MOST_NUMBERS:
        return check
    found: list[Finding] = []
    # The verdict stands without a correction, so a claim that breaks down here gets none.
    with suppress(ValueError), np.errstate(all="ignore"):
        found += _corrections(program, claim)
    return check.adding(*found, corrections=[])


def _corrections(program: Program, claim: Law) -> Iterator[Finding]:
    drawn = {name: draws[0] for name, draws in claim.draw(1, np.random.default_rng(0)).items()}

    @cache
    def given(*parents: str) -> tuple[Program, Derived | None]:
        rest = [name for name in program.variables if name not in parents]
        point = program.initial_point() | {name: drawn[name] for name in parents}
        held = Held(program, rest, point) if parents else program
        try:
            return held, derive_quickly(held)
        except NotConjugate:
            return held, None

    if not isinstance(claim, Factorised):
        if (derived := given()[1]) is not None:
            for at, label in enumerate(derived.layout.labels):
                yield from _contrasts(derived, np.array(at), claim.marginals[label], {})
        return
    found: list[Finding] = []
    for factor in claim.factors:
        held, derived = given(*factor.parents)
        parents: Values = {name: drawn[name] for name in factor.parents}
        claimed = factor.claimed(drawn) if isinstance(factor, Factor) else factor.joint
        if derived is not None:
            places = [derived.layout.places[name] for name in factor.names]
            own = places[0] if len(places) == 1 else np.concatenate(places, axis=None)
            found += _contrasts(derived, own, claimed, parents)
        elif [each.shape for each in held.variables.values()] == [()]:
            implied = describe_claimed(_refitted(held, claimed))
            found += _if_wrong(factor.names[0], parents, describe_claimed(claimed), implied)
    yield from found
    # No factor is wrong alone, as when right marginals are claimed to be independent.
    if not found and (derived := given()[1]) is not None:
        for name, description in derived.factors.items():
            yield WrongDistribution(name, {}, None, description)


def _contrasts(derived: Derived, places: Array, claimed: Any, given: Values) -> Iterator[Finding]:
    """A finding for each part of what was claimed for `places` that the model contradicts."""
    if isinstance(claimed, list | tuple | np.ndarray):
        for row, each in zip(places, claimed, strict=True):
            yield from _contrasts(derived, row, each, given)
    elif hasattr(claimed, "dist") and places.size > 1:
        arguments = arguments_of(claimed)
        for at, values in zip(places.flat, np.broadcast(*arguments.values()), strict=True):
            entry = claimed.dist(**dict(zip(arguments, values, strict=True)))
            yield from _contrasts(derived, np.array(at), entry, given)
    elif hasattr(claimed, "pmf") and places.size == 1:
        states, chances = derived.entries[places.item()].arguments.get("values", ([], []))
        gaps = np.abs(np.ravel(claimed.pmf(states)) - chances)
        if gaps.max(initial=0) > 1e-9:
            state, label = states[gaps.argmax()], derived.layout.name(places)
            yield WrongChance(label, state, claimed.pmf(state).item(), chances[gaps.argmax()])
    else:
        subject = derived.layout.name(places)
        labels = tuple(derived.layout.labels[at] for at in places.flat)
        stated = describe_claimed(claimed)
        yield from _if_wrong(subject, given, stated, derived.describe(places), labels)


def _refitted(program: Program, claimed: Frozen) -> Frozen | None:
    """For a family that `derive` lacks: other values of its arguments, if any are right."""
    if not hasattr(claimed, "dist"):
        return None
    (name,), points = program.variables, np.unique(claimed.ppf(_QUANTILES))
    arguments = {key: np.ravel(each)[0] for key, each in arguments_of(claimed).items()}
    given = {*list(arguments)[: len(claimed.args)], *claimed.kwds}
    free = [key for key in arguments if key in given and np.isfinite(arguments[key])]
    target = np.array([program.log_density({name: point}) for point in points])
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
    claim = bind_claim({name: found}, program.variables, "the model")
    holds = check_identity(program, claim, None, np.random.default_rng(0)).status == "pass"
    return found if holds else None


def _if_wrong(
    subject: str,
    given: Values,
    claimed: Description | None,
    implied: Description | None,
    labels: tuple[str, ...] = (),
) -> Iterator[Finding]:
    if claimed and implied and claimed.contrast(implied):
        yield WrongDistribution(subject, given, claimed, implied, labels)
