import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bayeszoo.cli import main
from bayeszoo.models import model_names

CANDY = ["beta-binomial", "candy.csv", "--target", "flavor", "--success", "cherry"]
SCRIPT = """
import pymc as pm
from scipy import stats

def homework(scale):
    print("chatter")
    with pm.Model() as program:
        pm.Poisson("y", pm.Gamma("rate", alpha=2, beta=1), observed=[3, 5, 4])
    return program, {"rate": stats.gamma(14, scale=scale)}

def right(): return homework(1 / 4)
def wrong(): return homework(4)
def broken(): return 1 / 0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("candy.csv").write_text("bag,flavor\n" + "1,cherry\n" * 7 + "2,lime\n" * 3 + "2,\n")
    Path("homework.py").write_text(SCRIPT)


def bayeszoo(*arguments, status=0, **keywords):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, **keywords)
    assert result.exit_code == status, result.output
    return result


def strict_json(result):
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_fit_prints_the_posterior_and_warns_of_dropped_rows():
    result = bayeszoo("fit", *CANDY, "--json", "--loo")
    document = strict_json(result)
    assert (document["rows"], document["dropped_rows"]) == (10, 1)
    assert document["parameters"]["theta"]["mean"] == pytest.approx(8 / 12)
    assert document["estimates"]["theta"]["ml"] == pytest.approx(0.7)
    assert document["log_evidence"] == pytest.approx(-np.log(1320))
    assert document["loo"]["elpd"] == pytest.approx(7 * np.log(7 / 11) + 3 * np.log(3 / 11))
    assert result.stderr.count("Left out 1 of 11 rows") == 1


def test_an_ab_test_from_standard_input():
    flags = ["--target", "k", "--trials", "n", "--by", "page"]
    result = bayeszoo("fit", "beta-binomial", "-", *flags, input="page,k,n\nA,100,1000\nB,125,1000")
    assert "0.961361" in result.stdout


@pytest.mark.parametrize("name", model_names())
def test_every_model_fits_its_example_and_explains_its_flags(name):
    assert strict_json(bayeszoo("fit", name, "--json"))["model"] == name
    assert "Prior:" in bayeszoo("fit", name).stdout
    assert f"bayeszoo fit {name} data.csv --" in bayeszoo("fit", name, "--help").stdout
    assert name in bayeszoo("list").stdout


@pytest.mark.parametrize("name", main.list_commands(None))
def test_help_shows_an_example(name):
    assert f"bayeszoo {name}" in bayeszoo(name, "--help").stdout.split("Example")[1]


def test_fit_and_predict_import_neither_pymc_nor_the_plotting_stack():
    code = """
import sys
from bayeszoo.cli import main
from bayeszoo.models import find_model, model_names
for name in model_names():
    main(["fit", name, "--save", "saved.json"], standalone_mode=False)
main(["fit", "beta-binomial", "--save", "saved.json"], standalone_mode=False)
main(["predict", "saved.json", "candy.csv"], standalone_mode=False)
assert not {"pymc", "pytensor", "arviz", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_save_update_predict():
    bayeszoo("fit", *CANDY, "--save", "saved.json")
    bayeszoo("update", "saved.json", "candy.csv")
    predicted = pd.read_csv(io.StringIO(bayeszoo("predict", "saved.json", "candy.csv").stdout))
    assert predicted["p_cherry"].tolist() == pytest.approx([15 / 22] * 11)


def test_a_failed_update_leaves_the_file_as_it_was():
    bayeszoo("fit", *CANDY, "--save", "saved.json")
    before = Path("saved.json").read_bytes()
    result = bayeszoo("update", "saved.json", "-", input="flavor\nmint\n", status=2)
    assert "'mint'" in result.stderr
    assert Path("saved.json").read_bytes() == before


def test_labels_cannot_become_spreadsheet_formulas():
    flags = ["--target", "y", "--success", "=1+1", "--save", "saved.json"]
    bayeszoo("fit", "beta-binomial", "-", *flags, input="y\n=1+1\n=1+1\n@x\n")
    assert bayeszoo("predict", "saved.json", "candy.csv").stdout.split("\n")[1].startswith("'=1+1,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "beta-binomail"], "Did you mean 'beta-binomial'"),
        (["fit", "beta-binomial", "candy.csv"], "needs --target"),
        (["fit", "beta-binomial", "absent.csv", "--target", "y"], "no file absent.csv"),
        (["fit", *CANDY, "--a", "0"], "a must be a positive"),
        (["fit", *CANDY, "--a", "many"], "--a"),
        (["fit", *CANDY, "--level", "95"], "between 0 and 1"),
        (["fit", *CANDY, "--save", "."], "Cannot write"),
        (["fit", *CANDY[:-1], "chery"], "neither is the success"),
        (["predict", "candy.csv", "candy.csv"], "not a saved posterior"),
        (["verify", "homework.py:broken"], "homework.py, line 13 raised ZeroDivisionError"),
        (["verify", "homework.py:rihgt"], "Did you mean 'right'"),
        (["verify", "homework.py"], "homework.py:NAME"),
    ],
)
def test_bad_input_is_named_with_status_2(arguments, message):
    result = bayeszoo(*arguments, status=2)
    assert message in result.stderr
    assert not result.stdout


def test_sample_then_verify_those_draws():
    bayeszoo("sample", *CANDY, "--out", "draws.nc", "--seed", "1")
    flags = ["--draws", "draws.nc", "--json", "--false-alarm-rate", "1e-5"]
    document = strict_json(bayeszoo("verify", *CANDY, *flags, "--report", "r.html"))
    assert {check["name"]: check["status"] for check in document["checks"]} == {
        "identity": "pass",
        "mcmc": "pass",
    }
    assert "theta" in Path("r.html").read_text()
    assert strict_json(bayeszoo("verify", *CANDY, *flags, "--a", "5", status=1))["status"] == "fail"


def test_verify_a_script():
    right = bayeszoo("verify", "homework.py:right", "--checks", "identity", "--json")
    assert strict_json(right)["status"] == "pass"
    assert "rate 4" in bayeszoo("verify", "homework.py:wrong", status=1).stdout
