"""Sample a program for a verdict, and sample longer while the draws are too poor to judge."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xarray import DataTree

from ...core.system.seeds import generator
from ..checks.check import Check, worst
from ..checks.draws.findings import SampledLonger
from ..programs import is_pymc
from ..programs.program import Program

type Judge = Callable[[DataTree, float, np.random.Generator], list[Check]]
"""From draws and a false-alarm rate to checks."""

DEFAULT_DRAWS = 1000
# Each run: its length in units of the first, its share of the false-alarm rate, and its settings.
RUNS: tuple[tuple[int, float, dict[str, Any]], ...] = (
    (1, 0.8, {}),
    (3, 0.15, {"tune": 1000, "target_accept": 0.95}),
    (8, 0.05, {"tune": 2000, "target_accept": 0.99}),
)


def sample_and_judge(
    program: Any,
    judge: Judge,
    draws: int | None,
    false_alarm_rate: float,
    seed: int,
    patient: bool = True,
) -> tuple[list[Check], DataTree]:
    """Only "inconclusive" earns another run, and the runs' shares add up to the one rate."""
    for count, (multiple, share, settings) in enumerate(RUNS, start=1):
        rng = generator(seed, f"run {count}")
        tree = nuts_draws(program, multiple * (draws or DEFAULT_DRAWS), rng, **settings)
        checks: Sequence[Check] = judge(tree, share * false_alarm_rate, rng)
        if not patient or worst({check.status for check in checks}) != "inconclusive":
            break
    longer, rate = [SampledLonger(count)] * (count > 1), false_alarm_rate / len(checks)
    return [check.adding(*longer, false_alarm_rate=rate, runs=count) for check in checks], tree


def nuts_draws(program: Any, draws: int, rng: np.random.Generator, **settings: Any) -> DataTree:
    """Of a `pm.Model` or a `Program`. Only the first imports PyMC."""
    if is_pymc(program):
        from .sample import sample

        return sample(program, draws, random_seed=rng, **settings)
    from ..samplers.any_program import sample_program
    from ..samplers.kernel import Settings

    assert isinstance(program, Program)
    return sample_program(program, Settings(draws, **{"tune": 400, "chains": 4} | settings), rng)
