"""Whether one share a group, under this prior, suits the rows."""

from collections.abc import Iterator
from typing import Any

from ...core.fit_checks import FitCheck, findings
from ...core.fit_checks.counts import Counts


def check_shares(posterior: Any) -> Iterator[FitCheck]:
    model, products = posterior.model, posterior.statistics.products
    trials = posterior.successes + posterior.failures
    counts = Counts(posterior.successes, trials, model.a, model.a + model.b, is_binomial=True)
    advice = "For a prior nearer the data, set a and b (--a, --b)."
    yield findings.prior_of_counts(counts, posterior.groups.names, advice)
    if products is not None and (found := counts.dispersion(products.sums)):
        yield findings.overdispersion(
            found,
            "The rows have shares of their own: give each a group, with by= and pool=True "
            "(--by, --pool), or explain them with LogisticRegression(trials=...).",
        )
