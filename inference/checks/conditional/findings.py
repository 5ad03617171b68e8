"""What a full conditional can show, beside the identity's findings."""

from ....core.variables import Values
from ..check import Finding


class Proportional(Finding):
    settings: int
    points: int


class Given(Finding):
    """The other variables, where the finding before this one was made."""

    others: Values


class TooFewSettings(Finding, status="inconclusive"):
    pass


class TableSwamped(Finding, status="inconclusive"):
    pass


class StrayMass(Finding, fault="support"):
    """The claim gives the model's states, from `low` to `high`, a `total` other than one."""

    label: str
    low: int
    high: int
    total: float


class ImpossibleMode(Finding, fault="support"):
    pass


class WrongChances(Finding, fault="density"):
    pass


class EntriesDepend(Finding, fault="density"):
    name: str


class WrongChance(Finding):
    label: str
    state: int
    claimed: float
    implied: float


class Collapses(Finding):
    """The step reads none of these variables, and is or is not the law with them integrated out."""

    ignored: list[str]
    is_right: bool
