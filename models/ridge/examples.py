"""Ridge on the diabetes data, and three studies of its penalty."""


import pandas as pd

from ...core.exhibits import Example
from . import Ridge

_FORMULA = "progression ~ ."
_CREDIT = (
    "Diabetes progression in 442 patients: Efron, Hastie, Johnstone and Tibshirani (2004), from "
    "scikit-learn. The ten predictors are standardised."
)


def diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    bunch = load_diabetes(as_frame=True, scaled=False)
    standardised: pd.DataFrame = (bunch.data - bunch.data.mean()) / bunch.data.std()
    return standardised.assign(progression=bunch.target)


EXAMPLES = (
    Example(
        "diabetes-ridge",
        "MAP equals ridge",
        "Which measurements predict how diabetes progresses, once the weights are held back?",
        Ridge(_FORMULA, penalty=20.0, noise_sd=54.0),
        diabetes,
        _CREDIT,
    ),
)
