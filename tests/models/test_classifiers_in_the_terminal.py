import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner

from bayeszoo.cli import main

WISHART = '{"mean": [0, 0], "kappa": 1, "df": 4, "scale": 1}'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("u,v,y\n0,0,A\n1,1,A\n2,2,A\n3,0,B\n4,1,B\n3,2,B\n")
    (tmp_path / "new.csv").write_text("v,u,y\n1,2,C\n")

    def run(*words, status=0):
        result = CliRunner().invoke(main, words)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return run


def test_fit_save_predict_and_update_with_a_new_class(run):
    flags = "--target", "y", "--covariance", "full", "--prior", WISHART
    run("fit", "gaussian-classifier", "rows.csv", *flags, "--save", "saved.json")
    predicted = pd.read_csv(io.StringIO(run("predict", "saved.json", "new.csv")))
    assert predicted["p_A"][0] == pytest.approx(0.327377, abs=5e-7)
    assert "singular" in run("predict", "saved.json", "new.csv", "--plug-in", "ml", status=2)
    run("update", "saved.json", "new.csv")
    predicted = pd.read_csv(io.StringIO(run("predict", "saved.json", "new.csv")))
    assert list(predicted) == ["label", "p_A", "p_B", "p_C"]
    assert predicted["p_A"][0] / predicted["p_B"][0] == pytest.approx(0.327377 / 0.672623, 1e-5)


def test_states_and_a_prior_by_feature(run):
    prior = '{"u": {"mean": 5, "precision": 1, "shape": 2, "scale": 1}}'
    flags = "--target", "y", "--states", '{"v": [0, 1, 2, 3]}', "--prior", prior, "--json"
    parameters = json.loads(run("fit", "naive-bayes", "rows.csv", *flags))["parameters"]
    assert parameters["theta_v[A, 3]"]["mean"] == pytest.approx(1 / 7)
    assert parameters["mu[A, u]"]["mean"] == pytest.approx((5 + 3) / 4)


@pytest.mark.parametrize("prior", ["reference", "{}", '{"mean": [0, 0], "df": 4}'])
def test_a_malformed_prior_names_the_keys(run, prior):
    words = "fit", "gaussian-classifier", "rows.csv", "--target", "y", "--prior", prior
    assert "mean, kappa, df and scale" in run(*words, status=2)
