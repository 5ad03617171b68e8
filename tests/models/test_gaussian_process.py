"""Gaussian process regression against scikit-learn, a plain grid and its own PyMC form."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import bayeszoo as bz
from bayeszoo.core.fit_checks import failures
from bayeszoo.models.gaussian_process import algebra, exact
from bayeszoo.models.gaussian_process.kernels import KERNELS

GIVEN = {"length_scale": 1.5, "signal_sd": 2.0, "noise_sd": 0.2}


def wave(rows=40, seed=0):
    """Some inputs repeat, so the kernel is singular."""
    rng = np.random.default_rng(seed)
    x, u = rng.uniform(0, 8, (2, rows)).round(1)
    return pd.DataFrame({"x": x, "u": u, "y": 1 + np.sin(x) + rng.normal(0, 0.2, rows)})


@pytest.mark.parametrize(
    ("features", "arguments", "kernel"),
    [
        (["x"], {}, kernels.RBF(1.5)),
        (["x", "u"], {"kernel": "matern"}, kernels.Matern(1.5)),
        (["x"], {"kernel": "matern12"}, kernels.Matern(1.5, nu=0.5)),
        (
            ["x", "u"],
            {"kernel": "matern52", "length_scale": [1, 9]},
            kernels.Matern([1, 9], nu=2.5),
        ),
        (["x"], {"kernel": "periodic", "period": 6}, kernels.ExpSineSquared(1.5, 6)),
    ],
)
def test_given_hyperparameters_give_the_answer_of_scikit_learn(features, arguments, kernel):
    table, new = wave(), wave(9, seed=1)
    model = bz.GaussianProcess("y", features, **GIVEN | arguments)
    posterior = model.fit(table)
    peer = GaussianProcessRegressor(4 * kernel, alpha=0.04, optimizer=None)
    peer.fit(table[features], table["y"])
    mean, sd = peer.predict(new[features], return_std=True)
    found = posterior.predict(new)[["mean", "sd"]].to_numpy().T
    np.testing.assert_allclose(found, [mean, np.hypot(sd, 0.2)], atol=1e-10)
    found = posterior.predict(new, kind="mean")[["mean", "sd"]].to_numpy().T
    np.testing.assert_allclose(found, [mean, sd], atol=1e-10)
    curve = posterior.summary()[["mean", "sd"]].to_numpy().T
    np.testing.assert_allclose(curve, peer.predict(table[features], return_std=True), atol=1e-10)
    assert posterior.log_evidence == pytest.approx(peer.log_marginal_likelihood(), abs=1e-9)
    assert (posterior.error, posterior.model.prior_kind) == (0, "fixed")

    mean, sd = peer.fit(table[features][1:], table["y"][1:]).predict(table[features], True)
    left_out = stats.norm.logpdf(table["y"][0], mean[0], np.hypot(sd[0], 0.2))
    assert posterior.loo(table).elpd_i[0] == pytest.approx(left_out, abs=1e-9)
    assert bz.verify(model.to_pymc(table), posterior, checks="identity").status == "pass"


def test_an_unknown_length_and_noise_match_a_grid_of_scikit_learns_kernel():
    table = wave(14)
    posterior = bz.GaussianProcess("y", "x", signal_sd=1).fit(table)
    x, y = table[["x"]].to_numpy(), table["y"].to_numpy()
    lengths, noises = np.geomspace(0.02, 200, 90), np.geomspace(0.01, 4, 60)
    shapes = np.array([kernels.RBF(each)(x) for each in lengths])[:, None]
    covariances, centred = shapes + noises[:, None, None] ** 2 * np.eye(14), y - y.mean()
    logs = -(np.linalg.inv(covariances) @ centred @ centred) / 2
    logs -= np.linalg.slogdet(2 * np.pi * covariances)[1] / 2
    logs += stats.norm.logpdf(np.log(lengths), np.log(x.std()), 1.25)[:, None]
    logs += stats.truncnorm.logpdf(noises, 1e-3, np.inf, scale=y.std()) + np.log(noises)
    cell = np.log(lengths[1] / lengths[0]) * np.log(noises[1] / noises[0])
    weights, means = special.softmax(logs), posterior.summary()["mean"]
    assert posterior.log_evidence == pytest.approx(special.logsumexp(logs, b=cell), abs=1e-4)
    assert means["length_scale"] == pytest.approx(weights.sum(axis=1) @ lengths, rel=1e-4)
    assert means["noise_sd"] == pytest.approx(weights.sum(axis=0) @ noises, rel=1e-4)


def test_a_wrong_kernel_or_a_lost_sliver_of_noise_fails(monkeypatch):
    table, model = wave(), bz.GaussianProcess("y", "x", **GIVEN)
    program = model.to_pymc(table)
    with monkeypatch.context() as patch:
        patch.setitem(KERNELS, "rbf", lambda r: np.exp(-0.51 * r * r))
        assert bz.verify(program, model.fit(table), checks="identity").status == "fail"
    shifted = model.fit(table.assign(y=table["y"] + 0.001))
    assert bz.verify(program, shifted, checks="identity").status == "fail"
    monkeypatch.setattr(algebra, "nugget", lambda signal, noise: 1e-6 * signal)
    assert bz.verify(program, model.fit(table), checks="identity").status == "fail"


@settings(max_examples=2)
@given(st.integers(-12, -3), st.integers(3, 12))
def test_a_change_of_units_changes_no_conclusion(small, large):
    table, a, b = wave(12), 10.0**small, 10.0**large
    other = table.assign(x=a * table["x"], u=b * table["u"], y=b * (table["y"] + 3))
    ours, theirs = (bz.GaussianProcess("y", ["x", "u"]).fit(t).predict(t) for t in (table, other))
    np.testing.assert_allclose(theirs["mean"] / b - 3, ours["mean"], atol=1e-3)
    np.testing.assert_allclose(theirs["sd"] / b, ours["sd"], rtol=1e-3)


def test_checks_of_fit_name_the_fault():
    table = wave(80)
    assert not failures(bz.GaussianProcess("y", "x", **GIVEN).fit(table).fit_checks())
    for rows, arguments, fault in (
        (table, GIVEN | {"noise_sd": 0.05}, "deny the assumed noise"),
        (table.assign(y=table["y"].mask(table.index == 50, 9)), {"length_scale": 2}, "outliers"),
        (table.assign(y=np.sin(table["x"])), {"length_scale": 2}, "no noise"),
    ):
        with pytest.warns(bz.DataWarning, match=fault):
            bz.GaussianProcess("y", "x", **arguments).fit(rows)


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (5_001, {"length_scale": 1}, "at most 5,000 rows"),
        (10_001, GIVEN, "or 10,000 with"),
        (40, GIVEN | {"noise_sd": 1e-12}, "singular to rounding"),
        (9, {"period": 3}, "period goes with"),
        (9, {"kernel": "periodic"}, "Give period="),
        (9, {"length_scale": [1, 2]}, "one for each"),
        (9, {"noise_sd": -1}, "positive"),
    ],
)
def test_bad_input_is_refused(rows, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.GaussianProcess("y", "x", **arguments).fit(wave(rows))


def rippled(rows, cycles):
    """A slow wave, and a ripple that a long length scale takes for noise."""
    x = np.linspace(0, 1, rows)
    y = 2 * np.sin(6 * x) + np.sin(2 * np.pi * cycles * x)
    return pd.DataFrame({"x": x, "y": y + np.random.default_rng(0).normal(0, 0.1, rows)})


@pytest.mark.parametrize("fewest_thin", [400, 50])
def test_the_higher_of_two_peaks_in_the_length_scale_is_found(fewest_thin, monkeypatch):
    monkeypatch.setattr(exact, "_FEWEST_ROWS_THIN", fewest_thin)
    table = rippled(120, 20)
    posterior = bz.GaussianProcess("y", "x").fit(table)
    kernel = 4 * kernels.RBF(0.015) + kernels.WhiteKernel(0.01)
    peer = GaussianProcessRegressor(kernel).fit(table[["x"]], table["y"] - table["y"].mean())
    low, high = posterior.marginal("length_scale").interval(0.95)
    assert low < peer.kernel_.k1.k2.length_scale < high < 0.03


def test_a_ripple_too_fine_for_a_thin_spectrum_is_refused_and_not_called_noise(monkeypatch):
    monkeypatch.setattr(exact, "_FEWEST_ROWS_THIN", 50)
    monkeypatch.setattr(exact, "_MOST_ROWS_IN_FULL", 50)
    with pytest.raises(bz.InputError, match="too rough"):
        bz.GaussianProcess("y", "x").fit(rippled(160, 35))


def test_a_thin_spectrum_gives_the_answer_of_the_full_one(monkeypatch):
    table, new = wave(120), pd.DataFrame({"x": [-3, 2.05, 9]})
    model = bz.GaussianProcess("y", "x", length_scale=1.5)
    full = model.fit(table)
    monkeypatch.setattr(exact, "_FEWEST_ROWS_THIN", 50)
    thin = model.fit(table)
    assert thin._spectrum(1.5).rest > 90
    assert thin.log_evidence == pytest.approx(full.log_evidence, abs=1e-4)
    np.testing.assert_allclose(thin.predict(new), full.predict(new), atol=1e-3)
    np.testing.assert_allclose(thin.loo(table).elpd_i, full.loo(table).elpd_i, atol=1e-3)
    f, curve = thin.draw(4_000, np.random.default_rng(0))["f"], full.summary()[:120]
    assert np.abs((f.mean(axis=0) - curve["mean"]) / curve["sd"]).max() < 5 / np.sqrt(4_000)
    assert np.abs(f.std(axis=0) / curve["sd"] - 1).max() < 5 / np.sqrt(8_000)


def test_a_period_is_read_off_the_data_though_a_harmonic_is_stronger():
    table = wave(60).eval("y = 0.5 * sin(2.5 * x) + sin(5 * x) + u / 100")
    with pytest.warns(bz.DataWarning, match="period was read off"):
        posterior = bz.GaussianProcess("y", "x", "periodic", length_scale=1, signal_sd=1).fit(table)
    assert posterior.model.period == pytest.approx(2 * np.pi / 2.5, rel=0.01)


def test_dates_packed_into_numbers_are_warned_of():
    with pytest.warns(bz.DataWarning, match="look like dates"):
        bz.GaussianProcess("y", "x", **GIVEN).fit({"x": [202311, 202312, 202401], "y": [1, 1, 1]})


def test_the_coordinates_for_nuts_are_standard_normal_given_the_rest():
    program = bz.GaussianProcess("y", "x", length_scale=1.5, signal_sd=2).to_pymc(wave(6))
    logp, scores = program.compile_logp(mode="FAST_COMPILE"), np.linspace(-1, 2, 6)
    noise = {"noise_sd_interval__": -1.0}
    at_zero, away = (logp(noise | {"f_affine__": x}) for x in (0 * scores, scores))
    assert at_zero - away == pytest.approx(scores @ scores / 2, rel=1e-2)
