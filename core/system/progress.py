"""A progress bar for long reads, which only the command line turns on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_SHOWN = ContextVar("progress_shown", default=False)


@contextmanager
def showing_progress() -> Iterator[None]:
    token = _SHOWN.set(True)
    try:
        yield
    finally:
        _SHOWN.reset(token)


def progress_bar(description: str, total: int) -> Any:
    """Drawn on standard error after a second, and only if that is a terminal."""
    return tqdm(
        desc=description,
        total=total,
        bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}",
        delay=1,
        leave=False,
        disable=None if _SHOWN.get() else True,
    )
