"""The point estimates beside the Bayesian summary."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..parameters import Parameter
from ..types import Array
from . import Posterior


def summary_with_estimates(posterior: Posterior, level: float = 0.95) -> pd.DataFrame:
    """`summary` with the columns "map" and "ml". A categorical has 1 at the estimated state."""
    summary = posterior.summary(level)
    for kind in ("map", "ml"):
        try:
            point = posterior.estimate(kind)
        except InputError:
            summary[kind] = np.nan
        else:
            summary[kind] = np.concatenate([_flat(p, point[p.name]) for p in posterior.parameters])
    return summary


def _flat(parameter: Parameter, value: Array) -> Array:
    if not parameter.states:
        return np.ravel(value)
    if isinstance(value, str):
        return np.array([state == value for state in parameter.states], dtype=float)
    return np.asarray(np.arange(len(parameter.states)) == value, dtype=float)
