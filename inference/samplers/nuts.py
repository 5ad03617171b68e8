"""NUTS by nutpie, each chain from a start of its own, and side by side where that pays."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import batched, cycle
from typing import Any, Literal

import numba
import numpy as np
import nutpie
import pyarrow as pa
from nutpie.compiled_pyfunc import from_pyfunc

from ...core.system.progress import progress_bar
from ...core.types import Array
from ..programs.space import Gradient
from .kernel import Chain, Settings
from .whitening import MAX_DIMENSIONS, Frame, whiten

type Geometry = Frame | Literal["diag", "low_rank"]
"""Whitened coordinates, or the model's own with one of nutpie's ways to adapt to them."""
type Run = AbstractContextManager[Callable[[], Chain]]
"""A chain that starts on entry, and gives the function that waits for it."""

_PILOT = Settings(draws=20, tune=100, chains=1, max_depth=6)
_FEW_STEPS = 16
_CAREFUL_ACCEPTANCE = 0.99
# Jitters for a start: the first list where the centre is possible, the second where not.
_NARROWING = [10.0**-power for power in range(15)] + [0.0]
_SEARCHING = [2.0**power for power in range(7) for _ in range(10)] + _NARROWING
_WORST_FALL = 100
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


def run_nuts(
    density: Gradient, starts: list[Array], settings: Settings, rng: np.random.Generator
) -> list[Chain]:
    """After a divergence, all chains start again with smaller steps, once."""
    geometries = _geometries(density, starts, rng)
    careful = replace(settings, target_accept=max(settings.target_accept, _CAREFUL_ACCEPTANCE))
    # Threads pay only for a density that spends its time outside Python, and so can copy itself.
    copies = getattr(density, "copies_for_threads", lambda _: [density])(len(starts))
    at_once = min(len(copies), numba.config.NUMBA_NUM_THREADS)
    chains: list[Chain] = []
    with progress_bar("Sampling", len(starts)) as bar:
        # Every random number is drawn beforehand, so the draws do not depend on the cores.
        while not chains:
            runs = [_run(*each, settings, rng) for each in zip(cycle(copies), starts, geometries)]
            for batch in batched(runs, at_once):
                with ExitStack() as running:
                    chains += [wait() for wait in list(map(running.enter_context, batch))]
                if settings != careful and any(x.statistics["diverging"].any() for x in chains):
                    chains, settings = [], careful
                    bar.update(-bar.n)
                    break
                bar.update(len(batch))
    return chains


def _geometries(density: Gradient, starts: list[Array], rng: np.random.Generator) -> list[Geometry]:
    """Where it is cheap each chain climbs on its own, so that R-hat can see several modes."""
    best = _cheapest(density, starts[0], rng)
    if isinstance(best, Frame) and len(starts[0]) <= _DIMENSIONS_FOR_A_FRAME_EACH:
        return [best, *(whiten(density, start) or best for start in starts[1:])]
    return [best] * len(starts)


def _cheapest(density: Gradient, start: Array, rng: np.random.Generator) -> Geometry:
    """The geometry in which a short pilot chain needs the fewest steps.

    The mode's frame usually wins, but the mode of a hierarchical model can lie far from its mass.
    """
    if len(start) > MAX_DIMENSIONS:
        return "diag"
    frame = whiten(density, start)
    if len(start) == 1:
        return frame or "diag"
    plain: list[Geometry] = ["diag", "low_rank"]
    costs: list[tuple[float, Geometry]] = []
    for geometry in [frame, *plain] if frame else plain:
        with _run(density, start, geometry, _PILOT, rng) as wait:
            steps = wait().statistics["n_steps"].mean()
        if steps <= _FEW_STEPS:
            return geometry
        costs.append((steps, geometry))
    return min(costs, key=lambda cost: cost[0])[1]


def _run(
    density: Gradient,
    start: Array,
    geometry: Geometry,
    settings: Settings,
    rng: np.random.Generator,
) -> Run:
    if not isinstance(geometry, Frame):
        return _nutpie(density, start, geometry, settings, int(rng.integers(2**63)))
    whitened = geometry.whitened(density)
    # Wider than the posterior, as R-hat assumes.
    spread = rng.uniform(-2, 2, len(start))
    while not is_usable(whitened, spread):
        spread /= 2
    return _nutpie(whitened, spread, "diag", settings, int(rng.integers(2**63)), geometry)


@contextmanager
def _nutpie(
    density: Gradient,
    start: Array,
    adaptation: str,
    settings: Settings,
    seed: int,
    frame: Frame | None = None,
) -> Iterator[Callable[[], Chain]]:
    def expand(*_: Any) -> Any:
        # This gives {"point": point} without entering Python code, like a tape.
        return partial(dict.fromkeys, ["point"])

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
        seed=seed,
        adaptation=adaptation,
        target_accept=settings.target_accept,
        maxdepth=settings.max_depth,
        return_raw_trace=True,
        progress_bar=False,
        blocking=False,
    )

    def wait() -> Chain:
        trace = sampler.wait().get_arrow_trace()
        draws, reports = (pa.record_batch(x)[settings.tune :] for (x,) in trace)
        statistics = {ours: np.array(reports[theirs]) for ours, theirs in _STATISTICS.items()}
        points = np.array(draws["point"].flatten()).reshape(settings.draws, -1)
        return Chain(frame.centre + points @ frame.basis.T if frame else points, statistics)

    try:
        yield wait
    except BaseException:
        sampler.cancel()
        raise


def start_near(
    centre: Array, density: Callable[[Array], float], rng: np.random.Generator
) -> Array | None:
    """Near an ordinary point, and nearer where the usual jitter would ruin the density."""
    height = density(centre)
    possible = math.isfinite(height)
    floor = height - _WORST_FALL * (abs(height) + len(centre)) if possible else -math.inf
    for jitter in _NARROWING if possible else _SEARCHING:
        start = centre + jitter * rng.uniform(-1, 1, len(centre))
        if floor < density(start) < math.inf:
            return start
    return None


def is_usable(density: Gradient, point: Array) -> bool:
    value, gradient = density(point)
    return math.isfinite(value) and bool(np.isfinite(gradient).all())
