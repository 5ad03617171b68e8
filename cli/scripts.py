"""A user's own model and claim, from `script.py:NAME`."""

import inspect
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..core.errors import InputError, suggestion


def program_and_claim(reference: str) -> tuple[Any, Any]:
    """Run the script as Python would, though not as __main__. The claim is None if there is none.

    NAME is, or returns, a program or (program, claim).
    """
    from ..inference.programs import is_program

    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"Name the model, or the function that returns it: {reference}:NAME.")
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {file}.")
    # Until the command ends, for the script's functions may import its neighbours when called.
    click.get_current_context().call_on_close(partial(setattr, sys, "path", sys.path))
    sys.path = [str(path.parent), *sys.path]
    try:
        # Standard output is kept for the verdict.
        with redirect_stdout(sys.stderr):
            defined = runpy.run_path(str(path))
            if name not in defined:
                known = [key for key, x in defined.items() if callable(x) or is_program(x)]
                raise InputError(
                    f"{file} has no model or function {name!r}. {suggestion(name, known)}"
                )
            result = defined[name]
            if callable(result) and not is_program(result):
                try:
                    inspect.signature(result).bind()
                except TypeError:
                    raise InputError(
                        f"{reference} takes arguments, so it cannot be called for a model. If it "
                        f"is a log density, add model = bz.LogDensity({name}) and name that."
                    ) from None
                result = result()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        place = file + "".join(lines[-1:])
        raise InputError(f"{place} raised {type(error).__name__}: {error}") from error
    if is_program(result):
        return result, None
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise InputError(
            f"{reference} must return (program, claim) or a program, or be one, and not "
            f"{type(result).__name__}."
        )
    return result[0], result[1]
