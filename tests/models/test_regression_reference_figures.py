"""Published figures: NIST's certified values, the prostate tables and the kidiq posteriors."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeszoo as bz

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def read_json(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("name", NIST)
def test_nist_digits(name, reference_data):
    folder = reference_data / "nist"
    facts = read_json(folder / "certified.json")["linear"][name]
    degree = facts["polynomial_degree"]
    terms = "." if degree in (None, 1) else f"poly(x, {degree}, raw=True)"
    model = bz.LinearRegression(f"y ~ {terms} + {int(facts['intercept'])}", "reference")
    with warnings.catch_warnings(record=True, action="always") as caught:
        post = model.fit(folder / f"{name}.csv")
    is_exact = float(facts["residual_sd"]) == 0
    assert any("noise is zero" in str(each.message) for each in caught) == is_exact

    peer = read_json(folder / "digits_measured.json")[name]["sm_qr"]
    digits = {"Filip": 7, "Longley": 12}.get(name, peer - 1)
    estimates = np.array(facts["estimates"], dtype=float)
    assert post.estimate()["w"] == pytest.approx(estimates, rel=10**-digits, abs=0)
    weights = post.summary().iloc[:-1]
    errors = (weights["upper"] - weights["lower"]) / 2 / stats.t.ppf(0.975, facts["residual_df"])
    certified = np.array(facts["standard_deviations"], dtype=float)
    assert errors.to_numpy() == pytest.approx(certified, rel=1e-7, abs=0)


def test_prostate(reference_data):
    facts = read_json(reference_data / "textbook.json")["esl_prostate"]
    table = pd.read_csv(reference_data / "real" / "prostate.csv")
    predictors = table[facts["terms"][1:]]
    rows = ((predictors - predictors.mean()) / predictors.std()).assign(lpsa=table.lpsa)
    train, test = rows[table.train], rows[~table.train]

    def test_error(post):
        return np.mean((post.predict(test)["mean"] - test.lpsa) ** 2)

    post = bz.LinearRegression("lpsa ~ .", "reference").fit(train)
    errors = [post.marginal(label).kwds["scale"] for label in post.summary().index[:-1]]
    assert post.estimate()["w"] == pytest.approx(facts["published_table_3_3"]["ls"], abs=5e-4)
    assert errors == pytest.approx(facts["published_table_3_2"]["se"], abs=5e-3)
    assert test_error(post) == pytest.approx(0.521, abs=5e-4)
    ridge = bz.Ridge("lpsa ~ .", 24).fit(train)
    assert ridge.estimate()["w"] == pytest.approx(facts["computed_ridge_df5"]["coef"], abs=5e-4)
    assert test_error(ridge) == pytest.approx(0.4904, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("interaction_c", "center(mom_hs) * center(mom_iq)"),
        ("interaction_c2", "I(mom_hs - 0.5) * I(mom_iq - 100)"),
        ("mom_work", "C(mom_work)"),
    ],
)
def test_kidiq(name, terms, reference_data):
    folder = reference_data / "posteriordb"
    facts = read_json(folder / "kidiq_reference.json")[f"kidiq_with_mom_work-kidscore_{name}"]
    post = bz.LinearRegression(f"kid_score ~ {terms}", "reference").fit(folder / "kidiq.csv")
    # Stan's prior is flat on σ, which is ours times σ: so its mean of σ is our E[σ²] / E[σ].
    variance = post.marginal("sigma2")
    sigma = variance.mean() / variance.expect(np.sqrt)
    gaps = np.append(post.estimate()["w"], sigma) - facts["published_mean"]
    assert np.abs(gaps / facts["published_mcse_mean"]).max() < 2
