"""Type aliases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Seed = int | np.random.Generator | None
type Label = str | int | float | bool
type Point = Mapping[str, Any]
"""A value for each parameter, by name."""
type Coords = dict[str, list[str]]
"""The labels along each named dimension."""
type Rows = dict[str, Array]
"""Encoded rows, keyed by the names of the row-wise PyMC model's data containers."""
type Frozen = Any
"""A frozen SciPy distribution."""
type Source = Any
"""A pandas, Polars or Dask frame, a dict of columns, a path, or what `read_table` returns."""
