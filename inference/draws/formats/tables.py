"""Draws kept a row each, beside columns that say which chain and which step."""

import numpy as np
import pandas as pd

from ....core.errors import InputError, listing
from ....core.tables.chunk import Chunk
from ....core.tables.sources import open_table
from ....core.types import Array, Source
from ..weights import LOG_WEIGHT_NAMES, WEIGHT_NAMES
from .columns import from_columns, name_and_index
from .run import Expected, Run

# In order of preference: R's posterior package, CmdStanPy, ArviZ, then Turing, coda and others.
_CHAIN_COLUMNS = (".chain", "chain__", "chain", "walker")
_DRAW_COLUMNS = (".draw", ".iteration", "draw__", "iter__", "draw", "iteration", "iter", "step")


def from_table(source: Source, expected: Expected, one_chain: bool) -> Run:
    """With `one_chain`, a table without a column of chains is known to hold only one."""
    if isinstance(source, pd.DataFrame) and {*source.index.names} & {*_CHAIN_COLUMNS} - {*source}:
        source = source.reset_index()
    chunk = open_table(source).whole()
    names = {name.lower(): name for name in chunk.header.names if name not in expected}
    chain = next((names[each] for each in _CHAIN_COLUMNS if each in names), None)
    draw = next((names[each] for each in _DRAW_COLUMNS if each in names), None)
    weighted = names.keys() & {*LOG_WEIGHT_NAMES, *WEIGHT_NAMES}
    if chain is None and not (one_chain or weighted):
        raise InputError(
            "A table of draws needs the columns chain and draw, beside a column for each scalar. "
            f"This one has {listing(chunk.header.names)}. Are its rows one chain, in order? Then "
            'add a column chain of zeros, or read it with bz.read_draws(..., layout="chains").'
        )
    if "value" in names and (long := names.keys() & {"parameter", "variable"}):
        raise InputError(
            f"This table has a row for each {long.pop()} of each draw. Pivot it to a column each."
        )
    rows = _rows_by_chain(chunk, chain, draw)
    bookkeeping = {names.get(each) for each in (*_CHAIN_COLUMNS, *_DRAW_COLUMNS[:-1], "")} | {draw}
    columns = {}
    for name in chunk.header.names:
        cells = chunk.frame.iloc[:, chunk.header.position(name)]
        if name in bookkeeping:
            continue
        if name.lower() in LOG_WEIGHT_NAMES:  # These alone may be infinite.
            columns[name] = pd.to_numeric(cells, errors="coerce").to_numpy(float)[rows]
        elif name_and_index(name, expected)[0] in expected or chunk.kind(name) in (
            "numbers",
            "codes",
        ):
            columns[name] = chunk.numbers(name)[rows]
        elif pd.api.types.is_bool_dtype(cells):
            columns[name] = cells.to_numpy(bool)[rows]
    run = from_columns(columns, expected, from_one=draw is not None and draw.lower() != "draw")
    return run.marked(layout="ensemble") if chain and chain.lower() == "walker" else run


def _rows_by_chain(chunk: Chunk, chain_column: str | None, draw_column: str | None) -> Array:
    """The position of each [chain, draw] in the table."""
    if not len(chunk):
        raise InputError("The table of draws has no rows.")
    chunk.require_complete(filter(None, [chain_column, draw_column]))
    chain = chunk.labels(chain_column)[1] if chain_column else np.zeros(len(chunk))
    draw = chunk.numbers(draw_column) if draw_column else np.arange(len(chunk))
    order = np.lexsort((draw, chain))
    repeated = np.zeros(len(chunk), dtype=bool)
    repeated[order[1:]] = (np.diff(chain[order]) == 0) & (np.diff(draw[order]) == 0)
    chunk.refuse(repeated, draw_column or "", "its chain already has a draw of that number")
    lengths = np.unique(chain, return_counts=True)[1]
    if np.ptp(lengths):
        raise InputError(
            f"The chains have {listing(lengths.tolist())} draws. Cut them to the same length."
        )
    return order.reshape(len(lengths), -1)
