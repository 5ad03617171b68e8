"""Updates, output and saved files: what goes wrong is said, and nothing is lost in silence."""

import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.cli.commands import update

SAVED = Path(__file__).parents[1] / "saved"
MODEL = bz.GammaPoisson("n", by="g", shape=1, rate=1)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, count in (("first", 1), ("second", 2), ("third", 3), ("copy", 2)):
        Path(f"{name}.csv").write_text(f"g,n\nb,{count}\na,2\n")
    MODEL.fit("first.csv").save("saved.json")
    return "saved.json"


def test_a_file_that_was_counted_before(saved):
    names = ("second", "copy", "first", "third")
    warned = ["count twice" in run("update", saved, f"{name}.csv").stderr for name in names]
    assert warned == [False, True, True, False]
    with pytest.warns(bz.DataWarning, match="count twice"):
        MODEL.fit("[ft]*.csv").update("third.csv")


@pytest.mark.filterwarnings("error")
def test_a_frame_that_was_counted_before_but_not_a_row_that_recurs():
    frame = pd.DataFrame({"g": list("ab") * 4, "n": [3, 4, 5, 6, 4, 5, 6, 3]})
    assert MODEL.fit(frame[:1]).update(frame[:1]).update(frame[:1]).rows == 3
    with pytest.warns(bz.DataWarning, match="count twice"):
        MODEL.fit(frame[:1]).update(frame).update(frame)


@pytest.mark.parametrize("content", ["", "g,n\n"])
def test_an_empty_table_changes_nothing(saved, content):
    before, posterior = Path(saved).read_bytes(), bz.load(saved)
    Path("empty.csv").write_text(content)
    result = run("update", saved, "empty.csv")
    assert (result.exit_code, Path(saved).read_bytes()) == (0, before)
    assert "Added 0 rows" in result.stderr
    for table in ("empty.csv", pd.DataFrame(), {"g": [], "n": []}, []):
        assert posterior.update(table) is posterior


def test_two_updates_at_once_both_count(saved, monkeypatch):
    def slow_load(file):
        posterior = bz.load(file)
        time.sleep(0.2)
        return posterior

    def add(name):
        update.command.main([saved, name], standalone_mode=False)

    monkeypatch.setattr(update, "load", slow_load)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add, ["second.csv", "third.csv"]))
    assert bz.load(saved).rows == 6


def test_output_cut_short_is_never_success_or_a_failed_check(tmp_path):
    def status(out, **keywords):
        command = [sys.executable, "-B", "-u", "-m", "bayeszoo", "--version"]
        return subprocess.run(command, stdout=out, stderr=subprocess.PIPE, **keywords).returncode

    with (tmp_path / "out").open("w") as file:
        assert (
            status(file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5))) == 2
        )
    reader, writer = os.pipe()
    os.close(reader)
    assert status(writer) == 141
    os.close(writer)


def test_the_baseline_is_said_and_can_be_named(saved):
    model = ["gamma-poisson", "first.csv", "--target", "n", "--by", "g"]
    assert "first group in sorted order" in run("fit", *model).stdout
    assert json.loads(run("fit", *model, "--json").stdout)["baseline"] == "a"
    assert "the baseline, b" in run("update", saved, "third.csv", "--baseline", "b").stdout
    verified = run("verify", *model, "--checks", "identity", "--baseline", "b", "--json")
    assert json.loads(verified.stdout)["groups"]["b"]["lift"] is None


def test_one_long_label_pads_no_other_line(saved):
    Path("long.csv").write_text(f"g,n\n{'x' * 500},1\na,2\nb,3\n")
    lines = run("update", saved, "long.csv").stdout.splitlines()
    assert f"rate[{'x' * 500}]" in lines
    assert max(len(line) for line in lines if "xxx" not in line) < 120


@pytest.mark.parametrize(
    "model",
    [bz.Normal("y"), bz.LinearRegression("x ~ y"), bz.NaiveBayes("g"), bz.GammaPoisson("x", "y")],
)
def test_values_too_small_to_square(model):
    with pytest.raises(bz.InputError, match=r"'y'.*too small"):
        model.fit({"y": np.array([1, 2, 4, 3]) * 1e-300, "x": [1, 3, 2, 5], "g": list("abab")})


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("regression", ["arguments", "coding", "booleans"], None),
        ("regression", ["statistics", "count"], 2.5),
        ("regression", ["dropped_rows"], -1),
        ("outcomes", ["statistics", "counts", "sums", "values", 0], -0.5),
        ("rates", ["statistics", "exposures", "sums", "values", 0], -1e-9),
        ("rates", ["statistics", "log_constant"], float("inf")),
        ("normal", ["statistics", "scatter", "values", 0], -0.01),
        ("normal", ["arguments", "by"], 3),
    ],
)
def test_an_edited_file_is_refused(tmp_path, name, path, value):
    part = document = json.loads((SAVED / f"version-1/{name}.json").read_text())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    (tmp_path / "edited.json").write_text(json.dumps(document))
    with pytest.raises(bz.InputError, match="damaged or was edited"):
        bz.load(tmp_path / "edited.json")


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_sd_of_a_variance_follows_the_unit(unit):
    y = np.arange(9.0)
    sds = [bz.Normal("y").fit({"y": y * each}).summary()["sd"]["sigma2"] for each in (1, unit)]
    assert sds[1] / unit**2 == pytest.approx(sds[0])
