"""Whether a disagreement could be the rounding in a nearly singular covariance matrix.

K - K (K + σ²I)⁻¹ K is right to the last digits of K, which may be the first digits of its
smallest eigenvalues. That disturbs only the thinnest directions. A slip shows in the wide ones.
"""

import numpy as np

from ....core.variables import Layout
from .comparison import FEWEST_POINTS, Comparison
from .findings import IllConditioned
from .tolerance import HALF_THE_DIGITS

_WELL_CONDITIONED = 1e4
_LEAST_DRAWS, _DRAWS_A_SCALAR, _MOST_SCALARS = 4000, 20, 1000
_POINTS, _SHARE_IN_WIDE = 16, 0.1


def ill_conditioned(comparison: Comparison, rng: np.random.Generator) -> IllConditioned | None:
    claim, variables = comparison.claim, comparison.program.variables.values()
    vectors = [each for each in variables if each.support == "real" and each.size > 1]
    if not vectors or claim.condition_number(comparison.points[0]) < _WELL_CONDITIONED:
        return None
    if (layout := Layout(vectors)).size > _MOST_SCALARS:
        return None
    count = max(_LEAST_DRAWS, _DRAWS_A_SCALAR * layout.size)
    drawn = claim.draw(count, rng)
    flat = np.hstack([drawn[name].reshape(count, -1) for name in layout.places])
    centre, sds = flat.mean(axis=0), flat.std(axis=0)
    if not (np.isfinite(sds) & (sds > 0)).all():
        return None
    _, widths, directions = np.linalg.svd((flat - centre) / sds, full_matrices=False)
    condition = float((widths[0] / widths[-1]) ** 2)
    if not _WELL_CONDITIONED < condition < HALF_THE_DIGITS**-2:
        return None
    found = IllConditioned(tuple(layout.places), condition)
    if (comparison.compared & (comparison.regions == "posterior")).sum() < FEWEST_POINTS:
        # SciPy drops the thinnest directions, and then rules out its own draws.
        own = comparison.log_claim[comparison.regions == "posterior"]
        return found if np.mean(own == -np.inf) > 0.5 else None

    worst = [at for at in comparison.worst_first if comparison.typical[at] or not comparison.varies]
    worst = worst[:_POINTS]
    departures = np.abs(comparison.gap[worst] - comparison.constant)
    distances = 1 + np.abs(comparison.log_claim[worst] - comparison.usual(comparison.log_claim))
    if np.any(departures > HALF_THE_DIGITS * condition * distances):
        return None
    wide = directions[widths**2 > widths[0] * widths[-1]]
    flattened = [
        point | layout.unflatten(centre + sds * (wide.T @ (wide @ ((x - centre) / sds))))
        for point in (comparison.points[at] for at in worst)
        for x in [layout.flatten(point)]
    ]
    gaps = np.subtract(*comparison.heights(flattened).T)
    is_thin = np.abs(gaps - np.median(gaps)).sum() <= _SHARE_IN_WIDE * departures.sum()
    return found if is_thin else None
