"""NUTS by nutpie, a chain at a time, each from a start of its own."""

import contextlib
import math
from dataclasses import replace
from typing import Any

import numpy as np
import nutpie
import pyarrow as pa
from nutpie.compiled_pyfunc import from_pyfunc

from ...core.progress import progress_bar
from ...core.types import Array
from ..tape import Untraceable
from .chains import Chain, Settings
from .target import LogDensity, Target
from .whitening import MAX_DIMENSIONS, Frame, whiten

_CAREFUL_ACCEPTANCE = 0.99
_JITTERS = [1.0] * 10 + [3.0] * 10 + [10.0**-power for power in range(1, 15)] + [0.0]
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
    """A tape is trusted only if PyTensor gives the same density at points of every chain."""
    starts = [_start(target, rng) for _ in range(settings.chains)]
    with contextlib.suppress(Untraceable):
        tape = target.traced()
        if all(_usable(tape, start) for start in starts):
            chains = _run_until_smooth(tape, starts, settings, rng)
            if all(_agrees(target, chain) for chain in chains):
                return chains
    if not all(_usable(target.compiled, start) for start in starts):
        raise target.impossible(starts[0])
    return _run_until_smooth(target.compiled, starts, settings, rng)


def _agrees(target: Target, chain: Chain) -> bool:
    """At the last draw and at the two of most extreme density, where a fault would show first."""
    heights = chain.statistics["lp"]
    checked = (-1, heights.argmin(), heights.argmax())
    return all(target.has_density(chain.points[at], heights[at]) for at in checked)


def _run_until_smooth(
    density: LogDensity, starts: list[Array], settings: Settings, rng: np.random.Generator
) -> list[Chain]:
    """After a divergence, all chains start again with smaller steps, once."""
    with np.errstate(all="ignore"):
        frames = _frames(density, starts)
    careful = replace(settings, target_accept=max(settings.target_accept, _CAREFUL_ACCEPTANCE))
    chains: list[Chain] = []
    with progress_bar("Sampling", len(starts)) as bar:
        while (done := len(chains)) < len(starts):
            chains.append(_chain(density, starts[done], frames[done], settings, rng))
            if chains[-1].statistics["diverging"].any() and settings != careful:
                chains, settings = [], careful
            bar.update(len(chains) - done)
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

    @np.errstate(all="ignore")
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
        return_raw_trace=True,
        progress_bar=False,
        blocking=False,
    )
    try:
        trace = sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    draws, reports = (pa.record_batch(x)[settings.tune :] for (x,) in trace.get_arrow_trace())
    statistics = {ours: np.array(reports[theirs]) for ours, theirs in _STATISTICS.items()}
    return Chain(np.array(draws["point"].flatten()).reshape(settings.draws, -1), statistics)


def _start(target: Target, rng: np.random.Generator) -> Array:
    centre = target.centre(rng)
    for jitter in _JITTERS:
        start = centre + jitter * rng.uniform(-1, 1, len(centre))
        if math.isfinite(target.reference(start)):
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
