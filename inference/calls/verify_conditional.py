"""Check one step of a Gibbs sampler."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...core.errors import InputError, listing
from ...core.system.exclusive import exclusive
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ...core.variables import Values, unstack
from ..checks.conditional import check_conditional
from ..checks.conditional.findings import Given
from ..checks.conditional.settings import scattered_settings
from ..checks.conditional.step import Step
from ..checks.verdict import Verdict
from ..exact.corrections import corrected
from ..explain import explained, verdicts
from ..explain.marginals import COLLAPSED
from ..programs import as_program, is_pymc
from .formulas import right_formulas
from .known import check_collapsed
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
    joint distribution such as `NormalInverseGamma`. The model needs no closed form. A function that
    reads only some variables may be a collapsed step, which is checked with `solve`.
    """
    seed = recorded_seed(random_seed)
    if getattr(conditional, "one_at_a_time", False) and name == conditional.name:
        return _by_entry(program, conditional.by_entry(), seed)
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
    collapsed = failed and check_collapsed(
        step, chain([failed.held.point], scattered_settings(step.program, rng))
    )
    if collapsed and not collapsed.fault:
        headline = COLLAPSED.format(step.title)
        return Verdict((explained(collapsed),), headline, program=program, random_seed=seed)
    if failed:
        check = corrected(check, failed.held, failed.claim)
        check = check.adding(Given(step.others(failed.held.point)))
        check = check.adding(*collapsed.findings[::-1]) if collapsed else check

    headline = verdicts.CONDITIONAL[check.status].format(step.title)
    notes = right_formulas(step.program, step.names) if failed else []
    return Verdict((explained(check),), headline, tuple(notes), program, random_seed=seed)


def _by_entry(program: Any, entries: dict[str, Any], seed: int) -> Verdict:
    """A formula of `conditionals` whose entries depend on each other, at three of those."""
    labels = list(entries)
    labels = list(dict.fromkeys([labels[0], labels[len(labels) // 2], labels[-1]]))
    made = [verify_conditional(program, each, entries[each], random_seed=seed) for each in labels]
    worst = next((each for each in made if each.status != "pass"), made[0])
    note = f"The entries move one at a time. Those checked were {listing(labels)}."
    return replace(worst, notes=(*worst.notes, note))
