"""Reaction times after nights of short sleep."""

from pathlib import Path

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import MixedRegression


def sleep_study() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("sleepstudy.csv"))


EXAMPLES = (
    Example(
        "sleep-study",
        "Mixed regression: sleep and reaction time",
        "How much does each night of short sleep slow people down, and how much do they differ?",
        MixedRegression("Reaction ~ Days + (1 + Days | Subject)"),
        sleep_study,
        "Mean reaction times in ms of 18 people over 10 days: Belenky and others (2003), as "
        "sleepstudy in R's lme4.",
        shelf=Shelf.GROUPS,
    ),
)
