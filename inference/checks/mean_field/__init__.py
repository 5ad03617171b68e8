"""Is each factor of a mean field the optimum, given the others?"""

import numpy as np
import pandas as pd
from scipy import stats

from ...programs.program import Program
from ..check import Check, Finding
from . import findings
from .factors import Continuous, Factor, Probes
from .field import REPLICATES, MeanField, Sample, gap_of

FORGIVEN = 0.003
"""A distance that iterations leave when they stop at a change of 1e-6 in the ELBO."""
_ROWS = (512, 4096, 65_536)
"""Of each round. The first only chooses suspects: it misses rare states too often to accuse."""
_ELBO_ROWS, _SUSPECTS, _COARSEST = 8192, 6, 0.25


def check_mean_field(field: MeanField, rate: float, rng: np.random.Generator) -> Check:
    sample, factors = (
        Sample(field, field.rows_for(field.space.seconds, _ELBO_ROWS), rng),
        field.factors,
    )
    if not np.isfinite(sample.heights).all():
        return Check("mean field", (_outside(sample),))
    elbo = findings.Elbo(*sample.elbo())

    table = _compared(field, rate, rng)
    off = table[table["confirmed"]].sort_values("distance", ascending=False)
    off = off.iloc[np.argsort(off.duplicated("variable").to_numpy(), kind="stable")]
    loosest = table.loc[table["at most"].fillna(np.inf).idxmax()]
    found: list[Finding] = []
    if len(off):
        named = zip(off["factor"], off["distance"], (factors[at] for at in off.index), strict=True)
        found.append(findings.NotOptimal(list(named)))
    elif not loosest["at most"] < _COARSEST:
        found.append(findings.TooNoisy(str(loosest["factor"]), float(loosest["at most"])))
    else:
        found.append(findings.Optimal(len(factors), max(float(loosest["at most"]), FORGIVEN)))
    details = {"elbo": elbo.value, "elbo_error": elbo.error, "false_alarm_rate": rate}
    shown = table.sort_values("distance", ascending=False, ignore_index=True)
    shown = shown[["factor", "distance", "at least", "at most"]]
    return Check("mean field", (*found, elbo), details | {"off": list(off["factor"])}, shown)


def _compared(field: MeanField, rate: float, rng: np.random.Generator) -> pd.DataFrame:
    """A row a factor, from the last round that it was in. Each round has fresh draws."""
    program, factors = field.program, field.factors
    probes = [_reachable(program, factor, factor.probes(rng)) for factor in factors]
    rows: dict[int, dict[str, object]] = {}
    suspects = list(range(len(factors)))
    for round_, most in enumerate(_ROWS):
        asked = [(factors[at], probes[at].values) for at in suspects]
        seconds = field.space.seconds + sum(field.seconds_to_probe(f) * len(x) for f, x in asked)
        sample = Sample(field, field.rows_for(seconds, most), rng)
        tests = (len(_ROWS) - 1) * sum(len(values) for _, values in asked)
        errors = stats.t.isf(rate / tests / 2, REPLICATES - 1)
        for at, averages in zip(suspects, sample.averages(asked), strict=True):
            gap = gap_of(probes[at], averages)
            low, high = gap.bounds(errors)
            rows[at] = {
                "factor": program.layout.name(factors[at].places),
                "variable": next(iter(factors[at].parts)),
                "distance": gap.distance,
                "at least": low,
                "at most": high,
                "suspicion": low + gap.bounds(errors / 2)[0] + high / 100,
                "confirmed": round_ > 0 and low > FORGIVEN,
            }
        table = pd.DataFrame.from_dict(rows, orient="index")
        open_ = table[table["at most"] > FORGIVEN].sort_values("suspicion", ascending=False)
        suspects = list(open_.groupby("variable").head(_SUSPECTS).index)
        if table["confirmed"].any() or not suspects:
            break
    return table


def _reachable(program: Program, factor: Factor, probes: Probes) -> Probes:
    """Beyond a factor's edge, a support can rule out what the density allows."""
    if not isinstance(factor, Continuous) or probes.chances.all():
        return probes
    x, kept = program.layout.flatten(program.initial_point()), probes.chances > 0
    for at in np.flatnonzero(~kept):
        x[factor.places] = probes.values[at]
        kept[at] = program.contains(program.layout.unflatten(x))
    return Probes(*(each[kept] for each in probes))


def _outside(sample: Sample) -> Finding:
    program, heights = sample.field.program, sample.heights
    row = int(np.argmin(np.isfinite(heights)))
    point, start = program.layout.unflatten(sample.rows[row]), program.initial_point()
    mended = {name: program.log_density(point | {name: start[name]}) for name in point}
    blamed = {name: point[name] for name, height in mended.items() if np.isfinite(height)}
    ruled_out = heights[row] == -np.inf or not program.contains(point)
    return (findings.OutsideSupport if ruled_out else findings.Undefined)(blamed or point)
