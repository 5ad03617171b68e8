"""bayeszoo conditionals"""

import click

from ..results import Result, result_options
from ..scripts import program_and_claim


@click.command("conditionals")
@click.argument("script", metavar="SCRIPT.py:NAME")
@click.option("--latex", is_flag=True, help="Print the formulas as LaTeX.")
@result_options
def command(script: str, latex: bool) -> Result:
    """Print each variable's full conditional, as a formula that has been checked.

    NAME is a PyMC model in the script, or a function that returns one. --report writes the
    derivation of each formula, step by step.

    \b
    Example:
      bayeszoo conditionals pumps.py:model --latex
    """
    program, _ = program_and_claim(script)
    from ...inference.exact.conditionals import conditionals

    found = conditionals(program)
    return Result(found.latex if latex else found, found.to_dict(), found)
