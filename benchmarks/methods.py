"""Effective draws a CPU second of the worst scalar, whole call, beside nutpie and JAGS.

Every sampler makes 4 chains of 1,000 draws. JAGS runs if `jags` is on the path. Run it twice, so
that nutpie finds what it compiled in its cache. Arguments choose models, such as `pumps`.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arviz as az
import numpy as np
import nutpie
import pymc as pm
from measure import print_table

import bayeszoo as bz

HOURS = np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])
FAILURES = np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22])
EFFECT, SD = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def pumps():
    theta = pm.Gamma("theta", pm.Exponential("alpha", 1), pm.Gamma("beta", 0.1, 1), shape=10)
    pm.Poisson("y", theta * HOURS, observed=FAILURES)
    return {"t": HOURS, "y": FAILURES}, """
        alpha ~ dexp(1); beta ~ dgamma(0.1, 1)
        for (i in 1:10) { theta[i] ~ dgamma(alpha, beta); y[i] ~ dpois(theta[i] * t[i]) }
    """  # fmt: skip


def eight_schools():
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    pm.Normal("y", mu + tau * pm.Normal("eta", shape=8), SD, observed=EFFECT)
    return {"s": SD, "y": EFFECT}, """
        mu ~ dnorm(0, 1/25); tau ~ dt(0, 1/25, 1) T(0,)
        for (i in 1:8) { eta[i] ~ dnorm(0, 1); y[i] ~ dnorm(mu + tau * eta[i], 1/s[i]^2) }
    """  # fmt: skip


def random_intercepts():
    rng = np.random.default_rng(0)
    g, x = np.repeat(np.arange(1000), 5), rng.normal(size=5000)
    y = rng.normal(1 + rng.normal(0, 0.7, 1000)[g] + 0.5 * x)
    a = pm.Normal("a", pm.Normal("mu", 0, 10), pm.HalfNormal("tau", 2), shape=1000)
    pm.Normal("y", a[g] + pm.Normal("b", 0, 10) * x, pm.HalfNormal("sigma", 2), observed=y)
    return {"g": g + 1, "x": x, "y": y}, """
        mu ~ dnorm(0, 0.01); b ~ dnorm(0, 0.01)
        tau ~ dnorm(0, 0.25) T(0,); sigma ~ dnorm(0, 0.25) T(0,)
        for (j in 1:1000) { a[j] ~ dnorm(mu, 1/tau^2) }
        for (i in 1:5000) { y[i] ~ dnorm(a[g[i]] + b * x[i], 1/sigma^2) }
    """  # fmt: skip


def jags(data, code, names):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.bug").write_text(f"model {{ {code} }}")
        lines = [f"{key} <- c({', '.join(map(str, x.tolist()))})" for key, x in data.items()]
        (folder / "data.R").write_text("\n".join(lines))
        script = ["model in model.bug", "data in data.R", "compile, nchains(4)", "initialize"]
        script += ["update 400", *(f"monitor {x}" for x in names), "update 1000", "coda *", "exit"]
        (folder / "run.cmd").write_text("\n".join(script) + "\n")
        subprocess.run(["jags", "run.cmd"], cwd=folder, check=True, capture_output=True)
        chains = [np.loadtxt(folder / f"CODAchain{at}.txt")[:, 1] for at in range(1, 5)]
    return az.from_dict({"posterior": {"all": np.reshape(chains, (4, -1, 1000)).swapaxes(1, 2)}})


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def rate(sample, names):
    start = cpu_seconds()
    posterior = sample().posterior.to_dataset()
    seconds = cpu_seconds() - start
    sizes = az.ess(posterior[[name for name in (*names, "all") if name in posterior]])
    return min(float(each.min()) for each in sizes.values()) / seconds, seconds


def row(write, target):
    with pm.Model() as model:
        data, code = write()
    names, options = [rv.name for rv in model.free_RVs], {"chains": 4, "progress_bar": False}
    samplers = [
        lambda: bz.sample(model, method="auto", random_seed=0),
        lambda: bz.sample(model, method="gibbs", random_seed=0),
        lambda: nutpie.sample(nutpie.compile_pymc_model(model), seed=0, **options),
        *[lambda: jags(data, code, names)] * bool(shutil.which("jags")),
    ]
    rates = [rate(each, names) for each in samplers]
    cells = [f"{each:,.0f} ({seconds:.1f} s)" for each, seconds in rates] + ["not run"]
    ratio = rates[0][0] / rates[2][0]
    goal = f"{ratio:.1f}×; {target}× {'met' if ratio >= target else 'missed'}"
    return write.__name__.replace("_", " "), *cells[:4], goal


if __name__ == "__main__":
    # Imports are left out of every sampler's time.
    with pm.Model() as warm:
        pm.Normal("y", pm.Normal("x"), pm.HalfNormal("s"), observed=[0.0, 1])
    for method in ("auto", "gibbs"):
        bz.sample(warm, 10, tune=10, method=method)
    nutpie.sample(nutpie.compile_pymc_model(warm), draws=10, tune=10, progress_bar=False)
    targets = {pumps: 10, eight_schools: 10, random_intercepts: 3}
    chosen = [write for write in targets if write.__name__ in sys.argv or not sys.argv[1:]]
    header = ["Model", '"auto"', '"gibbs"', "nutpie", "JAGS", '"auto" over nutpie']
    print_table(header, (row(write, targets[write]) for write in chosen))
