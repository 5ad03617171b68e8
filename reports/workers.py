"""Running batches of jobs side by side, so that a worker's death costs only the job in hand."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    as_completed,
    wait,
)
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from ..core.errors import warn
from .jobs import Job, Outcome, failure, perform, perform_all

# Each worker holds about a gigabyte, and past this many the longest model sets the pace.
_MOST_WORKERS = 6
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")

type Batches = Sequence[Sequence[Job]]


def in_own_processes(batches: Batches) -> Generator[Outcome]:
    """Outcomes as they come. Each worker is a pool of one, since a death breaks a whole pool."""
    waiting = deque(batches)
    workers = [_Worker() for _ in range(min(cpu_count(), _MOST_WORKERS, len(waiting)))]
    running: dict[Future[Outcome], tuple[_Worker, Sequence[Job]]] = {}

    def advance(worker: _Worker, rest: Sequence[Job] = ()) -> None:
        if rest or waiting:
            batch = rest or waiting.popleft()
            running[worker.submit(batch[0])] = worker, batch

    try:
        for worker in workers:
            advance(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, batch = running.pop(future)
                advance(worker, batch[1:])
                if future.exception() is None:
                    yield future.result()
                else:
                    yield failure(batch[0], "Its worker process died, perhaps for want of memory.")
    finally:
        for worker in workers:
            worker.stop()


def in_executor(batches: Batches, executor: Executor) -> Generator[Outcome]:
    """Outcomes batch by batch. What the executor loses is done again in processes of our own."""
    futures = {}
    unfinished = dict(enumerate(batches))
    try:
        with suppress(BrokenExecutor):
            for position, batch in enumerate(batches):
                futures[executor.submit(perform_all, batch)] = position
        for future in as_completed(futures):
            if not future.cancelled() and future.exception() is None:
                del unfinished[futures[future]]
                yield from future.result()
    finally:
        for future in futures:
            future.cancel()
    if unfinished:
        lost = sum(map(len, unfinished.values()))
        warn(f"The executor lost {lost} of the pages, which are being made on this machine.")
        yield from in_own_processes(list(unfinished.values()))


class _Worker:
    """A process that lives only while our end of its lifeline is open, however we end."""

    def __init__(self) -> None:
        self._start()

    def submit(self, job: Job) -> Future[Outcome]:
        with _interrupts_held():
            try:
                return self._pool.submit(perform, job)
            except BrokenExecutor:
                self.stop()
                self._start()
                return self._pool.submit(perform, job)

    def stop(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        theirs, self._lifeline = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, context, _prepare_worker, (theirs,))


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new process inherits the hold, so Ctrl-C cannot catch it halfway through its imports."""
    _mask_interrupts(held=True)
    try:
        yield
    finally:
        _mask_interrupts(held=False)


def _mask_interrupts(held: bool) -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, {signal.SIGINT})


def _prepare_worker(lifeline: Connection) -> None:
    # A handler, unlike SIG_IGN, is not inherited, so Ctrl-C still stops a C compiler below us.
    signal.signal(signal.SIGINT, lambda *_: None)
    _mask_interrupts(held=False)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    threadpool_limits(1)


def _exit_when_cut(lifeline: Connection) -> None:
    with suppress(OSError):
        lifeline.poll(None)
    os._exit(1)
