"""Seven samplers on four models: R-hat's opinion beside that of verify, given no claim.

python benchmarks/scoreboard.py FOLDER [--runs 1] [--samplers NAME...] [--only-draw]

Draws are kept in FOLDER and made only once. CmdStan is found through $CMDSTAN, and jags on the
PATH. Samplers keep their default settings, and the verdict never sees their divergence flags.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import arviz as az
import numpy as np
import pymc as pm
from measure import print_table
from scoreboard_models import CASES

import bayeszoo as bz
from bayeszoo.inference.draws import for_display

NECK = 0.5
WALKERS, STEPS = 48, 10_000
JAGS_DRAWS = 10_000


@cache
def program(name):
    with pm.Model() as model:
        CASES[name].pymc(pm, **CASES[name].data)
    return model


def pymc_nuts(name, seed, folder):
    options = {"chains": 4, "cores": 1, "nuts_sampler": "pymc", "quiet": True}
    return pm.sample(model=program(name), random_seed=seed, **options)


@cache
def for_nutpie(name):
    import nutpie

    return partial(nutpie.sample, nutpie.compile_pymc_model(program(name)))


def nutpie(name, seed, folder):
    return for_nutpie(name)(chains=4, cores=1, seed=seed, progress_bar=False)


def numpyro(name, seed, folder):
    from jax.random import key
    from numpyro import distributions, infer, sample

    kernel = infer.NUTS(partial(CASES[name].numpyro, sample, distributions))
    options = {"num_chains": 4, "chain_method": "vectorized", "progress_bar": False}
    mcmc = infer.MCMC(kernel, num_warmup=1000, num_samples=1000, **options)
    mcmc.run(key(seed), **CASES[name].data)
    return mcmc


def emcee(name, seed, folder):
    from emcee import EnsembleSampler, State

    case, size = CASES[name], list(CASES[name].coordinates.values())[-1].stop
    logged = np.zeros(size, dtype=bool)
    for each in case.positive:
        logged[case.coordinates[each]] = True

    def natural(x):
        return np.where(logged, np.exp(x * logged), x)

    def log_density(x):
        point = {n: natural(x)[:, at].reshape(len(x), -1) for n, at in case.coordinates.items()}
        return case.log_density(**point, **case.data) + x @ logged

    start = np.random.default_rng(seed).normal(size=(WALKERS, size))
    sampler = EnsembleSampler(WALKERS, size, log_density, vectorize=True)
    sampler.run_mcmc(State(start, random_state=np.random.RandomState(seed).get_state()), STEPS)
    chain = natural(sampler.get_chain(thin=10))
    return bz.read_draws(chain, names=case.coordinates, layout="ensemble")


@cache
def for_stan(name, folder):
    from cmdstanpy import CmdStanModel

    (folder / f"{name}.stan").write_text(CASES[name].stan)
    return CmdStanModel(stan_file=folder / f"{name}.stan")


def cmdstan(name, seed, folder):
    options = {"chains": 4, "parallel_chains": 1, "show_progress": False}
    return for_stan(name, folder).sample(CASES[name].data, seed=seed, **options)


def jags(name, seed, folder):
    def in_r(values):
        numbers = ", ".join(map(str, values.ravel(order="F")))
        return f"structure(c({numbers}), .Dim = c({', '.join(map(str, values.shape))}))"

    case, script = CASES[name], ["model in model.bug", "data in data.R", "compile, nchains(4)"]
    (folder / "model.bug").write_text(f"model {{ {case.jags} }}")
    (folder / "data.R").write_text("".join(f'"{n}" <- {in_r(x)}\n' for n, x in case.data.items()))
    for chain in range(1, 5):
        seeded = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {4 * seed + chain}\n'
        (folder / f"seed{chain}.R").write_text(seeded)
        script.append(f"parameters in seed{chain}.R, chain({chain})")
    script += ["initialize", "update 1000", *(f"monitor {each}" for each in case.coordinates)]
    (folder / "run.jags").write_text("\n".join([*script, f"update {JAGS_DRAWS}", "coda *\n"]))
    subprocess.run(["jags", "run.jags"], cwd=folder, check=True, capture_output=True)
    return folder / "CODAindex.txt"


def advi(name, seed, folder):
    """Its independent draws are dealt into four chains, so that R-hat has an opinion."""
    with program(name):
        fit = pm.fit(50_000, random_seed=seed, progressbar=False)
        draws = fit.sample(4000, random_seed=seed)["posterior"]
    return {n: x.to_numpy().reshape(4, 1000, *x.shape[2:]) for n, x in draws.data_vars.items()}


SAMPLERS = {
    "PyMC": pymc_nuts,
    "nutpie": nutpie,
    "NumPyro": numpyro,
    "CmdStan": cmdstan,
    "JAGS": jags,
    "emcee": emcee,
    "ADVI": advi,
}


def kept_draws(sampler, name, seed, kept, scratch):
    path = kept / f"{sampler}-{name}-{seed}.nc"
    if not path.exists():
        posterior = bz.read_draws(SAMPLERS[sampler](name, seed, scratch))["posterior"].to_dataset()
        posterior.attrs = {key: posterior.attrs[key] for key in posterior.attrs.keys() & {"layout"}}
        posterior[list(CASES[name].coordinates)].to_netcdf(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return bz.read_draws(path)


def r_hat(draws):
    """Without an ensemble's burn-in, as verify has them."""
    posterior = {name: for_display(draws, name) for name in draws["posterior"].data_vars}
    return max(each.max() for each in az.rhat(bz.read_draws(posterior)).data_vars.values())


def opinions(name, runs):
    verdicts = [bz.verify(program(name), draws=each, random_seed=0) for each in runs]
    for verdict in verdicts:
        if verdict.status != "pass":
            print(f"{name}: {verdict}", file=sys.stderr, flush=True)
    return "; ".join(f"{r_hat(x):.3f}, {y.status}" for x, y in zip(runs, verdicts, strict=True))


def neck(runs):
    return "; ".join(f"{np.mean(for_display(each, 'tau') < NECK):.1%}" for each in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=list(SAMPLERS))
    parser.add_argument("--only-draw", action="store_true", help="judge nothing yet")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        draws = {
            (sampler, name): [
                kept_draws(sampler, name, seed, options.folder, Path(scratch))
                for seed in range(1, options.runs + 1)
            ]
            for sampler in options.samplers
            for name in CASES
        }
    if options.only_draw:
        return
    print("The largest R-hat of each run, and its verdict.\n")
    rows = ([each, *(opinions(x, draws[each, x]) for x in CASES)] for each in options.samplers)
    print_table(["Sampler", *CASES], rows)
    exact = bz.solve(program("non-centred")).marginal("tau").cdf(NECK)
    print(f"\nThe share of draws with tau < {NECK}, where {exact:.1%} of the posterior lies.\n")
    schools = ["centred", "non-centred"]
    rows = ([each, *(neck(draws[each, x]) for x in schools)] for each in options.samplers)
    print_table(["Sampler", *schools], rows)


if __name__ == "__main__":
    main()
