"""The yearly flow of the Nile."""

from pathlib import Path

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import TimeSeries

EXAMPLES = (
    Example(
        "nile",
        "Time series: the flow of the Nile",
        "How has the river's underlying flow changed, and what will it be in the next years?",
        TimeSeries("flow", time="year"),
        lambda: pd.read_csv(Path(__file__).with_name("nile.csv")),
        "Yearly flow at Aswan from 1871 to 1970, in 10⁸ m³: Cobb (1978), Biometrika 65.",
        Shelf.CURVES,
    ),
)
