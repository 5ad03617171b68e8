"""The page of a solved model."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ....core.exhibits import Exhibit
from ....core.exhibits.plotting import literal, name_rows, panels, subplots

if TYPE_CHECKING:
    from .solved import Solved

_ROWS, _INTERVALS, _CURVES = 200, 40, 8


def exhibits(solved: "Solved") -> list[Exhibit]:
    table = solved.summary()
    remarks = [f"Intervals are {table.attrs['interval']}.", *table.attrs["notes"]]
    if len(table) > _ROWS:
        remarks.append(f"These are the first {_ROWS} of {len(table):,} rows.")
    found = [_method(solved), Exhibit("Posterior", " ".join(remarks), table=table.head(_ROWS))]
    if solved.remainder:
        found.append(_marginals(solved))
    for name in list(solved.blocks)[:_CURVES]:
        if not (variable := solved.variables[name]).discrete and variable.size > 1:
            found.append(_intervals(name, table.loc[variable.labels]))
    return found


def _method(solved: "Solved") -> Exhibit:
    ways = {name: f"closed form given the rest ({kind})" for name, kind in solved.blocks.items()}
    ways |= dict.fromkeys(solved.remainder, f"numerical, on {solved.nodes:,} nodes")
    caption = (
        f"The answer is numerical, and uses no sampling. The estimated error of its means is "
        f"{solved.error:.1g} posterior sds. {solved.describe_evidence().capitalize()}."
    )
    return Exhibit("Method", caption, table=pd.DataFrame({"integrated by": ways}))


def _marginals(solved: "Solved") -> Exhibit:
    labels = solved.remainder[:_CURVES]
    figure, grid = panels(len(labels), 2, 2.4)
    for label, axes in zip(labels, grid, strict=True):
        marginal = solved.marginal(label)
        low, high = marginal.ppf([1e-3, 0.99])
        if hasattr(marginal, "pmf"):
            states = np.arange(low, high + 1)
            axes.bar(states, marginal.pmf(states))
        else:
            edges = np.linspace(low, high, 161)
            axes.plot((edges[1:] + edges[:-1]) / 2, np.diff(marginal.cdf(edges)) / np.diff(edges))
        axes.set(xlabel=literal(label), ylim=(0, None))
    return Exhibit("Marginals", "The posterior of each unknown that no block covers.", figure)


def _intervals(name: str, table: pd.DataFrame) -> Exhibit:
    shown = table.iloc[:: -(-len(table) // _INTERVALS)]
    figure, axes = subplots(height=0.8 + 0.2 * len(shown))
    axes.hlines(range(len(shown)), shown["lower"], shown["upper"])
    axes.plot(shown["median"], range(len(shown)), "o")
    name_rows(axes, shown.index)
    caption = f"Medians and intervals of {len(shown)} of the {len(table):,} entries of {name}."
    return Exhibit(name, caption, figure)
