"""How often verify_draws accuses a correct sampler, on chains whose distribution is known.

python benchmarks/false_alarms.py [--rate 0.001] [--scale 1] [--only chains|stored]
"""

import argparse
from collections import Counter
from itertools import product

import numpy as np
from measure import print_table
from scipy import signal, special, stats

import bayeszoo as bz

CHAINS = 4
CORRELATED = np.array([[1, 0.9, -0.5], [0.9, 1, -0.3], [-0.5, -0.3, 1]])
WIDE = 0.5 ** np.abs(np.subtract.outer(np.arange(200), np.arange(200)))


def autoregressive(rng, rho, shape):
    """Stationary standard normal chains along the second axis, with autocorrelation rho."""
    noise = rng.normal(size=shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=1)


def sticky(rng, rho, shape):
    """As a Metropolis sampler does, each chain keeps its value with probability rho."""
    moves = rng.random(shape[:2]) >= rho
    last_move = np.maximum.accumulate(np.where(moves, np.arange(shape[1]), 0), axis=1)
    return rng.normal(size=shape)[np.arange(shape[0])[:, np.newaxis], last_move]


def scalar(claim, from_normal=None):
    convert = from_normal or (lambda z: claim.ppf(special.ndtr(z)))
    return (), claim, convert


def normal_vector(covariance):
    root = np.linalg.cholesky(covariance)
    return (len(root),), stats.multivariate_normal(cov=covariance), lambda z: z @ root.T


def dirichlet(z):
    """Half a squared normal is Gamma(1/2), so these are Dirichlet(1/2, 1, 2)."""
    gammas = np.add.reduceat(z**2, [0, 1, 3], axis=-1)
    return gammas / gammas.sum(axis=-1, keepdims=True)


def poisson(z):
    return np.searchsorted(stats.poisson(3).cdf(np.arange(40)), special.ndtr(z))


# Each target: the runs for each sampler, the shape of a draw's normals, the claim, and the map.
TARGETS = {
    "Normal": (100, *scalar(stats.norm(), lambda z: z)),
    "Skewed: log-normal, sd of the log 2": (
        100,
        *scalar(stats.lognorm(2), lambda z: np.exp(2 * z)),
    ),
    "Skewed: Gamma, shape 1/2": (100, *scalar(stats.gamma(0.5), lambda z: z**2 / 2)),
    "Heavy-tailed: Cauchy": (100, *scalar(stats.cauchy())),
    "Discrete: Poisson, mean 3": (100, *scalar(stats.poisson(3), poisson)),
    "Discrete: a state of probability 0.01": (100, *scalar(stats.bernoulli(0.01))),
    "Three correlated normals": (40, *normal_vector(CORRELATED)),
    "Dirichlet(1/2, 1, 2)": (40, (7,), stats.dirichlet([0.5, 1, 2]), dirichlet),
    "200 correlated normals": (3, *normal_vector(WIDE)),
}
SAMPLERS = {
    "Autocorrelation −0.5": (autoregressive, -0.5),
    "Independent": (autoregressive, 0),
    "Autocorrelation 0.5": (autoregressive, 0.5),
    "Autocorrelation 0.9": (autoregressive, 0.9),
    "Autocorrelation 0.98": (autoregressive, 0.98),
    "Stands still 50% of the time": (sticky, 0.5),
    "Stands still 90% of the time": (sticky, 0.9),
    "Stands still 98% of the time": (sticky, 0.98),
}


def one_run(target, sampler, run, rate):
    """Every fifth run of a slow sampler is long enough to pass: 1,200 effective draws."""
    _, shape, claim, convert = TARGETS[target]
    chains, rho = SAMPLERS[sampler]
    length = max(1000, round(300 * (1 + rho) / (1 - rho))) if run % 5 == 4 else 1000
    rng = np.random.default_rng([run, *f"{target} {sampler}".encode()])
    draws = convert(chains(rng, rho, (CHAINS, length, *shape)))
    return bz.verify_draws({"x": draws}, {"x": claim}, false_alarm_rate=rate, random_seed=rng)


def print_counts(heading, counts, rate):
    """The last column is the chance of so many failures if the stated rate were the true one."""
    rows = []
    for name, count in counts.items():
        runs, failed = count.total(), count["fail"]
        chance = stats.binom.sf(failed - 1, runs, rate)
        shown = (f"{each:,}" for each in (runs, count["pass"], count["inconclusive"], failed))
        rows.append([name, *shown, f"{chance:.2g}"])
    print_table([heading, "Runs", "Pass", "Inconclusive", "Fail", "Chance of as many"], rows)
    print()


def stored_draws(rate, scale):
    from false_alarms_stored import KINDS

    counts = {kind: Counter() for kind in KINDS}
    for kind, cases in KINDS.items():
        for at, (runs, case) in enumerate(cases):
            for run in range(round(scale * runs)):
                rng = np.random.default_rng([at, run, *kind.encode()])
                verdict = case(rng)(false_alarm_rate=rate, random_seed=rng)
                counts[kind][verdict.status] += 1
                if verdict.status == "fail":
                    print(f"{kind}, case {at}, run {run}: {verdict}", flush=True)
    print_counts("Draws", counts, rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=0.001, help="the stated false-alarm rate")
    parser.add_argument("--scale", type=float, default=1, help="a multiple of the runs")
    parser.add_argument("--only", choices=["chains", "stored"])
    options = parser.parse_args()
    if options.only != "chains":
        stored_draws(options.rate, options.scale)
    if options.only == "stored":
        return
    by_target = {name: Counter() for name in [*TARGETS, "All"]}
    by_sampler = {name: Counter() for name in SAMPLERS}
    for target, sampler in product(TARGETS, SAMPLERS):
        for run in range(round(options.scale * TARGETS[target][0])):
            verdict = one_run(target, sampler, run, options.rate)
            for count in (by_target[target], by_target["All"], by_sampler[sampler]):
                count[verdict.status] += 1
            if verdict.status == "fail":
                print(f"{target}, {sampler}, run {run}: {verdict.checks[0].message}", flush=True)
    print_counts("Target", by_target, options.rate)
    print_counts("Sampler", by_sampler, options.rate)


if __name__ == "__main__":
    main()
