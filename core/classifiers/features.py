"""The part of a classifier's posterior that describes features, class by class."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from ..errors import InputError
from ..laws.families.conjugate import Factor
from ..tables.chunk import Chunk
from ..types import Array


class Features(Protocol):
    """The exact posterior of some features' parameters, independent of all the other parameters.

    Log densities of rows have a row a class and a column a row. A missing cell or an absent
    column is integrated out.
    """

    factors: Sequence[Factor]

    def estimate(self, kind: str) -> dict[str, Array]:
        """One of `PLUG_INS`, NaN where it is not determined."""

    def log_predictive(self, chunk: Chunk) -> Array: ...

    def log_left_out(self, chunk: Chunk, classes: Array) -> tuple[Array, Array]:
        """For fitted rows, each left out; and for each, the least share of a scatter that stays."""

    def log_plug_in(self, chunk: Chunk, kind: str) -> Array:
        """At an estimate. A class with no rows may get NaN."""

    def generate(
        self, points: Mapping[str, Array], classes: Array, rng: np.random.Generator
    ) -> dict[str, Array]:
        """Columns whose i-th cell comes from the i-th class at the i-th point."""


PLUG_INS = ("map", "ml", "unbiased")
"""The joint mode; maximum likelihood; and the same with variances on their degrees of freedom."""


def undetermined(kind: str, what: str) -> InputError:
    return InputError(
        f"There is no {kind!r} plug-in: {what}. The Bayesian predictive, which is the default, "
        "has no such trouble."
    )
