"""A claim and a program, agreed on what the unknowns are."""

from typing import Any

from ...core.errors import InputError, listing
from ...core.laws.claims import Marginals, bind_claim, claimed_names
from ...core.laws.law import Law
from ..programs.program import Program


def bind_to_program(claim: Any, program: Program) -> tuple[Program, Law]:
    """A joint claim about Deterministics gets the program in terms of those."""
    variables = program.variables
    if not set(claimed_names(claim, variables)) <= set(variables):
        variables = {**variables, **program.deterministics}
    exact = bind_claim(claim, variables, "the model")
    if isinstance(claim, Marginals):
        return program, exact
    absent = [name for name in program.variables if name not in exact.variables]
    if derived := [name for name in exact.variables if name not in program.variables]:
        program = program.in_terms_of(derived, absent)
        return program, bind_claim(claim, program.variables, "the model")
    if absent:
        raise InputError(
            f"The claim has no distribution for {listing(absent)}. A dict is the joint "
            "distribution of all the free variables; to claim only some, use bz.Marginals({...})."
        )
    return program, exact
