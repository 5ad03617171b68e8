"""Right draws that are easy to misread, for false_alarms.py. A case gives `verify` its inputs."""

from functools import partial

import emcee
import numpy as np
import pandas as pd
import pymc as pm
import pymc.dims as pmd
import pytensor.tensor as pt
from scipy import stats

import bayeszoo as bz

SHAPE = (4, 1000)
RIDGE = stats.multivariate_normal([1234.5, 0], [[1, 0.999], [0.999, 1]])
CORRELATED = stats.multivariate_normal(cov=[[1, 0.6], [0.6, 1]])


def six_digits(values):
    return np.char.mod("%.6g", values).astype(float)


def rounded(claim, store, rng):
    return partial(
        bz.verify_draws, {"x": store(claim.rvs(size=SHAPE, random_state=rng))}, {"x": claim}
    )


def weighted(claim, proposal, rng):
    values = proposal.rvs(size=4000, random_state=rng)
    with np.errstate(divide="ignore"):
        logs = claim.logpdf(values) - proposal.logpdf(values)
    return partial(bz.verify_draws, {"x": values, "log_weight": logs}, {"x": claim})


def ensemble(walkers, steps, rng):
    """It starts in a tiny ball, far from the posterior."""
    precision = np.linalg.inv(CORRELATED.cov)
    sampler = emcee.EnsembleSampler(
        walkers, 2, lambda x: -0.5 * (x @ precision * x).sum(axis=1), vectorize=True
    )
    seeded = np.random.RandomState(rng.integers(2**32)).get_state()
    sampler.run_mcmc(emcee.State(rng.normal(10, 1e-4, (walkers, 2)), random_state=seeded), steps)
    return partial(bz.verify_draws, sampler, {"x": CORRELATED})


def positions(rng):
    with pm.Model(coords={"g": [3, 1, 2]}) as program:
        pm.Normal("x", means := [0, 10, 20], dims="g")
    table = pd.DataFrame(rng.normal(means, size=(4000, 3)), columns=["x.1", "x.2", "x.3"])
    draws = table.assign(chain=np.arange(4000) // 1000)
    return partial(bz.verify, program, {"x": stats.norm(means)}, draws=draws, checks="mcmc")


def crossed_clip(rng):
    with pm.Model() as program:
        pm.Deterministic("d", pt.clip(x := pm.Normal("x"), pt.switch(x > 2, 5, -9), 4))
    # Above 2 the bounds cross, and PyTensor gives the lower one.
    beyond = stats.bernoulli(stats.norm.sf(2))
    pm.Deterministic("five", pt.eq(program["d"], 5), model=program)
    return partial(bz.verify, program, bz.Marginals({"five": beyond}))


def long_sum(rng):
    with pm.Model() as program:
        x = pm.Normal("x")
        pm.Normal("y", pt.add(*(x / 40 for _ in range(40))), observed=1.0)
    return partial(bz.verify, program, {"x": stats.norm(0.5, 0.5**0.5)})


def named_dimensions(rng):
    with pm.Model(coords={"g": ["a", "b"]}) as program:
        pmd.Potential("tilt", 2 * pmd.Normal("x", 0, 1, dims="g"))
    return partial(bz.verify, program, {"x": stats.norm([2, 2])})


def each(case, runs, inputs):
    return [(runs, partial(case, *one)) for one in inputs]


NARROW = [stats.norm(1234.5, 0.02), stats.dirichlet([0.1, 0.1, 5]), stats.beta(0.05, 0.05), RIDGE]
# Each kind of draws: its cases, with the runs of each.
KINDS = {
    "Rounded to six digits": each(rounded, 100, [(x, six_digits) for x in NARROW]),
    "Single precision": each(rounded, 100, [(x, np.float32) for x in NARROW]),
    "Weighted, from a wider proposal": each(
        weighted,
        150,
        [
            (stats.norm(1), stats.norm(0, 2)),
            (stats.gamma(3), stats.t(4, 3, 3)),
            (CORRELATED, stats.multivariate_normal(cov=2 * np.eye(2))),
        ],
    ),
    "Weighted, from a narrower or shifted proposal": each(
        weighted,
        150,
        [(stats.norm(), stats.norm(*x)) for x in [(0, 0.8), (0, 0.65), (1, 1), (2, 1)]],
    ),
    "emcee, with its burn-in": each(ensemble, 25, [(32, 2000), (8, 3000)]),
    "Positions, where the labels are 3, 1, 2": [(20, positions)],
    "A clip whose bounds cross; a sum of 40 terms; pymc.dims": [
        (3, case) for case in (crossed_clip, long_sum, named_dimensions)
    ],
}
