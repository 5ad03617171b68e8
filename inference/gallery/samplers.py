"""Slips in hand-written samplers, judged by their draws."""

from typing import Any

import numpy as np
from scipy import stats

from ...core.types import Array, Point
from ..calls.calibrate import calibrate
from ..calls.verify_draws import verify_draws
from ..checks.verdict import Verdict
from .slip import Slip

_CHAINS, _DRAWS, _WARM_UP = 4, 4000, 200
_SHAPE, _RATE = 5.0, 4.0
_CLAIM = {"rate": stats.gamma(_SHAPE, scale=1 / _RATE)}
_RHO = 0.6


def log_walk(jacobian: float = 1.0, keeps_rejections: bool = True, seed: int = 0) -> Verdict:
    """A random walk on the logarithm of the rate."""
    rng, steps = np.random.default_rng(seed), 4 * _DRAWS
    here, path = np.zeros(_CHAINS), np.empty((steps, _CHAINS))
    moves, thresholds = rng.normal(0, 1.2, path.shape), -rng.exponential(size=path.shape)
    for step in range(steps):
        there = here + moves[step]
        rise = (_SHAPE - 1 + jacobian) * moves[step] - _RATE * (np.exp(there) - np.exp(here))
        path[step] = here = np.where(rise > thresholds[step], there, here)
    chains = list(np.exp(path[_WARM_UP:].T))
    if not keeps_rejections:
        chains = [chain[1:][np.diff(chain) != 0][:_DRAWS] for chain in chains]
    return verify_draws({"rate": np.array(chains)}, _CLAIM)


def independent_proposals(hastings: float = 1.0, seed: int = 0) -> Verdict:
    """Metropolis-Hastings, with every proposal drawn from one exponential."""
    rng = np.random.default_rng(seed)
    proposals = rng.exponential(1.5, (_DRAWS, _CHAINS))
    weights = _CLAIM["rate"].logpdf(proposals) - hastings * stats.expon.logpdf(proposals, 0, 1.5)
    here, chains, path = np.zeros(_CHAINS, dtype=int), np.arange(_CHAINS), []
    for step, threshold in enumerate(-rng.exponential(size=proposals.shape)):
        here = np.where(weights[step] - weights[here, chains] > threshold, step, here)
        path.append(proposals[here, chains])
    return verify_draws({"rate": np.transpose(path[_WARM_UP:])}, _CLAIM)


def direct(
    scale: float = 1 / _RATE,
    chain_seeds: tuple[int, ...] = (0, 1, 2, 3),
    reseeds: bool = False,
    sticks: bool = False,
    seed: int = 0,
) -> Verdict:
    """Exact draws, as a Gibbs step makes them."""

    def chain(own_seed: int) -> Array:
        if reseeds:
            draws = [np.random.default_rng(seed).gamma(_SHAPE, scale) for _ in range(_DRAWS)]
            return np.array(draws)
        return np.random.default_rng([seed, own_seed]).gamma(_SHAPE, scale, _DRAWS)

    draws = np.array([chain(each) for each in chain_seeds])
    if sticks:
        draws[-1, _DRAWS // 4 :] = draws[-1, _DRAWS // 4 - 1]
    return verify_draws({"rate": draws}, _CLAIM)


def two_step_gibbs(stale: bool = False, power: float = 0.5, seed: int = 0) -> Verdict:
    """Each of two correlated normals given the other."""
    noise = np.random.default_rng(seed).normal(0, (1 - _RHO**2) ** power, (_DRAWS, 2, _CHAINS))
    path = np.zeros_like(noise)
    for step in range(1, _DRAWS):
        path[step, 0] = _RHO * path[step - 1, 1] + noise[step, 0]
        path[step, 1] = _RHO * path[step - stale, 0] + noise[step, 1]
    claim = {"x": stats.multivariate_normal([0, 0], [[1, _RHO], [_RHO, 1]])}
    return verify_draws({"x": path[_WARM_UP:].transpose(2, 0, 1)}, claim)


def calibrated(uses: float = 1.0, seed: int = 0) -> Verdict:
    """A sampler of a normal mean, which counts each row `uses` times."""

    def simulate(rng: np.random.Generator) -> tuple[Point, Array]:
        mu = rng.normal()
        return {"mu": mu}, rng.normal(mu, 1, 5)

    def sampler(y: Array, rng: np.random.Generator) -> Point:
        precision = 1 + uses * len(y)
        return {"mu": rng.normal(uses * y.sum() / precision, precision**-0.5, 60)}

    def log_likelihood(point: Point, y: Array) -> Any:
        return -((y - point["mu"]) ** 2).sum() / 2

    return calibrate(simulate, sampler, 500, log_likelihood=log_likelihood, random_seed=seed)


SLIPS = (
    Slip(
        "Rate for scale in a Gibbs step",
        "NumPy's gamma takes a scale. The chains mix perfectly, around a mean 16 times too large.",
        direct,
        scale=_RATE,
    ),
    Slip(
        "A missing Jacobian",
        "The walk is on the logarithm, but accepts by the density of the rate itself.",
        log_walk,
        jacobian=0,
    ),
    Slip(
        "A missing Hastings ratio",
        "The proposal is not symmetric, and the acceptance rule treats it as if it were.",
        independent_proposals,
        hastings=0,
    ),
    Slip(
        "Only accepted proposals kept",
        "A rejection must record the current value again.",
        log_walk,
        keeps_rejections=False,
    ),
    Slip(
        "A Gibbs step that reads a stale value",
        "Both coordinates are updated from the previous sweep. Each marginal stays right.",
        two_step_gibbs,
        stale=True,
    ),
    Slip(
        "Variance for sd in a Gibbs step",
        "NumPy's normal takes an sd.",
        two_step_gibbs,
        power=1,
    ),
    Slip(
        "A generator reseeded for every draw",
        "The generator is made inside the loop.",
        direct,
        reseeds=True,
    ),
    Slip(
        "Chains that are copies of each other",
        "Every chain gets the same seed, so R-hat is perfect.",
        direct,
        chain_seeds=(0, 0, 0, 0),
    ),
    Slip("A stuck chain", "One chain of four stops moving.", direct, sticks=True),
    Slip(
        "A sampler that ignores the data",
        "It returns the prior, whose ranks are uniform. Those of the log likelihood are not.",
        calibrated,
        uses=0,
    ),
    Slip(
        "The data counted twice",
        "The likelihood enters the sampler's target two times.",
        calibrated,
        uses=2,
    ),
)
