"""Check any sampler's draws against a known posterior, with no PyMC."""

from typing import Any

from ...core.errors import require_rate
from ...core.laws.claims import bind_claim, claimed_names, declared_variables
from ...core.laws.claims.factors import is_pair
from ...core.system.exclusive import exclusive
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.draws import check_draws
from ..checks.verdict import Verdict
from ..draws import bind_draws, read_for, variables_in
from ..explain import explained, verdicts


@exclusive
def verify_draws(
    draws: Any, claim: Any, *, false_alarm_rate: float = 0.001, random_seed: Seed = 0
) -> Verdict:
    """Judge whether draws come from the claimed posterior.

    `draws` is a dict of arrays[chain, draw, ...], or any sampler, file or table that
    `read_draws` takes. `claim` is a fitted posterior, a dict of frozen
    SciPy distributions and functions that return them, or `Marginals`. Right draws fail with
    probability at most `false_alarm_rate`. `random_seed` is for the exact draws that they are
    compared with; by default the same draws always get the same verdict.
    """
    require_rate(false_alarm_rate)
    seed = recorded_seed(random_seed)
    declared = declared_variables(claim)
    named = [] if is_pair(claim) else claimed_names(claim, {})
    tree = read_for(draws, {name: declared.get(name) for name in named})
    found = variables_in(tree)
    labelled = {
        name: declared[name] if name in declared and declared[name].shape == each.shape else each
        for name, each in found.items()
    }
    exact = bind_claim(claim, labelled, "the draws")
    bound = bind_draws(tree, exact.variables.values())

    check = check_draws(bound, exact, false_alarm_rate, generator(seed, "reference"))

    headline, notes = verdicts.headline(None, check), verdicts.notes_on_draws(tree, exact, found)
    return Verdict(
        (explained(check),), headline, tuple(notes), None, claim, tree, seed, exact=exact
    )
