"""Full conditionals of the textbook models: how many are found, whether any is wrong, how fast.

python benchmarks/formulas.py [corpus] [speed] [samplers]
"""

import sys
import time

import numpy as np
import pymc as pm
from measure import print_table
from pymc.model.transform.conditioning import remove_value_transforms
from pytensor.compile.mode import Mode
from textbook_models import MODELS, build

import bayeszoo as bz
from bayeszoo.core.laws.claims.distributions import distribution_of
from bayeszoo.inference.exact.conditionals.confirming import scattered_points

# With priors that a simulation can draw from, and no potentials.
SAMPLED = ["one_way_effects", "poisson_mixture", "probit", "eight_schools", "lasso"]


def gap(conditional, point, log_density, rng):
    """Between SciPy's change of log density and PyMC's, when the variable is drawn afresh."""
    name, old = conditional.name, point[conditional.name]
    if conditional.one_at_a_time:
        at = rng.integers(old.size)
        frozen, new = [*conditional.by_entry().values()][at](point), old.copy()
        new[at] = 1 - old[at]
        # A state too unlikely for a float cannot be compared.
        claimed = frozen.logpmf(new[at]) - frozen.logpmf(old[at])
    else:
        law = distribution_of(conditional(point), name, old.shape)
        new = law.draw(1, rng)[0]
        claimed = law.log_density(new) - law.log_density(old)
    change = log_density(point | {name: new}) - log_density(point)
    return abs(claimed - change) / (1 + abs(change)) if np.isfinite(claimed) else np.nan


def corpus():
    rng, rows, gaps, seconds = np.random.default_rng(7), [], [], []
    for other_way in (False, True):
        expected = right = 0
        for name in MODELS:
            model, families = build(name, other_way)
            start = time.process_time()
            found = bz.conditionals(model)
            seconds.append(time.process_time() - start)
            expected += len(families)
            right += sum(x in found and found[x].family == family for x, family in families.items())
            # PyMC cannot copy a model that has initial values.
            model.rvs_to_initial_values.update(dict.fromkeys(model.free_RVs))
            logp = remove_value_transforms(model).compile_logp(mode=Mode("py", None))
            point = next(scattered_points(found.joint, found.formulas, rng))
            gaps += [gap(each, point, logp, rng) for each in found.values()]
        rows.append(["second" if other_way else "first", len(MODELS), expected, right])
    print_table(["Way of writing", "Models", "Conjugate conditionals", "Found"], rows)
    print(
        f"\n{np.isfinite(gaps).sum()} of {len(gaps)} compared with compile_logp, and the largest "
        f"relative gap is {np.nanmax(gaps):.1g}. CPU seconds a model: median "
        f"{np.median(seconds):.2f}, most {max(seconds[1:]):.2f}.\n"
    )


def ten_variables(rows):
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=(rows, 2)), rng.integers(20, size=rows)
    with pm.Model() as model:
        tau, tau_a, tau_b, tau_w = (pm.Gamma(f"tau{end}", 2, 2) for end in ("", "_a", "_b", "_w"))
        a = pm.Normal("a", pm.Normal("mu_a", 0, 10), tau=tau_a, shape=20)
        b = pm.Normal("b", pm.Normal("mu_b", 0, 10), tau=tau_b, shape=20)
        w = pm.Normal("w", pm.Normal("mu_w", 0, 10), tau=tau_w)
        mean = a[group] + b[group] * x[:, 0] + w * x[:, 1]
        pm.Normal("y", mean, tau=tau, observed=rng.normal(x.sum(1)))
    return model


def speed():
    rows = []
    for count in (100, 100, 10_000, 1_000_000):
        model, start = ten_variables(count), time.process_time()
        found = bz.conditionals(model)
        str(found)
        label = f"{count:,}" + ("" if rows else ", first call")
        rows.append([label, len(found), f"{time.process_time() - start:.2f}"])
    print_table(["Rows", "Formulas", "CPU seconds"], rows)


def samplers():
    def judged(name):
        model = build(name)[0]
        kernel = bz.verify_kernel(
            model, bz.conditionals(model).step, simulations=1000, random_seed=0
        )
        draws = bz.sample(model, method="gibbs", random_seed=0)
        return name, kernel.status, bz.verify(model, draws=draws, random_seed=0).status

    print_table(["Model", "verify_kernel", "verify, with no claim"], map(judged, SAMPLED))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "corpus", "samplers"]:
        {"corpus": corpus, "speed": speed, "samplers": samplers}[part]()
