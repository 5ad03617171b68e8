import pandas as pd

from ...core.exhibits import Example
from . import Exponential

EXAMPLES = (
    Example(
        "air-conditioning",
        "Exponential: air-conditioning failures",
        "How often does an aircraft's air conditioning fail?",
        Exponential("hours"),
        lambda: pd.DataFrame({"hours": [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]}),
        "Hours between failures on one Boeing 720: Proschan (1963).",
    ),
)
