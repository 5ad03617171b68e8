"""Joint log densities to evaluate, wherever they were written."""

from typing import Any

from ...core.errors import InputError
from .program import Program


def as_program(given: Any) -> Program:
    if isinstance(given, Program):
        return given
    import pymc as pm

    from .pymc.natural import PyMCProgram

    if not isinstance(given, pm.Model):
        raise InputError(
            f"The program must be a pm.Model, not {type(given).__name__}. "
            "A zoo model gives one with to_pymc(table)."
        )
    if not given.free_RVs:
        raise InputError("The PyMC model has no free variables, so it has no posterior.")
    return PyMCProgram(given)
