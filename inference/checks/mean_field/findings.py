"""What comparing each factor of a mean field with its optimum can show."""

from ....core.variables import Values
from ..check import Finding
from .factors import Factor


class Optimal(Finding):
    factors: int
    resolution: float


class NotOptimal(Finding, fault="factor"):
    off: list[tuple[str, float, Factor]]
    """Each factor's name and distance from its optimum: the worst of each variable first."""


class OutsideSupport(Finding, fault="support"):
    point: Values
    """The variables to blame, if any is alone."""


class Undefined(Finding, status="inconclusive"):
    point: Values


class TooNoisy(Finding, status="inconclusive"):
    name: str
    resolution: float


class Elbo(Finding):
    value: float
    error: float
