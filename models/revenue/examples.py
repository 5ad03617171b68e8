"""Earnings after a job-training experiment."""

from pathlib import Path

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import Revenue

EXAMPLES = (
    Example(
        "job-training",
        "Revenue: earnings after job training",
        "Nearly a third of these men earned nothing. Did the training raise the mean of all?",
        Revenue("earnings", by="arm"),
        lambda: pd.read_csv(Path(__file__).with_name("job_training.csv")),
        "Earnings in 1978, in whole dollars, of 445 men in the randomised National Supported Work "
        "Demonstration: LaLonde (1986), in the sample of Dehejia and Wahba (1999).",
        Shelf.GROUPS,
    ),
)
