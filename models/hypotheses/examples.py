"""Five bags of candy, and Mendel's peas."""

import numpy as np
import pandas as pd

from ...core.exhibits import Example, Shelf
from . import Hypotheses

_LIME_SHARES = {"h1": 0, "h2": 0.25, "h3": 0.5, "h4": 0.75, "h5": 1}
_RATIOS = ((1, 1), (9, 7), (2, 1), (3, 1), (13, 3), (15, 1))


def _flowers() -> pd.DataFrame:
    colours = np.repeat(["violet", "white"], [705, 224])
    return pd.DataFrame({"flower": np.random.default_rng(0).permutation(colours)})


EXAMPLES = (
    Example(
        "candy-bags",
        "Five bags of candy",
        "Ten candies in a row were lime. Which of five kinds of bag is this?",
        Hypotheses(
            "flavor",
            {bag: {"cherry": 1 - lime, "lime": lime} for bag, lime in _LIME_SHARES.items()},
            prior=[0.1, 0.2, 0.4, 0.2, 0.1],
        ),
        lambda: pd.DataFrame({"flavor": ["lime"] * 10}),
        "The example in Russell and Norvig's Artificial Intelligence: A Modern Approach.",
        Shelf.CLASSES,
    ),
    Example(
        "mendel-peas",
        "Mendel's pea flowers",
        "Which of six genetic ratios lies behind 705 violet and 224 white flowers?",
        Hypotheses(
            "flower",
            {f"{v}:{w}": {"violet": v / (v + w), "white": w / (v + w)} for v, w in _RATIOS},
        ),
        _flowers,
        "Counts from Mendel's Experiments on Plant Hybridization (1866), put in an order drawn "
        "with a fixed seed.",
        Shelf.CLASSES,
    ),
)
