"""A model's and a claim's log densities at the same points, and what their difference shows."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ....core.laws.law import Law
from ....core.system.exclusive import quietly
from ....core.types import Array
from ....core.variables import Values, describe_point
from ...programs.program import Program
from .points import Probe
from .tolerance import HALF_THE_DIGITS, NUDGE_ULPS, nudged, tolerances

_NOISE_POINTS, _NOISE_SAFETY = 4, 16
_THINNEST = 1e-12
FEWEST_POINTS = 4


class Comparison:
    """Arrays with an entry a probe."""

    def __init__(
        self,
        program: Program,
        claim: Law,
        probes: Sequence[Probe],
        rng: np.random.Generator,
        parameter_error: float = HALF_THE_DIGITS,
    ) -> None:
        self.program, self.claim, self.relative_error = program, claim, parameter_error
        self.points = [probe.point for probe in probes]
        self.regions = np.array([probe.region for probe in probes])
        beside = [nudged(point, rng) for point in self.points]
        self.log_claim = np.array([self._claimed(p.point, p.region == "posterior") for p in probes])
        claim_beside = np.array([self._claimed(point) for point in beside])

        evaluations = np.array(program.evaluate_each(self.points + beside[:_NOISE_POINTS]))
        self.log_model, magnitude, self.log_prior, _ = evaluations[: len(probes)].T
        with np.errstate(invalid="ignore"):
            self.gap = self.log_model - self.log_claim
            self.sensitivity = np.abs(claim_beside - self.log_claim) / NUDGE_ULPS
            gap_beside = evaluations[len(probes) :, 0] - claim_beside[:_NOISE_POINTS]
            noise = np.abs(gap_beside - self.gap[:_NOISE_POINTS])

        finite = np.isfinite(self.gap) & np.isfinite(self.sensitivity)
        subnormal = np.array([any(map(_has_subnormal, point.values())) for point in self.points])
        matrices = self._names_on("covariance")
        singular = np.array([any(_is_singular(x[name]) for name in matrices) for x in self.points])
        lost = subnormal | (singular & (self.regions != "posterior"))
        self.compared = finite & ~lost & (self.regions != "edges")
        self.typical = self.compared & (self.regions == "posterior")
        if self.typical.sum() < FEWEST_POINTS:
            # Nearly every draw rounds onto an edge, or lies where the model has no density.
            self.typical = self.compared
        self.tolerance = np.full(len(probes), np.inf)
        if self.compared.any():
            rounding = claim.density_rounding(self.points[0])
            self.tolerance[self.compared] = tolerances(
                log_claim=self.log_claim[self.compared],
                magnitude=np.nan_to_num(magnitude[self.compared]),
                sensitivity=self.sensitivity[self.compared],
                typical=self.typical[self.compared],
                noise=float(np.max(noise, initial=rounding, where=np.isfinite(noise))),
                condition_number=claim.condition_number(self.points[0]),
                parameter_error=parameter_error,
            )
            self._allow_for_local_noise(rng)

    @cached_property
    def constant(self) -> float:
        """The difference where rounding disturbs it least: the log evidence, if the claim holds."""
        return self.usual(self.gap) if self.compared.any() else math.nan

    @property
    def resolution(self) -> float:
        """The tolerance at a typical point."""
        return self.usual(self.tolerance) if self.compared.any() else math.inf

    @property
    def spread(self) -> float:
        return float(np.ptp(self.gap[self.typical])) if self.compared.any() else math.nan

    @property
    def allowed_constants(self) -> tuple[float, float]:
        """The constants that every point agrees with. If there are none, low is above high."""
        gap, tolerance = self.gap[self.compared], self.tolerance[self.compared]
        return np.max(gap - tolerance, initial=-np.inf), np.min(gap + tolerance, initial=np.inf)

    @property
    def agrees(self) -> bool:
        low, high = self.allowed_constants
        return bool(low <= high)

    @property
    def varies(self) -> bool:
        """Whether the typical points disagree among themselves."""
        if not self.compared.any():
            return False
        gap, tolerance = self.gap[self.typical], self.tolerance[self.typical]
        return bool(np.max(gap - tolerance) > np.min(gap + tolerance))

    @cached_property
    def anchors(self) -> list[Values]:
        """The typical points, likeliest first."""
        typical = np.flatnonzero(self.typical & ~self._rounded_onto_edge)
        return [self.points[at] for at in typical[np.argsort(-self.log_claim[typical])]]

    def heights(self, points: Sequence[Values]) -> Array:
        """A row for each of some more points: the model's log density, and the claim's."""
        model = [each.log_density for each in self.program.evaluate_each(points)]
        return np.column_stack([model, list(map(self._claimed, points))])

    def undefined(self) -> Values | None:
        """One of the claim's own draws at which its density, or the model's, is not a number."""
        unknown = np.isnan(self.log_claim) | np.isnan(self.log_model)
        marked = np.flatnonzero(unknown & (self.regions == "posterior") & ~self._rounded_onto_edge)
        for at in marked:
            if self.program.error_at(self.points[at]):
                return self.points[at]
        # Now and then a right claim draws a matrix that is singular to rounding.
        often = len(marked) > np.sum(self.regions == "posterior") / 8
        return self.points[marked[0]] if often else None

    @property
    def worst_first(self) -> Array:
        """The probes that were compared, by how many tolerances they depart from the constant."""
        kept = np.flatnonzero(self.compared)
        excess = np.abs(self.gap[kept] - self.constant) / self.tolerance[kept]
        return np.asarray(kept[np.argsort(-excess)])

    def table(self, most: int = 10) -> pd.DataFrame:
        kept = self.worst_first[:most]
        columns = {
            "point": [describe_point(self.points[at]) for at in kept],
            "from": self.regions[kept],
            "model log density": self.log_model[kept],
            "claimed log density": self.log_claim[kept],
            "departure from constant": self.gap[kept] - self.constant,
            "tolerance": self.tolerance[kept],
        }
        return pd.DataFrame(columns)

    def _allow_for_local_noise(self, rng: np.random.Generator) -> None:
        """Measure the rounding at each point that disagrees, until one is left without excuse.

        At a nearly singular matrix the model may lose far more digits than the claim does, and
        so it may in n * log(1 - p). In the log of a huge Beta function both lose the same digits,
        which shows in each density and not in their difference.
        """
        shares = self._names_on("interval")
        gap, tolerance = self.gap[self.compared], self.tolerance[self.compared]
        excess = np.abs(gap - self.usual(self.gap)) / tolerance
        for at in np.flatnonzero(self.compared)[np.argsort(-excess)[: np.sum(excess > 1)]]:
            beside = [nudged(self.points[at], rng, shares) for _ in range(_NOISE_POINTS)]
            model, claimed = self.heights(beside).T
            with np.errstate(invalid="ignore"):
                noise = np.abs(model - claimed - self.gap[at])
                noise += np.abs(claimed - self.log_claim[at]) / NUDGE_ULPS
            allowed = _NOISE_SAFETY * np.max(noise, initial=0, where=np.isfinite(noise))
            if abs(self.gap[at] - self.usual(self.gap)) > self.tolerance[at] + allowed:
                return
            self.tolerance[at] += allowed

    def _names_on(self, support: str) -> set[str]:
        """A numerical claim states no supports, and a plain function may not."""
        variables = (*self.claim.variables.items(), *self.program.variables.items())
        return {name for name, each in variables if each.support == support}

    def usual(self, values: Array) -> float:
        """The median over the typical points that rounding disturbs least."""
        if not self.compared.any():
            return math.nan
        precise = self.tolerance <= np.median(self.tolerance[self.typical])
        return float(np.median(values[self.typical & precise]))

    def deepest_last(self, marked: Array, depth: Array) -> list[int]:
        candidates = np.flatnonzero(marked & ~self._rounded_onto_edge)
        return [int(at) for at in candidates[np.argsort(-depth[candidates])]]

    @cached_property
    def _rounded_onto_edge(self) -> Array:
        """Whether a support holds its very edge is a convention, and decides nothing."""
        onto = np.zeros(len(self.points), dtype=bool)
        for name, variable in self.claim.variables.items():
            if not variable.discrete:
                values = np.array([np.ravel(point[name]) for point in self.points], dtype=float)
                edge = (np.abs(values) < 1e-300) | (values == 1) | ~(np.abs(values) < 1e300)
                varies = ~(np.abs(values - values[0]) < 1e-12).all(axis=0) | ~edge[0]
                onto |= (edge & varies).any(axis=1)
        return onto

    def _claimed(self, point: Mapping[str, Array], own_draw: bool = False) -> float:
        """Far from its own draws, or on an edge, a claim may break down without being wrong."""
        try:
            with quietly():
                return self.claim.log_density(point)
        except (ValueError, IndexError, ArithmeticError):
            if own_draw and all(np.all(value) for value in point.values()):
                raise
            return math.nan


def _has_subnormal(value: Array) -> bool:
    """Numbers this near to zero have lost digits, and so have their logarithms."""
    return bool(np.any((value != 0) & (np.abs(value) < 1e-300)))


@np.errstate(all="ignore")
def _is_singular(covariances: Array) -> bool:
    """To rounding: the smallest eigenvalue has few digits left, and so has any density there."""
    sds = np.sqrt(covariances.diagonal(axis1=-2, axis2=-1))
    correlations = np.nan_to_num(covariances / sds[..., None] / sds[..., None, :]).clip(-1, 1)
    return bool(np.linalg.eigvalsh(correlations).min() < _THINNEST)
