"""Each baseline at work on a table: what its command prints and what its page shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...core.exhibits import Exhibit


@dataclass(frozen=True, eq=False)
class Analysis:
    """`conclusion` puts `facts` in words. `exhibits` draws the figures when it is called."""

    conclusion: str
    facts: Mapping[str, Any]
    table: pd.DataFrame
    exhibits: Callable[[], Sequence[Exhibit]]
    estimators: Mapping[str, Any]
