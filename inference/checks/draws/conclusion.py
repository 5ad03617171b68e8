"""What the comparisons add up to."""

from collections.abc import Sequence

import pandas as pd

from ..check import Finding
from . import findings
from .diagnostics import Diagnostics
from .differences import Difference, Differences
from .scalars import Scalar


def conclude(differences: Differences, wild: Finding | None, diagnostics: Diagnostics) -> Finding:
    # A wrong marginal upsets every pair that it is in, so it is the one to name.
    marginal = [each for each in differences.significant if each.family != "dependence"]
    if pooled := [each for each in marginal if each.family != "chain"]:
        return findings.WrongMarginals(pooled)
    if marginal:
        return findings.StrayChain(marginal[0])
    if wild:
        return wild
    if differences.significant:
        return findings.WrongDependence(differences.significant)
    if problems := diagnostics.problems:
        return problems
    if differences.suspicious:
        return findings.Suspicious(differences.suspicious)
    worst = abs(differences.all[0].z)
    ess = None if diagnostics.are_constant else diagnostics.ess.min()
    return findings.Agree(differences.count, worst, diagnostics.largest_r_hat, ess)


def table_of(
    scalars: Sequence[Scalar], differences: Differences, diagnostics: Diagnostics
) -> pd.DataFrame:
    worst: dict[str, Difference] = {}
    for difference in differences.all:
        for label in difference.labels:
            worst.setdefault(label, difference)
    rows = {
        scalar.label: {
            "exact mean": scalar.exact_moments[0],
            "sampled mean": scalar.sampled_moments[0],
            "exact sd": scalar.exact_moments[1],
            "sampled sd": scalar.sampled_moments[1],
            "worst statistic": worst[scalar.label].statistic,
            "z": worst[scalar.label].z,
            "R-hat": r_hat,
            "ESS": ess,
        }
        for scalar, r_hat, ess in zip(scalars, diagnostics.r_hat, diagnostics.ess, strict=True)
    }
    return pd.DataFrame.from_dict(rows, orient="index").loc[list(worst)]
