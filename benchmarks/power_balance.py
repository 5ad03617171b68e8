"""What `verify(program, draws=...)` catches with no claim, and how long it takes."""

import time
from collections import Counter

import numpy as np
import nutpie
import pymc as pm
from measure import print_table
from schools import eight_schools

import bayeszoo as bz
from bayeszoo.inference.calls import verify_sampler
from bayeszoo.inference.programs import as_program

RUNS, SEEDS = 40, 30
rng = np.random.default_rng(0)


def planted_faults():
    """Eight scalars, none in a family that `derive` knows, and 4 × 1,000 independent draws."""

    def logp(p):
        x, y = p["pair"].T
        normals = -(x**2 - x * y + y**2) / 1.5 - (p["alone"] ** 2).sum(-1) / 2
        return normals - 2 * np.logaddexp(p["logistic"] / 2, -p["logistic"] / 2).sum(-1)

    def drawn(correlation=0.5):
        pair = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (4, 1000))
        return {
            "pair": pair,
            "alone": rng.normal(size=(4, 1000, 3)),
            "logistic": rng.logistic(size=(4, 1000, 3)),
        }

    def changed(name, shift=0.0, factor=1.0):
        draws = drawn()
        draws[name][..., 0] = factor * draws[name][..., 0] + shift * draws[name][..., 0].std()
        return draws

    program = bz.LogDensity(logp, vectorized=True)
    stated = bz.verify(program, draws=drawn()).detectable_shift
    faults = {
        "A normal's mean off by 0.2 sd": lambda: changed("alone", shift=0.2),
        "A logistic's mean off by 0.2 sd": lambda: changed("logistic", shift=-0.2),
        "A normal's sd 15% too large": lambda: changed("alone", factor=1.15),
        "A logistic's sd 15% too small": lambda: changed("logistic", factor=0.85),
        "A correlation of 0.5 lost": lambda: drawn(0),
        f"A normal's mean off by the stated shift, {stated:.3f} sd": lambda: changed(
            "alone", stated
        ),
    }
    for name, make in faults.items():
        caught = sum(
            bz.verify(program, draws=make(), random_seed=rng).status == "fail" for _ in range(RUNS)
        )
        yield name, f"{caught} of {RUNS}"


def necks():
    """`pm.sample`'s default sampler and settings, with no divergence flags and no `solve`."""
    verify_sampler.solved_if_cheap = lambda program: None
    for name, centred in (("Centred", True), ("Non-centred", False)):
        model = eight_schools(centred)
        compiled, program, tally = nutpie.compile_pymc_model(model), as_program(model), Counter()
        for seed in range(1001, 1001 + SEEDS):
            drawn = nutpie.sample(
                compiled, chains=4, seed=seed, cores=1, progress_bar=False
            ).posterior
            draws = {each: drawn[each].to_numpy() for each in program.variables}
            tally[bz.verify(program, draws=draws, random_seed=seed).status] += 1
        yield name, tally["fail"], tally["inconclusive"], tally["pass"]


def speeds():
    """A new model each time, so reading it is counted."""
    for size, length in ((20, 1000), (20, 4000), (1000, 1000)):
        with pm.Model() as model:
            pm.StudentT("x", nu=5, mu=pm.Normal("mu"), shape=size - 1)
        mu = rng.normal(size=(4, length))
        draws = {"mu": mu, "x": mu[..., None] + rng.standard_t(5, (4, length, size - 1))}

        def logp(p):
            return -(p["mu"] ** 2) / 2 - 3 * np.log1p((p["x"] - p["mu"]) ** 2 / 5).sum()

        for kind, program in (("PyMC model", model), ("Plain function", bz.LogDensity(logp))):
            start = time.process_time()
            verdict = bz.verify(program, draws=draws, random_seed=rng)
            seconds, shift = time.process_time() - start, verdict.detectable_shift
            yield (
                kind,
                f"{size:,}",
                f"4 × {length:,}",
                f"{seconds:.1f}",
                verdict.status,
                f"{shift:.2f}",
            )


if __name__ == "__main__":
    header = ["Program", "Scalars", "Draws", "CPU seconds", "Verdict", "Detectable shift"]
    print_table(["Fault", "Caught"], planted_faults())
    # Imports and the tape's kernels are not timed.
    bz.verify(eight_schools(False), draws=bz.solve(eight_schools(False)).sample(100))
    print_table(header, speeds())
    print_table(["Eight schools", "Fail", "Inconclusive", "Pass"], necks())
