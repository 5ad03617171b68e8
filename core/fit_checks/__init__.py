"""Checks of fit: does the model suit the data? `measures` has the numerics, `findings` the words.

A check fails on a fault that is both beyond chance and large enough to change the answer.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ..errors import warn

_WANTED = ContextVar("checks of fit", default=True)


class FitCheck(NamedTuple):
    """If it failed, `message` says what is wrong, what that does, and what to use instead."""

    name: str
    passed: bool
    message: str


def failures(checks: Iterable[FitCheck]) -> list[str]:
    return [check.message for check in checks if not check.passed]


def warn_of_failures(fit_checks: Callable[[], Iterable[FitCheck]]) -> None:
    if _WANTED.get():
        for message in failures(fit_checks()):
            warn(message)


@contextmanager
def without_fit_checks() -> Iterator[None]:
    """For refits whose posteriors nobody reads: here `fit` and `update` run no checks."""
    token = _WANTED.set(False)
    try:
        yield
    finally:
        _WANTED.reset(token)
