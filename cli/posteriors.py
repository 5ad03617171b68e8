"""A posterior, as text for people or as JSON for programs."""

from collections.abc import Iterator

import click
import numpy as np
import pandas as pd

from ..core.errors import counted
from ..core.exhibits import Exhibit
from ..core.fit_checks import failures
from ..core.groups.comparison import group_exhibit
from ..core.posterior import Posterior
from ..core.posterior.estimates import summary_with_estimates
from ..core.posterior.loo import LeaveOneOut
from ..core.posterior.saved import describe_contents
from .output import json_text, table_text

_EVIDENCE_NOTES = {"data-dependent": " (data-dependent: the prior was scaled to these data)"}
_MANY_STATES, _SHOWN_STATES = 40, 12
_ESTIMATES = {"map": " map: the joint mode.", "ml": " ml: maximum likelihood."}


def posterior_text(
    posterior: Posterior,
    as_json: bool,
    level: float = 0.95,
    loo: LeaveOneOut | None = None,
    baseline: str | None = None,
) -> str:
    summary = summary_with_estimates(posterior, level)
    groups = None
    if baseline is not None or posterior.compares_groups_unasked:
        groups = posterior.compare_groups(level, baseline)
    if not as_json:
        return "\n".join(_lines(posterior, summary, groups, loo, baseline, level))
    document = {
        "model": posterior.model.name,
        "rows": posterior.rows,
        "dropped_rows": posterior.dropped_rows,
        "prior": posterior.model.describe_prior(),
        "prior_kind": posterior.model.prior_kind,
        "log_evidence": posterior.log_evidence,
        "log_evidence_error": posterior.log_evidence_error,
        "error": posterior.error,
        "pareto_k": posterior.pareto_k,
        "interval": summary.attrs["interval"],
        "parameters": summary.drop(columns=["map", "ml"]),
        "estimates": summary[["map", "ml"]],
        "quantiles_from_draws": summary.attrs["quantiles_from_draws"],
        "groups": groups,
        "baseline": None if groups is None else groups.attrs["baseline"],
        "keeps_rows": posterior.kept_rows > 0,
        "loo": loo and {"elpd": loo.elpd, "se": loo.se, "target": loo.target},
        **{key: each.table for key, each in posterior.summaries(level).items()},
        "warnings": failures(posterior.fit_checks()),
    }
    return json_text({**document, **posterior.further_figures()})


def _lines(
    posterior: Posterior,
    summary: pd.DataFrame,
    groups: pd.DataFrame | None,
    loo: LeaveOneOut | None,
    baseline: str | None,
    level: float,
) -> Iterator[str]:
    model, evidence = posterior.model, posterior.log_evidence
    dropped = f", {posterior.dropped_rows:,} left out" * bool(posterior.dropped_rows)
    yield f"{model.name}: {counted(posterior.rows, 'row')}{dropped}"
    if posterior.kept_rows:
        yield describe_contents(posterior)
    yield f"Prior: {model.describe_prior()}"
    if evidence is None:
        yield "Log evidence: none, since the prior is improper"
    else:
        error = posterior.log_evidence_error
        figure = f"{evidence:.6f}" if error < 1e-4 else f"{evidence:.4f} ± {error:.2g}"
        yield f"Log evidence: {figure}{_EVIDENCE_NOTES.get(model.prior_kind, '')}"
    if posterior.error:
        yield f"Numerical: the means have an estimated error of {posterior.error:.1g} sd"
    if posterior.pareto_k is not None:
        yield f"Importance sampling: Pareto k is {posterior.pareto_k:.2f}"
    if loo is not None:
        scored = "whole rows" if loo.target is None else loo.target
        kind = "Numerical" if posterior.error else "Exact"
        yield f"{kind} leave-one-out of {scored}: elpd {loo.elpd:.4f}, se {loo.se:.4f}"
    yield ""
    hidden = _unlikely_states(posterior, summary)
    yield table_text(summary[~hidden].dropna(axis=1, how="all"), _digits_to_show(summary))
    if hidden.any():
        rest = (
            f"{hidden.sum():,} less likely states, with {summary['mean'][hidden].sum():.2g} in all"
        )
        yield f"--json also lists {rest}."
    legend = "".join(text for kind, text in _ESTIMATES.items() if model.can(kind))
    yield f"\nlower, upper: the {summary.attrs['interval']} interval.{legend}"
    if simulated := summary.attrs["quantiles_from_draws"]:
        yield f"Quantiles of {len(simulated):,} entries, such as {simulated[0]}, are from draws."
    further = posterior.summaries(level).values()
    yield from (exhibit_text(x) for x in further if x.table is None or len(x.table))
    if groups is not None:
        yield exhibit_text(group_exhibit(groups))
        if baseline is None:
            yield "The baseline is the first group in sorted order; --baseline names another."
    yield from map(exhibit_text, posterior.findings())


def exhibit_text(exhibit: Exhibit) -> str:
    table = "" if exhibit.table is None else "\n" + table_text(exhibit.table, width=100)
    return f"\n{exhibit.title}\n{click.wrap_text(exhibit.caption, 100)}{table}"


def _unlikely_states(posterior: Posterior, summary: pd.DataFrame) -> np.ndarray:
    """The rows to leave out, where the first parameter has too many states to read."""
    hidden, states = np.zeros(len(summary), dtype=bool), len(posterior.parameters[0].states)
    if states > _MANY_STATES:
        hidden[summary["mean"].to_numpy()[:states].argsort()[:-_SHOWN_STATES]] = True
    return hidden


def _digits_to_show(summary: pd.DataFrame) -> int:
    """Six, or as many as it takes to see the sd beside a large mean."""
    ratios = (summary["mean"].abs() / summary["sd"]).to_numpy()
    largest = ratios[np.isfinite(ratios)].max(initial=1)
    return int(np.clip(np.ceil(np.log10(largest)) + 3, 6, 15))
