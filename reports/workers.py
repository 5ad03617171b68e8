"""Running jobs side by side, so that a worker's death costs only the job in hand."""

import gc
import os
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import ExitStack, suppress
from multiprocessing import Pipe, resource_tracker
from threading import RLock, Thread
from typing import Any

import psutil
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor, process_executor
from tqdm import tqdm

from ..core.errors import warn
from .jobs import Job, Outcome, failure, perform

_BYTES_A_WORKER = 1_000_000_000
_ONE_THREAD = {f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")}
_DIED = "Its worker process died, perhaps for want of memory."


def in_own_processes(jobs: Sequence[Job]) -> Generator[Outcome]:
    """Outcomes as they come, from a process a core. Each has its own pool, which a death breaks."""
    waiting, busy = list(jobs), {}
    lifeline, held = Pipe(duplex=False)

    def new_pool() -> Any:
        environment = _ONE_THREAD | {"PYTHONSAFEPATH": "1"}
        pool = ProcessPoolExecutor(1, initializer=_settle, initargs=[lifeline], env=environment)
        pools.callback(pool.shutdown, kill_workers=True)
        return pool

    def hand_next(pool: Any) -> None:
        try:
            busy[_submit(pool, waiting[0])] = pool, waiting[0]
            del waiting[0]
        except BrokenExecutor:
            hand_next(new_pool())

    with lifeline, held, ExitStack() as pools:
        room = 1 + psutil.virtual_memory().available // _BYTES_A_WORKER
        for _ in range(min(cpu_count(), room, len(jobs))):
            hand_next(new_pool())
        while busy:
            done = next(as_completed(busy))
            pool, job = busy.pop(done)
            if waiting:
                hand_next(pool)
            yield failure(job, _DIED) if done.exception() else done.result()


def in_executor(jobs: Sequence[Job], executor: Executor) -> Generator[Outcome]:
    """Outcomes as they come. What the executor loses is done again in processes of our own."""
    futures, lost = {}, list(jobs)
    try:
        with suppress(BrokenExecutor):
            for job in jobs:
                futures[executor.submit(perform, job)] = job
        for future in as_completed(futures):
            if not future.cancelled() and future.exception() is None:
                lost.remove(futures[future])
                yield future.result()
    finally:
        for future in futures:
            future.cancel()
    if lost:
        warn(f"The executor lost {len(lost)} of the pages, which are being made on this machine.")
        yield from in_own_processes(lost)


def _submit(pool: Executor, job: Job) -> Future[Outcome]:
    """Ctrl-C is for the caller to handle, so a worker inherits deafness to it from its start."""
    with ExitStack() as masks:
        if os.name == "posix":
            resource_tracker.ensure_running()  # Its start would lift the mask.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            masks.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        return pool.submit(perform, job)


def _settle(lifeline: Any) -> None:
    """In a new worker. The lifeline ends when the caller does, however it does."""

    def follow_the_caller() -> None:
        with suppress(OSError):
            lifeline.poll(None)
        os._exit(0)

    Thread(target=follow_the_caller, daemon=True).start()
    os.dup2(2, 1)  # Whatever a library prints is no result.
    if os.name == "posix":
        os.setsid()  # Linux shares a busy machine out by session.
    tqdm.set_lock(RLock())  # Its own is a semaphore, which a killed worker would leak.
    gc.set_threshold(100_000)  # Imports, graphs and figures make many objects and little garbage.
    # Compiled models would pass for a leak, and get the worker replaced.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
