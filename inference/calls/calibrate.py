"""Simulation-based calibration: a truth from the prior ranks uniformly in its posterior."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np

from ...core.errors import InputError, require_count, require_rate
from ...core.model import Model
from ...core.system.seeds import recorded_seed
from ...core.types import Seed
from ..checks.calibration.experiment import Experiment
from ..checks.calibration.uniformity import check_ranks
from ..checks.verdict import Verdict
from ..explain import calibration, explained, verdicts
from .zoo_experiment import zoo_experiment

__all__ = ["calibrate"]

_SIMULATIONS_A_TASK = 25


def calibrate(
    simulate: Callable[[np.random.Generator], tuple[Any, Any]] | Model,
    table: Any = None,
    simulations: int = 500,
    *,
    sampler: Callable[[Any, np.random.Generator], Any] | None = None,
    log_likelihood: Callable[[Any, Any], float] | None = None,
    false_alarm_rate: float = 0.001,
    random_seed: Seed = None,
    executor: Executor | None = None,
) -> Verdict:
    """Check a sampler on simulated data, with no need for the exact posterior.

    As `calibrate(simulate, sampler)`: `simulate(rng)` returns `(truth, data)`, a dict of
    parameters from the prior and data given them. `sampler(data, rng)` returns a DataTree, or a
    dict of arrays with draws, or chains and draws, on the first axes. Give
    `log_likelihood(point, data)` too: without it, a sampler that ignores the data can pass.

    As `calibrate(model, table)`: a zoo model with a fixed proper prior simulates DataFrames like
    `table`, and supplies the log likelihood. The sampler is `sample` unless `sampler=` is given.

    `executor` spreads the simulations over workers, and does not change the result.
    """
    require_count("simulations", simulations)
    require_rate(false_alarm_rate)
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor. A Dask client gives one with "
            "client.get_executor()."
        )
    experiment = _experiment(simulate, table, sampler, log_likelihood)
    seed = recorded_seed(random_seed)
    seeds = np.random.SeedSequence(seed).spawn(simulations)
    tasks = list(batched(seeds, _SIMULATIONS_A_TASK))
    results = (executor.map if executor else map)(experiment.run, tasks)
    outcomes = [outcome for result in results for outcome in result]
    check, ranks = check_ranks(outcomes, float(false_alarm_rate))

    table = None if check.table is None else calibration.worded(check.table)
    return Verdict(
        (replace(explained(check), table=table),),
        verdicts.CALIBRATION[check.status],
        () if experiment.log_likelihood else (calibration.BLIND,),
        random_seed=seed,
        ranks=ranks,
    )


def _experiment(simulate: Any, table: Any, sampler: Any, log_likelihood: Any) -> Experiment:
    if not isinstance(simulate, Model) and sampler is None:
        sampler, table = table, None
    for name, function in (("sampler", sampler), ("log_likelihood", log_likelihood)):
        if function is not None and not callable(function):
            raise InputError(f"{name} must be a function, not a {type(function).__name__}.")
    if isinstance(simulate, Model) and table is not None and not callable(table):
        return zoo_experiment(simulate, table, sampler, log_likelihood)
    if callable(simulate) and sampler is not None and table is None:
        return Experiment(simulate, sampler, log_likelihood)
    raise InputError(
        "Call calibrate(simulate, sampler) with two functions, or calibrate(model, table) with a "
        "zoo model, a table of its columns and perhaps sampler=."
    )
