"""`verify` with no claim: do these draws come from this program?"""

from contextlib import suppress
from typing import Any

import numpy as np
from xarray import DataTree

from ...core.errors import InputError
from ...core.laws.law import Law
from ...core.system.seeds import generator
from ...core.variables import Values
from ..checks.balance import check_balance
from ..checks.check import Check
from ..checks.draws import check_draws
from ..checks.verdict import Verdict
from ..draws import bind_draws, read_draws, read_for, variables_in
from ..exact.derive import NotConjugate, derive_quickly
from ..explain import explained, verdicts
from ..programs import as_program, is_pymc
from ..programs.program import Program
from .known import solved_if_cheap
from .runs import sample_and_judge

_MOST_DERIVED_SCALARS, _MOST_DERIVED_ROWS = 12, 50_000


def verify_sampler(
    program: Any, draws: Any, count: int | None, false_alarm_rate: float, seed: int
) -> Verdict:
    """Without `draws`, chains of `count` draws are made."""
    # Bind.
    try:
        density = as_program(program, lambda: examples_in(draws))
    except InputError:
        if draws is not None:
            read_draws(draws)  # If the draws could not show the shapes, that is the thing to say.
        raise
    tree = None if draws is None else read_for(draws, density.variables)
    truth = None if is_exact_sample(tree) else _known_posterior(density)

    # Check.
    def judge(tree: DataTree, rate: float, rng: np.random.Generator) -> list[Check]:
        bound = bind_draws(tree, density.variables.values())
        if truth is None:
            return [check_balance(density, bound, rate, rng)]
        balance = check_balance(density, bound, rate / 2, rng)
        return verdicts.telling(balance, check_draws(bound, truth, rate / 2, rng))

    if tree is None:
        sampled = program if is_pymc(program) else density
        checks, tree = sample_and_judge(sampled, judge, count, false_alarm_rate, seed)
    else:
        checks = judge(tree, false_alarm_rate, generator(seed, "reference"))

    # Explain.
    notes = verdicts.notes_on_sampler(tree, density, truth)
    made = tuple(map(explained, checks))
    headline = verdicts.sampler_headline(checks, is_ours=draws is None)
    return Verdict(made, headline, tuple(notes), program, None, tree, seed, exact=truth)


def is_exact_sample(tree: DataTree | None) -> bool:
    """Such draws come from the answer of `derive` or `solve`, and cannot be a witness to it."""
    return tree is not None and tree.attrs.get("method") == "exact"


def examples_in(draws: Any) -> Values:
    if draws is None:
        return {}
    tree = read_draws(draws)
    found = {name: tree["posterior"][name].to_numpy() for name in variables_in(tree)}
    return {
        name: np.concatenate(x) for name, x in found.items() if x.size and x.dtype.kind in "biuf"
    }


def _known_posterior(program: Program) -> Law | None:
    """Where it is cheap to find."""
    if program.layout.size <= _MOST_DERIVED_SCALARS and program.rows <= _MOST_DERIVED_ROWS:
        with suppress(NotConjugate):
            return derive_quickly(program).labelled_as(program.variables)
    return solved_if_cheap(program)
