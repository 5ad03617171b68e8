"""Whether one noise level for all groups, or the stated errors, suit the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.fit_checks import FitCheck, findings, measures
from ...core.tables.chunk import Chunk


def check_agreement(posterior: Any) -> Iterator[FitCheck]:
    """Within groups. With stated errors, the scatter is Cochran's Q."""
    model, freedom = posterior.model, posterior.rows - np.count_nonzero(posterior.sizes)
    if model.noise_sd:
        advice = "Leave out noise_sd (--noise-sd), so that it is estimated."
        yield from findings.noise_level(posterior.scatter, freedom, model.noise_sd, advice)
    if not model.knows_noise and freedom and not posterior.scatter:
        yield FitCheck(
            "noise level",
            False,
            "The values never vary within a group, so the prior supplies the whole variance, and "
            "the intervals are arbitrary. If each group's one value was copied to its rows, keep "
            "one row a group and leave out by and pool (--by, --pool).",
        )
    if model.standard_error is None or freedom < 1:
        return
    found = measures.noise_ratio(posterior.scatter, freedom)
    if not (found.p_value < 4 * findings.CHANCE and found.size > 1.15):
        yield FitCheck("agreement", True, "The estimates agree within their standard errors.")
        return
    yield FitCheck(
        "agreement",
        False,
        f"Estimates of one mean are heterogeneous: they differ {found.size:.1f} times as much as "
        "their standard errors allow, so its interval is too narrow. Give each study a group, "
        "with by= and pool=True (--by, --pool).",
    )


def check_residuals(posterior: Any, rows: Chunk) -> Iterator[FitCheck]:
    """Of each row from the mean of the others in its group, which the prior does not enter."""
    amounts, sizes = posterior.totals_of_rows(rows)
    totals, weights = np.subtract(posterior.totals_of_groups(rows), (amounts, sizes))
    # The two residuals of a pair are one.
    used = weights > 1.5 * sizes
    errors = (amounts / sizes)[used] - totals[used] / weights[used]
    residuals = errors / np.sqrt(1 / sizes[used] + 1 / weights[used])
    advice, sampled = "Look for mistakes in the farthest values.", len(rows) < posterior.rows
    yield from findings.tails(residuals, advice, sampled=sampled)
    if not posterior.model.knows_noise:
        means = posterior.parameters[0].mean_and_sd()[0][posterior.codes(rows)]
        advice = "Without pool (--pool), each group has a variance of its own."
        yield from findings.equal_variance(residuals, {"the group's mean": means[used]}, advice)
