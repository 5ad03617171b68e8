"""Pages and comparisons, even from several threads at once, leave the process as they found it."""

import subprocess
import sys

from click.testing import CliRunner

from bayeszoo.cli import main

SCRIPT = """
import logging, os, signal, sys, warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import arviz as az, matplotlib, numpy as np, pymc
from sklearn.dummy import DummyClassifier

import bayeszoo as bz
import bayeszoo.reports.verdict_page

with suppress(ImportError):
    import jax  # Our libraries import it if they can, and it sets variables of its own.

def state():
    return {
        "matplotlib": dict(dict.items(matplotlib.rcParams)),  # As stored: reading sets a backend.
        "arviz": dict(az.rcParams),
        "warnings": (list(warnings.filters), warnings.showwarning),
        "numpy": np.geterr(),
        "logging": [(x.level, list(x.handlers)) for x in map(logging.getLogger, ("", "pymc"))],
        "environment": dict(os.environ),
        "path": list(sys.path),
        "ctrl-c": signal.getsignal(signal.SIGINT),
    }

table = {"flavor": ["cherry", "cherry", "lime"] * 8, "size": list(range(24))}
post = bz.BetaBinomial("flavor", success="cherry").fit(table)
draws = post.sample(400, random_seed=0)
shape = draws["posterior"]["theta"].shape
energy = {"energy": np.random.default_rng(0).normal(size=shape)}
draws["sample_stats"] = az.from_dict({"sample_stats": energy})["sample_stats"]
verdict, compare = bz.verify_draws(draws, post), bz.compare

def work(number):
    bz.report(verdict, f"{number}.html")
    post.plot()._repr_html_()
    result = compare({"blind": DummyClassifier()}, table, target="flavor", folds=2, baselines=False)
    bz.report(result, f"compared-{number}.html")

before = state()
with ThreadPoolExecutor(2) as threads:
    list(threads.map(work, range(2)))
print([name for name, value in state().items() if value != before[name]])
"""


def test_no_setting_is_left_changed(tmp_path, read_page):
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert "Energy" in read_page(tmp_path / "1.html").headings


def test_a_script_finds_its_neighbours_and_the_path_is_put_back(tmp_path):
    (tmp_path / "a_neighbour.py").write_text("RESULT = 1")
    (tmp_path / "mine.py").write_text("def f():\n import a_neighbour\n return a_neighbour.RESULT")
    before = list(sys.path)
    result = CliRunner().invoke(main, ["verify", f"{tmp_path / 'mine.py'}:f"])
    assert "not int" in result.stderr
    assert sys.path == before
