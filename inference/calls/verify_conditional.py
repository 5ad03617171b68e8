"""Check one step of a Gibbs sampler."""

from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.system.exclusive import exclusive
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ...core.variables import Values, unstack
from ..checks.conditional import check_conditional
from ..checks.conditional.findings import Given
from ..checks.conditional.step import Step
from ..checks.verdict import Verdict
from ..exact.corrections import corrected
from ..explain import explained, verdicts
from ..programs import as_program, is_pymc
from .runs import nuts_draws

_DRAWS = 5


@exclusive
def verify_conditional(
    program: Any, name: str | tuple[str, ...], conditional: Any, *, random_seed: Seed = None
) -> Verdict:
    """Judge whether `conditional` is the distribution of `name` given all the other variables.

    `conditional(point)` takes a dict of the other free variables and returns a frozen SciPy
    distribution, or a list of them for a batch. `name` may be one entry, such as "w[2]". For a
    block it is a tuple of names, and the function returns a dict claim, as `verify` takes, or a
    joint distribution such as `NormalInverseGamma`. The model needs no closed form.
    """
    seed = recorded_seed(random_seed)
    rng = generator(seed, "conditional")
    step = Step(as_program(program), name, conditional)

    def sampled() -> list[Values]:
        given = program if is_pymc(program) else step.program
        try:
            posterior = nuts_draws(given, _DRAWS, rng, tune=200).posterior
        except InputError:
            return []  # The user asked for no sampling, so its failure is ours.
        by_draw = {
            each: posterior[each].to_numpy().swapaxes(0, 1) for each in step.program.variables
        }
        return unstack({each: np.concatenate(values) for each, values in by_draw.items()})

    check, failed = check_conditional(step, sampled, rng)
    if failed:
        check = corrected(check, failed.held, failed.claim)
        check = check.adding(Given(step.others(failed.held.point)))

    headline = verdicts.CONDITIONAL[check.status].format(step.title)
    return Verdict((explained(check),), headline, program=program, random_seed=seed)
