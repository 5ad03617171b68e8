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


class Located(Finding):
    """What the difference depends on, worst first, with the labels of entries that stand out."""

    variables: tuple[str, ...]
    entries: dict[str, tuple[str, ...]]


class WrongEvidence(Finding, fault="evidence"):
    claimed: float
    implied: float


class IntegralAgrees(Finding):
    difference: float


class IntegralUnchecked(Finding):
    pass


class WrongIntegral(Finding, fault="integral"):
    claimed: float
    solved: float


class Undefined(Finding, status="inconclusive"):
    point: Values | None
    error: str | None
    """What the model's density raised there."""


class Uneven(Finding, status="inconclusive"):
    """The model's log density has lost its digits over the posterior itself."""

    steps: float


class IllConditioned(Finding, status="inconclusive"):
    variables: tuple[str, ...]
    condition_number: float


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
