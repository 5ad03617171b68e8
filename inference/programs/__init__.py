"""Joint log densities to evaluate, wherever they were written."""

import sys
from collections.abc import Callable
from typing import Any

from ...core.errors import InputError
from ...core.variables import Values
from .function import LogDensity
from .program import Program


def is_program(given: object) -> bool:
    return isinstance(given, Program | LogDensity) or is_pymc(given)


def is_pymc(given: object) -> bool:
    return "pymc" in sys.modules and isinstance(given, sys.modules["pymc"].Model)


def as_program(given: Any, like: Callable[[], Values] = dict) -> Program:
    """A `LogDensity` takes its shapes from `like()`: examples of points, along a first axis."""
    if not is_program(given):
        advice = " Wrap a function as bz.LogDensity(logp)." * callable(given)
        raise InputError(
            f"The program must be a pm.Model, not {type(given).__name__}. A zoo model gives one "
            f"with to_pymc(table); bz.LogDensity and bz.from_numpyro make programs too.{advice}"
        )
    if isinstance(given, Program):
        return given
    if isinstance(given, LogDensity):
        return given._bound(like())
    from .pymc.natural import PyMCProgram

    if not given.free_RVs:
        raise InputError("The PyMC model has no free variables, so it has no posterior.")
    return PyMCProgram(given)
