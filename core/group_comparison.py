"""Which of several independent quantities is highest, and by how much, by quadrature."""

from typing import Any

import pandas as pd

from .levels import Levels
from .parameters import Parameter


def compare(groups: Levels, parameter: Parameter, level: float, baseline: Any) -> pd.DataFrame:
    return pd.DataFrame({"mean": parameter.mean_and_sd()[0]}, index=groups.names)
