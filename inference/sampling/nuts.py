"""NUTS by nutpie, a chain at a time, each from a start of its own."""

import contextlib
import math
from dataclasses import replace
from typing import Any

import numpy as np
import nutpie
from nutpie.compiled_pyfunc import from_pyfunc

from ...core.types import Array
from ..tape import Untraceable
from .chains import Chain, Settings
from .target import LogDensity, Target
from .whitening import MAX_DIMENSIONS, Frame, whiten

_CAREFUL_ACCEPTANCE = 0.99
_STARTS = 30
_DIMENSIONS_FOR_A_FRAME_EACH = 50
# ArviZ's names for nutpie's statistics.
_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "lp": "logp",
    "acceptance_rate": "mean_tree_accept",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "tree_depth": "depth",
    "reached_max_treedepth": "maxdepth_reached",
}


def run_nuts(target: Target, settings: Settings, rng: np.random.Generator) -> list[Chain]:
    with contextlib.suppress(Untraceable):
        chains = _run_until_smooth(target, target.traced(), settings, rng)
        # A tape is trusted only if PyTensor gives the same density where the chains ended.
        ends = [(target.reference(c.points[-1]), c.statistics["lp"][-1]) for c in chains]
        if all(math.isclose(*end, rel_tol=1e-9, abs_tol=1e-3) for end in ends):
            return chains
    return _run_until_smooth(target, target.compiled, settings, rng)


def _run_until_smooth(
    target: Target, density: LogDensity, settings: Settings, rng: np.random.Generator
) -> list[Chain]:
    """After a divergence, all chains start again with smaller steps, once."""
    with np.errstate(all="ignore"):
        starts = [_start(target, density, rng) for _ in range(settings.chains)]
        frames = _frames(density, starts)
    chains = []
    for start, frame in zip(starts, frames, strict=True):
        chains.append(_chain(density, start, frame, settings, rng))
        if (
            settings.target_accept < _CAREFUL_ACCEPTANCE
            and chains[-1].statistics["diverging"].any()
        ):
            careful = replace(settings, target_accept=_CAREFUL_ACCEPTANCE)
            return [_chain(density, *x, careful, rng) for x in zip(starts, frames, strict=True)]
    return chains


def _chain(
    density: LogDensity,
    start: Array,
    frame: Frame | None,
    settings: Settings,
    rng: np.random.Generator,
) -> Chain:
    size = len(start)
    if frame is None:
        adaptation = "low_rank" if size <= MAX_DIMENSIONS else "diag"
        return _nutpie(density, start, adaptation, settings, rng)
    centre, basis = frame.centre, frame.basis

    def whitened(z: Array) -> tuple[float, Array]:
        value, gradient = density(centre + basis.dot(z))
        return value, gradient.dot(basis)

    # Wider than the posterior, as R-hat assumes.
    spread = rng.uniform(-2, 2, size)
    while not _usable(whitened, spread):
        spread /= 2
    chain = _nutpie(whitened, spread, "diag", settings, rng)
    return Chain(centre + chain.points @ basis.T, chain.statistics)


def _nutpie(
    density: LogDensity, start: Array, adaptation: str, settings: Settings, rng: np.random.Generator
) -> Chain:
    def expand(*_: Any) -> Any:
        return lambda point: {"point": point}

    model = from_pyfunc(
        len(start),
        lambda: density,
        expand,
        [np.dtype(float)],
        [start.shape],
        ["point"],
        make_initial_point_fn=lambda seed: start,
    )
    # A blocking call would answer Ctrl-C with a shorter trace.
    sampler = nutpie.sample(
        model,
        draws=settings.draws,
        tune=settings.tune,
        chains=1,
        seed=int(rng.integers(2**63)),
        adaptation=adaptation,
        target_accept=settings.target_accept,
        save_warmup=False,
        progress_bar=False,
        blocking=False,
    )
    try:
        trace = sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    statistics = {ours: trace.sample_stats[x].values[0] for ours, x in _STATISTICS.items()}
    return Chain(trace.posterior["point"].values[0], statistics)


def _start(target: Target, density: LogDensity, rng: np.random.Generator) -> Array:
    centre = target.centre(rng)
    for attempt in range(_STARTS):
        start = centre + rng.uniform(-1, 1, len(centre)) / 2 ** (attempt * attempt // 16)
        if _usable(density, start):
            return start
    raise target.impossible(centre)


def _frames(density: LogDensity, starts: list[Array]) -> list[Frame | None]:
    """Where it is cheap each chain climbs on its own, so that R-hat can see several modes."""
    if len(starts[0]) <= _DIMENSIONS_FOR_A_FRAME_EACH:
        return [whiten(density, start) for start in starts]
    return [whiten(density, starts[0]) if len(starts[0]) <= MAX_DIMENSIONS else None] * len(starts)


def _usable(density: LogDensity, point: Array) -> bool:
    value, gradient = density(point)
    return math.isfinite(value) and bool(np.isfinite(gradient).all())
