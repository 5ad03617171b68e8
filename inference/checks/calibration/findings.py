"""What the ranks of a calibration can show."""

import pandas as pd

from ..check import Finding


class Uniform(Finding):
    quantities: int
    simulations: int
    shift: float
    width: float


class NotUniform(Finding, fault="ranks"):
    tests: pd.DataFrame
    """The rows of the check's table that failed, one a quantity."""


class Failures(Finding, status="inconclusive"):
    failed: int
    simulations: int
    commonest: str
    count: int
    first: int


class TooFewSimulations(Finding, status="inconclusive"):
    least: int


class ShortChains(Finding, status="inconclusive"):
    pass
