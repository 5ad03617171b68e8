"""`bayeszoo run` from empty compile caches on two cores: its time, its memory and its pages."""

import math
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from measure import duration, print_table

CORES = 2


def resident_bytes(process):
    """Of the whole process tree. Shared libraries count once a process, so this errs high."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += each.memory_info().rss
    return total


def cold_run(out, caches):
    environment = os.environ | {
        "PYTENSOR_FLAGS": f"base_compiledir={caches / 'pytensor'}",
        "NUMBA_CACHE_DIR": str(caches / "numba"),
        "MPLCONFIGDIR": str(caches / "matplotlib"),
    }
    command = [sys.executable, "-m", "bayeszoo", "run", "--out", out]
    start, peak, core = time.perf_counter(), 0, math.inf
    log = caches / "progress.txt"
    with log.open("w") as said:
        process = psutil.Popen(command, env=environment, stdout=said, stderr=said)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            if "core pages are ready" in log.read_text():
                core = min(core, time.perf_counter() - start)
            time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{log.read_text()}bayeszoo run ended with status {process.returncode}.")
    return core, time.perf_counter() - start, peak


def row(what, shown, value, limit, limit_shown):
    return what, shown, f"{limit_shown}: {'met' if value < limit else 'missed'}"


def main():
    """The pages are kept if a folder is named on the command line."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/pages")
        core, seconds, peak = cold_run(out, Path(scratch))
        sizes = [page.stat().st_size for page in out.glob("*.html")]
    used = os.times()
    print_table(
        [f"`bayeszoo run`, cold, {len(sizes) - 1} pages and the index", "Measured", "Limit"],
        [
            row("The five core pages", duration(core), core, 30, "30 s"),
            row("Wall time", duration(seconds), seconds, 120, "120 s"),
            ("CPU time", duration(used.children_user + used.children_system), ""),
            row("Peak memory, all processes", f"{peak / 1e9:.2f} GB", peak, 4e9, "4 GB"),
            row("Largest page", f"{max(sizes) / 1e6:.2f} MB", max(sizes), 3e6, "3 MB"),
        ],
    )


if __name__ == "__main__":
    main()
