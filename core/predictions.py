"""The two shapes that predictions take."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from .errors import tail_probability
from .tables.levels import Levels
from .types import Array


def numeric_predictions(family: Any, level: float, **arguments: Any) -> pd.DataFrame:
    """mean, sd, lower and upper of a SciPy family. A NaN argument gives a row of NaN."""
    tail = tail_probability(level)
    mean, variance = family.stats(**arguments, moments="mv")
    lower, upper = family.ppf(tail, **arguments), family.ppf(1 - tail, **arguments)
    return pd.DataFrame({"mean": mean, "sd": np.sqrt(variance), "lower": lower, "upper": upper})


def class_predictions(classes: Levels, log_weights: Array) -> pd.DataFrame:
    """label and p_<class>, from unnormalised log probabilities. A tie goes to the first class."""
    probabilities = softmax(log_weights, axis=1)
    table = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes.names])
    labels = pd.Series(classes.take(probabilities.argmax(axis=1)))
    unknown = np.isnan(probabilities).any(axis=1)
    table.insert(0, "label", labels.astype(object).mask(unknown) if unknown.any() else labels)
    return table
