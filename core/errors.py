"""What bayeszoo raises and warns, and the checks of arguments that every model needs."""

import difflib
import math
import numbers
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])


class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and how to mend it."""


class DataWarning(UserWarning):
    """Something about the data changed what was computed, such as rows left out."""


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, skip_file_prefixes=(_PACKAGE,))


def missing_extra(extra: str, needed_by: str) -> InputError:
    return InputError(
        f'{needed_by} needs the extra {extra!r}. In a clone of bayeszoo: pip install ".[{extra}]"'
    )


def listing(items: Iterable[object], most: int = 12) -> str:
    shown = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def suggestion(name: object, known: Collection[str]) -> str:
    """A sentence that helps with a name that is not among `known`."""
    close = difflib.get_close_matches(str(name), known, n=1)
    return (f"Did you mean {close[0]!r}? " if close else "") + f"Choose from {listing(known)}."


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive, finite number, not {value!r}.")


def require_finite(name: str, value: object, least: float = -math.inf) -> None:
    if not isinstance(value, numbers.Real) or not math.isfinite(value) or float(value) < least:
        bound = f" of at least {least:g}" * (least > -math.inf)
        raise InputError(f"{name} must be a finite number{bound}, not {value!r}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_chance(name: str, value: object, usual: float) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as {usual}, not {value!r}.")


def require_rate(rate: object) -> None:
    require_chance("false_alarm_rate", rate, 0.001)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. {suggestion(value, choices)}")


def tail_probability(level: float) -> float:
    """The probability on each side of an equal-tailed interval."""
    require_chance("level", level, 0.95)
    return (1 - level) / 2
