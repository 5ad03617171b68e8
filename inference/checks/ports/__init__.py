"""Whether two programs have the same density up to a constant, as a port should have."""

from collections.abc import Mapping

import numpy as np

from ....core.errors import InputError, listing
from ....core.laws.law import Law
from ....core.system.exclusive import quietly
from ....core.types import Array
from ....core.variables import Values, positions
from ...programs.program import Program
from ..check import Check, Finding
from ..identity import findings as seen
from ..identity import judge
from ..identity.closeup import CANCELLED
from ..identity.comparison import Comparison
from . import findings
from .jacobians import forgotten_jacobians
from .points import port_probes
from .precision import is_single, single_comparison

_COLUMNS = {"model log density": "first log density", "claimed log density": "second log density"}


def require_same_unknowns(first: Program, second: Program) -> None:
    ours, theirs = first.variables, second.variables
    if alone := [
        f"only the {which} has {listing(names)}"
        for which, own, other in (("first", ours, theirs), ("second", theirs, ours))
        if (names := [name for name in own if name not in other])
    ]:
        raise InputError(
            f"The two programs must have the same unknowns, by name, but {', and '.join(alone)}."
        )
    for name, one in ours.items():
        other = theirs[name]
        if one.shape != other.shape:
            raise InputError(
                f"{name} has shape {one.shape} in the first program, but {other.shape} in the "
                "second."
            )
        if one.discrete != other.discrete:
            which = "first" if one.discrete else "second"
            raise InputError(f"{name} is discrete in the {which} program only.")
        for labels, others in zip(one.coords.values(), other.coords.values(), strict=True):
            named = positions(len(labels)) not in (list(labels), list(others))
            if named and list(labels) != list(others) and sorted(labels) == sorted(others):
                raise InputError(
                    f"The entries of {name} are in the order {listing(labels)} in the first "
                    f"program, but {listing(others)} in the second. Give both the same order."
                )


@quietly()
def check_port(first: Program, second: Program, rng: np.random.Generator) -> Check:
    """The identity, with the second program in the place of a claim."""
    probes = port_probes(first, second, rng)
    single = [
        which
        for which, program in (("first", first), ("second", second))
        if is_single(program, [probe.point for probe in probes])
    ]
    compare = single_comparison if single else Comparison
    comparison = compare(first, _Unnormalised(second), probes, rng)
    check = judge(comparison, None, rng)
    chief, *places = check.findings
    found = [_retold(chief, comparison, second), *places]
    for place in places:
        if isinstance(place, seen.Located):
            found += forgotten_jacobians(comparison, place.variables)
    found += map(findings.SinglePrecision, single)
    details = {key: value for key, value in check.details.items() if "evidence" not in key}
    details["constant"] = check.details["log_evidence"]
    table = None if check.table is None else check.table.rename(columns=_COLUMNS)
    return Check("densities", tuple(found), details, table)


def _retold(found: Finding, comparison: Comparison, second: Program) -> Finding:
    match found:
        case seen.TooWide(point):
            return findings.OnlyOneAllows("second", point)
        case seen.TooNarrow(point):
            return findings.OnlyOneAllows("first", point)
        case seen.Varies(size, tolerance) | seen.Departs(_, size, tolerance):
            return findings.Differ(abs(size), tolerance, getattr(found, "point", None))
    for which, program, own, other in (
        ("first", comparison.program, comparison.log_model, comparison.log_claim),
        ("second", second, comparison.log_claim, comparison.log_model),
    ):
        # Where one program has mass, the other must at least be a number.
        has_mass = other - np.max(other, initial=-np.inf, where=np.isfinite(other)) > CANCELLED
        for at in comparison.deepest_last(np.isnan(own) & has_mass, other):
            point = comparison.points[at]
            return findings.NotANumber(which, point, program.error_at(point))
    if isinstance(found, seen.Constant):
        return findings.SameDensity(found.points, found.constant, found.resolution)
    return findings.TooCoarse(getattr(found, "steps", comparison.resolution))


class _Unnormalised(Law):
    """As much of a law as a comparison asks for."""

    log_evidence, parameters = None, ()

    def __init__(self, program: Program) -> None:
        self._program, self.variables = program, program.variables

    def log_density(self, point: Mapping[str, Array]) -> float:
        return self._program.evaluate_each([dict(point)])[0].log_density

    def excluded(self, point: Mapping[str, Array]) -> str | None:
        return None if self._program.contains(point) else next(iter(point))

    def draw(self, count: int, rng: np.random.Generator) -> Values:
        raise NotImplementedError("A program has no exact draws.")
