"""Is each factor of a mean field the optimum, given the others?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ...programs.program import Program
from ..check import Check, Finding
from . import findings
from .factors import Factor
from .field import REPLICATES, Field

FORGIVEN = 0.003
"""A distance that iterations leave when they stop at a change of 1e-6 in the ELBO."""
_SIZES = (16, 256, 4096)
"""Rows a replicate. The first round only chooses suspects: it misses rare states too often."""
_SUSPECTS, _COARSEST = 6, 0.25
_WORK = 4e8
"""For a round: evaluations of the density, times its scalars and rows."""
_SMALLEST, _MOST_NUMBERS = 64, 2e7


def check_mean_field(
    program: Program, factors: Sequence[Factor], rate: float, rng: np.random.Generator
) -> Check:
    field = Field(program, factors, affordable(program, 512, REPLICATES * 8), rng)
    if not np.isfinite(heights := field.heights()).all():
        return Check("mean field", (_outside(field, heights),))
    elbo = findings.Elbo(*field.elbo())

    table = _compared(program, factors, rate, rng)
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


def affordable(program: Program, size: int, evaluations: float) -> int:
    """`size`, halved until that many evaluations of each row fit in the time and memory allowed."""
    scalars = program.layout.size
    while size > _SMALLEST and (
        size * evaluations * (scalars + program.rows) > _WORK
        or size * REPLICATES * scalars > _MOST_NUMBERS
    ):
        size //= 2
    return size


def _compared(
    program: Program, factors: Sequence[Factor], rate: float, rng: np.random.Generator
) -> pd.DataFrame:
    """A row a factor, from the last round that it was in. Each round has fresh draws."""
    probes = [factor.probes(rng) for factor in factors]
    rows: dict[int, dict[str, object]] = {}
    suspects = list(range(len(factors)))
    for round_, size in enumerate(_SIZES):
        count = sum(len(probes[at].values) for at in suspects)
        field = Field(program, factors, affordable(program, size, REPLICATES * count), rng)
        errors = stats.t.isf(rate / (len(_SIZES) - 1) / count / 2, REPLICATES - 1)
        for at in suspects:
            gap = field.gap(factors[at], probes[at])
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


def _outside(field: Field, heights: np.ndarray) -> Finding:
    program = field.program
    row = int(np.argmin(np.isfinite(heights)))
    point, start = program.layout.unflatten(field.rows[row]), program.initial_point()
    mended = {name: program.log_density(point | {name: start[name]}) for name in point}
    blamed = {name: point[name] for name, height in mended.items() if np.isfinite(height)}
    ruled_out = heights[row] == -np.inf or not program.contains(point)
    return (findings.OutsideSupport if ruled_out else findings.Undefined)(blamed or point)
