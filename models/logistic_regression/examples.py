"""The shuttle flights before Challenger's last."""

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import LogisticRegression

_DAMAGED = (53, 57, 58, 63, 70, 70, 75)
_SOUND = (66, 67, 67, 67, 68, 69, 70, 70, 72, 73, 75, 76, 76, 78, 79, 81)


def _flights() -> pd.DataFrame:
    damage = ["yes"] * len(_DAMAGED) + ["no"] * len(_SOUND)
    table = pd.DataFrame({"temperature": _DAMAGED + _SOUND, "damage": damage})
    return table.sort_values("temperature", kind="stable", ignore_index=True)


EXAMPLES = (
    Example(
        "o-rings",
        "Logistic regression: the shuttle's O-rings",
        "Were O-rings more often damaged when the launch was cold?",
        LogisticRegression("damage ~ I(temperature - 70)", prior_sd=5),
        _flights,
        "Launch temperature (°F) and O-ring damage on 23 shuttle flights: Dalal, Fowlkes and "
        "Hoadley (1989), from the Rogers Commission's report.",
        Shelf.PREDICTORS,
    ),
)
