"""Results to hand to someone: conclusions, a posterior's page, and predictions with their IDs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bayeszoo as bz
from bayeszoo.cli.app import main

TABLE = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6], "y": [2.0, 4.5, 7, 17, 30, 70]})


def test_a_conclusion_is_as_sure_as_the_data():
    model = bz.BetaBinomial("y", trials="n", by="g")
    clear, close = ({"g": ["A", "B"], "y": [100, y], "n": [1000, 1000]} for y in (200, 105))
    assert model.fit(clear).conclusion().startswith("B has the highest share")
    assert "0.101 (95% interval 0.083 to 0.120) for A" in model.fit(clear).conclusion()
    assert model.fit(close).conclusion().startswith("The data do not settle")
    assert "y falls with I(-x)" in bz.LinearRegression("y ~ I(-x)").fit(TABLE).conclusion()


def test_fit_writes_a_page_without_pymc(tmp_path):
    (tmp_path / "arms.csv").write_text("g,y,n\n<b>A,0,12\nB,300,10000\nC,360,10000\n")
    words = "fit beta-binomial arms.csv --target y --trials n --by g --report page.html"
    script = (
        "import sys; from bayeszoo.cli.app import main; main(standalone_mode=False); "
        "assert not {'pymc', 'arviz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, *words.split()], cwd=tmp_path, check=True)
    page = (tmp_path / "page.html").read_text()
    parts = ["do not settle", "The prior decides", "<img", "Estimates", "Sensitivity", "Checks of"]
    places = [page.index(part, page.index("<main")) for part in parts]
    assert places == sorted(places)
    assert "<b>A" not in page


def test_a_loaded_posterior_has_a_page(tmp_path):
    bz.LinearRegression("log(y) ~ x", prior="reference").fit(TABLE).save(tmp_path / "saved.json")
    bz.report(bz.load(tmp_path / "saved.json"), tmp_path / "page.html")
    assert "log(y) rises with x" in (tmp_path / "page.html").read_text()


def test_ids_come_through_as_written(tmp_path):
    posterior = bz.LinearRegression("log(y) ~ x").fit(TABLE)
    new = pd.DataFrame({"x": [1, None, 3], "id": pd.array([2**60 + 1, 7, None])}, index=[5, 5, 1])
    pd.testing.assert_series_equal(posterior.predict(new, keep="id")["id"], new["id"])
    with pytest.raises(bz.InputError, match="'mean' already"):
        posterior.predict(new.assign(mean=1), keep=["mean"])
    posterior.save(tmp_path / "saved.json")
    ids = ["007", "90071992547409931", "-1.50", "+4917"]
    (tmp_path / "new.csv").write_text("id,x\n" + "".join(f"{each},2\n" for each in ids))
    result = CliRunner().invoke(
        main, f"predict {tmp_path}/saved.json {tmp_path}/new.csv --keep id,x"
    )
    assert [line.split(",")[:2] for line in result.stdout.splitlines()[1:]] == [
        [x, "2"] for x in ids
    ]
    assert "predictions of log(y)" in result.stderr


def test_the_original_scale_has_the_same_quantiles():
    posterior = bz.LinearRegression("log(y) ~ x").fit(TABLE)
    fitted, original = posterior.predict(TABLE), posterior.predict(TABLE, scale="original")
    assert (fitted.columns.name, list(original)) == ("log(y)", ["median", "lower", "upper"])
    assert original.to_numpy() == pytest.approx(np.exp(fitted[["mean", "lower", "upper"]].values))
    with pytest.raises(bz.InputError, match="are undone"):
        bz.LinearRegression("sin(y) ~ x").fit(TABLE).predict(TABLE, scale="original")


@pytest.mark.parametrize(
    "model",
    [
        bz.LinearRegression("y ~ x"),
        bz.Normal("y", noise_sd=25),
        bz.BetaBinomial("x", trials="n"),
        bz.GammaPoisson("x"),
    ],
)
def test_derive_finds_the_mode_of_the_closed_form(model):
    table = TABLE.assign(n=9)
    found = bz.derive(model.to_pymc(table)).estimate()
    for name, value in model.fit(table).estimate().items():
        assert found[name] == pytest.approx(value, rel=1e-6)


def test_a_page_says_what_was_fitted_and_that_it_is_numerical(report):
    table = {"herd": range(30), "ill": [1, 4, 9] * 10, "size": [20] * 30}
    page = report(bz.BetaBinomial("ill", trials="size", by="herd", pool=True).fit(table))
    assert "target: ill · trials: size · by: herd · pool" in page.text
    assert "numerical" in page.panel("Estimates")
    assert "exact" not in page.panel("Estimates")
    assert page.rows("Estimates")[0][0] == "population_mean"
