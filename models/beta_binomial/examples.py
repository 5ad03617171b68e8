"""Candies, births, an A/B test and rats."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...core.exhibits import Example, Shelf
from . import BetaBinomial


def _candies() -> pd.DataFrame:
    is_cherry = np.random.default_rng(20).random(100) < 0.7
    return pd.DataFrame({"flavor": np.where(is_cherry, "cherry", "lime")})


EXAMPLES = (
    Example(
        "candy",
        "Candy beta-binomial",
        "What share of the candies in this bag is cherry?",
        BetaBinomial("flavor", success="cherry"),
        _candies,
        "100 candies simulated with a fixed seed from a bag that is 70% cherry, after the "
        "example in Russell and Norvig's Artificial Intelligence: A Modern Approach.",
        Shelf.CORE,
        order=1,
    ),
    Example(
        "placenta-previa",
        "Girls among placenta previa births",
        "What share of placenta previa births are girls?",
        BetaBinomial("girls", trials="births"),
        lambda: pd.DataFrame({"girls": [437], "births": [980]}),
        "437 girls in 980 births, as reported in Gelman et al., Bayesian Data Analysis.",
        Shelf.AMOUNTS,
    ),
    Example(
        "ab-test",
        "An A/B test",
        "Which of two pages converts more of its visitors?",
        BetaBinomial("conversions", trials="visitors", by="page"),
        lambda: pd.DataFrame({"page": ["A", "B"], "conversions": [100, 125], "visitors": 1000}),
        "Invented counts.",
        Shelf.GROUPS,
    ),
    Example(
        "rat-tumours",
        "Partial pooling: rat tumours",
        "What do 70 earlier experiments say about the risk of a tumour in the 71st, of 14 rats?",
        BetaBinomial("tumours", trials="rats", by="experiment", pool=True),
        lambda: pd.read_csv(Path(__file__).with_name("rat_tumours.csv")),
        "Tumours in 71 control groups of rats: Tarone (1982), as tabulated in Gelman et al., "
        "Bayesian Data Analysis.",
        Shelf.GROUPS,
    ),
)
