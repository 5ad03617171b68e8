"""How often calibrate accuses a right sampler, and how often it catches a wrong one."""

from itertools import count

import numpy as np
import pandas as pd
from measure import print_table
from scipy import signal, special, stats

import bayeszoo as bz

VERDICTS, SIMULATIONS = 100, 100
# A rate that 100 verdicts can measure.
RATE = 0.05
SEEDS = count()


def chain(rng, correlation, shape):
    """A stationary AR(1) chain of standard normal draws."""
    noise = rng.normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise)


def normal_mean(correlation=0.0, shape=(200,), shift=0.0, width=1.0, rows_read=5, prior=1.0):
    def simulate(rng):
        mean = rng.normal()
        return mean, rng.normal(mean, 1, 5)

    def sampler(y, rng):
        scores = shift + width * chain(rng, correlation, shape)
        precision = 1 / prior + rows_read
        return y[:rows_read].sum() / precision + scores / np.sqrt(precision)

    return simulate, sampler, lambda mean, y: -0.5 * (y - mean) @ (y - mean)


def binary_state(correlation, shape):
    def simulate(rng):
        state = rng.integers(2)
        return state, state ^ (rng.random() > 0.9)

    def sampler(seen, rng):
        return seen ^ (special.ndtr(chain(rng, correlation, shape)) > 0.9)

    return simulate, sampler, lambda state, seen: np.log(0.9 if state == seen else 0.1)


RIGHT = {
    "Independent, 100 draws": normal_mean(shape=(100,)),
    "Autocorrelation −0.5, 200 draws": normal_mean(-0.5),
    "Autocorrelation 0.5, 4 chains of 100": normal_mean(0.5, (4, 100)),
    "Autocorrelation 0.9, 1,000 draws": normal_mean(0.9, (1000,)),
    "Autocorrelation 0.98, 1,000 draws": normal_mean(0.98, (1000,)),
    "Two states, autocorrelated, 500 draws": binary_state(0.8, (500,)),
}
WRONG = {
    "Mean off by 0.25 sd": normal_mean(shift=0.25),
    "Sd 20% too small": normal_mean(width=0.8),
    "Sd 25% too large": normal_mean(width=1.25),
    "Returns the prior": normal_mean(rows_read=0),
}


def verdicts(case, number, simulations, rate):
    simulate, sampler, log_likelihood = case
    options = {"log_likelihood": log_likelihood, "false_alarm_rate": rate}
    return [
        bz.calibrate(simulate, sampler, simulations, random_seed=next(SEEDS), **options)
        for _ in range(number)
    ]


def right_row(name):
    results = verdicts(RIGHT[name], VERDICTS, SIMULATIONS, RATE)
    statuses = [result.status for result in results]
    tables = [result.checks[0].table for result in results]
    at_default = sum(table["p_value"].min() * len(table) < 0.001 for table in tables)
    pooled = stats.kstest(pd.concat(result.ranks for result in results)["parameter"], "uniform")
    counts = statuses.count("fail"), at_default, statuses.count("inconclusive")
    return name, *counts, f"{pooled.pvalue:.2f}"


def wrong_row(name):
    return name, sum(result.status == "fail" for result in verdicts(WRONG[name], 20, 500, 0.001))


if __name__ == "__main__":
    header = [f"Right sampler, {VERDICTS} verdicts of {SIMULATIONS} simulations", f"Fail at {RATE}"]
    header += ["Fail at 0.001", "Inconclusive", "Uniformity of all ranks, p"]
    print_table(header, map(right_row, RIGHT))
    print()
    header = ["Wrong sampler, 20 verdicts of 500 simulations", "Fail at 0.001"]
    print_table(header, map(wrong_row, WRONG))
