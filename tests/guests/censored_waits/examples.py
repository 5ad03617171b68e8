import pandas as pd

from ...core.exhibits import Example
from . import CensoredWaits

WAITS = {"days": [3, 5, 7, 18, 30, 30, 9, 30, 12, 21], "failed": [1, 1, 1, 1, 0, 0, 1, 0, 0, 1]}
EXAMPLES = (
    Example(
        "cut-short",
        "Waits that were cut short",
        "How often does a part fail?",
        CensoredWaits("days", "failed"),
        lambda: pd.DataFrame(WAITS),
        "Made up.",
    ),
)
