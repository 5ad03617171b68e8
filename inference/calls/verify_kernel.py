"""Check one transition function, with no need for it to converge."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...core.errors import InputError, require_count, require_rate
from ...core.system.exclusive import exclusive
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.kernel import check_kernel
from ..checks.kernel.step import Step
from ..checks.verdict import Verdict
from ..explain import explained, kernel
from ..programs import as_program


@exclusive
def verify_kernel(
    program: Any,
    step: Callable[..., Any],
    *,
    simulations: int = 3000,
    steps: int = 5,
    false_alarm_rate: float = 0.001,
    random_seed: Seed = None,
) -> Verdict:
    """Judge whether `step(point, data, rng) -> point` leaves the model's posterior invariant.

    `point` is a dict of the free variables, and `data` a dict of the observed ones. The model
    simulates both, and the step runs `steps` times on each simulation. It may update only some
    variables, and need not be reversible. A clear fault ends the test early, and a suspicion
    prolongs it. A right step fails with probability at most `false_alarm_rate`.
    """
    require_count("simulations", simulations)
    require_count("steps", steps)
    require_rate(false_alarm_rate)
    if not callable(step):
        raise InputError(f"step must be a function (point, data, rng), not {type(step).__name__}.")
    seed = recorded_seed(random_seed)
    simulator = as_program(program).simulator()

    bound, rng = Step(step, simulator, steps), generator(seed, "kernel")
    check = check_kernel(simulator, bound, simulations, float(false_alarm_rate), rng)

    table = None if check.table is None else kernel.worded(check.table)
    made = replace(explained(check), table=table)
    return Verdict((made,), kernel.HEADLINES[check.status], program=program, random_seed=seed)
