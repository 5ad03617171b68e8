"""`solve` on published posteriors, and its CPU time once PyMC is imported.

python benchmarks/solve_speed.py [published] [speed] [peer] [large]

`published` needs the reference data beside the checkout. `peer` is `pm.sample`, for 4,000 draws
with compiling included.
"""

import resource
import sys
import time

import pymc as pm
import solve_models as models
from measure import duration, print_table

import bayeszoo as bz

SPEED = {
    "Eight schools": models.eight_schools,
    "1,000 groups, 20,000 rows": lambda: models.random_intercepts(1000, 20_000),
    "Correlated slopes: four hyperparameters": models.correlated_slopes,
    "Random walk, 2,000 steps": models.random_walk,
    "Marginal Gaussian process, 60 rows": models.gaussian_process,
}


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def published():
    for name, model, reference in models.posteriordb():
        try:
            truth, seconds = timed(bz.solve, model)
        except bz.OutOfReach as refusal:
            yield name, "", "", f"refused: {refusal.variable}"
            continue
        worst = max(
            abs(truth.marginal(k).mean() - mean) / se for k, (mean, se) in reference.items()
        )
        yield name, duration(seconds), f"{truth.error:.0e}", f"{worst:.1f}"


def speed(name, model, with_peer=False):
    truth, seconds = timed(bz.solve, model)
    ratio = ""
    if with_peer:
        ratio = f"{timed(pm.sample, model=model, chains=4, cores=1, quiet=True)[1] / seconds:.0f}×"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return name, duration(seconds), f"{truth.error:.0e}", f"{megabytes:,.0f}", ratio


if __name__ == "__main__":
    assert bz.solve
    parts = sys.argv[1:] or ["published", "speed", "peer", "large"]
    header = ["Model", "CPU time", "Estimated error, sd"]
    if "published" in parts:
        print_table([*header, "Worst mean, in published errors"], published())
    header += ["Peak MB so far", "pm.sample's time over ours"]
    if "speed" in parts:
        print_table(header, (speed(name, make(), "peer" in parts) for name, make in SPEED.items()))
    if "large" in parts:
        model = models.random_intercepts(100_000, 1_000_000)
        print_table(header, [speed("100,000 groups, 1,000,000 rows", model)])
