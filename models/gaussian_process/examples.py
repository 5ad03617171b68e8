"""Exhaust of an engine that burns ethanol."""

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import GaussianProcess

# fmt: off
_RUNS = {
    "richness": [0.535, 0.601, 0.655, 0.797, 0.804, 0.812, 0.968, 0.99,
                 1.045, 1.07, 1.115, 1.175, 1.201, 1.219, 1.229, 1.23],
    "nox": [0.53, 1.192, 1.9, 3.361, 3.677, 3.76, 3.952, 3.732,
            2.571, 1.947, 1.39, 0.812, 0.586, 0.962, 0.414, 0.672],
}
# fmt: on

EXAMPLES = (
    Example(
        "ethanol",
        "Gaussian process: an engine's exhaust",
        "How do the nitrogen oxides in the exhaust depend on the richness of the fuel mixture?",
        GaussianProcess("nox", ["richness"]),
        lambda: pd.DataFrame(_RUNS),
        "Nitrogen oxides (micrograms a joule) against the equivalence ratio, in the 16 runs at a "
        "compression ratio of 18: Brinkman (1981), SAE Transactions 90.",
        Shelf.CURVES,
    ),
)
