"""What the balance of draws under a program's density can show."""

from ....core.variables import Values
from ..check import Finding
from ..draws.differences import Difference


class Balanced(Finding):
    comparisons: int
    worst_z: float
    ess: float


class Unbalanced(Finding, fault="balance"):
    """A positive z is too high, too wide, too heavy, too frequent, or too much in step."""

    differences: list[Difference]


class Impossible(Finding, fault="support"):
    count: int
    chain: int
    draw: int
    point: Values
    """Only the variable that is outside its support, where that is known."""


class NotANumber(Finding, status="inconclusive"):
    count: int
    chain: int
    draw: int
    point: Values
    error: str | None


class PiledAtEdge(Finding, fault="support"):
    label: str
    value: float
    count: int


class LostAtEdge(Finding, status="inconclusive"):
    name: str
    count: int


class TooCoarse(Finding, status="inconclusive"):
    label: str


class Frozen(Finding, fault="chains"):
    label: str


class Stray(Finding, fault="balance"):
    """A draw that a small move makes absurdly more probable."""

    label: str
    value: float
    chain: int
    draw: int
    log_ratio: float


class Unreached(Finding, fault="unreached"):
    label: str
    extreme: float
    is_below: bool
    share: float
    """A low estimate of the probability that lies beyond."""
    is_neck: bool


class UnvisitedMode(Finding, fault="unreached"):
    point: Values
    share: float


class MinorMode(Finding):
    point: Values


class SwitchedLabels(Finding):
    names: list[str]


class SlowChains(Finding, status="inconclusive"):
    label: str
    ess: float
    least: int


class ManyDivergences(Finding, status="inconclusive"):
    count: int


class FewDivergences(Finding):
    count: int


class Doubtful(Finding, status="inconclusive"):
    difference: Difference


class UndefinedNearby(Finding):
    share: float


class Searched(Finding):
    """For other modes."""

    starts: int
