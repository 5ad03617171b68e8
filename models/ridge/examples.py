"""Ridge on the diabetes data, and three studies of its penalty."""

from collections.abc import Sequence

import pandas as pd

from ...core.exhibits import Example, Exhibit, Shelf, Study
from . import Ridge
from .bias_variance import ridge_bias_variance
from .path_figures import bias_variance_exhibits
from .penalty import HEADING, choose_penalty

FORMULA = "progression ~ ."
_MODEL = Ridge(FORMULA, penalty=20.0, noise_sd=54.0)
_CREDIT = (
    "Diabetes progression in 442 patients: Efron, Hastie, Johnstone and Tibshirani (2004), from "
    "scikit-learn. The ten predictors are standardised."
)


def diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    bunch = load_diabetes(as_frame=True, scaled=False)
    standardised: pd.DataFrame = (bunch.data - bunch.data.mean()) / bunch.data.std()
    return standardised.assign(progression=bunch.target)


def _four_ways() -> Sequence[Exhibit]:
    from .four_ways import exhibits

    return exhibits(_MODEL, diabetes(), penalties=(0.01, 10_000.0))


def _bias_variance() -> Sequence[Exhibit]:
    parts = ridge_bias_variance(FORMULA, diabetes().head(40), simulations=400, random_seed=0)
    return bias_variance_exhibits(parts)


EXAMPLES = (
    Example(
        "diabetes-ridge",
        "Ridge regression",
        "Which measurements predict how diabetes progresses, once the weights are held back?",
        _MODEL,
        diabetes,
        _CREDIT,
        Shelf.PREDICTORS,
    ),
)

FOUR_WAYS = Study(
    "map-equals-ridge",
    "MAP equals ridge",
    "Is the most probable set of weights really the ridge estimate?",
    _four_ways,
    _CREDIT,
    Shelf.CORE,
    order=4,
    example=EXAMPLES[0],
    verdict="four ways agree",
)
PENALTY = Study(
    *HEADING,
    lambda: choose_penalty(FORMULA, diabetes()).study().exhibits(),
    _CREDIT,
    answer="Only a little, for these patients: the evidence prefers a penalty of 14, and "
    "leave-one-out one of 2.",
)
BIAS_VARIANCE = Study(
    "ridge-bias-variance",
    "Bias and variance of ridge",
    "What does a penalty buy, and what does it cost?",
    _bias_variance,
    f"{_CREDIT} Least squares on the first 40 patients stands in for the truth.",
    answer="It buys less variance and costs some bias. Up to a point that is a gain: here "
    "the total error is least at a penalty near 3.",
)

STUDIES = (FOUR_WAYS, PENALTY, BIAS_VARIANCE)
