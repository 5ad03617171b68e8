"""What is recorded of each held-out row, whoever predicted it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...core.types import Array


def over_folds(fold_of_row: Array, outcomes: Callable[[int, Array], pd.DataFrame]) -> pd.DataFrame:
    """Gather `outcomes(fold, its mask)` in the rows' order. Rows of fold -1 are never held out."""
    parts = []
    for fold in np.unique(fold_of_row[fold_of_row >= 0]):
        held_out = fold_of_row == fold
        part = outcomes(fold, held_out).assign(fold=fold)
        parts.append(part.set_axis(np.flatnonzero(held_out)))
    return pd.concat(parts).sort_index()


def of_classes(log_score: Any, correct: Any, confidence: Any) -> pd.DataFrame:
    """`confidence` is the probability given to the predicted class."""
    return pd.DataFrame({"log_score": log_score, "correct": correct, "confidence": confidence})


def of_numbers(log_score: Array, y: Array, mean: Any, lower: Any, upper: Any) -> pd.DataFrame:
    covered = (lower <= y) & (y <= upper)
    return pd.DataFrame(
        {"log_score": log_score, "squared_error": (mean - y) ** 2, "covered": covered}
    )
