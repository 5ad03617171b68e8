"""Full conditionals as formulas: read from the model's graph, then checked against its density."""

from collections.abc import Sequence
from typing import Any

from ....core.errors import InputError
from ....core.system.exclusive import exclusive
from ...programs import as_program
from ...programs.pymc.natural import PyMCProgram
from .confirming import confirm
from .formula import Formula, NoFormulaError
from .found import Conditional, Conditionals
from .reading.joint import Joint, failure
from .recognising import recognise
from .wording.reasons import reason

__all__ = ["Conditional", "Conditionals", "conditionals", "find"]


@exclusive
def conditionals(program: Any) -> Conditionals:
    """Each variable's distribution given all the others, as a formula in the model's own names.

    A formula is given only after it has been evaluated and found proportional to the model's joint
    density. A variable with none is in `missing`, with the term that prevents it. The data are
    those that the model holds at the time of the call.
    """
    program = as_program(program)
    if not isinstance(program, PyMCProgram):
        raise InputError("Formulas are read from a PyMC model's graph, and this program has none.")
    return find(program, list(program.variables))


def find(program: Any, names: Sequence[str]) -> Conditionals:
    joint = Joint(program)
    formulas: dict[str, Formula] = {}
    refusals: dict[str, NoFormulaError] = {}
    for name in names:
        try:
            formula = recognise(joint, name)
            formula.function  # noqa: B018
            formulas[name] = formula
        except NoFormulaError as refusal:
            refusals[name] = refusal
        except MemoryError:
            refusals[name] = NoFormulaError("large")
        except Exception as error:  # The other variables keep their formulas.
            refusals[name] = NoFormulaError("error", [(name, failure(error))])
    for name, cause in confirm(joint, formulas).items() if formulas else ():
        uncancelled = formulas[name].cancelled
        refusals[name] = NoFormulaError("statistic" if uncancelled else cause, uncancelled)
    passed = {name: formula for name, formula in formulas.items() if name not in refusals}
    missing = {name: reason(joint, refusals[name]) for name in names if name in refusals}
    return Conditionals(joint, passed, missing)
