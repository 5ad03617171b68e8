"""Whatever the user hands over, as a `Table`."""

import os

import pandas as pd

from ..types import Source
from .table import FrameTable, Table


def open_table(source: Source) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return FrameTable(pd.read_csv(source, float_precision="round_trip"))
    return FrameTable(pd.DataFrame(source))


def read_table(source: Source, **options: object) -> Table:
    return open_table(source)
