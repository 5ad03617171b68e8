"""Parsing the next block while this one is reduced. Arrow and NumPy both release the GIL."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context


def one_ahead[T](items: Iterator[T]) -> Iterator[T]:
    context = copy_context()

    def advance() -> T | None:
        return context.run(lambda: next(items, None))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(advance)
        while (item := coming.result()) is not None:
            coming = pool.submit(advance)
            yield item
