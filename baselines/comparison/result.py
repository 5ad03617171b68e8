"""The outcome of a comparison: a table, and what it does and does not settle."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.errors import InputError, suggestion
from ...core.exhibits import Exhibit, Study, notebook
from ..dataset import Dataset
from . import wording
from .differences import Contest, calibration_error
from .evidence import ExactScores, bayes_factors, comparable_evidences
from .figures import calibration, differences


class Comparison:
    """`table` has a row a model: the Bayesian ones by leave-one-out, then the baselines.

    `conclusions` says what it shows, and `held_out` has each model's outcome on each row.
    """

    def __init__(
        self,
        data: Dataset,
        bayesians: Mapping[str, ExactScores],
        held_out: Mapping[str, pd.DataFrame],
        folds: int,
        level: float,
    ) -> None:
        self.target, self.rows, self.folds, self.level = data.target, len(data.rows), folds, level
        self.held_out = held_out
        self._bayesians = bayesians
        self._contests = {"log_score": Contest(self._by_model("log_score"))}
        if data.has_classes:
            self._contests["accuracy"] = Contest(self._by_model("correct"))
        elif data.target is not None:
            self._contests["rmse"] = Contest(-self._by_model("squared_error"), True)
        self.table = self._tabulated()
        self.conclusions = wording.conclusions(self.table, self._contests)

    def bayes_factors(self, *names: str) -> pd.DataFrame:
        """Rank these zoo models, by default all, by evidence. Factors are against the best."""
        for name in names:
            if name not in self._bayesians:
                raise InputError(f"{name!r} has no evidence. {suggestion(name, self._bayesians)}")
        return bayes_factors({name: self._bayesians[name] for name in names or self._bayesians})

    def study(self) -> Study:
        """The page that `report` writes."""

        def exhibits() -> list[Exhibit]:
            figures = [differences(self.table), *calibration(self.held_out, self.level)]
            return [Exhibit("The answer", " ".join(self.conclusions)), *figures, *self._sections()]

        return Study("comparison", "Comparing models", self._question(), exhibits)

    def __repr__(self) -> str:
        tables = map(wording.as_text, self._sections())
        return "\n\n".join([self._question(), *tables, "\n".join(self.conclusions)]).rstrip()

    def _repr_html_(self) -> str:
        return str(notebook().table_html(self._question(), " ".join(self.conclusions), self.table))

    def _question(self) -> str:
        target = "whole rows" if self.target is None else repr(self.target)
        return f"Which model predicts {target} best, on {self.rows:,} rows?"

    def _sections(self) -> list[Exhibit]:
        return wording.sections(self.table, self._bayesians, self.folds, self.level)

    def _by_model(self, column: str) -> pd.DataFrame:
        return pd.DataFrame({name: rows[column] for name, rows in self.held_out.items()})

    def _tabulated(self) -> pd.DataFrame:
        table = pd.DataFrame(index=pd.Index(list(self.held_out), name="model"))
        table["kind"] = np.where(table.index.isin(self._bayesians), "Bayesian", "baseline")
        if self._bayesians:
            scores = {name: each.loo.elpd_i for name, each in self._bayesians.items()}
            loo = Contest(pd.DataFrame(scores)).standings()
            table["elpd_loo"] = loo["mean"] * self.rows
            table["elpd_se"] = pd.Series({x: each.loo.se for x, each in self._bayesians.items()})
            table[["elpd_diff", "elpd_diff_se"]] = loo[["diff", "diff_se"]] * self.rows
            table["elpd_verdict"] = loo["verdict"]
            table["log_evidence"] = comparable_evidences(self._bayesians)
        for score, contest in self._contests.items():
            standings = contest.standings().add_prefix(f"{score}_")
            table = table.join(standings.rename(columns={f"{score}_mean": score}))
        if "accuracy" in table:
            table["calibration_error"] = list(map(calibration_error, self.held_out.values()))
        if "rmse" in table:
            table["coverage"] = self._by_model("covered").mean()
        order = [name for name in ("elpd_loo", "log_score") if name in table]
        return table.sort_values(order, ascending=False)
