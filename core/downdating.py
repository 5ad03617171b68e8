"""Leave-one-out where taking a row out of a sum of squares would leave only rounding error."""

import numpy as np

from .posterior import Posterior
from .reduction import Digest
from .tables.chunk import Chunk
from .types import Array

LEAST_KEPT = float(np.finfo(float).eps)
"""The floor on the share of a sum of squares that is left without a row."""

_UNRELIABLE, _MOST_MENDED = 1e-5, 100


def mend_outliers(
    posterior: Posterior, chunk: Chunk, target: str | None, scores: Array, kept: Array
) -> Array:
    """Score afresh each row that leaves a tiny share, `kept`, of a sum of squares behind.

    Such a row is a gross outlier, of which a sum can have only a few. Mending it takes all the
    other rows, so a table that comes in several chunks keeps the scores that it has.
    """
    doubtful = np.flatnonzero(kept < _UNRELIABLE) if len(chunk) == posterior.rows else []
    for row in sorted(doubtful, key=kept.item)[:_MOST_MENDED]:
        others = posterior.model.statistics(chunk.take(np.arange(len(chunk)) != row))
        digest = Digest(posterior.statistics.emptied().merge(others), len(chunk) - 1)
        scores[row] = posterior.model.posterior(digest).score(chunk.take([row]), target)[0]
    return scores
