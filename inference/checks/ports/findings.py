"""What comparing two programs can show. `which` is "first" or "second"."""

from ....core.variables import Values
from ..check import Finding


class SameDensity(Finding):
    points: int
    constant: float
    resolution: float


class Differ(Finding, fault="density"):
    """Around the mode, or else at a `point` further out."""

    size: float
    tolerance: float
    point: Values | None


class OnlyOneAllows(Finding, fault="support"):
    which: str
    point: Values


class Jacobian(Finding):
    """The first log density exceeds the second by `times` the logarithm of x, or of x (1 - x)."""

    name: str
    times: float
    is_logit: bool
    is_summed: bool


class SinglePrecision(Finding):
    which: str


class NotANumber(Finding, status="inconclusive"):
    which: str
    point: Values
    error: str | None


class TooCoarse(Finding, status="inconclusive"):
    resolution: float
