"""A model that does not suit the data says so: fitted, streamed, saved and updated."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import bayeszoo as bz
from bayeszoo.cli.app import main
from bayeszoo.core.fit_checks import findings, measures, without_fit_checks
from bayeszoo.core.fit_checks.counts import Counts, products

RNG = np.random.default_rng(0)
N = 300
X, Z, G = RNG.uniform(1, 5, N), RNG.normal(size=N), np.tile(["a", "b"], N // 2)
LONG_X, LONG_Z = RNG.normal(size=(2, 50_000))
LINE, MEAN = bz.LinearRegression("y ~ x"), bz.Normal("y")
ARMS = bz.BetaBinomial("y", trials="n", by="g")


def spiked(values, by):
    return values + by * (np.arange(len(values)) == 7)


def wandering(noise):
    return np.convolve(noise, 0.7 ** np.arange(20))[: len(noise)]


def arms(y, n):
    return {"g": list("ABC"), "y": y, "n": n}


FAULTS = [
    ("prior", ARMS, arms([0, 300, 360], [12, 10_000, 10_000])),
    ("prior", ARMS, arms([12, 9700, 9640], [12, 10_000, 10_000])),
    ("prior", bz.GammaPoisson("y", "n", "g", rate=1), arms([0, 30, 36], [9, 1000, 1000])),
    ("prior", bz.BetaBinomial("y", trials="n", a=30, b=30), {"y": [2], "n": [60]}),
    ("prior", bz.GammaPoisson("y", shape=50, rate=50), {"y": [9, 11, 10, 12]}),
    ("prior", bz.Normal("y", prior=stats.norm(0, 0.1), noise_sd=1), {"y": 5 + Z}),
    ("prior", bz.Ridge("y ~ x", penalty=500), {"x": X, "y": 3 * X + Z}),
    ("dispersion", bz.GammaPoisson("y", by="g"), {"g": G, "y": RNG.negative_binomial(2, 0.3, N)}),
    ("dispersion", bz.GammaPoisson("y"), {"y": spiked(RNG.poisson(0.01, 50_000), 40)}),
    ("dispersion", ARMS, {"g": G, "y": RNG.binomial(30, RNG.beta(5, 5, N)), "n": [30] * N}),
    ("zeros", bz.Normal("y", by="g"), {"g": G, "y": np.exp(X) * (Z > 1.3)}),
    ("zeros", MEAN, {"y": spiked(0 * LONG_Z, 50)}),
    ("tails", MEAN, {"y": RNG.standard_t(2, N)}),
    ("tails", MEAN, {"y": [1, 1.1, 0.9, 100, 1, 1.05]}),
    ("tails", MEAN, {"y": spiked(LONG_Z, 500)}),
    ("tails", LINE, {"x": X, "y": spiked(X + Z, 15)}),
    ("tails", LINE, {"x": LONG_X, "y": spiked(LONG_X + LONG_Z, 500)}),
    ("noise level", bz.Ridge("y ~ x", penalty=1), {"x": X, "y": X + 50 * Z}),
    ("noise level", bz.LinearRegression("y ~ x", noise_sd=3), {"x": X, "y": X + Z}),
    ("noise level", bz.Normal("y", noise_sd=0.5), {"y": Z}),
    ("equal variance", LINE, {"x": X, "y": X * Z}),
    ("equal variance", bz.LinearRegression("y ~ g"), {"g": G, "y": Z * (1 + (G == "a"))}),
    ("independence", LINE, {"x": X, "y": X + wandering(Z)}),
    ("independence", LINE, {"x": LONG_X, "y": LONG_X + wandering(LONG_Z)}),
    ("independence", MEAN, {"y": wandering(LONG_Z)}),
]
SOUND = [
    (ARMS, arms([310, 300, 360], [10_000] * 3)),
    (ARMS, arms([0, 1, 0], [12] * 3)),
    (ARMS, {"g": G, "y": RNG.binomial(1, 0.3, N), "n": [1] * N}),
    (bz.GammaPoisson("y", "x"), {"x": X, "y": RNG.poisson(1e9 * X)}),
    (bz.GammaPoisson("y"), {"y": [0, 0, 0]}),
    (bz.GammaPoisson("y"), {"y": RNG.negative_binomial(20, 0.9, 50_000)}),
    (MEAN, {"y": np.sort(Z)}),
    (MEAN, {"y": RNG.standard_t(20, 50_000)}),
    (MEAN, {"y": [3.0]}),
    (LINE, {"x": X, "y": 1e-100 * (X + Z)}),
    (LINE, {"x": LONG_X, "y": LONG_Z * (1 + 0.05 * np.tanh(LONG_X))}),
    (bz.Ridge("y ~ x", penalty=1, noise_sd=1.05), {"x": LONG_X, "y": LONG_Z}),
]


def failed(posterior):
    return [check.name for check in posterior.fit_checks() if not check.passed]


@pytest.mark.parametrize(("name", "model", "table"), FAULTS)
def test_a_fault_is_named_and_outlives_saving_and_updating(name, model, table, tmp_path):
    with pytest.warns(bz.DataWarning) as caught:
        posterior = model.fit(table)
    # Noise of several sizes has heavy tails as well.
    assert set(failed(posterior)) <= {name, "tails" if name == "equal variance" else name}
    assert name in failed(posterior)
    assert len(caught) == len(failed(posterior))
    posterior.save(tmp_path / "saved.json")
    loaded = bz.load(tmp_path / "saved.json")
    assert list(loaded.fit_checks()) == list(posterior.fit_checks())
    with pytest.warns(bz.DataWarning):
        assert name in failed(loaded.update(pd.DataFrame(table).head(1)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("model", "table"), SOUND)
def test_sound_data_and_trivial_departures_pass(model, table):
    assert not failed(model.fit(table))


def test_a_fault_in_new_rows_is_seen_by_a_loaded_posterior(tmp_path):
    LINE.fit({"x": X, "y": X + Z}).save(tmp_path / "saved.json")
    with pytest.warns(bz.DataWarning, match="outliers"):
        bz.load(tmp_path / "saved.json").update({"x": [2.0, 3, 4, 5], "y": [2, 3, 90.0, 5]})


def test_a_single_new_row_can_be_an_outlier(tmp_path):
    MEAN.fit({"y": Z}).save(tmp_path / "saved.json")
    with pytest.warns(bz.DataWarning, match="outliers"):
        bz.load(tmp_path / "saved.json").update({"y": [90.0]})


@pytest.mark.filterwarnings("error")
def test_refits_can_be_quiet():
    with without_fit_checks():
        posterior = MEAN.fit({"y": spiked(Z, 99)}).update({"y": [0.0]})
    assert failed(posterior) == ["tails"]


def test_json_lists_the_warnings(tmp_path):
    pd.DataFrame(FAULTS[0][2]).to_csv(tmp_path / "arms.csv", index=False)
    flags = "--target y --trials n --by g --json"
    result = CliRunner().invoke(main, f"fit beta-binomial {tmp_path / 'arms.csv'} {flags}")
    (message,) = json.loads(result.stdout)["warnings"]
    assert result.exit_code == 0
    assert "pool=True" in message
    assert message in result.stderr


def test_kurtosis_agrees_with_scipy():
    values = RNG.standard_t(6, 200)
    found = measures.kurtosis(values - values.mean())
    assert found.size == pytest.approx(stats.kurtosis(values, fisher=False))
    assert found.p_value == pytest.approx(stats.kurtosistest(values, alternative="greater").pvalue)


def test_dispersion_from_sums_is_the_variance_over_the_mean():
    y = RNG.negative_binomial(2, 0.3, N).astype(float)
    counts = Counts(np.array([y.sum()]), np.array([float(N)]), 1, 1, is_binomial=False)
    found = counts.dispersion(products(np.zeros(N, int), 1, y, None))
    assert found.size == pytest.approx(y.var(ddof=1) / y.mean())


@pytest.mark.parametrize("trials", [None, np.full(N, 30.0)])
def test_dispersion_about_fitted_means(trials):
    means = 3 * X
    with warnings.catch_warnings(action="error"):
        for spread, passes in ((1, True), (RNG.uniform(0.2, 1.8, N), False)):
            own = means * spread
            y = RNG.poisson(own) if trials is None else RNG.binomial(30, own / 30)
            assert next(findings.dispersion(y, means, "", trials)).passed == passes


def test_the_prior_can_decide_for_a_small_group_that_is_slightly_ahead():
    arms = {"arm": ["A", "B"], "k": [1, 540], "n": [25, 20_000]}
    with pytest.warns(bz.DataWarning, match="The prior decides the comparison"):
        bz.BetaBinomial("k", trials="n", by="arm").fit(arms)
