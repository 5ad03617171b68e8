"""What was found of one step of a sampler, in words."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import counted, listing
from ...core.variables import Values, describe_point
from ..checks.check import Finding
from ..checks.kernel import findings

HEADLINES = {
    "pass": "The step leaves the model's posterior invariant.",
    "fail": "The step does not leave the model's posterior invariant.",
    "inconclusive": "These simulations cannot show that the step is right.",
}
TOO_VAGUE = (
    "The prior is so vague that too many of its draws underflow, or give data over a million times "
    "the size of the model's own. Test with tighter hyperparameters, in model and sampler alike."
)
_WAYS = {
    ("location", True): "too high",
    ("location", False): "too low",
    ("spread", True): "too widely spread",
    ("spread", False): "too narrowly spread",
    ("shrinkage", True): "too far from the prior's centre",
    ("shrinkage", False): "too near the prior's centre",
}
_WITHIN = {"prior": " over all data sets", "conditional": " given the other variables"}
_MOST_SHOWN, _MOST_ROWS = 3, 40


def words(found: Finding) -> str | None:
    match found:
        case findings.Invariant(quantities, simulations, steps, shift):
            return (
                f"In {simulations:,} simulations of {counted(steps, 'step')}, none of "
                f"{quantities:,} quantities drifts. A steady shift of about {shift:.2g} "
                "conditional sds would have been caught."
            )
        case findings.Drifts(tests, simulations):
            said = [
                f"{_drift(row)} (p < {max(row.p_value, 1e-99):.0e})" for row in tests.itertuples()
            ]
            more = f", and {len(said) - _MOST_SHOWN:,} more are off" * (len(said) > _MOST_SHOWN)
            return f"In {simulations:,} simulations, {'; '.join(said[:_MOST_SHOWN])}{more}."
        case findings.Escapes() | findings.SometimesEscapes():
            return (
                f"In {found.count:,} of {found.simulations:,} simulations the step went where the "
                f"model has no finite density, as to {_moved(found.start, found.end)} from "
                f"{describe_point(found.start)}."
            )
        case findings.Raises(count, simulations, start, error):
            return (
                f"The step raised in {count:,} of {simulations:,} simulations, first "
                f"{type(error).__name__} at {describe_point(start)}: {str(error).rstrip('.')}."
            )
        case findings.Unchanged(names):
            return f"The step never changes {listing(names)}, which other steps must update."
        case findings.BarelyMoves(names):
            return (
                f"The step moves {listing(names)} too little for a fault to show: raise steps= or "
                "simulations=."
            )
        case findings.NeverMoves():
            return "The step never moves. That keeps every distribution, and samples none."
        case findings.IgnoresData():
            return "The step does the same with no data at all: it must read its data argument."
        case findings.TooVague():
            return TOO_VAGUE
        case findings.Unsettled(entry, simulations):
            return (
                f"After {simulations:,} simulations, {entry or 'the log density'} may still drift "
                "a little: raise simulations=."
            )
    return None


def worded(table: pd.DataFrame) -> pd.DataFrame:
    top = table[:_MOST_ROWS]
    said = [
        f"{row.entry or 'log density'}{_WITHIN.get(str(row.within), '')}"
        for row in top.itertuples()
    ]
    return top.assign(quantity=said)[["quantity", "test", "change", "z", "p_value"]]


def _drift(row: Any) -> str:
    way = _WAYS[row.test, row.change > 0]
    return f"{row.entry or 'the log density'} ends {way}{_WITHIN.get(row.within, '')}"


def _moved(start: Values, end: Values) -> str:
    moved = {name: x for name, x in end.items() if not np.array_equal(x, start[name])}
    return describe_point({name: x for name, x in moved.items() if np.isnan(x).any()} or moved)
