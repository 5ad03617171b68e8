"""Simulation-based calibration: a truth from the prior ranks uniformly in its posterior."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from itertools import batched, zip_longest
from typing import Any

import numpy as np

from ...core.errors import InputError, require_choice, require_count, require_rate
from ...core.model import Model
from ...core.system.exclusive import quietly
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ...core.variables import unstack
from ..checks.calibration.experiment import Experiment, Simulation
from ..checks.calibration.flows import with_densities
from ..checks.calibration.uniformity import check_ranks
from ..checks.verdict import Verdict
from ..explain import calibration, explained, kernel, verdicts
from ..programs import as_program
from ..programs.program import Program
from ..programs.simulator import Simulator
from .zoo_experiment import zoo_experiment

__all__ = ["calibrate"]

_SIMULATIONS_A_TASK, _MOST_TRIES = 25, 200


def calibrate(
    simulate: Any,
    table: Any = None,
    simulations: int = 500,
    *,
    sampler: Callable[[Any, np.random.Generator], Any] | str | None = None,
    log_likelihood: Callable[[Any, Any], float] | None = None,
    false_alarm_rate: float = 0.001,
    random_seed: Seed = None,
    executor: Executor | None = None,
) -> Verdict:
    """Check a sampler on simulated data, with no need for the exact posterior.

    As `calibrate(program, sampler)`: the program simulates. `sampler(data, rng)` gets a dict of
    the observed variables. The program's density judges every draw, so this form sees the most.

    As `calibrate(simulate, sampler)`: `simulate(rng)` returns `(truth, data)`, a dict of
    parameters from the prior and data given them. `sampler(data, rng)` returns a DataTree, or a
    dict of arrays with draws, or chains and draws, on the first axes. Give
    `log_likelihood(point, data)` too: without it, a sampler that ignores the data can pass.

    As `calibrate(model, table)`: a zoo model with a proper prior simulates DataFrames like
    `table`, and supplies the log likelihood. `sampler` is "nuts" (the default), "exact" for the
    answer that needs no MCMC, or a function of your own.

    `executor` spreads the simulations over workers, and does not change the result.
    """
    require_count("simulations", simulations)
    require_rate(false_alarm_rate)
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor. A Dask client gives one with "
            "client.get_executor()."
        )
    experiment, simulator = _experiment(simulate, table, sampler, log_likelihood)
    seed = recorded_seed(random_seed)
    seeds = np.random.SeedSequence(seed).spawn(simulations)
    rng = generator(seed, "calibration")
    ready = _simulated(simulator, simulations, rng) if simulator else []
    tasks = list(batched(zip_longest(seeds, ready), _SIMULATIONS_A_TASK))
    results = (executor.map if executor else map)(experiment.run, tasks)
    outcomes = [outcome for result in results for outcome in result]
    flows = None
    if simulator:
        with quietly():
            outcomes, flows = with_densities(simulator, ready, outcomes, rng)
    check, ranks = check_ranks(outcomes, float(false_alarm_rate), flows)

    table = None if check.table is None else calibration.worded(check.table)
    return Verdict(
        (replace(explained(check), table=table),),
        verdicts.CALIBRATION[check.status],
        (calibration.BLIND,) * (not experiment.log_likelihood and not simulator)
        + (calibration.SCALED_PRIOR,) * experiment.prior_was_scaled,
        program=simulate if simulator else None,
        random_seed=seed,
        ranks=ranks,
    )


def _experiment(
    simulate: Any, table: Any, sampler: Any, log_likelihood: Any
) -> tuple[Experiment, Simulator | None]:
    if not isinstance(simulate, Model) and sampler is None:
        sampler, table = table, None
    is_named = isinstance(simulate, Model) and isinstance(sampler, str)
    if is_named:
        require_choice("sampler", sampler, ("nuts", "exact"))
    functions = {"sampler": None if is_named else sampler, "log_likelihood": log_likelihood}
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise InputError(f"{name} must be a function, not a {type(function).__name__}.")
    if isinstance(simulate, Model) and table is not None and not callable(table):
        return zoo_experiment(simulate, table, sampler, log_likelihood), None
    if sampler is not None and table is None and not isinstance(simulate, Model):
        if callable(simulate) and not isinstance(simulate, Program):
            return Experiment(simulate, sampler, log_likelihood), None
        with quietly():
            simulator = as_program(simulate).simulator()
            unknowns = list(simulator.unknowns.values())
        return Experiment(None, sampler, log_likelihood, unknowns), simulator
    raise InputError(
        "Call calibrate(program, sampler), calibrate(simulate, sampler) with two functions, or "
        "calibrate(model, table) with a zoo model, a table of its columns and perhaps sampler=."
    )


@quietly()
def _simulated(simulator: Simulator, count: int, rng: np.random.Generator) -> list[Simulation]:
    points = unstack(simulator.simulate(count, _MOST_TRIES * count, rng))
    if len(points) < count:
        raise InputError(kernel.TOO_VAGUE)
    return [
        ({name: x[name] for name in simulator.unknowns}, {name: x[name] for name in simulator.data})
        for x in points
    ]
