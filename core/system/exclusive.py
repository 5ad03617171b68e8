"""Work that changes the process's settings for a while, one thread at a time.

Warning filters and PyTensor's flags are global, and are restored by saving and writing back. Two
threads that overlap in that, in our code or a library's, leave them changed for good.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from threading import RLock

import numpy as np

LOCK = RLock()


def exclusive[**P, T](call: Callable[P, T]) -> Callable[P, T]:
    """For a public call that uses PyTensor or filters warnings."""

    @wraps(call)
    def alone(*arguments: P.args, **options: P.kwargs) -> T:
        with LOCK:
            return call(*arguments, **options)

    return alone


@contextmanager
def quietly() -> Iterator[None]:
    """With no warnings, from Python or from NumPy."""
    with LOCK, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield
