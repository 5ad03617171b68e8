"""Bayes factors, and when they mean nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from ...core.errors import InputError
from ...core.model import PriorKind
from ...core.posterior.loo import LeaveOneOut
from .entry import coverage

_OBJECTIONS = {
    "improper": "an improper prior, so its evidence has an arbitrary constant",
    "data-dependent": "a data-dependent prior, so its evidence would count the data twice",
}


@dataclass(frozen=True, eq=False)
class ExactScores:
    """What one fit to all rows says of a zoo model."""

    loo: LeaveOneOut
    log_evidence: float | None
    prior_kind: PriorKind
    modelled_columns: frozenset[str]


def bayes_factors(models: Mapping[str, ExactScores]) -> pd.DataFrame:
    """`probability` is each model's, if all were equally probable beforehand."""
    objection = objection_to(models)
    if objection:
        raise InputError(objection)
    evidence = comparable_evidences(models).sort_values(ascending=False)
    log_factors = evidence - evidence.max()
    columns = {"log_evidence": evidence, "log_bayes_factor": log_factors}
    return pd.DataFrame(columns).assign(
        bayes_factor=np.exp(log_factors), probability=softmax(log_factors)
    )


def objection_to(models: Mapping[str, ExactScores]) -> str:
    """Why these models have no Bayes factors, or nothing if they have."""
    for name, model in models.items():
        if model.prior_kind != "fixed":
            return (
                f"There is no Bayes factor: {name!r} has {_OBJECTIONS[model.prior_kind]}. Fix a "
                "proper prior beforehand, or go by leave-one-out."
            )
    covered = {model.modelled_columns: name for name, model in models.items()}
    if len(covered) > 1:
        return (
            "There is no Bayes factor between evidences of different columns, such as a joint and "
            f"a conditional one: {coverage(covered)}. Go by leave-one-out."
        )
    return "" if len(models) > 1 else "A Bayes factor needs two zoo models."


def with_fixed_priors(models: Mapping[str, ExactScores]) -> dict[str, ExactScores]:
    return {name: model for name, model in models.items() if model.prior_kind == "fixed"}


def comparable_evidences(models: Mapping[str, ExactScores]) -> pd.Series:
    """Those under fixed, proper priors, provided that all cover the same columns."""
    fixed = with_fixed_priors(models)
    alike = len({model.modelled_columns for model in fixed.values()}) == 1
    evidences = {name: model.log_evidence for name, model in fixed.items() if alike}
    return pd.Series(evidences, dtype=float).rename_axis("model")
