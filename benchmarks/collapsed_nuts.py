"""NUTS on a regression's sufficient statistics, against NUTS on its rows."""

import arviz as az
import numpy as np
import pandas as pd
from measure import best_seconds, print_speeds, speed_row

import bayeszoo as bz

ROWS, FEATURES = 100_000, 9


def program(rows, collapsed):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, FEATURES))).add_prefix("x")
    formula = "y ~ " + " + ".join(table)
    table["y"] = table @ rng.normal(size=FEATURES) + rng.normal(size=rows)
    # A copy no longer knows its origin, so sample cannot collapse it.
    return bz.LinearRegression(formula).to_pymc(table, collapsed=collapsed).copy()


def seconds_for_1000_effective_draws(model):
    """A whole call of sample, after one that fills the compiler's cache and gives the ESS."""
    draws = bz.sample(model, random_seed=0)
    seconds = best_seconds(lambda: bz.sample(model, random_seed=0))
    return 1000 * seconds / min(float(size.min()) for size in az.ess(draws).data_vars.values())


if __name__ == "__main__":
    small, large = program(ROWS, True), program(10 * ROWS, True)
    ours, rowwise = map(seconds_for_1000_effective_draws, (small, program(ROWS, False)))
    at_small = best_seconds(lambda: bz.sample(small, random_seed=0))
    at_large = best_seconds(lambda: bz.sample(large, random_seed=0))
    work = f"1,000 effective draws, collapsed regression, {ROWS:,} rows, {FEATURES + 1} weights"
    more = f"Sampling it at {10 * ROWS:,} rows"
    print_speeds(
        [
            speed_row(work, ours, "the row-wise model", rowwise, 50),
            speed_row(more, at_large, f"itself at {ROWS:,} rows", at_small, 1 / 1.5),
        ]
    )
