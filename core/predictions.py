"""The two shapes that predictions take: numbers with an interval, and classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import elementwise
from scipy.special import softmax

from .errors import InputError, require_choice, tail_probability
from .formulas.design import Design
from .formulas.nodes import Column
from .laws.quantiles import whole_quantiles
from .tables.chunk import Chunk
from .tables.levels import Levels
from .types import Array


def numeric_predictions(family: Any, level: float, **arguments: Any) -> pd.DataFrame:
    """mean, sd, lower and upper of a SciPy family. A NaN argument gives a row of NaN."""
    tail = tail_probability(level)
    mean, variance = family.stats(**arguments, moments="mv")
    lower, upper = family.ppf(tail, **arguments), family.ppf(1 - tail, **arguments)
    return pd.DataFrame({"mean": mean, "sd": np.sqrt(variance), "lower": lower, "upper": upper})


def on_scale(scale: str, design: Design, table: pd.DataFrame, median: Array) -> pd.DataFrame:
    """Predictions of a response such as log(y): named as such, or taken back to y."""
    require_choice("scale", scale, ("fitted", "original"))
    response = design.response
    if isinstance(response.node, Column):
        return table
    if scale == "fitted":
        return table.rename_axis(columns=response.label)
    # Quantiles survive the transform. Under a Student-t, the mean of y does not even exist.
    with np.errstate(over="ignore"):
        name, quantiles = design.response_column(np.array([median, table.lower, table.upper]))
    if name == response.label:
        raise InputError(f"Only log, log2, log10 and log1p of a column are undone, not {name}.")
    return pd.DataFrame(quantiles.T, columns=["median", "lower", "upper"])


def mixed_predictions(family: Any, level: float, weights: Array, **arguments: Any) -> pd.DataFrame:
    """The same of a mixture: the arguments have a row a prediction and a column a weight.

    The weights may have a row a prediction too.
    """
    arguments = dict(zip(arguments, np.broadcast_arrays(*arguments.values()), strict=True))
    means, variances = family.stats(**arguments, moments="mv")
    weights = np.broadcast_to(weights, means.shape)
    mean = np.vecdot(means, weights)
    sd = np.sqrt(np.vecdot(variances + (means - mean[:, None]) ** 2, weights))
    table = pd.DataFrame({"mean": mean, "sd": sd, "lower": np.nan, "upper": np.nan})
    known = np.flatnonzero(~np.isnan(np.sum(list(arguments.values()), axis=(0, 2))))

    def cdf(x: Array, rows: Array) -> Array:
        own = {name: values[rows.astype(np.intp)] for name, values in arguments.items()}
        return np.asarray(np.vecdot(family.cdf(x[..., None], **own), weights[rows.astype(np.intp)]))

    heaviest = {
        name: values[known, weights.argmax(axis=1)[known]] for name, values in arguments.items()
    }
    is_discrete, tail = isinstance(family, stats.rv_discrete), tail_probability(level)
    for column, chance in (("lower", tail), ("upper", 1 - tail)):
        start = family.ppf(chance, **heaviest)
        step: Any = 1 if is_discrete else np.abs(start - family.median(**heaviest)) / 8
        found = (whole_quantiles if is_discrete else _quantiles)(cdf, chance, start, step, known)
        table.loc[known, column] = found
    return table


def _quantiles(cdf: Any, chance: float, start: Array, step: Array, rows: Array) -> Array:
    def excess(z: Array, start: Array, step: Array, rows: Array) -> Array:
        return np.asarray(cdf(start + step * z, rows) - chance)

    given = start, step, rows
    bracket = elementwise.bracket_root(excess, -1.0, 1.0, factor=4, args=given).bracket
    root = elementwise.find_root(excess, bracket, args=given, tolerances={"xatol": 1e-9})
    return np.asarray(start + step * root.x)


def class_predictions(classes: Levels, log_weights: Array) -> pd.DataFrame:
    """label and p_<class>, from unnormalised log probabilities. A tie goes to the first class."""
    probabilities = softmax(log_weights, axis=1)
    table = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes.names])
    labels = pd.Series(classes.take(probabilities.argmax(axis=1)))
    unknown = np.isnan(probabilities).any(axis=1)
    table.insert(0, "label", labels.astype(object).mask(unknown) if unknown.any() else labels)
    return table


def with_kept(predictions: pd.DataFrame, chunk: Chunk, keep: str | Sequence[str]) -> pd.DataFrame:
    """With the chunk's index, and its columns `keep` in front. Their cells are not interpreted."""
    predictions = predictions.set_axis(chunk.index)
    names = keep if pd.api.types.is_list_like(keep) else [keep] * (keep is not None)
    for at, name in enumerate(dict.fromkeys(map(str, names))):
        if name in predictions:
            raise InputError(f"The predictions have a column {name!r} already. Rename yours.")
        predictions.insert(at, name, chunk.frame.iloc[:, chunk.header.position(name)].array)
    return predictions
