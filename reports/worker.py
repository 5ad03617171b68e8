"""The program of a worker process: pickled jobs in, pickled outcomes out."""

import os
import pickle
import sys
from queue import SimpleQueue
from threading import Thread

from .jobs import Job, perform


def _listen(jobs: SimpleQueue[Job]) -> None:
    """The input ends when the caller does, however it does, and then so does any job in hand."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _serve() -> None:
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the outcomes.
    jobs: SimpleQueue[Job] = SimpleQueue()
    Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        pickle.dump(perform(jobs.get()), outcomes)
        outcomes.flush()


if __name__ == "__main__":
    _serve()
