"""What running a step on simulated data can show."""

import pandas as pd

from ....core.variables import Values
from ..check import Finding


class Invariant(Finding):
    quantities: int
    simulations: int
    steps: int
    shift: float


class Drifts(Finding, fault="invariance"):
    tests: pd.DataFrame
    """The rows of the check's table that failed, one a variable."""
    simulations: int


class Escapes(Finding, fault="support"):
    count: int
    simulations: int
    start: Values
    end: Values


class SometimesEscapes(Finding, status="inconclusive"):
    count: int
    simulations: int
    start: Values
    end: Values


class Raises(Finding, status="inconclusive"):
    count: int
    simulations: int
    start: Values
    error: BaseException | None


class Unchanged(Finding):
    names: list[str]


class BarelyMoves(Finding, status="inconclusive"):
    names: list[str]


class NeverMoves(Finding, status="inconclusive"):
    pass


class IgnoresData(Finding, status="inconclusive"):
    pass


class TooVague(Finding, status="inconclusive"):
    pass


class Unsettled(Finding, status="inconclusive"):
    entry: str
    simulations: int
