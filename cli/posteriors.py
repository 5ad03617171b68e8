"""A posterior, as text for people or as JSON for programs."""

from typing import Any

import click
import numpy as np
import pandas as pd

from ..core.estimates import summary_with_estimates
from ..core.group_comparison import group_exhibit
from ..core.loo import LeaveOneOut
from ..core.posterior import Posterior
from .output import print_json, print_table

_EVIDENCE_NOTES = {"data-dependent": " (data-dependent: the prior was scaled to these data)"}


def print_posterior(
    posterior: Posterior,
    as_json: bool,
    level: float = 0.95,
    loo: LeaveOneOut | None = None,
    baseline: str | None = None,
) -> None:
    summary = summary_with_estimates(posterior, level)
    groups = None
    if baseline is not None or posterior.compares_groups_unasked:
        groups = posterior.compare_groups(level, baseline)
    if as_json:
        print_json(_document(posterior, summary, groups, loo))
    else:
        _print_text(posterior, summary, groups, loo)


def _document(
    posterior: Posterior,
    summary: pd.DataFrame,
    groups: pd.DataFrame | None,
    loo: LeaveOneOut | None,
) -> dict[str, Any]:
    return {
        "model": posterior.model.name,
        "rows": posterior.rows,
        "dropped_rows": posterior.dropped_rows,
        "prior": posterior.model.describe_prior(),
        "prior_kind": posterior.model.prior_kind,
        "log_evidence": posterior.log_evidence,
        "interval": summary.attrs["interval"],
        "parameters": summary.drop(columns=["map", "ml"]),
        "estimates": summary[["map", "ml"]],
        "quantiles_from_draws": summary.attrs["quantiles_from_draws"],
        "groups": groups,
        "loo": loo and {"elpd": loo.elpd, "se": loo.se, "target": loo.target},
    }


def _print_text(
    posterior: Posterior,
    summary: pd.DataFrame,
    groups: pd.DataFrame | None,
    loo: LeaveOneOut | None,
) -> None:
    model, evidence = posterior.model, posterior.log_evidence
    dropped = f", {posterior.dropped_rows:,} left out" * bool(posterior.dropped_rows)
    click.echo(f"{model.name}: {posterior.rows:,} row{'s' * (posterior.rows != 1)}{dropped}")
    click.echo(f"Prior: {model.describe_prior()}")
    if evidence is None:
        click.echo("Log evidence: none, since the prior is improper")
    else:
        click.echo(f"Log evidence: {evidence:.6f}{_EVIDENCE_NOTES.get(model.prior_kind, '')}")
    if loo is not None:
        scored = "whole rows" if loo.target is None else loo.target
        click.echo(f"Exact leave-one-out of {scored}: elpd {loo.elpd:.4f}, se {loo.se:.4f}")
    click.echo()
    print_table(summary.dropna(axis=1, how="all"), _digits_to_show(summary))
    click.echo(
        f"\nlower, upper: the {summary.attrs['interval']} interval. "
        "map: the joint mode. ml: maximum likelihood."
    )
    if simulated := summary.attrs["quantiles_from_draws"]:
        click.echo(
            f"Quantiles of {len(simulated):,} entries, such as {simulated[0]}, are from draws."
        )
    findings = list(posterior.findings())
    if groups is not None:
        findings.insert(0, group_exhibit(groups))
    for finding in findings:
        click.echo(f"\n{finding.title}\n{click.wrap_text(finding.caption, 100)}")
        if finding.table is not None:
            print_table(finding.table)


def _digits_to_show(summary: pd.DataFrame) -> int:
    """Six, or as many as it takes to see the sd beside a large mean."""
    ratios = (summary["mean"].abs() / summary["sd"]).to_numpy()
    largest = ratios[np.isfinite(ratios)].max(initial=1)
    return int(np.clip(np.ceil(np.log10(largest)) + 3, 6, 15))
