"""The checks of fit: false warnings on data from each model, and their cost on a million rows.

python benchmarks/fit_checks.py [FITS]
"""

import sys
import time
import warnings
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd
from measure import duration, print_table

import bayeszoo as bz
from bayeszoo.core.fit_checks import without_fit_checks
from bayeszoo.core.model import Model
from bayeszoo.core.statistics.tally import Tally


def some(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def grouped(rng, rows, groups):
    """Codes of groups whose sizes differ, and a table of their labels."""
    codes = rng.choice(groups, rows, p=rng.dirichlet(np.ones(groups)))
    return codes, pd.DataFrame({"g": np.array(list("abcde"))[codes]})


def shares(rng, rows, groups):
    codes, table = grouped(rng, rows, groups)
    n = np.ceil(some(rng, 0.5, some(rng, 2, 1000), rows))
    y = rng.binomial(n.astype(int), rng.random(groups)[codes])
    return bz.BetaBinomial("y", trials="n", by="g"), table.assign(y=y, n=n)


def outcomes(rng, rows, groups):
    codes, table = grouped(rng, rows, groups)
    return bz.BetaBinomial("y", by="g"), table.assign(y=rng.binomial(1, rng.random(groups)[codes]))


def rates(rng, rows, groups):
    codes, table = grouped(rng, rows, groups)
    exposure = some(rng, 1, some(rng, 1.1, 1000), rows)
    rate = rng.exponential(some(rng, 0.01, 100) / exposure.mean(), groups)
    y = rng.poisson(rate[codes] * exposure)
    return bz.GammaPoisson("y", exposure="e", by="g"), table.assign(y=y, e=exposure)


def counts(rng, rows, groups):
    y = rng.poisson(some(rng, 0.01, 100), rows)
    return bz.GammaPoisson("y"), pd.DataFrame({"y": y})


def means(rng, rows, groups):
    codes, table = grouped(rng, rows, groups)
    y = rng.normal(rng.normal(0, 3, groups)[codes], some(rng, 0.3, 3, groups)[codes])
    return bz.Normal("y", by="g"), table.assign(y=y)


def one_mean(rng, rows, groups):
    return bz.Normal("y", noise_sd=2), pd.DataFrame({"y": rng.normal(5, 2, rows)})


def regression(rng, rows, groups):
    X = rng.standard_t(5, (rows, min(2 * groups, rows - 3)))
    y = X @ rng.normal(size=X.shape[1]) + rng.normal(size=rows)
    return bz.LinearRegression("y ~ ."), pd.DataFrame(X).add_prefix("x").assign(y=y)


def ridge(rng, rows, groups):
    return bz.Ridge("y ~ .", penalty=1), regression(rng, rows, groups)[1]


CASES = [shares, outcomes, rates, counts, means, one_mean, regression, ridge]


def false_warnings(case, fits):
    rng, warned = np.random.default_rng(0), 0
    for _ in range(fits):
        model, table = case(rng, int(some(rng, 6, 5000)), rng.integers(1, 6))
        with without_fit_checks():
            warned += not all(check.passed for check in model.fit(table).fit_checks())
    return f"{warned} in {fits:,}"


@contextmanager
def nothing_gathered_or_checked():
    with (
        without_fit_checks(),
        patch.object(Model, "checks_rows", False),
        patch.object(Tally, "of_products", lambda *_: None),
    ):
        yield


def cost(case):
    model, table = case(np.random.default_rng(0), 1_000_000, 5)
    best = {nothing_gathered_or_checked: np.inf, nullcontext: np.inf}
    for setting in [*best] * 5:
        with setting():
            start = time.process_time()
            model.fit(table)
            best[setting] = min(best[setting], time.process_time() - start)
    bare, checked = best.values()
    return duration(bare), f"{checked / bare - 1:.0%}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fits = int(sys.argv[1]) if sys.argv[1:] else 1000
    rows = ((case.__name__, false_warnings(case, fits), *cost(case)) for case in CASES)
    print_table(["Case", "False warnings", "Fit of 1,000,000 rows", "The checks add"], rows)
