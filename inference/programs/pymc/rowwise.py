"""The row-wise log density behind a collapsed zoo program, summed over chunks of its table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pymc as pm

from ....core.model import Origin
from ....core.tables.chunk import Chunk
from ....core.variables import Values
from .natural import Bridge, Evaluation

# Arrays this long stay in the processor's cache through all the points.
_BLOCK_ROWS = 65_536


class RowwiseDensity:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.rows = 0

    def evaluate(self, points: Sequence[Values]) -> list[Evaluation]:
        """One pass over the table. The prior counts once, the likelihood in every block."""
        bridges = self._bridges()
        totals = np.array(list(map(next(bridges).evaluate, points)))
        for bridge in bridges:
            for total, each in zip(totals, map(bridge.evaluate, points), strict=True):
                with np.errstate(invalid="ignore"):
                    total += [each.log_likelihood, each.magnitude, 0, each.log_likelihood]
        return [Evaluation(*total) for total in totals]

    def constant_rounding(self, point: Values) -> float:
        return sum(bridge.constant_rounding(point) for bridge in self._bridges())

    def _bridges(self) -> Iterator[Bridge]:
        """One program, holding each block in turn."""
        model, statistics = self.origin.model, self.origin.statistics
        bridge, self.rows = None, 0
        for block in self._blocks():
            self.rows += len(block)
            if bridge is None:
                bridge = Bridge(model.rowwise_program(block, statistics))
            else:
                rows = model.encode(block, statistics)
                pm.set_data(rows, model=bridge.program, coords={"row": np.arange(len(block))})
            yield bridge

    def _blocks(self) -> Iterator[Chunk]:
        model = self.origin.model
        for chunk in map(model.complete_rows, self.origin.table.chunks(model.columns)):
            for start in range(0, len(chunk), _BLOCK_ROWS):
                yield chunk.take(slice(start, start + _BLOCK_ROWS))
