"""Checks of fit, on the residuals that rows have when left out, at the likeliest sds."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ...core.fit_checks import FitCheck, findings
from ...core.types import Array
from .exact import MixedLaw

_MOST_ROWS, _MOST_TERMS = 5_000, 10
_REMEDY = "Look at such rows, or model log(y)."


def checks_of(law: MixedLaw) -> Iterator[FitCheck]:
    given, weights = law.nodes
    likeliest = {name: values[[weights.argmax()]] for name, values in given.items()}
    means, leverages, scale = law.moments(law.cases, likeliest)
    errors, kept = law.cases.response - means[:, 0], 1 - leverages[:, 0]
    # A row that has a weight to itself says nothing of the noise.
    rows = np.flatnonzero(kept > np.median(kept) / 20)
    scores = errors[rows] / np.sqrt(kept[rows] * scale / law.shape)
    if len(rows):
        at, first = rows[np.abs(scores).argmax()], law.effects[0]
        group = law.groupings[first.dim].labels[law.cases.groups[at, 0]]
        farthest = f"{law.model.response} = {law.cases.response[at]:g}, in {':'.join(first.by)}"
        yield from findings.tails(scores, f"The farthest is {farthest} {group}. {_REMEDY}")
    step = 1 + len(rows) // _MOST_ROWS
    fitted = (law.cases.response[rows] - errors[rows] / kept[rows])[::step]
    advice = "Model log(y) if the noise grows with the level."
    yield from findings.equal_variance(scores[::step], {"the fitted value": fitted}, advice)
    yield from _replication(law)
    if len(law.effects) == 1 and law.effects[0].term == "Intercept":
        yield from _common_slopes(law, errors)


def _replication(law: MixedLaw) -> Iterator[FitCheck]:
    for effect, size in zip(law.effects, law.system.sizes, strict=True):
        if size == law.rows and effect.term == "Intercept":
            yield FitCheck(
                "replication",
                False,
                f"Every group of {':'.join(effect.by)} has one row, so the data cannot tell "
                f"{effect.sd} from sigma, and the prior splits them. Drop that term.",
            )


def _common_slopes(law: MixedLaw, errors: Array) -> Iterator[FitCheck]:
    """The F test of a slope for each group against one for all."""
    codes, by = law.cases.groups[:, 0], ":".join(law.effects[0].by)
    counts = np.bincount(codes)

    def within(values: Array) -> Array:
        return np.asarray(values - (np.bincount(codes, values) / counts)[codes])

    errors, terms = within(errors), law.model.design.labels[:_MOST_TERMS]
    for term, column in zip(terms, law.cases.X.T, strict=False):
        x = within(column)
        squares = np.bincount(codes, x**2)
        varies = squares > 1e-20 * np.bincount(codes, column**2)
        slopes = int(varies.sum()) - 1
        spare = law.rows - len(counts) - slopes - law.system.weights
        if slopes < 2 or spare < 5:
            continue
        pulls, squares = np.bincount(codes, x * errors)[varies], squares[varies]
        explained = pulls**2 @ (1 / squares)
        differing = explained - pulls.sum() ** 2 / squares.sum()
        ratio = differing / slopes / (max(errors @ errors - explained, 1e-300) / spare)
        if ratio > 1.5 and special.fdtrc(slopes, spare, ratio) * len(terms) < findings.CHANCE:
            yield FitCheck(
                "common slopes",
                False,
                f"The weight of {term} differs between the groups of {by}, by {ratio**0.5:.2g} "
                "times what noise would give. Its interval is too narrow. Let it vary, with a "
                f"term such as (1 + {term} | {by}).",
            )
            return
    yield FitCheck("common slopes", True, f"There is no sign that weights differ by {by}.")
