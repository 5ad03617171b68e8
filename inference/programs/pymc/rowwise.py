"""The row-wise log density behind a collapsed zoo program, summed over chunks of its table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pymc as pm

from ....core.model import Origin
from ....core.tables.chunk import Chunk
from ....core.types import Point
from ....core.variables import Values
from ..program import Evaluation, Program
from .natural import PyMCProgram

# Arrays this long stay in the processor's cache through all the points.
_BLOCK_ROWS = 65_536


class Rowwise(Program):
    """`rows` is known once the table has been read."""

    def __init__(self, origin: Origin, collapsed: Program) -> None:
        self.origin, self.variables = origin, collapsed.variables
        self._collapsed = collapsed

    def initial_point(self) -> Values:
        return self._collapsed.initial_point()

    def evaluate(self, point: Point) -> Evaluation:
        return self.evaluate_each([dict(point)])[0]

    def evaluate_each(self, points: Sequence[Values]) -> list[Evaluation]:
        """One pass over the table. The prior counts once, the likelihood in every block."""
        programs = self._programs()
        totals = np.array(list(map(next(programs).evaluate, points)))
        for program in programs:
            for total, each in zip(totals, map(program.evaluate, points), strict=True):
                with np.errstate(invalid="ignore"):
                    total += [each.log_likelihood, each.magnitude, 0, each.log_likelihood]
        return [Evaluation(*total) for total in totals]

    def constant_rounding(self, point: Point) -> float:
        return sum(program.constant_rounding(point) for program in self._programs())

    def _programs(self) -> Iterator[Program]:
        """One program, holding each block in turn."""
        model, statistics = self.origin.model, self.origin.statistics
        program, self.rows = None, 0
        for block in self._blocks():
            self.rows += len(block)
            if program is None:
                program = PyMCProgram(model.rowwise_program(block, statistics))
            else:
                rows = model.encode(block, statistics)
                pm.set_data(rows, model=program.model, coords={"row": np.arange(len(block))})
            yield program

    def _blocks(self) -> Iterator[Chunk]:
        model = self.origin.model
        for chunk in map(model.complete_rows, self.origin.table.chunks(model.columns)):
            for start in range(0, len(chunk), _BLOCK_ROWS):
                yield chunk.take(slice(start, start + _BLOCK_ROWS))
