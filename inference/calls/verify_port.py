"""Check that a port or a rewrite has the density of its original."""

from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.system.seeds import generator
from ..checks.ports import check_port, require_same_unknowns
from ..checks.verdict import Verdict
from ..explain import explained
from ..explain.ports import HEADLINES
from ..programs import as_program
from ..programs.function import LogDensity
from ..programs.program import Program


def verify_port(program: Any, other: Any, seed: int) -> Verdict:
    first, second = _bound(program, other)
    require_same_unknowns(first, second)
    check = explained(check_port(first, second, generator(seed, "port")))
    return Verdict((check,), HEADLINES[check.status], (), program, other, random_seed=seed)


def _bound(program: Any, other: Any) -> tuple[Program, Program]:
    """A `LogDensity` takes its shapes from the other program."""
    if isinstance(program, LogDensity):
        try:
            second = as_program(other)
            return _shaped_like(second, program), second
        except InputError:
            if not isinstance(other, LogDensity):
                raise
    first = as_program(program)
    return first, _shaped_like(first, other)


def _shaped_like(known: Program, given: Any) -> Program:
    start = known.initial_point()
    return as_program(given, lambda: {name: start[name][np.newaxis] for name in start})
