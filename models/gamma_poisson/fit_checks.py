"""Whether one rate a group, under this prior, suits the rows."""

from collections.abc import Iterator
from typing import Any

from ...core.fit_checks import FitCheck, findings
from ...core.fit_checks.counts import Counts


def check_rates(posterior: Any) -> Iterator[FitCheck]:
    model, data = posterior.model, posterior.statistics
    counts = Counts(data.counts.sums, data.exposures.sums, model.shape, model.rate, False)
    advice = "For a prior nearer the data, set shape and rate (--shape, --rate)."
    yield findings.prior_of_counts(counts, posterior.groups.names, advice)
    if data.products is not None and (found := counts.dispersion(data.products.sums)):
        yield findings.overdispersion(
            found,
            "Use PoissonRegression(overdispersed=True) (poisson-regression --overdispersed), "
            "which is a negative binomial.",
        )
