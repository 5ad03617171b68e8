"""What the comparisons add up to, in words and as a table."""

from collections.abc import Sequence

import pandas as pd

from ..verdict import Status
from .diagnostics import Diagnostics
from .findings import Finding, Findings
from .scalars import Scalar


def conclude(
    outside: str | None,
    broken: str | None,
    wild: str | None,
    findings: Findings,
    diagnostics: Diagnostics,
) -> tuple[Status, str | None, str]:
    # A wrong marginal upsets every pair that it is in, so it is the one to name.
    marginal = [each for each in findings.significant if each.family != "dependence"]
    stray = [each for each in marginal if each.family == "chain"]
    pooled = [each for each in marginal if each.family != "chain"]
    if outside:
        return "fail", "support", sentence([outside])
    if broken:
        return "fail", "chains", sentence([broken])
    if pooled:
        return "fail", "marginal", sentence(_telling(pooled))
    if stray:
        return "fail", "chains", sentence(_telling(stray)[:1])
    if wild:
        return "fail", "marginal", sentence([wild])
    if findings.significant:
        agree = "each marginal agrees, but their dependence does not: "
        return "fail", "dependence", sentence([agree + "; ".join(_telling(findings.significant))])
    problems = diagnostics.problems or [
        f"{each}, and the error of that is too uncertain to call it"
        for each in _telling(findings.suspicious)[:1]
    ]
    if problems:
        return "inconclusive", None, f"{sentence(problems)} Longer chains may settle it."
    message = (
        f"The draws agree with the claim in all {findings.count:,} comparisons; the worst is "
        f"{abs(findings.all[0].z):.1f} standard errors off. R-hat is at most "
        f"{diagnostics.r_hat.max():.3f} and ESS at least {diagnostics.ess.min():,.0f}."
    )
    return "pass", None, message


def _telling(findings: Sequence[Finding]) -> list[str]:
    """The worst few, one a scalar, preferring a mean or an sd to the quantiles that they move."""
    by_labels: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        by_labels.setdefault(finding.labels, []).append(finding)
    preference = {"location": 0, "spread": 1}
    chosen = [
        min(
            group,
            key=lambda each: (
                -1 if "frequency" in each.statistic else preference.get(each.family, 2)
            ),
        )
        for group in by_labels.values()
    ]
    lines = [f"{each.description} (z = {each.z:.1f})" for each in chosen[:3]]
    return lines + [f"and so on for {len(chosen) - 3:,} more"] * (len(chosen) > 3)


def sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def table_of(
    scalars: Sequence[Scalar], findings: Findings, diagnostics: Diagnostics
) -> pd.DataFrame:
    worst: dict[str, Finding] = {}
    for finding in findings.all:
        for label in finding.labels:
            worst.setdefault(label, finding)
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
