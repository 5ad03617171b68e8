import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import betaln, expit
from sklearn.linear_model import Ridge

import bayeszoo as bz
from bayeszoo.baselines.analyses.density import bayesian_normal
from bayeszoo.cli import main
from bayeszoo.core.exhibits.datasets import penguins


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def birds(tmp_path):
    """A spreadsheet's export: awkward names, an ID, notes, decimal commas and gaps."""
    table = penguins("species", "sex", "bill_length_mm", "body_mass_g")[::3].reset_index(drop=True)
    table.columns = ["species", "sex", "bill $x^$", "<b>mass"]
    table.loc[1, "bill $x^$"] = np.nan
    table.insert(0, "ring", [f"bird {row}" for row in table.index])
    table["notes"], table["unused"] = pd.Series({4: "limps", 9: "seen twice"}), np.nan
    table.to_csv(tmp_path / "birds.csv", sep=";", decimal=",", index=False)
    return table, [tmp_path / "birds.csv", "--decimal", ","]


@pytest.mark.parametrize(
    ("words", "title"),
    [
        (["knn", "--target", "<b>mass"], "The curse of dimensionality"),
        (["density"], "Two columns together"),
        (["gradient-descent", "--target", "<b>mass"], "Wandering and settling"),
        (["bias-variance", "--target", "<b>mass", "--simulations", 3], "Noise, bias² and"),
        (["compare", "--target", "species", "--folds", 2], "Calibration"),
    ],
)
def test_each_command_reports_on_a_users_table(birds, tmp_path, words, title):
    result = run(words[0], *birds[1], *words[1:], "--json", "--report", tmp_path / "page.html")
    assert json.loads(result.stdout)["rows"] == 110
    assert "Left out 1 of 111 rows that have a missing value (the first is row 3" in result.stderr
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert title in page
    assert "<b>mass" not in page


@pytest.mark.parametrize(
    "words",
    [["knn"], ["density"], ["bias-variance", "--simulations", 3], ["compare", "--folds", 2]],
)
def test_without_data_a_command_runs_its_example(words):
    result = run(*words)
    assert "using an example" in result.stderr
    assert result.stdout.endswith(".\n")


def test_predictions_keep_the_rows_and_their_order(birds):
    table, data = birds
    result = run("knn", *data, "--target", "species", "--k", 1, "--predict", data[0])
    labels = pd.read_csv(io.StringIO(result.stdout)).label
    assert list(labels.fillna("")) == list(table.species.mask(table.index == 1, ""))
    assert "Left out 'ring', 'notes', 'unused'" in result.stderr
    assert "Column 'bill $x^$' lacks 1." in result.stderr


def test_a_density_is_sampled_and_evaluated(birds):
    table, data = birds
    words = ["density", *data, "--columns", "<b>mass"]
    drawn = pd.read_csv(io.StringIO(run(*words, "--sample", 2000, "--seed", 0).stdout))
    assert drawn["<b>mass"].mean() == pytest.approx(table["<b>mass"].mean(), abs=80)
    heights = pd.read_csv(io.StringIO(run(*words, "--width", 1e6, "--predict", data[0]).stdout))
    assert heights.kernel.to_numpy() == pytest.approx(1e-6 / np.sqrt(2 * np.pi), rel=1e-4)


def test_the_exact_solution_beside_the_descents_is_ridges():
    table = json.loads(run("gradient-descent", "--penalty", 500, "--json").stdout)["table"]
    data = penguins("flipper_length_mm", "bill_length_mm", "body_mass_g").to_numpy()
    ridge = Ridge(500).fit(data[:, :2], data[:, 2])
    for column in ("exact", "batch"):
        weights = [row[column] for row in table.values()]
        assert weights == pytest.approx([ridge.intercept_, *ridge.coef_])


def test_the_normal_beside_the_densities_is_the_zoos():
    table = penguins("flipper_length_mm")[:9]
    posterior = bz.Normal("flipper_length_mm", prior="reference").fit(table)
    x = table.flipper_length_mm.to_numpy()
    assert bayesian_normal(x).logpdf(x) == pytest.approx(posterior.log_predictive(table))


def test_k_is_judged_on_a_validation_file(reference_data):
    train, test = (reference_data / f"real/vowel_{part}.csv" for part in ("train", "test"))
    result = run("knn", train, "--target", "y", "--k", 1, "--no-standardize", "--validation", test)
    assert "with 260 right" in result.stdout
    assert "read as classes" in result.stderr


def test_compare_takes_models_as_fit_does(birds):
    shares = ["--model", "beta-binomial --target sex --success male"]
    words = ["compare", *birds[1], "--no-baselines", "--bayes-factors", "--json", *shares]
    result = run(*words, "--model", f"{shares[1]} --by species")
    factors = json.loads(result.stdout)["bayes_factors"]
    counts = pd.crosstab(birds[0].species, birds[0].sex)
    pooled, apart = betaln(*counts.sum() + 1), betaln(counts.male + 1, counts.female + 1).sum()
    assert factors[shares[1]]["probability"] == pytest.approx(expit(pooled - apart))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["knn"], "--target"),
        (["knn", "--target", "specie"], "Did you mean 'species'"),
        (["knn", "--target", "species", "--k", 500], "k=500 is more than"),
        (["knn", "--target", "species", "--k", "9-x"], "not a number"),
        (["knn", "--target", "species", "--folds", 500], "more folds"),
        (["compare", "--target", "species", "--folds", 40], "'Chinstrap' has only"),
        (["compare", "--target", "sex", "--folds", 2, "--bayes-factors"], "data-dependent prior"),
        (["gradient-descent", "--target", "<b>mass", "--rate", 5], "Try a rate of"),
        (["gradient-descent", "--target", "species"], "should hold numbers"),
        (["density", "--columns", "species"], "should hold numbers"),
    ],
)
def test_bad_input_is_named(birds, words, message):
    assert message in run(words[0], *birds[1], *words[1:], status=2).stderr
