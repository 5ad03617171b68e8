"""`bayeszoo fit` on a small file and on 20,000,000 rows, and on a cluster of one and two workers.

Usage: python benchmarks/reading.py [ROWS]
"""

import compileall
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from measure import best_seconds, duration, print_table, run_process

FITS = {
    "regression": ["linear-regression", "--formula", "y ~ x1 + x2 + x3"],
    "regression with a category": ["linear-regression", "--formula", "y ~ x1 + x2 + x3 + group"],
    "A/B test": ["beta-binomial", "--target", "clicked", "--by", "group"],
}


def write(folder, rows):
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    def block(count, rng):
        x = rng.normal(size=(3, count)).round(6)
        columns = {"y": (x.sum(axis=0) + rng.normal(size=count)).round(6)}
        columns |= {"x1": x[0], "x2": x[1], "x3": x[2], "clicked": rng.integers(2, size=count)}
        return pa.table(columns | {"group": rng.choice(["control", "blue", "green"], count)})

    rng = np.random.default_rng(0)
    schema = block(1, rng).schema
    options = csv.WriteOptions(quoting_style="none")
    with (
        csv.CSVWriter(f"{folder}/{rows}.csv", schema, write_options=options) as text,
        parquet.ParquetWriter(f"{folder}/{rows}.parquet", schema) as binary,
    ):
        for start in range(0, rows, 1_000_000):
            part = block(min(1_000_000, rows - start), rng)
            text.write(part)
            binary.write(part)


def fit(name, path, *flags):
    model, *arguments = FITS[name]
    return [sys.executable, "-m", "bayeszoo", "fit", model, str(path), *arguments, *flags]


def best(command, repeats):
    return min(run_process(command) for _ in range(repeats))


def on_workers(path, workers):
    """Each is held to one core, since a worker that reads ahead would use two."""
    import psutil
    from distributed import LocalCluster

    with LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address=None) as cluster:
        for nanny, core in zip(cluster.workers.values(), os.sched_getaffinity(0), strict=False):
            for thread in psutil.Process(nanny.pid).threads():
                os.sched_setaffinity(thread.id, {core})
        command = fit("regression", path, "--scheduler", cluster.scheduler_address)
        return best_seconds(lambda: run_process(command), repeats=2)


def main(folder, rows):
    # As pip does on installing, so that both sides start from bytecode.
    (package,) = find_spec("bayeszoo").submodule_search_locations
    for part in ("cli", "core", "models"):
        compileall.compile_dir(f"{package}/{part}", quiet=1)
    # In another process, since a child's peak memory starts from its parent's.
    for count in (200, rows // 4, rows):
        subprocess.run([sys.executable, __file__, "write", folder, str(count)], check=True)
    jobs = [("200 rows", "200.csv", "import pandas, scipy.stats", 5)]
    for kind in ("csv", "parquet"):
        code = f"import pandas; pandas.read_{kind}({f'{folder}/{rows}.{kind}'!r})"
        jobs.append((f"{rows:,} rows, {kind}", f"{rows}.{kind}", code, 2))
    lines = []
    for title, file, code, repeats in jobs:
        peer = best([sys.executable, "-c", code], repeats)
        ours = [best(fit(name, folder / file), repeats) for name in FITS]
        cells = [
            f"{duration(seconds)}, {megabytes:,.0f} MB" for seconds, megabytes in [*ours, peer]
        ]
        ratio = max(ours)[0] / peer[0]
        lines.append((title, *cells, f"{ratio:.2f}: {'met' if ratio <= 1.5 else 'missed'}"))
    print_table(["", *FITS, "pandas", "Worst ratio"], lines)
    quarter = best(fit("regression", folder / f"{rows // 4}.csv"), 1)[1]
    print(f"\nThe regression takes {quarter:.0f} MB on a quarter of the CSV.\n")
    path = folder / f"{rows}.csv"
    print_table(
        ["Dask workers, a core each", f"Regression on {path.stat().st_size / 1e6:,.0f} MB of CSV"],
        [(workers, duration(on_workers(path, workers))) for workers in (1, 2)],
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["write"]:
        write(sys.argv[2], int(sys.argv[3]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 20_000_000)
