"""What comparing two log densities can show."""

from ....core.variables import Values
from ..check import Finding


class Constant(Finding):
    points: int
    regions: tuple[str, ...]
    constant: float
    is_claimed_evidence: bool
    spread: float
    resolution: float


class TooWide(Finding, fault="support"):
    point: Values
    model_allows_nothing: bool


class TooNarrow(Finding, fault="support"):
    point: Values


class Varies(Finding, fault="density"):
    """Over the claimed posterior itself."""

    spread: float
    resolution: float


class Departs(Finding, fault="density"):
    """At one point, further out."""

    point: Values
    departure: float
    tolerance: float


class WrongEvidence(Finding, fault="evidence"):
    claimed: float
    implied: float


class Undefined(Finding, status="inconclusive"):
    point: Values | None


class Swamped(Finding, status="inconclusive"):
    resolution: float


class NeedsTheJoint(Finding, status="inconclusive"):
    pass


class RowsNotUsed(Finding):
    pass


class RowsAgree(Finding):
    rows: int


class RowsDisagree(Finding, fault="rows"):
    rows: int


class RowsSettleNothing(Finding, status="inconclusive"):
    rows: int
