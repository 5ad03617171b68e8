"""Holding BLAS to one thread, where more would only compete."""

from contextlib import AbstractContextManager, nullcontext
from threading import current_thread, main_thread
from typing import Any

from threadpoolctl import threadpool_limits


def one_blas_thread(when: bool) -> AbstractContextManager[Any]:
    """Only from the main thread: the limit is the process's, and overlapping ones leave it set."""
    if when and current_thread() is main_thread():
        return threadpool_limits(1, "blas")  # type: ignore[no-any-return]
    return nullcontext()
