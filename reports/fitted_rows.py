"""A row-wise PyMC model on few enough rows that a page costs the same for any table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from ..core.model import Origin
from ..core.posterior import Posterior
from ..core.statistics.reduction import reduce_table
from ..core.tables.chunk import Chunk
from ..core.tables.table import Table
from ..inference.checks.verdict import Verdict
from ..inference.programs.pymc.interpreter import PLAIN_PYTHON

_MOST_ROWS, _MOST_CELLS, _MOST_KEPT_ROWS, _MOST_FOREIGN_VALUES = 1_000, 10_000, 5_000, 50_000


@dataclass(frozen=True, eq=False)
class FittedRows:
    """Of a zoo model's program, `chunk` holds its rows and `table` all that were fitted."""

    program: pm.Model
    draws: xr.Dataset
    chunk: Chunk | None = None
    table: Table | None = None
    note: str = ""

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame() if self.chunk is None else self.chunk.frame

    def thinned(self, count: int) -> xr.Dataset:
        """About `count` draws, evenly from every chain."""
        step = max(self.draws.sizes["chain"] * self.draws.sizes["draw"] // count, 1)
        return self.draws.thin(draw=step)


def fitted_rows(verdict: Verdict, origin: Origin | None, most: int | None) -> FittedRows | None:
    """None unless the draws can be put through a likelihood of a bearable size."""
    program = verdict.program
    if program is None or verdict.draws is None:
        return None
    names = [variable.name for variable in program.free_RVs]
    draws = verdict.draws["posterior"].to_dataset()
    if not all(name in draws and np.isfinite(draws[name]).all() for name in names):
        return None
    draws = draws[names].transpose("chain", "draw", ...)
    if origin is None or not (origin.collapsed or isinstance(verdict.claim, Posterior)):
        values = [
            program.rvs_to_values[each].eval(mode=PLAIN_PYTHON) for each in program.observed_RVs
        ]
        is_bearable = 0 < sum(map(np.size, values)) <= _MOST_FOREIGN_VALUES
        return FittedRows(program, draws) if is_bearable else None
    chunk, total = _spread_rows(origin, most or _MOST_ROWS)
    if len(chunk) > _MOST_KEPT_ROWS:
        return None
    note = f" This uses {len(chunk):,} evenly spaced rows of the {total:,}." * (len(chunk) < total)
    program = origin.model.rowwise_program(chunk, origin.statistics)
    return FittedRows(program, draws, chunk, origin.table, note)


def _spread_rows(origin: Origin, most: int) -> tuple[Chunk, int]:
    if not origin.model.can("stream"):
        # Its rows may depend on each other, or have parameters of their own.
        return origin.statistics.chunk, len(origin.statistics.chunk)
    digest = reduce_table(origin.model, origin.table)
    assert digest.preview is not None
    most = min(max(_MOST_CELLS // len(origin.model.columns), 50), most)
    picked = np.linspace(0, len(digest.preview) - 1, min(most, len(digest.preview))).astype(int)
    return Chunk.of_checked(digest.preview.iloc[picked]), digest.rows
