"""Absences from school, which vary far more than Poisson counts would."""

from pathlib import Path

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import PoissonRegression

EXAMPLES = (
    Example(
        "school-absences",
        "Negative binomial regression: absences from school",
        "How do the days that a child misses vary with background, sex and school year?",
        PoissonRegression("Days ~ Eth + Sex + Age + Lrn", overdispersed=True, prior_sd=5),
        lambda: pd.read_csv(Path(__file__).with_name("quine.csv")),
        "Days absent in one year for 146 children in Walgett, New South Wales: Quine's data in "
        "Aitkin (1978), as in R's MASS package.",
        Shelf.PREDICTORS,
    ),
)
