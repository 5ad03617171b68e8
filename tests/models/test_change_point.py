import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp, softmax

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.models.change_point import exact, figures, splits

(EXAMPLE,) = bz.ChangePoint.examples()
COAL = EXAMPLE.load()
# Unsorted, uneven and repeated times.
ROWS = pd.DataFrame(
    {"t": [7, 1, 2, 2, 4, 9, 7, 12], "y": [6, 1, 0, 2, 1, 5, 3, 7], "n": [9, 8, 5, 9, 7, 8, 6, 9]}
)
MODELS = {
    "poisson": bz.ChangePoint("y", "t", exposure="n", prior={"shape": 2, "rate": 3}),
    "binomial": bz.ChangePoint("y", "t", "binomial", trials="n", prior={"a": 2, "b": 3}),
    "normal": bz.ChangePoint("y", "t", "normal", prior=bz.NormalInverseGamma(3, 0.2, 3, 2)),
}


def log_evidence(family, rows, is_after):
    """Of one split: a multivariate t, or a sum over a fine grid for each regime."""
    if family == "normal":
        shape = np.eye(len(rows)) + np.equal.outer(is_after, is_after) / 0.2
        return stats.multivariate_t(np.full(len(rows), 3), shape * 2 / 3, df=6).logpdf(rows["y"])
    nodes, weights = np.polynomial.legendre.leggauss(200)
    y, n, top = rows[["y"]].to_numpy(), rows[["n"]].to_numpy(), 1 if family == "binomial" else 12
    x = (nodes + 1) * top / 2
    if family == "binomial":
        logs, prior = stats.binom.logpmf(y, n, x), stats.beta.logpdf(x, 2, 3)
    else:
        logs, prior = stats.poisson.logpmf(y, n * x), stats.gamma.logpdf(x, 2, scale=1 / 3)
    sides = (prior + logs[own].sum(axis=0) for own in (is_after, ~is_after))
    return sum(logsumexp(side, b=weights * top / 2) for side in sides)


def log_joint(family, rows):
    times, t = np.unique(rows["t"]), rows["t"].to_numpy()
    return np.log(np.diff(times) / 11) + [log_evidence(family, rows, t >= x) for x in times[1:]]


@pytest.mark.parametrize("family", MODELS)
def test_the_sum_equals_integration_split_by_split(family):
    post, logs = MODELS[family].fit(ROWS), log_joint(family, ROWS)
    assert list(post.change_times.index) == [2, 4, 7, 9, 12]
    assert list(post.change_times) == pytest.approx(softmax(logs), rel=1e-8)
    assert post.log_evidence == pytest.approx(logsumexp(logs), abs=1e-8)
    none = log_evidence(family, ROWS, np.zeros(8, dtype=bool))
    assert post.probability_of_no_change == pytest.approx(softmax([none, logsumexp(logs)])[0])

    new = pd.DataFrame({"t": [5], "y": [3], "n": [6]})
    gain = logsumexp(log_joint(family, pd.concat([ROWS, new]))) - logsumexp(logs)
    assert post.log_predictive(new) == pytest.approx([gain], abs=1e-8)
    for row in (0, 2, 4):
        gain = logsumexp(logs) - logsumexp(log_joint(family, ROWS.drop(row)))
        assert post.loo(ROWS).elpd_i[row] == pytest.approx(gain, abs=1e-8)

    grid = (
        np.arange(-30, 40, 0.01)
        if family == "normal"
        else np.arange(60 if family == "poisson" else 7)
    )
    chances = softmax(post.log_predictive(pd.DataFrame({"t": 5, "y": grid, "n": 6})))
    mean, ends = chances @ grid, grid[chances.cumsum().searchsorted([0.025, 0.975])]
    expected = [mean, np.sqrt(chances @ (grid - mean) ** 2), *ends]
    assert list(post.predict(new).iloc[0]) == pytest.approx(expected, abs=0.01)


def test_the_coal_mining_disasters():
    post = EXAMPLE.model.fit(COAL)
    assert (len(COAL), COAL["disasters"].sum(), post.change_times.idxmax()) == (112, 191, 1892)
    assert post.change_interval() == (1887, 1897)
    assert list(post.summary()["mean"][["before", "after"]]) == pytest.approx([3.1, 0.93], abs=0.03)
    assert post.probability_of_no_change < 1e-12
    assert "1892 (95% interval 1887 to 1897)" in post.conclusion()
    assert post.predict({"year": [2000]})["mean"][0] == pytest.approx(post.marginal("after").mean())


@pytest.mark.parametrize("family", MODELS)
def test_verify_passes_and_rejects_a_prior_that_ignores_the_waits(family, monkeypatch):
    def status():
        claim = MODELS[family].fit(ROWS)
        return bz.verify(program, claim, checks="identity", random_seed=0).status

    program = MODELS[family].to_pymc(ROWS)
    assert status() == "pass"
    made = splits.Splits.__init__

    def evenly(self, *given, **keywords):
        made(self, *given, **keywords)
        self.log_joint = self.regimes.log_evidences[:-1] - np.log(5)

    monkeypatch.setattr(splits.Splits, "__init__", evenly)
    assert status() == "fail"


def test_slice_steps_agree_and_catch_a_change_that_is_one_year_late():
    program = EXAMPLE.model.to_pymc(COAL)
    verdict = bz.verify(program, EXAMPLE.model.fit(COAL), checks="mcmc", random_seed=0)
    assert verdict.status == "pass"
    late = EXAMPLE.model.fit(COAL.assign(disasters=np.roll(COAL["disasters"], 1)))
    assert bz.verify(program, late, checks="mcmc", draws=verdict.draws).status == "fail"


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1), st.sampled_from([1e-60, 1e-3, 1e7, 1e60]))
def test_units_and_the_order_of_rows_change_no_conclusion(seed, unit):
    rng = np.random.default_rng(seed)
    rows = ROWS.assign(y=rng.poisson(ROWS["y"] + 1))
    other = rows.sample(frac=1, random_state=rng).assign(t=rows["t"] * unit, n=rows["n"] * unit)
    for model, changed in (
        (bz.ChangePoint("y", "t", exposure="n"), other),
        (bz.ChangePoint("y", "t", "normal"), other.assign(y=(other["y"] + 1e6) * unit)),
    ):
        ours, theirs = model.fit(rows), model.fit(changed)
        assert list(theirs.change_times) == pytest.approx(list(ours.change_times), abs=1e-7)
        assert theirs.probability_of_no_change == pytest.approx(ours.probability_of_no_change)


def test_dates_and_outcomes_from_a_file(tmp_path):
    days = pd.date_range("2024-01-01", periods=60)
    rows = pd.DataFrame({"day": days, "late": ["no"] * 31 + ["yes"] * 29})
    rows[::-1].to_csv(data := tmp_path / "late.csv", index=False)
    words = ["fit", "change-point", str(data), "--target", "late", "--time", "day"]
    words += ["--family", "binomial", "--save", str(tmp_path / "late.json")]
    text = CliRunner().invoke(main, words).stdout
    assert "change[2024-02-01]" in text
    assert "47 less likely states" in text
    assert json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)["change"] == "2024-02-01"
    post = bz.load(tmp_path / "late.json")
    means = post.predict({"day": ["2023-01-01", None, "2025-01-01"]})["mean"]
    assert list(means) == pytest.approx([0.03, np.nan, 0.97], abs=0.01, nan_ok=True)
    assert figures.exhibits(post)[0].figure.axes[1].get_xlabel() == "day"
    with pytest.raises(bz.InputError, match="the fitted times are dates"):
        post.predict({"day": [3]})


@pytest.mark.parametrize("family", MODELS)
@pytest.mark.parametrize("value", [0, 1])
def test_a_constant_series_shows_no_change(family, value):
    post = bz.ChangePoint("y", family=family).fit({"y": [value] * 30})
    assert post.probability_of_no_change > 0.5
    assert "do not show" in post.conclusion()
    assert post.predict({"y": [0]})["mean"][0] == pytest.approx(value, abs=0.25)


def test_a_step_far_above_the_noise_keeps_the_noise():
    noise = np.random.default_rng(0).normal(size=200)
    post = bz.ChangePoint("y", family="normal").fit({"y": noise + 1e11 * (np.arange(200) >= 50)})
    assert post.change_times[51] == 1
    assert post.marginal("sigma2").mean() == pytest.approx(noise.var(), rel=0.03)


def test_a_few_splits_stand_in_for_many_in_predictions(monkeypatch):
    rows = pd.DataFrame({"t": range(900), "y": np.random.default_rng(0).normal(size=900)})
    post = bz.ChangePoint("y", "t", "normal").fit(rows)
    few = post.predict(rows[::150])
    monkeypatch.setattr(exact, "_MOST_COMPONENTS", 1_000)
    pd.testing.assert_frame_equal(few, post.predict(rows[::150]), atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("family", "make", "failed"),
    [
        ("poisson", lambda rng: rng.poisson(np.repeat([2, 12, 6], 40)), "one change"),
        ("poisson", lambda rng: rng.negative_binomial(2, 0.2, 120), "dispersion"),
        ("normal", lambda rng: rng.normal(size=124).cumsum(), "independence"),
        ("normal", lambda rng: rng.standard_t(1.5, 300), "tails"),
    ],
)
def test_a_series_that_the_model_does_not_suit_is_warned_of(family, make, failed):
    with pytest.warns(bz.DataWarning):
        post = bz.ChangePoint("y", family=family).fit({"y": make(np.random.default_rng(0))})
    assert failed in [check.name for check in post.fit_checks() if not check.passed]


@pytest.mark.parametrize(
    ("arguments", "rows", "message"),
    [
        ({}, {"t": [1, 1], "y": [1, 2]}, "two different times"),
        ({"family": "normal"}, {"t": [1], "y": [1]}, "two different times"),
        ({}, {"t": [1, 2], "y": [1.5, 2]}, "needs family=.normal"),
        ({"family": "binomial"}, {"t": [1, 2], "y": [0, 2]}, "without trials="),
        ({"family": "binomial"}, {"t": [1, 2], "y": ["yes", "maybe"]}, "'maybe'.*yes or no"),
        ({"exposure": "n"}, {"t": [1, 2], "y": [0, 2], "n": [1, 0]}, "exposure of 0"),
        ({"exposure": "n"}, {"t": [1, 2], "y": [0, 0], "n": [0, 0]}, "nothing to fit"),
        ({"trials": "n"}, {}, "needs family=.binomial"),
        ({"family": "gamma"}, {}, "'poisson', 'binomial', 'normal'"),
        ({"prior": {"a": 1, "b": 1}}, {}, "'shape', 'rate'"),
    ],
)
def test_bad_input(arguments, rows, message):
    with pytest.raises(bz.InputError, match=message):
        bz.ChangePoint("y", "t", **arguments).fit(rows)


@pytest.mark.parametrize(
    "times", [[202311, 202312, 202401, 202402], [202351, 202352, 202401, 202402]]
)
def test_a_new_year_is_no_long_wait_where_dates_are_packed_into_numbers(times):
    packed, plain = (
        bz.ChangePoint("y", "t").fit({"t": t, "y": [3, 5, 4, 6]}).chances for t in (times, range(4))
    )
    np.testing.assert_allclose(packed, plain, atol=0.05)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_default_prior_on_the_noise_of_two_rows_is_warned_of():
    with pytest.warns(bz.DataWarning, match="under 8 rows"):
        bz.ChangePoint("y", family="normal").fit({"y": [3, 4]})
