"""Regression with many columns for its rows, against the kernel form and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import BayesianRidge, Ridge

import bayeszoo as bz


def spectra(rows, columns):
    """Nearly collinear columns, and a response that their lesser directions explain."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(rows, 12))
    X = 3 + factors * 0.6 ** np.arange(12) @ rng.normal(size=(12, columns))
    X += 1e-3 * rng.normal(size=X.shape)
    y = 20 + factors[:, :6].sum(axis=1) + rng.normal(size=rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


WIDE = spectra(14, 2010)
X, Y = np.column_stack([np.ones(14), WIDE.iloc[:, :-1]]), WIDE.y.to_numpy()


@pytest.mark.parametrize(("rows", "repeated"), [(30, 5), (41, 0)])
def test_the_default_predicts_as_well_as_bayesian_ridge(rows, repeated):
    """One fit's coverage varies with its estimate of the noise, so several are averaged."""
    table, scores = spectra(1000, 40), []
    test = table[500:]
    for start in range(0, 6 * rows, rows):
        train = table[start : start + rows]
        ours = bz.LinearRegression("y ~ .").fit(pd.concat([train, train[:repeated]])).predict(test)
        peer = BayesianRidge().fit(train.iloc[:, :-1], train.y).predict(test.iloc[:, :-1])
        ratio = np.std(ours["mean"] - test.y) / np.std(peer - test.y)
        scores.append((ratio, test.y.between(ours["lower"], ours["upper"]).mean()))
    ratio, covered = np.mean(scores, axis=0)
    assert ratio < 1.1
    assert 0.88 < covered < 0.99


def test_a_wide_posterior_is_that_of_the_kernel_form(tmp_path):
    precision = np.linspace(1, 50, 2011)
    model = bz.LinearRegression("y ~ .", prior=bz.NormalInverseGamma(0.01, precision, 2, 3))
    model.fit(WIDE[:9]).save(tmp_path / "wide.json")
    posterior = bz.load(tmp_path / "wide.json").update(WIDE[9:])
    kernel, gap = np.eye(14) + X / precision @ X.T, Y - 0.01 * X.sum(axis=1)

    def evidence(rows):
        return stats.multivariate_t(shape=1.5 * kernel[np.ix_(rows, rows)], df=4).logpdf(gap[rows])

    whole, gain = evidence(np.arange(14)), np.linalg.solve(kernel, X / precision)
    assert posterior.log_evidence == pytest.approx(whole)
    left_out = [whole - evidence(np.delete(np.arange(14), at)) for at in range(14)]
    assert posterior.loo(WIDE).elpd_i == pytest.approx(left_out)
    noise = (3 + gap @ np.linalg.solve(kernel, gap) / 2) / 8
    sds = np.sqrt(noise * (1 - (gain * X).sum(axis=0)) / precision)
    summary = posterior.summary()[:-1]
    assert summary["mean"].to_numpy() == pytest.approx(0.01 + gap @ gain)
    assert summary["sd"].to_numpy() == pytest.approx(sds)

    draws = posterior.draw(1000, np.random.default_rng(0))
    fitted = posterior.predict(WIDE, kind="mean")
    assert (draws["w"] @ X.T).std(axis=0) == pytest.approx(fitted["sd"].to_numpy(), rel=0.12)
    w, sigma2 = draws["w"][0], draws["sigma2"][0]
    joint = stats.invgamma(2, scale=3).logpdf(sigma2)
    joint += stats.norm(0.01, np.sqrt(sigma2 / precision)).logpdf(w).sum()
    joint += stats.norm(X @ w, np.sqrt(sigma2)).logpdf(Y).sum()
    assert posterior.logpdf({"w": w, "sigma2": sigma2}) == pytest.approx(joint - whole)


def test_wide_ridge_and_its_path_are_scikit_learns():
    peer = Ridge(30).fit(X[:, 1:], Y)
    weights = pytest.approx(np.append(peer.intercept_, peer.coef_), rel=1e-6, abs=1e-10)
    assert bz.Ridge("y ~ .", penalty=30).fit(WIDE).estimate()["w"] == weights
    assert bz.choose_penalty("y ~ .", WIDE, penalties=[30, 50]).weights.to_numpy()[0] == weights


@pytest.mark.parametrize("noise_sd", [None, 1.0])
def test_the_wide_default_ignores_units(noise_sd):
    moved = WIDE.assign(x1=1e4 * WIDE.x1, x2=WIDE.x2 + 10)
    model = bz.LinearRegression("y ~ .", noise_sd=noise_sd)
    ours, theirs = (model.fit(x[:10]).predict(x[10:]) for x in (WIDE, moved))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-3)


def test_what_a_wide_table_cannot_have_is_refused():
    with pytest.raises(bz.InputError, match="the limit is 1,000 rows"):
        bz.Ridge("y ~ .", penalty=1).fit(WIDE.iloc[np.zeros(1001, int)])
    with pytest.raises(bz.InputError, match="2,011 weights"):
        bz.LinearRegression("y ~ .", prior="reference").fit(WIDE)


def test_a_saved_wide_file_opens():
    rows = np.arange(4002).reshape(2, 2001) % 7
    loaded = bz.load(Path(__file__).parents[1] / "saved/wide/ridge.json")
    assert loaded.estimate()["w"][1:] == pytest.approx(Ridge(1).fit(rows[:, 1:], rows[:, 0]).coef_)


def test_a_file_with_very_long_lines_is_split(tmp_path):
    lines = [",".join(f"{start}{at:070}" for at in range(2000)) for start in ("x", "1.", "2.")]
    (tmp_path / "wide.csv").write_text("\n".join(lines))
    assert bz.Normal(f"x{0:070}").fit(tmp_path / "wide.csv").estimate("ml")["mu"] == 1.5
