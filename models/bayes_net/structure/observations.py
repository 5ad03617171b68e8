"""A table as its distinct rows and how often each occurs. Sets of nodes are bit masks."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ....core.statistics import added
from ....core.statistics.reduction import Gaps
from ....core.tables.chunk import Chunk
from ....core.tables.levels import Levels
from ....core.tables.table import Table
from ....core.types import Array
from ..states import check_is_category, declared_states, require_own_columns, states_in

_ADVICE_ON_GAPS = (
    " columns= (--columns) can leave it out. Unless cells are missing by pure chance, the complete "
    "rows are a biased sample, which can hide edges or invent them. If a question was asked only "
    "of some, give the others a label such as 'not asked'."
)


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(is_member: Array) -> int:
    return int.from_bytes(np.packbits(is_member, bitorder="little").tobytes(), "little")


class Cells(NamedTuple):
    """Each distinct row's cell among `span`, in a table over some nodes."""

    of_row: Array
    span: int


@dataclass(frozen=True, eq=False)
class Observations:
    nodes: tuple[str, ...]
    sizes: tuple[int, ...]
    codes: Array
    """A line for each node, a column for each distinct row."""
    weights: Array
    rows: int

    @classmethod
    def read(cls, table: Table, nodes: Sequence[str], states: Any) -> "Observations":
        """Rows that lack a value are left out and counted."""
        declared = declared_states(states)
        require_own_columns([*nodes, *declared], table.header)
        parts, gaps = table.reduce(partial(_parts, nodes, declared), added, nodes)
        gaps.announce(table.name, _ADVICE_ON_GAPS)
        rows = gaps.rows - gaps.dropped
        sizes, lines = [], []
        for at in range(len(nodes)):
            levels = reduce(Levels.union, (part.levels[at] for part in parts))
            check_is_category(levels, rows, "columns= (--columns)")
            recoded = [levels.positions(part.levels[at])[part.codes[:, at]] for part in parts]
            sizes.append(len(levels))
            lines.append(np.concatenate(recoded).astype(np.int16))
        weights = np.concatenate([part.weights for part in parts])
        codes, weights = _distinct(np.column_stack(lines), weights)
        return cls(tuple(nodes), tuple(sizes), np.ascontiguousarray(codes.T), weights, rows)

    def refine(self, cells: Cells, node: int) -> Cells:
        """The cells once `node` joins the table. Empty ones go when they would be most of it."""
        of_row = cells.of_row * self.sizes[node]
        of_row += self.codes[node]
        span = cells.span * self.sizes[node]
        if span <= 2 * len(of_row):
            return Cells(of_row, span)
        if span > 16 * len(of_row):
            occupied, of_row = np.unique(of_row, return_inverse=True)
            return Cells(of_row, len(occupied))
        occupied = np.flatnonzero(np.bincount(of_row, minlength=span))
        renumbered = np.empty(span, dtype=np.intp)
        renumbered[occupied] = np.arange(len(occupied))
        return Cells(renumbered[of_row], len(occupied))

    def cells(self, mask: int) -> Cells:
        one_cell = Cells(np.zeros(len(self.weights), dtype=np.intp), 1)
        return reduce(self.refine, members(mask), one_cell)

    def counts(self, cells: Cells) -> Array:
        """The rows in each cell that has any."""
        counts = np.bincount(cells.of_row, self.weights)
        return np.asarray(counts.compress(counts > 0))

    def table_size(self, mask: int) -> float:
        return reduce(operator.mul, (self.sizes[node] for node in members(mask)), 1.0)


class _Part(NamedTuple):
    levels: tuple[Levels, ...]
    codes: Array
    weights: Array


def _parts(
    nodes: Sequence[str], declared: Mapping[str, Levels], chunk: Chunk
) -> tuple[list[_Part], Gaps]:
    complete = chunk.complete(nodes)
    levels, codes = zip(*(states_in(complete, n, declared.get(n)) for n in nodes), strict=True)
    distinct = _distinct(np.column_stack(codes).astype(np.int16), np.ones(len(complete)))
    return [_Part(levels, *distinct)], Gaps.of(chunk, nodes)


def _distinct(codes: Array, weights: Array) -> tuple[Array, Array]:
    as_bytes = np.ascontiguousarray(codes).view(f"V{codes.itemsize * codes.shape[1]}").ravel()
    _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    return codes[first], np.bincount(which, weights)
