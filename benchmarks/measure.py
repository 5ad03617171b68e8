"""Timing and tables for the benchmarks."""

import os
import subprocess
import time


def best_seconds(work, repeats=3):
    """The shortest wall time of a few runs, which is the one least disturbed by other load."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(command, **keywords):
    """Wall seconds and peak resident megabytes of one process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **keywords)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def print_table(header, rows):
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def speed_row(work, ours, peer_name, peer, target=None):
    """A row for `print_speeds`. `target` is the least acceptable peer time over ours."""
    ratio = peer / ours
    goal = "" if target is None else f"{target:.3g}×: {'met' if ratio >= target else 'missed'}"
    return work, duration(ours), f"{peer_name}, {duration(peer)}", f"{ratio:,.2f}×", goal


def print_speeds(rows):
    print_table(["Work", "bayeszoo", "Peer", "Peer's time over ours", "Target"], rows)
