"""Running jobs side by side, so that a worker's death costs only the job in hand."""

import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue
from threading import Lock

import psutil
from joblib import cpu_count

from ..core.errors import warn
from .jobs import Job, Outcome, failure, perform

PROGRAM = f"{__package__}.worker"

# Each worker holds most of a gigabyte, and past this many the longest job sets the pace.
_MOST_WORKERS = 4
_ONE_THREAD = {f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")}


def in_own_processes(jobs: Sequence[Job]) -> Generator[Outcome]:
    """Outcomes as they come, from a process a core."""
    count = min(cpu_count(), _MOST_WORKERS, len(jobs))
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def on_idle_worker(job: Job) -> Outcome:
        worker = idle.get()
        try:
            return worker.perform(job)
        finally:
            idle.put(worker)

    # The workers are closed first, which releases the threads that wait for them.
    with ThreadPoolExecutor(count) as threads, ExitStack() as workers:
        for _ in range(count):
            idle.put(workers.enter_context(closing(_Worker())))
        for future in as_completed([threads.submit(on_idle_worker, job) for job in jobs]):
            yield future.result()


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


class _Worker:
    """A plain subprocess. One from multiprocessing would run the caller's script again."""

    def __init__(self) -> None:
        self._is_closed = False
        self._lock = Lock()
        self._start()

    def perform(self, job: Job) -> Outcome:
        try:
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)  # type: ignore[no-any-return]
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            with self._lock:
                if not self._is_closed:
                    self._stop()
                    self._start()
            return failure(job, "Its worker process died, perhaps for want of memory.")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._stop()

    def _start(self) -> None:
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Out of reach of Ctrl-C, which is for the caller to handle.
            start_new_session=True,
        )

    def _stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in (*self._process.children(recursive=True), self._process):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._process.wait()
        self._process.stdout.close()
        with suppress(BrokenPipeError):
            self._process.stdin.close()
