"""The commonest slip in a port: the Jacobian of a change of variable, in one program only."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..identity.comparison import Comparison
from .findings import Jacobian

_DONORS, _MOST_VARIABLES = 8, 5
_MULTIPLES = (0.5, 1, 1.5, 2, 3, -0.5, -1, -1.5, -2, -3)
_MISFIT = 0.01


def forgotten_jacobians(comparison: Comparison, names: Sequence[str]) -> Iterator[Jacobian]:
    """The variables in which the difference is a round multiple of log x, or of log x (1 - x)."""
    tame = comparison.compared & (comparison.regions != "tails")
    spread_out = np.flatnonzero(tame)[:: max(tame.sum() // _DONORS, 1)]
    for name in names[:_MOST_VARIABLES]:
        values = [comparison.points[at][name] for at in spread_out]
        points = [comparison.anchors[0] | {name: value} for value in values]
        x = np.reshape(values, (len(values), -1))
        with np.errstate(all="ignore"):
            gaps = np.subtract(*comparison.heights(points).T)
            for is_logit in (False, True):
                volume = np.log(x * (1 - x) if is_logit else x).sum(axis=1)
                for times in _MULTIPLES:
                    is_telling = len(np.unique(volume)) > 2
                    if is_telling and np.ptp(gaps - times * volume) < _MISFIT * np.ptp(volume):
                        yield Jacobian(name, times, is_logit, is_summed=x.shape[1] > 1)
