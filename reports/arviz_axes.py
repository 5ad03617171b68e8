"""Our own axes for ArviZ to draw on, so that its plots match the rest and leave pyplot alone."""

from collections.abc import Sequence
from typing import Any

import arviz as az
import numpy as np
import xarray as xr


def collection(data: xr.Dataset, axes: Sequence[Any], **aesthetics: Any) -> Any:
    """The i-th variable goes on the i-th axes."""
    plots = {name: np.array(each, dtype=object) for name, each in zip(data, axes, strict=True)}
    root = xr.Dataset({"figure": np.array(axes[0].figure, dtype=object)})
    layout = xr.DataTree(root, children={"plot": xr.DataTree(xr.Dataset(plots))})
    return az.PlotCollection(data, layout, aes=aesthetics, backend="matplotlib")
