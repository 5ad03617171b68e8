"""What comparing draws with a claim can show. A value is shown as its state's name, if any."""

from ....core.variables import Values
from ...draws.rounding import Rounding
from ..check import Finding
from .differences import Difference


class Agree(Finding):
    comparisons: int
    worst_z: float
    r_hat: float | None
    ess: float | None
    """None if every draw is the same."""


class AllFixed(Finding):
    pass


class Power(Finding):
    chains: int
    length: int
    shift: float


class Outside(Finding, fault="support"):
    label: str
    count: int
    value: str
    chain: int
    draw: int


class OutsideJointly(Finding, fault="support"):
    point: Values
    chain: int
    draw: int


class Wild(Finding, fault="marginal"):
    label: str
    count: int
    value: str
    chain: int
    draw: int


class Stuck(Finding, fault="chains"):
    label: str
    chain: int
    value: str
    length: int
    probability: float | None
    """Of a discrete value, under the claim."""
    so_are_the_others: bool = False


class Copied(Finding, fault="chains"):
    label: str
    chains: tuple[int, int]
    correlation: float


class Repeated(Finding, fault="chains"):
    label: str
    share: float


class WrongMarginals(Finding, fault="marginal"):
    differences: list[Difference]


class StrayChain(Finding, fault="chains"):
    difference: Difference


class WrongDependence(Finding, fault="dependence"):
    differences: list[Difference]


class TooFewDraws(Finding, status="inconclusive"):
    chains: int
    length: int


class UndefinedClaim(Finding, status="inconclusive"):
    label: str


class PoorChains(Finding, status="inconclusive"):
    """Each is None or zero unless it is a problem."""

    ess: tuple[str, float] | None
    r_hat: tuple[str, float] | None
    divergences: int


class Suspicious(Finding, status="inconclusive"):
    differences: list[Difference]


class Coarse(Finding, status="inconclusive"):
    label: str
    rounding: Rounding
    sd: float


class HeavyWeights(Finding, status="inconclusive"):
    tail_shape: float


class Weighted(Finding):
    effective_draws: float


class Walkers(Finding):
    walkers: int
    burn_in: int


class SampledLonger(Finding):
    run: int
