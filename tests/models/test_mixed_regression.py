"""Mixed regression against dense SciPy, lme4's published fits, `solve` and its own PyMC form."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import bayeszoo as bz
from bayeszoo.core.laws.special import student_cdf
from bayeszoo.models.mixed_regression import given
from bayeszoo.models.mixed_regression.examples import sleep_study

# Davies and Goldsmith (1972): grams of dyestuff in five preparations from each of six batches.
YIELDS = [
    [1545, 1440, 1440, 1520, 1580],
    [1540, 1555, 1490, 1560, 1495],
    [1595, 1550, 1605, 1510, 1560],
    [1445, 1440, 1595, 1465, 1545],
    [1595, 1630, 1515, 1635, 1625],
    [1520, 1455, 1450, 1480, 1445],
]
DYESTUFF = pd.DataFrame({"y": np.ravel(YIELDS), "g": np.repeat([*"ABCDEF"], 5)})
MEAN, PRECISION = np.array([0.3, -0.2]), np.array([[0.4, 0.1], [0.1, 0.7]])
STATED = {"prior": bz.NormalInverseGamma(MEAN, PRECISION, 2.5, 1.3), "sd_scale": 0.8}


def simulated(rows=40, groups=6, seed=0, slopes=0.5):
    rng = np.random.default_rng(seed)
    g, h = rng.integers(groups, size=rows), rng.integers(3, size=rows)
    x, u = rng.normal(1, 1, rows), rng.normal(size=(2, groups))
    y = 1 + x + u[0, g] + slopes * u[1, g] * x + rng.normal(0, 0.7, rows)
    table = pd.DataFrame({"y": y, "x": x, "g": g, "h": np.array([*"abc"])[h]})
    table.loc[0, "g"] = groups  # A group of one row.
    return table


def covariance(table, terms, cor):
    """Of y in sigmas², the plain way. A term is a column or 1, its groups, and its sd."""
    X = np.column_stack([np.ones(len(table)), table["x"]])
    total = np.eye(len(table)) + X @ np.linalg.solve(PRECISION, X.T)
    columns = [sd * np.ones(len(table)) * table.get(z, 1) for z, _, sd in terms]
    for at, (_, by, _) in enumerate(terms):
        keys = table.groupby(list(by)).ngroup().to_numpy()
        block = np.outer(columns[at], columns[at])
        if at == 1:
            block += cor * (np.outer(*columns[:2]) + np.outer(*columns[1::-1]))
        total += block * np.equal.outer(keys, keys)
    return X @ MEAN, total


@pytest.mark.parametrize(
    ("bars", "terms", "cor"),
    [
        ("(1 | g)", [(1, "g", 0.7)], 0),
        ("(0 + x | C(g))", [("x", "g", 0.7)], 0),
        ("(x | g)", [(1, "g", 0.7), ("x", "g", 1.9)], -0.6),
        ("(x || g)", [(1, "g", 0.7), ("x", "g", 1.9)], 0),
        ("(1 | g) + (0 + x | g)", [(1, "g", 1e3), ("x", "g", 1e-3)], 0),
        ("(1 | h/g)", [(1, "h", 0.7), (1, "hg", 1.9)], 0),
        ("(1 | g) + (1 | h)", [(1, "g", 0.7), (1, "h", 1.9)], 0),
        ("(1 + x | g) + (1 | h)", [(1, "g", 0.7), ("x", "g", 1.9), (1, "h", 0.2)], 0.4),
        ("(1 + x | h) + (1 | g:h)", [(1, "h", 0.7), ("x", "h", 1.9), (1, "gh", 0.2)], 0.4),
    ],
)
def test_the_marginal_likelihood_and_the_fit_are_the_dense_ones(bars, terms, cor):
    table = simulated()
    model = bz.MixedRegression(f"y ~ x + {bars}", **STATED).prepare(bz.read_table(table))
    law = model.posterior(model._settled_on(bz.read_table(table))[1])
    names = [each.variable.name for each in law.hyperparameters]
    point = dict(zip(names, np.array([*(sd for *_, sd in terms), cor])[:, None], strict=False))
    mean, total = covariance(table, terms, cor)
    expected = stats.multivariate_t(mean, total * 1.3 / 2.5, df=5).logpdf(table["y"])
    expected += sum(np.log(2 * stats.t.pdf(sd, 3, scale=0.8)) for *_, sd in terms)
    assert law.log_joint(point)[0] == pytest.approx(expected - np.log(2) * bool(cor), abs=1e-7)
    means, variances, _ = law.moments(law.cases, point)
    smoother = np.eye(len(table)) - np.linalg.inv(total)
    assert means[:, 0] == pytest.approx(mean + smoother @ (table["y"] - mean), abs=1e-7)
    assert variances[:, 0] == pytest.approx(np.diag(smoother), abs=1e-7)


def test_evidence_and_predictions_for_old_and_new_groups_equal_plain_quadrature():
    table = simulated(15, 3)

    def evidence(rows):
        def density(sd):
            mean, total = covariance(rows, [(1, "g", sd)], 0)
            likelihood = stats.multivariate_t(mean, total * 1.3 / 2.5, df=5).pdf(rows["y"])
            return likelihood * 2 * stats.t.pdf(sd, 3, scale=0.8)

        logs = np.linspace(-14, 6, 70)
        return np.log(integrate.trapezoid([density(x) * x for x in np.exp(logs)], logs))

    post = bz.MixedRegression("y ~ x + (1 | g)", **STATED).fit(table)
    new = pd.DataFrame({"y": [2.0, 2.0], "x": 0.5, "g": [1, 99]})
    before, after = evidence(table), [evidence(pd.concat([table, new[i : i + 1]])) for i in (0, 1)]
    assert post.log_evidence == pytest.approx(before, abs=1e-5)
    assert post.log_predictive(new) == pytest.approx(np.subtract(after, before), abs=1e-5)
    seen, unseen = post.predict(new)["sd"]
    assert seen < unseen


def test_the_sleep_study_agrees_with_lme4_and_needs_its_slopes():
    """Bates, Mächler, Bolker and Walker (2015), whose estimates are modes and not means."""
    summary = bz.MixedRegression("Reaction ~ Days + (Days | Subject)").fit(sleep_study()).summary()
    published = {"w[Intercept]": 251.41, "w[Days]": 10.47, "sigma": 25.59, "cor_Subject": 0.07}
    for label, value in (published | {"sd_Subject": 24.74, "sd_Subject_Days": 5.92}).items():
        assert abs(summary.loc[label, "median"] - value) < 0.33 * summary.loc[label, "sd"]
    assert summary.loc["w[Days]", ["lower", "upper"]].tolist() == pytest.approx([7, 14], abs=0.2)
    with pytest.warns(bz.DataWarning, match=r"\(1 \+ Days \| Subject\)"):
        bz.MixedRegression("Reaction ~ Days + (1 | Subject)").fit(sleep_study())


def test_solve_on_the_program_gives_the_same_summary():
    post = bz.MixedRegression("y ~ (1 | g)").fit(DYESTUFF)
    ours, truth = post.summary(), bz.solve(post.model.to_pymc(DYESTUFF))
    gaps = (ours - truth.summary().loc[ours.index]).div(ours["sd"], axis=0)
    assert gaps.abs().max().max() < 1e-3
    assert post.log_evidence == pytest.approx(truth.log_evidence, abs=1e-5)


def test_verify_passes_the_formula_and_fails_a_slip_in_it(monkeypatch):
    table = simulated()
    model = bz.MixedRegression("y ~ x + (1 | g) + (1 | h)", **STATED)
    program = model.to_pymc(table)
    assert bz.verify(program, model.fit(table), checks="identity", random_seed=0).status == "pass"
    monkeypatch.setattr(given.Given, "_log_volume", lambda self, effects: 0)
    assert bz.verify(program, model.fit(table), checks="identity", random_seed=0).status == "fail"


def test_it_is_calibrated_with_its_default_prior():
    model = bz.MixedRegression("y ~ (1 | g)")
    bz.calibrate(model, DYESTUFF, 20, sampler="exact", random_seed=0).raise_for_status()
    assert bz.calibrate(model, DYESTUFF, 2, random_seed=0).ranks.shape == (2, 10)


@pytest.mark.parametrize("units", [1e-9, 1e9])
def test_a_change_of_units_changes_nothing(units):
    table, model = simulated(), bz.MixedRegression("y ~ x + (x || g)")
    moved = table.assign(y=(table["y"] + 1e4) * units, x=table["x"] / units)
    ours, theirs = (model.fit(each).predict(each) for each in (table, moved))
    theirs = theirs / units - [1e4, 0, 1e4, 1e4]
    np.testing.assert_allclose(theirs, ours, atol=1e-4)


def test_a_slope_on_calendar_years_has_its_intercepts_in_the_middle():
    days = sleep_study()
    with pytest.warns(bz.DataWarning, match="at Days = 2004"):
        post = bz.MixedRegression("Reaction ~ Days + (Days | Subject)").fit(
            days.assign(Days=days["Days"] + 2000)
        )
    # lme4's covariance, moved to day 4, gives the intercept an sd of 35.4.
    assert post.marginal("sd_Subject").median() == pytest.approx(35.4, abs=3)
    assert post.marginal("w[Days]").interval(0.95) == pytest.approx([7, 14], abs=0.3)


def test_groups_far_apart_leave_the_noise_as_it_is():
    apart = DYESTUFF.assign(y=DYESTUFF["y"] + 1e6 * np.repeat([3, -1, 4, 1, -5, 9], 5))
    sigma = bz.MixedRegression("y ~ (1 | g)").fit(apart).summary().loc["sigma", "median"]
    assert sigma == pytest.approx(49.51, rel=0.03)


def test_a_row_that_moves_the_sds_is_left_out_by_a_refit():
    table = pd.concat([DYESTUFF, pd.DataFrame({"y": [9000], "g": "Z"})], ignore_index=True)
    post = bz.MixedRegression("y ~ (1 | g)").fit(table)
    expected = post.log_evidence - post.model.fit(DYESTUFF).log_evidence
    assert post.loo(table).elpd_i[-1] == pytest.approx(expected, abs=1e-5)


def test_a_saved_file_keeps_its_answer():
    loaded = bz.load(Path(__file__).parents[1] / "saved/numerical/mixed-regression.json")
    expected = bz.MixedRegression("y ~ (1 | g)").fit(DYESTUFF)
    assert loaded.log_evidence == pytest.approx(expected.log_evidence, abs=1e-5)


def test_names_dots_and_missing_cells():
    table = simulated().rename(columns={"g": "the / group"}).drop(columns="h")
    post = bz.MixedRegression("y ~ (1 | `the / group`) + .").fit(table)
    assert list(post.summary().index[:4]) == ["w[Intercept]", "w[x]", "sigma", "sd_the_group"]
    predicted = post.predict({"x": [0, None, 0], "the / group": [1, 1, None]}, kind="mean")
    assert predicted["mean"].isna().tolist() == [False, True, True]


def test_groups_of_one_row_each_get_an_answer_and_a_warning():
    table = simulated().assign(g=range(40))
    with pytest.warns(bz.DataWarning, match="has one row"):
        bz.MixedRegression("y ~ x + (1 | g)").fit(table)


def test_data_from_the_model_raise_no_warning():
    with warnings.catch_warnings(action="error"):
        for seed in range(5):
            bz.MixedRegression("y ~ x + (1 | g)").fit(simulated(200, 40, seed, slopes=0))


@pytest.mark.parametrize(
    ("formula", "change", "words"),
    [
        ("y ~ x", {}, "no term for groups"),
        ("y ~ x + 1 | g", {}, "Cannot read"),
        ("y ~ x * (1 | g)", {}, "Cannot read"),
        ("y ~ (1 | g + h)", {}, "crossed"),
        ("(1 | g)", {}, "formula|term"),
        ("y ~ (1 | g) + (x | g)", {}, "twice"),
        ("y ~ (x | g) + (x | h)", {}, "6 variance parameters.*limit is 4"),
        ("y ~ (1 | k)", {}, "'k'"),
        ("y ~ (1 | g)", {"g": "one"}, "one group"),
        ("y ~ (1 | g)", {"y": 0.0}, "no noise"),
        ("y ~ (1 | g)", {"y": lambda rows: rows["g"] * 1.5}, "no noise"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_reason(formula, change, words):
    with pytest.raises(bz.InputError, match=words):
        bz.MixedRegression(formula).fit(simulated().assign(**change))


@pytest.mark.parametrize("freedom", [3, 20, 200, 1e6])
def test_the_quick_student_cdf_is_scipys(freedom):
    t = np.append(np.linspace(-30, 30, 601), [-np.inf, np.inf])
    assert student_cdf(t, freedom) == pytest.approx(stats.t.cdf(t, freedom), abs=2e-11)


def test_a_logged_response_says_so_and_goes_back_to_its_own_scale():
    table = {"g": [*"abc"] * 3, "y": [1.0, 5, 9, 2, 4, 12, 1.5, 7, 8]}
    posterior, new = bz.MixedRegression("log(y) ~ (1 | g)").fit(table), {"g": ["a", "new"]}
    logs, original = posterior.predict(new), posterior.predict(new, scale="original")
    assert logs.columns.name == "log(y)"
    assert original["upper"].tolist() == pytest.approx(np.exp(logs["upper"]).tolist())
    assert original["median"][1] == pytest.approx(np.exp(np.log(table["y"]).mean()))


def test_colons_in_labels_do_not_give_two_groups_one_name():
    table = {"a": ["x:y", "x"] * 3, "b": ["z", "y:z"] * 3, "y": [1.0, 5, 2, 4, 1.5, 7]}
    assert bz.MixedRegression("y ~ (1 | a:b)").fit(table).summary().index.is_unique
