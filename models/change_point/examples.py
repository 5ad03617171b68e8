"""Explosions in British coal mines."""

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import ChangePoint

# A digit a year from 1851, and a word a decade.
_DISASTERS = (
    "4541043406 3340263354 5314415534 2522342132 2111130010 1100310322 "
    "0111010100 0210001102 3311211112 3300014000 1000001001 01"
)


def _coal() -> pd.DataFrame:
    counts = [int(digit) for digit in _DISASTERS.replace(" ", "")]
    return pd.DataFrame({"year": range(1851, 1851 + len(counts)), "disasters": counts})


EXAMPLES = (
    Example(
        "coal-mining",
        "Change point: coal-mining disasters",
        "When did explosions in British coal mines become rarer, and by how much?",
        ChangePoint("disasters", time="year"),
        _coal,
        "The 191 explosions that killed ten or more, from March 1851 to March 1962, counted by "
        "year: Maguire, Pearson and Wynn (1952), as corrected by Jarrett (1979).",
        Shelf.CURVES,
    ),
)
