"""Polars frames, dicts of columns and their like, as pandas frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError, listing

EXACT_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get
"""For Arrow's `to_pandas`, which would turn long IDs into floats where one is missing."""


def as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series):
        is_row = not isinstance(source.name, str) and source.index.inferred_type == "string"
        return source.to_frame().T.infer_objects() if is_row else source.to_frame()
    if isinstance(source, list) and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return pd.DataFrame({name: _exact([row.get(name) for row in source]) for name in names})
    if hasattr(source, "collect"):
        source = source.collect()
    if hasattr(source, "to_pandas"):
        by_arrow = type(source).__module__.startswith(("polars", "pyarrow"))
        return as_frame(source.to_pandas(**{"types_mapper": EXACT_INTEGERS} if by_arrow else {}))
    if not isinstance(source, Mapping):
        raise InputError(
            f"A table is a data frame, a dict of columns or a path, not {type(source).__name__}."
        )
    columns = {name: _column(name, values) for name, values in source.items()}
    lengths = {name: len(each) for name, each in columns.items() if not np.isscalar(each)}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns differ in length: {listing(lengths.items())}.")
    return pd.DataFrame(columns, index=None if lengths or not columns else [0])


def _column(name: object, values: Any) -> Any:
    if values is None or np.isscalar(values):
        return np.nan if values is None else values
    if isinstance(values, pd.Series | pd.api.extensions.ExtensionArray):
        return values
    if not hasattr(values, "shape"):
        values = list(values)
        if not values or np.ndim(values[0]) == 0:
            return _exact(values)
        values = np.array(values, dtype=object)
    shape = np.shape(values)
    if any(length != 1 for length in shape[1:]):
        raise InputError(f"Column {name!r} has shape {shape}. Give each column its own name.")
    return np.ravel(values)


def _exact(values: list[Any]) -> Any:
    """Whole numbers with gaps stay whole, where pandas would make them floats."""
    types = pd.api.types
    has_gaps = types.infer_dtype(values) == "integer" != types.infer_dtype(values, skipna=False)
    return pd.array(values) if has_gaps else values
