import os
import subprocess
import sys

# Two passes overlap, and the first to enter is the first to leave.
OVERLAPPING_PASSES = """
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from threadpoolctl import threadpool_info
import bayeszoo as bz

table = bz.read_table(sys.argv[1])
first_in, second_in, first_out = Event(), Event(), Event()

def threads(*_):
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

def one_pass(entered, may_leave):
    table.reduce(lambda _: (entered.set(), may_leave.wait(60)), max)

before = threads()
assert table.reduce(threads, max) == [1] * len(before)
with ThreadPoolExecutor(2) as pool:
    first = pool.submit(one_pass, first_in, second_in)
    first_in.wait(60)
    second = pool.submit(one_pass, second_in, first_out)
    first.result()
    first_out.set()
    second.result()
assert threads() == before, threads()
"""


def test_passes_over_a_file_give_the_blas_threads_back(tmp_path):
    (path := tmp_path / "rows.csv").write_text("y\n1\n2\n")
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-P", "-c", OVERLAPPING_PASSES, path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
