"""How often `verify(program, draws=...)` accuses right draws, with no claim.

python benchmarks/false_alarms_balance.py [NUMBER...]   runs only those studies, counted from 0
"""

import sys
from collections import Counter
from functools import cache, partial

import numpy as np
import pymc as pm
from arviz_stats.base import array_stats
from measure import print_table
from schools import eight_schools
from scipy import signal, special, stats
from written_samplers import CASES

import bayeszoo as bz
from bayeszoo.inference.calls import sample as sampling
from bayeszoo.inference.calls import verify_sampler
from bayeszoo.inference.programs import as_program

# The exact posterior is withheld from PyMC's models, so that the balance check has the whole rate.
verify_sampler.solved_if_cheap = lambda program: None
# Each program is read once, and not once a run.
verify_sampler._known_posterior = cache(verify_sampler._known_posterior)
sampling.Unconstrained = cache(sampling.Unconstrained)


def autoregressive(transform, size, count, rng):
    """Every third run has an autocorrelation of 0.9 or 0.98, and every other of those is long."""
    for run in range(count):
        rho, length = [
            (0, 1000),
            (0.5, 1000),
            (0.9, 1000),
            (-0.3, 1000),
            (0.8, 1500),
            (0.98, 1000),
        ][run % 6]
        length *= 1 if run % 12 < 6 or size > 3 else {0.9: 3, 0.98: 13}.get(rho, 1)
        noise = rng.normal(size=(4, length, size))
        noise[:, 1:] *= np.sqrt(1 - rho**2)
        yield transform(signal.lfilter([1], [1, -rho], noise, axis=1))


def random_walk(logp, step, count, rng):
    x, kept = rng.normal(size=(count, 4)), []
    for _ in range(2500):
        new = x + step * rng.normal(size=x.shape)
        x = np.where(np.log(rng.random(x.shape)) < logp({"x": new}) - logp({"x": x}), new, x)
        kept.append(x)
    return [{"x": run} for run in np.stack(kept[500:], axis=2)]


def nuts(program, count, rng):
    return (bz.sample(program, random_seed=rng) for _ in range(count))


def studies():
    """A name, a program, a function from a count and a generator to runs, and that count."""
    for case in CASES:
        yield case.name, as_program(case.model()), case.runs, 20 if "Mixture" in case.name else 60

    def chained(name, logp, transform, size, count, **supports):
        program = bz.LogDensity(logp, supports, vectorized=True)
        return (
            f"{name}, autocorrelation to 0.98",
            program,
            partial(autoregressive, transform, size),
            count,
        )

    def through(law):
        return lambda z: {"x": law.ppf(special.ndtr(z[..., 0]))}

    for name, law, logp, support in [
        ("Cauchy", stats.cauchy(), lambda x: -np.log1p(x**2), "real"),
        ("Gamma of shape 0.1", stats.gamma(0.1), lambda x: -0.9 * np.log(x) - x, "positive"),
        ("Beta(5, 0.1)", stats.beta(5, 0.1), lambda x: 4 * np.log(x) - 0.9 * np.log1p(-x), "unit"),
        (
            "Exponential with its edge undeclared",
            stats.expon(),
            lambda x: np.where(x > 0, -x, -np.inf),
            "real",
        ),
    ]:
        yield chained(name, lambda p, logp=logp: logp(p["x"]), through(law), 1, 180, x=support)
    yield chained(
        "Poisson count",
        lambda p: p["x"] * np.log(2.5) - special.gammaln(np.maximum(p["x"] + 1, 0)),
        lambda z: {"x": through(stats.poisson(2.5))(z)["x"].astype(int)},
        1,
        180,
    )
    yield chained(
        "Neal's funnel",
        lambda p: -(p["v"] ** 2) / 18 - p["v"] - (p["x"] ** 2).sum(-1) / (2 * np.exp(p["v"])),
        lambda z: {"v": 3 * z[..., 0], "x": z[..., 1:] * np.exp(1.5 * z[..., :1])},
        3,
        180,
    )

    def shares(z):
        gammas = special.gammaincinv([0.5, 1, 5], special.ndtr(z))
        return {"w": gammas / gammas.sum(-1, keepdims=True)}

    yield chained("Dirichlet", lambda p: np.log(p["w"]) @ [-0.5, 0, 4], shares, 3, 120, w="simplex")
    for size, count in ((10, 120), (1000, 6)):
        yield chained(
            f"{size:,} normals in a walk",
            lambda p: -(np.diff(p["x"], prepend=0) ** 2).sum(-1) / 2,
            lambda z: {"x": z.cumsum(-1)},
            size,
            count,
        )
    for name, logp, step in [
        ("Student-t of 3 degrees", lambda p: -2 * np.log1p(p["x"] ** 2 / 3), 3.0),
        (
            "Two modes",
            lambda p: np.logaddexp(-((p["x"] - 3) ** 2) / 2, -1 - (p["x"] + 3) ** 2 / 2),
            5.0,
        ),
    ]:
        program = bz.LogDensity(logp, vectorized=True)
        yield f"{name}, random-walk Metropolis", program, partial(random_walk, logp, step), 550

    with pm.Model() as trials:
        effect = pm.Normal("mean", 0, 2) + pm.HalfNormal("sd", 1) * pm.Normal("z", shape=6)
        pm.Binomial("y", 20, logit_p=effect, observed=[3, 5, 9, 4, 12, 7])
    for name, program in (
        ("Non-centred eight schools", eight_schools(False)),
        ("Hierarchical logistic", trials),
    ):
        yield f"{name}, NUTS", as_program(program), partial(nuts, program), 15


def least_ess(draws):
    arrays = draws if isinstance(draws, dict) else draws.posterior.data_vars
    sizes = (array_stats.ess(np.asarray(x), chain_axis=0, draw_axis=1) for x in arrays.values())
    return min(map(np.nanmin, sizes))


if __name__ == "__main__":
    rows, total = [], Counter()
    for number, (name, program, runs, count) in enumerate(studies()):
        if sys.argv[1:] and str(number) not in sys.argv[1:]:
            continue
        tally, rng = Counter(), np.random.default_rng(number)
        for draws in runs(count, rng):
            verdict = bz.verify(program, draws=draws, random_seed=rng)
            mixes = least_ess(draws) > 400
            tally.update(
                ["runs", verdict.status] + ["mixed", f"mixed {verdict.status}"] * bool(mixes)
            )
            if verdict.status == "fail" or (mixes and verdict.status == "inconclusive"):
                print(name, verdict, file=sys.stderr, flush=True)
        total += tally
        rows.append((name, tally))
        print(name, dict(tally), file=sys.stderr, flush=True)
    keys = ["runs", "pass", "inconclusive", "fail", "mixed", "mixed inconclusive"]
    print_table(
        [
            "Model and sampler",
            "Runs",
            "Pass",
            "Inconclusive",
            "Fail",
            "ESS over 400",
            "Of those, inconclusive",
        ],
        [[name, *(f"{tally[key]:,}" for key in keys)] for name, tally in [*rows, ("All", total)]],
    )
