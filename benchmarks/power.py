"""How often verify_draws catches small faults, and whether it states its own power truly.

python benchmarks/power.py
"""

import numpy as np
from false_alarms import CHAINS, autoregressive
from measure import print_table
from scipy import stats

import bayeszoo as bz

EFFECTIVE_DRAWS = 4000
RUNS = 200
CORRELATED = stats.multivariate_normal(cov=[[1, 0.5], [0.5, 1]])
MULTIPLES = (0.8, 1, 1.2)

# Each fault: the shape of a draw, the claim, and what is done to standard normal chains.
FAULTS = {
    "A mean off by 0.15 sd": ((), stats.norm(), lambda z: z + 0.15),
    "An sd 10% too large": ((), stats.norm(), lambda z: 1.1 * z),
    "An sd 10% too small": ((), stats.norm(), lambda z: 0.9 * z),
    "A correlation of 0.5 lost": ((2,), CORRELATED, lambda z: z),
}
# Each target: the autocorrelation, the claim, and the map from standard normal chains.
TARGETS = {
    "Normal, independent draws": (0, stats.norm(), lambda z: z),
    "Normal, autocorrelation 0.5": (0.5, stats.norm(), lambda z: z),
    "Normal, autocorrelation 0.9": (0.9, stats.norm(), lambda z: z),
    "Gumbel, autocorrelation 0.5": (
        0.5,
        stats.gumbel_r(),
        lambda z: -np.log(-stats.norm.logcdf(z)),
    ),
}


def caught(draw, claim):
    verdicts = [bz.verify_draws({"x": draw()}, {"x": claim}) for _ in range(RUNS)]
    return f"{np.mean([verdict.status == 'fail' for verdict in verdicts]):.1%}"


def power(fault, rho, rng):
    shape, claim, spoil = FAULTS[fault]
    length = round(EFFECTIVE_DRAWS / CHAINS * (1 + rho) / (1 - rho))
    return caught(lambda: spoil(autoregressive(rng, rho, (CHAINS, length, *shape))), claim)


def stated_and_measured(target, rng):
    rho, claim, convert = TARGETS[target]

    def draw(shift=0):
        return convert(autoregressive(rng, rho, (CHAINS, 1000))) + shift * claim.std()

    right = [bz.verify_draws({"x": draw()}, {"x": claim}) for _ in range(20)]
    stated = np.mean([verdict.detectable_shift for verdict in right])
    shares = [caught(lambda m=multiple: draw(m * stated), claim) for multiple in MULTIPLES]
    return [target, f"{stated:.3f}", *shares]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print_table(
        ["Fault", "Caught, independent draws", "Caught, autocorrelation 0.5"],
        ([fault, power(fault, 0, rng), power(fault, 0.5, rng)] for fault in FAULTS),
    )
    print()
    print_table(
        ["Target, 4 × 1,000 draws", "Stated shift", *(f"Caught at {m} of it" for m in MULTIPLES)],
        (stated_and_measured(target, rng) for target in TARGETS),
    )
