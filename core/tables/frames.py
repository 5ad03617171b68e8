"""Polars frames, dicts of columns and their like, as pandas frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing


def as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series):
        is_row = not isinstance(source.name, str) and source.index.inferred_type == "string"
        return source.to_frame().T.infer_objects() if is_row else source.to_frame()
    if isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        return pd.DataFrame(source)
    if hasattr(source, "collect"):
        source = source.collect()
    if hasattr(source, "to_pandas"):
        return as_frame(source.to_pandas())
    if not isinstance(source, Mapping):
        raise InputError(
            f"A table is a data frame, a dict of columns or a path, not {type(source).__name__}."
        )
    columns = {name: _column(name, values) for name, values in source.items()}
    lengths = {name: len(each) for name, each in columns.items() if not np.isscalar(each)}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns differ in length: {listing(lengths.items())}.")
    return pd.DataFrame(columns, index=None if lengths else [0])


def _column(name: object, values: Any) -> Any:
    if values is None or np.isscalar(values):
        return np.nan if values is None else values
    if isinstance(values, pd.Series | pd.api.extensions.ExtensionArray):
        return values
    if not hasattr(values, "shape"):
        values = list(values)
        if not values or np.ndim(values[0]) == 0:
            return values
        values = np.array(values, dtype=object)
    shape = np.shape(values)
    if any(length != 1 for length in shape[1:]):
        raise InputError(f"Column {name!r} has shape {shape}. Give each column its own name.")
    return np.ravel(values)
