"""What a fit takes from the data where it is not told."""

import numpy as np
from scipy.special import gammaincinv

from ...core.types import Array
from .statistics import Sales

# A few sales seldom show the long tail of their kind, so the estimate starts from a wide guess.
GUESSED_SQUARE, _WORTH_OF_GUESS = 3.0, 4.0


def relative_scatter(data: Sales) -> Array:
    """Each group's sum of squared deviations, in units of its average sale."""
    return np.asarray(data.amounts.scatter[:, 0] / np.where(data.sold, data.average, 1) ** 2)


def default_variation(data: Sales) -> float:
    """By moments, not by likelihood: the mean's interval is then right for any shape of amounts."""
    freedom = np.maximum(data.sold - 1, 0).sum() + _WORTH_OF_GUESS
    return float(
        np.sqrt((relative_scatter(data).sum() + _WORTH_OF_GUESS * GUESSED_SQUARE) / freedom)
    )


def default_typical_sale(data: Sales, variation: float) -> float:
    """The prior's tail reaches up but not down, so it must not sit above the cheapest group."""
    sold, average = data.sold[data.sold > 0], data.average[data.sold > 0]
    shape = sold / variation**2
    with np.errstate(divide="ignore"):
        upper_bounds = average * shape / gammaincinv(shape, 0.05 / len(sold))
    return float(upper_bounds.min(initial=np.average(average, weights=sold)))
