"""Choosing the penalty, by evidence and by exact leave-one-out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, require_choice, warn
from ...core.exhibits import Study
from ...core.tables.table import Table
from ...core.types import Array, Source
from . import Ridge
from .path import RidgePath, by_penalty
from .path_figures import penalty_exhibits

HEADING = "ridge-penalty", "Choosing the ridge penalty", "How hard should the weights be held back?"
_PER_DECADE, _MARGIN = 20, 4


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyChoice:
    """`scores` and `weights` have a row for each penalty that was tried."""

    scores: pd.DataFrame
    """log_evidence, loo_mse, the effective degrees_of_freedom, and the noise_sd implied."""
    weights: pd.DataFrame
    rows: int
    _model: Ridge = field(kw_only=True)

    @property
    def by_evidence(self) -> float:
        return float(self.scores["log_evidence"].idxmax())

    @property
    def by_loo(self) -> float:
        return float(self.scores["loo_mse"].idxmin())

    def summary(self) -> pd.DataFrame:
        """The scores of the two choices."""
        chosen = self.scores.loc[[self.by_evidence, self.by_loo]].reset_index()
        return chosen.set_axis(["evidence", "loo"])

    def model(self, by: str = "evidence") -> Ridge:
        """The ridge that "evidence" or "loo" chooses, with the noise sd that it implies."""
        require_choice("criterion", by, ("evidence", "loo"))
        penalty, noise_sd = map(float, self.summary().loc[by, ["penalty", "noise_sd"]])
        return replace(self._model, penalty=penalty, noise_sd=noise_sd)

    def study(self) -> Study:
        """For `report`."""
        return Study(*HEADING, lambda: penalty_exhibits(self))

    def __repr__(self) -> str:
        return f"The best of {len(self.scores)} penalties on {self.rows:,} rows\n{self.summary()}"


def choose_penalty(
    formula: str,
    table: Source,
    *,
    penalties: Iterable[float] | None = None,
    penalize_intercept: bool = False,
) -> PenaltyChoice:
    """Score a path of ridge penalties by evidence and by exact leave-one-out squared error.

    The noise variance is integrated out of the evidence. By default the path has twenty penalties
    a decade, from next to no shrinkage to next to no fit.
    """
    path, table = RidgePath.of(formula, table, penalize_intercept)
    least = path.below_the_best(path.least_squares.weights, path.noise_variance)
    tried = path.grid(_PER_DECADE, _MARGIN, least, penalties)
    if path.rows < path.free + 2:
        raise InputError(f"Choosing a penalty needs {path.free + 2} rows, not {path.rows}.")
    if not path.misfit(tried).all():
        raise InputError(f"{path.model.response} is constant, so every penalty fits it exactly.")
    scores: dict[str, Any] = {
        "log_evidence": path.log_evidence(tried),
        "loo_mse": _left_out_squares(path, table, tried) / path.rows,
        "degrees_of_freedom": path.free + path.kept(tried).sum(axis=1),
        "noise_sd": np.sqrt(path.misfit(tried) / (path.rows - path.free)),
    }
    choice = PenaltyChoice(
        by_penalty(scores, tried), path.weights(tried), path.rows, _model=path.model
    )
    for criterion, penalty in (("evidence", choice.by_evidence), ("leave-one-out", choice.by_loo)):
        if len(tried) > 1 and penalty in tried[[0, -1]]:
            end, better = ("smallest", "less") if penalty == tried[0] else ("largest", "more")
            warn(
                f"By {criterion}, the best penalty is the {end} one tried, {penalty:g}: {better} "
                "shrinkage may be better still."
            )
    return choice


def _left_out_squares(path: RidgePath, table: Table, penalties: Array) -> Array:
    model, total = path.model, np.zeros(len(penalties))
    for chunk in map(model.complete_rows, table.chunks(model.columns)):
        for block in model.design.blocks(chunk, width=len(penalties)):
            total += np.square(path.left_out_errors(block, penalties)).sum(axis=1)
    return total
