"""Leave-one-out where taking a row out of a sum of squares would leave only rounding error."""

import numpy as np

from ..errors import warn
from ..statistics.reduction import Digest
from ..tables.chunk import Chunk
from ..types import Array
from . import Posterior

_DOUBTFUL, _UNRELIABLE, _MOST_MENDED = 1e-5, 1e-8, 100


def mend_outliers(
    posterior: Posterior, chunk: Chunk, target: str | None, scores: Array, kept: Array
) -> Array:
    """Score afresh each row that leaves a tiny share, `kept`, of a sum of squares behind.

    Such a row is a gross outlier, of which a sum can have only a few. Mending it takes all the
    other rows, so a table that comes in several chunks keeps its scores, with a warning.
    """
    doubtful = sorted(np.flatnonzero(kept < _DOUBTFUL).tolist(), key=kept.item)
    mended = _MOST_MENDED if len(chunk) == posterior.rows else 0
    if len(doubtful) > mended and kept[doubtful[mended]] < _UNRELIABLE:
        warn(
            f"The leave-one-out score of {chunk.place(doubtful[mended])} has lost digits to "
            "rounding, because that row lies so far from the others."
        )
    for row in doubtful[:mended]:
        others = posterior.model.statistics(chunk.take(np.arange(len(chunk)) != row))
        digest = Digest(posterior.statistics.emptied().merge(others), len(chunk) - 1)
        scores[row] = posterior.model.posterior(digest).score(chunk.take([row]), target)[0]
    return scores
