"""Bounded functions of the unknowns and the data, whose means a right step cannot change."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ....core.types import Array
from ....core.variables import Layout, Values
from ...programs.simulator import Simulator
from ..neighbours import Neighbours

REACH = 3.0
"""Quantities are cut off this many sds from their mean."""


class Measured(NamedTuple):
    raw: Array
    """[simulation, quantity], on any scale."""
    widths: Array


class Quantities:
    """Each value's place in its prior and in its full conditional, and the joint density.

    A `pilot` set of simulations, which no test sees, puts them all on one scale.
    """

    def __init__(self, simulator: Simulator, neighbours: Neighbours, pilot: Values) -> None:
        self._neighbours, self._layout = neighbours, Layout(simulator.unknowns.values())
        variables = self._layout.variables
        rows = [(each.name, label, "prior") for each in variables for label in each.labels]
        pairs = zip(neighbours.names, neighbours.labels, strict=True)
        rows += [(name, label, "conditional") for name, label in pairs]
        single = pd.DataFrame([*rows, ("", "", "density")], columns=["variable", "entry", "within"])
        tests = [single.assign(test=test) for test in ("location", "spread")]
        # A slip in a prior pulls high values one way and low values the other.
        tests.append(single[single["within"] == "conditional"].assign(test="shrinkage"))
        owners = zip(neighbours.names, neighbours.positions, strict=True)
        self._values = [self._layout.places[name].flat[at] for name, at in owners]
        single = pd.concat(tests)
        # The entries of a variable usually share a slip, so their mean shows it soonest.
        groups = single.groupby(["variable", "within", "test"], sort=False).indices
        self._pools = [at for at in groups.values() if len(at) > 1]
        pooled = single.iloc[[at[0] for at in self._pools]].assign(entry=lambda x: x["variable"])
        self.table = pd.concat([pooled, single], ignore_index=True)

        raw = self.measure(pilot, neighbours.space.encode(pilot)).raw
        self._sorted = np.sort(raw, axis=0)
        scores = self._scores(raw)
        self._mean, self._sd = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-9)

    @np.errstate(all="ignore")
    def measure(self, values: Values, x: Array) -> Measured:
        neighbours = self._neighbours
        widths = neighbours.widths(x)
        up, down = neighbours.gains(x, widths)
        # For a normal, the distance from the mean in sds; for two states, Pearson's residual.
        smooth = (down - up) / (2 * np.sqrt(np.abs(up + down)))
        coarse = np.exp(down / 2) - np.exp(up / 2)
        residuals = np.where(
            np.isfinite(smooth) & ~(neighbours.discrete & (widths == 1)), smooth, coarse
        )
        flat = [values[each.name].reshape(len(x), each.size) for each in self._layout.variables]
        return Measured(
            np.nan_to_num(np.column_stack([*flat, residuals, neighbours.heights(x)])), widths
        )

    def changes(self, before: Measured, after: Measured) -> Array:
        """[simulation, row of `table`], between -1 and 1."""
        start, end = (
            np.clip((self._scores(each.raw) - self._mean) / self._sd, -REACH, REACH)
            for each in (before, after)
        )
        return np.asarray(end - start) / (2 * REACH)

    def _scores(self, raw: Array) -> Array:
        twice_ranks = [
            np.searchsorted(known, new, "left") + np.searchsorted(known, new, "right")
            for known, new in zip(self._sorted.T, raw.T, strict=True)
        ]
        normal = special.ndtri((np.transpose(twice_ranks) + 1) / (2 * len(self._sorted) + 2))
        pulls = normal[:, self._values] * normal[:, self._layout.size : -1]
        single = np.hstack([normal, np.abs(normal) ** 1.5, pulls])
        return np.column_stack([*(single[:, at].mean(axis=1) for at in self._pools), single])
