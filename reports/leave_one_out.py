"""Exact leave-one-out beside ArviZ's importance-sampling estimate of the same sum."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import xarray as xr
from arviz_stats.base import array_stats
from pymc.model.transform.conditioning import remove_value_transforms
from scipy.special import logsumexp

from ..core.errors import InputError
from ..core.exhibits import Exhibit
from ..core.posterior import Posterior
from ..core.posterior.loo import LeaveOneOut
from ..core.types import Array
from ..inference.programs.pymc.interpreter import PLAIN_PYTHON, without_c_compiler
from ..inference.programs.tape import Untraceable, trace
from .fitted_rows import FittedRows
from .panels import Health, Panel, panel

_DRAWS, _HIGHEST_K = 1_000, 0.7


def leave_one_out(posterior: Posterior, rows: FittedRows) -> Panel | None:
    model = posterior.model
    if not model.can("leave one out"):
        return Panel("Leave-one-out", str(model.inability("leave one out")))
    if rows.chunk is None or len(rows.chunk) < 2:
        return None
    try:
        whole = posterior.loo(rows.table)
    except InputError:
        return None  # The claim was fitted to other rows, or none of its rows can be spared.
    exact = LeaveOneOut(posterior.score_whole_left_out(rows.chunk), None)
    results, health = {"Numerical" if posterior.error else "Exact": exact}, None
    log_likelihoods = _log_likelihoods(rows.program, rows.thinned(_DRAWS))
    if log_likelihoods.shape[-1] == len(rows.chunk):
        name, estimate, health = _estimate(exact, log_likelihoods)
        results[name] = estimate
    figures = {name: {"elpd": x.elpd, "standard error": x.se} for name, x in results.items()}
    table = pd.DataFrame(figures).T.round(2)
    generated = set(model.columns) - set(model.given_columns)
    what = "each whole row" if len(generated) > 1 else "each row's outcome"
    source = "The closed form gives it with no refit"
    if posterior.error:
        source = "The numerical posterior gives it with no MCMC"
    caption = (
        f"The log probability of {what}, predicted from all the other rows, and summed (elpd). "
        f"{source}. PSIS estimates the same sum from the draws and "
        "PyMC's likelihood, and can be trusted where a row's Pareto k is low."
    )
    caption += rows.note + " This program has no term for each row, so no PSIS." * (not health)
    is_conditional = len(generated) > 1 and whole.target is not None and model.predicts_labels
    if is_conditional or len(whole.elpd_i) > len(rows.chunk):
        scope = f", for {whole.target} alone given the other columns" * is_conditional
        caption += (
            f" On all {len(whole.elpd_i):,} rows{scope}, the elpd is {whole.elpd:,.2f}, "
            f"with a standard error of {whole.se:,.2f}."
        )
    return panel(Exhibit("Leave-one-out", caption, table=table), health)


def _estimate(exact: LeaveOneOut, log_likelihoods: Array) -> tuple[str, LeaveOneOut, Health]:
    count = np.prod(log_likelihoods.shape[:2])
    try:
        # Equal rows, of which a table of categories has many, are smoothed once.
        keys = [row.tobytes() for row in np.moveaxis(log_likelihoods, -1, 0)]
        codes = pd.factorize(np.array(keys, dtype=object))[0]
        distinct = log_likelihoods[..., np.unique(codes, return_index=True)[1]]
        elpd, k, p = (x[codes] for x in array_stats.loo(distinct, chain_axis=0, draw_axis=1))
    except ValueError:
        # ArviZ refuses a tail of equal weights. Those of a discrete parameter need no smoothing.
        estimate = LeaveOneOut(np.log(count) - logsumexp(-log_likelihoods, axis=(0, 1)), None)
        reason = "The largest weights are all equal, so PSIS has no tail to smooth."
        health = Health(abs(exact.elpd - estimate.elpd) <= 1, f"{_gap(exact, estimate)} {reason}")
        return "Plain importance sampling", estimate, health
    estimate, limit = LeaveOneOut(elpd, None), min(1 - 1 / np.log10(count), _HIGHEST_K)
    # Sound PSIS errs by a small part of the effective number of parameters.
    is_good = abs(exact.elpd - estimate.elpd) <= 1 + 0.2 * abs(p.sum())
    reason = f"No Pareto k is above {limit:.2f}."
    if unreliable := int((k > limit).sum()):
        reason = (
            f"Pareto k is above {limit:.2f} for {unreliable:,} of {len(k):,} rows, so the "
            "estimate is unreliable there. The first figure does not depend on it."
        )
    health = Health(is_good and not unreliable, f"{_gap(exact, estimate)} {reason}")
    return "PSIS, by ArviZ", estimate, health


def _gap(exact: LeaveOneOut, estimate: LeaveOneOut) -> str:
    return f"The two differ by {abs(exact.elpd - estimate.elpd):,.2f}."


@without_c_compiler()
def _log_likelihoods(program: pm.Model, draws: xr.Dataset) -> Array:
    """By chain, draw and row, summed over a row's terms. A scalar potential is not a row's."""
    natural = remove_value_transforms(program)
    of_rows = natural.observed_RVs + [each for each in natural.potentials if each.ndim]
    terms = natural.logp(vars=of_rows or natural.potentials, sum=False)
    by_row = sum(term.sum(axis=tuple(range(1, term.ndim))) for term in terms)
    inputs = natural.value_vars
    arrays = [draws[each.name].to_numpy() for each in inputs]
    chains, length = arrays[0].shape[:2]
    try:
        tape = trace(inputs, [each.shape[2:] for each in arrays], [by_row])
        points = np.hstack([each.reshape(chains * length, -1) for each in arrays], dtype=float)
        values = [tape(point)[0] for point in np.ascontiguousarray(points)]
    except Untraceable:
        function = pytensor.function(inputs, by_row, PLAIN_PYTHON, on_unused_input="ignore")
        values = [function(*(each[at] for each in arrays)) for at in np.ndindex(chains, length)]
    return np.reshape(values, (chains, length, -1))
