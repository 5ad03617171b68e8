import pandas as pd

from ...core.exhibits import Example
from . import TinyProcess

CURVE = {"x": [0, 1.1, 2.5, 3.2, 4.6, 6], "y": [0.2, 0.9, 0.5, -0.3, -1.1, -0.2]}
EXAMPLES = (
    Example(
        "short-curve",
        "A short curve",
        "What curve lies behind six measurements?",
        TinyProcess("y", "x"),
        lambda: pd.DataFrame(CURVE),
        "Made up.",
    ),
)
