"""The closed forms against SciPy, mpmath and figures worked by hand."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import bayeszoo as bz
from bayeszoo.models.linear_regression.exact import KnownNoisePosterior, UnknownNoisePosterior

D = bz.NormalInverseGamma(mean=0, precision=1, shape=1, scale=1)
MEAN = np.array([0.5, -1.0, 2.0])
MATRIX = np.array([[2.0, 0.3, -0.4], [0.3, 1.0, 0.2], [-0.4, 0.2, 0.5]])
FULL = bz.NormalInverseGamma(MEAN, MATRIX, 2.5, 1.5)
MODELS = {
    "default": bz.LinearRegression("y ~ x + z"),
    "default, known noise": bz.LinearRegression("y ~ x + z", noise_sd=0.7),
    "default, no intercept": bz.LinearRegression("y ~ 0 + g + x"),
    "full": bz.LinearRegression("y ~ x + z", FULL),
    "normal": bz.LinearRegression("y ~ x + z", stats.multivariate_normal(MEAN, MATRIX), 0.7),
    "reference": bz.LinearRegression("y ~ x * g", "reference"),
    "reference, known noise": bz.LinearRegression("y ~ x - 1", "reference", 0.7),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def simulated(rows=24, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(3, 1, rows), "z": rng.normal(size=rows)})
    table["g"] = np.resize(["a", "b", "c"], rows)
    return table.assign(y=rng.normal(1 + 2 * table.x - table.z + (table.g == "b"), 0.7))


def design(table):
    return np.column_stack([np.ones(len(table)), table.x, table.z])


def test_three_values_under_a_unit_prior():
    post = bz.LinearRegression("y ~ 1", D).fit({"y": [1, 2, 3]})
    joint = post.distribution
    found = [joint.mean.item(), joint.precision.item(), joint.shape, joint.scale]
    assert found == pytest.approx([1.5, 4, 2.5, 3.5])
    assert post.estimate("map")["sigma2"] == pytest.approx(0.875)
    modes = post.findings()[0].table["sigma2"]
    assert modes[["joint mode (MAP)", "marginal mode"]].tolist() == pytest.approx([0.875, 1])
    expected = stats.t(5, 1.5, np.sqrt(1.75))
    row = post.predict({"y": [0]}).iloc[0].tolist()
    assert row == pytest.approx([1.5, np.sqrt(35 / 12), *expected.interval(0.95)])
    assert post.log_predictive({"y": [4]}) == pytest.approx(expected.logpdf([4]))


@pytest.mark.parametrize("offset", [1e9, -1e12, 1e15])
def test_a_large_offset_costs_no_digits(offset):
    model = bz.LinearRegression("y ~ 1", bz.NormalInverseGamma(offset + 2, 1, 1, 1))
    at_once = model.fit({"y": offset + np.array([1, 2, 3])})
    in_turn = model.fit({"y": [offset + 1]}).update({"y": [offset + 2]}).update({"y": [offset + 3]})
    assert [at_once.scale, in_turn.scale] == pytest.approx([2, 2], rel=1e-13)


def test_columns_shaped_as_matrices_do_not_broadcast():
    column = np.array([[1.0], [2.0], [3.0]])
    model = bz.LinearRegression("y ~ x - 1", stats.multivariate_normal([0], [[1]]), noise_sd=1)
    slope = model.fit({"x": column, "y": column}).marginal("w[x]")
    assert [slope.mean(), slope.var()] == pytest.approx([14 / 15, 1 / 15])


def test_known_noise_is_a_conditioned_joint_normal():
    table = simulated()
    X, post = design(table), MODELS["normal"].fit(table)
    covariance = X @ MATRIX @ X.T + 0.49 * np.eye(len(X))
    gain = np.linalg.solve(covariance, X @ MATRIX).T
    assert post.distribution.mean == pytest.approx(MEAN + gain @ (table.y - X @ MEAN))
    assert post.distribution.cov == pytest.approx(MATRIX - gain @ X @ MATRIX)
    evidence = stats.multivariate_normal(X @ MEAN, covariance).logpdf(table.y)
    assert post.log_evidence == pytest.approx(evidence, rel=1e-11)


@given(st.integers(1, 12), st.integers(0, 1_000))
def test_the_evidence_under_unknown_noise_is_a_multivariate_t(rows, seed):
    table = simulated(rows, seed)
    X = design(table)
    shape = 1.5 / 2.5 * (np.eye(rows) + X @ np.linalg.solve(MATRIX, X.T))
    evidence = stats.multivariate_t(X @ MEAN, shape, df=5).logpdf(table.y)
    assert MODELS["full"].fit(table).log_evidence == pytest.approx(evidence, rel=1e-10)


def test_the_reference_prior_reproduces_least_squares_and_its_intervals():
    table, new = simulated(), simulated(5, seed=1)
    post = bz.LinearRegression("y ~ x", "reference").fit(table)
    peer, df = stats.linregress(table.x, table.y), len(table) - 2
    expected = stats.t.interval(
        0.9, df, [peer.intercept, peer.slope], [peer.intercept_stderr, peer.stderr]
    )
    ours = post.summary(0.9)[["lower", "upper"]].to_numpy()[:2].T
    assert ours == pytest.approx(np.array(expected))
    squares = np.sum((table.y - peer.intercept - peer.slope * table.x) ** 2)
    of_mean = squares / df / len(table) + (peer.stderr * (new.x - table.x.mean())) ** 2
    for kind, variance in (("mean", of_mean), ("observation", of_mean + squares / df)):
        expected = stats.t.interval(0.95, df, peer.intercept + peer.slope * new.x, variance**0.5)
        ours = post.predict(new, kind=kind)[["lower", "upper"]].to_numpy().T
        assert ours == pytest.approx(np.array(expected))
    assert post.estimate("ml")["sigma2"] == pytest.approx(squares / len(table))
    assert post.log_evidence is None


@every_model
def test_leave_one_out_equals_refitting_even_with_a_wild_row(model):
    table = simulated(15)
    table.loc[3, "y"] += 1e6
    table.loc[7, "x"] *= 1e5
    post = model.fit(table)
    refits = [
        post.model.fit(table.drop(index=row)).log_predictive(table.loc[[row]]).item()
        for row in table.index
    ]
    assert post.loo(table).elpd_i == pytest.approx(refits, rel=1e-8, abs=1e-8)


def test_a_row_that_nothing_else_predicts_is_named():
    table = simulated().assign(g=["a"] * 23 + ["b"])
    with pytest.warns(bz.DataWarning, match="index 23"):
        scores = bz.LinearRegression("y ~ g", "reference").fit(table).loo(table).elpd_i
    assert np.isfinite(scores).tolist() == [True] * 23 + [False]


@pytest.mark.parametrize("formula", ["y ~ x * g + z", "y ~ x + I(x**2)", "y ~ 0 + g + x"])
@given(st.floats(-6, 6), st.floats(-6, 6), st.floats(-100, 100))
def test_units_and_zeros_change_nothing_under_the_default_prior(formula, x_power, y_power, zero):
    table, x_unit, y_unit = simulated(), 10**x_power, 10**y_power
    changed = table.assign(x=(table.x + zero) * x_unit, y=(table.y - zero) * y_unit)
    before, after = (bz.LinearRegression(formula).fit(t).predict(t) for t in (table, changed))
    assert (after["lower"] / y_unit + zero).tolist() == pytest.approx(before["lower"], abs=1e-7)


@pytest.mark.parametrize(("wobble", "noise"), [(1, 1), (1, 1e-7), (1e-6, 1)])
def test_a_long_table_keeps_its_digits_on_either_path(wobble, noise):
    """A benign design, a nearly exact fit and nearly collinear columns."""
    rng = np.random.default_rng(0)
    x, other, errors = rng.normal(size=(3, 9_000))
    table = pd.DataFrame({"x": x + 1e3, "z": x + wobble * other})
    table["y"] = 1 + table.x - table.z + noise * errors
    with mpmath.workdps(60):
        columns = [list(map(mpmath.mpf, each)) for each in (*design(table).T, table.y)]
        gram = mpmath.matrix([[mpmath.fdot(a, b) for b in columns] for a in columns])
        weights = mpmath.lu_solve(gram[:3, :3], gram[:3, 3])
        residual = float(gram[3, 3] - (gram[3, :3] * weights)[0])
    post = bz.LinearRegression("y ~ x + z", "reference").fit(table)
    assert post.estimate()["w"] == pytest.approx([float(each) for each in weights], rel=1e-8)
    assert 2 * post.scale == pytest.approx(residual, rel=1e-8, abs=0)


def test_collinear_columns_work_under_a_proper_prior_and_are_named_without_one():
    table = simulated().eval("twice = 2 * x - 1")
    with pytest.raises(bz.InputError, match="columns 'Intercept', 'x', 'twice' are collinear"):
        bz.LinearRegression("y ~ x + z + twice", "reference").fit(table)
    post = bz.LinearRegression("y ~ x + z + twice").fit(table)
    expected = MODELS["default"].fit(table).predict(table)
    pd.testing.assert_frame_equal(post.predict(table), expected)
    assert np.isnan(post.estimate("ml")["w"]).tolist() == [True, True, False, True]


def test_an_exact_fit_says_so_until_noise_arrives():
    table, model = simulated(), bz.LinearRegression("y ~ x", "reference")
    exact = table.assign(y=0.1 + 0.3 * table.x)
    with pytest.warns(bz.DataWarning, match="noise is zero"):
        post = model.fit(exact)
    assert post.summary()["mean"].tolist() == pytest.approx([0.1, 0.3, 0])
    assert post.summary()["sd"].tolist() == [0, 0, 0]
    expected = model.fit(pd.concat([exact, table])).summary()
    pd.testing.assert_frame_equal(post.update(table).summary(), expected)


@pytest.mark.parametrize(
    ("column", "message"), [("y = 2 * x", "noise is zero"), ("z = 2 * x", "are collinear")]
)
def test_an_improper_posterior_is_never_handed_to_a_sampler(column, message):
    with pytest.raises(bz.InputError, match=message):
        bz.LinearRegression("y ~ x + z", "reference").to_pymc(simulated().eval(column))


def test_a_missing_predictor_gives_an_empty_prediction_in_its_place():
    post = MODELS["reference"].fit(simulated())
    predicted = post.predict({"x": [1, None, 2, 3], "g": ["a", "a", None, "b"]})
    assert predicted["mean"].isna().tolist() == [False, True, True, False]


def test_a_logged_response_is_simulated_on_its_own_scale():
    post = bz.LinearRegression("log(y) ~ x").fit(simulated().eval("y = exp(y)"))
    rows = post.simulate({"x": [3.0] * 2_000}, random_seed=0)
    predicted = post.predict({"x": [3.0]}).iloc[0]
    assert abs(np.log(rows.y).mean() - predicted["mean"]) < 5 * predicted["sd"] / np.sqrt(2_000)


@every_model
def test_the_pymc_model_has_the_same_density(model):
    table = simulated()
    assert bz.verify(model.to_pymc(table), model.fit(table), checks=("identity",)).status == "pass"


class PriorMeanTermMissing(UnknownNoisePosterior):
    def __init__(self, model, digest):
        super().__init__(model, digest)
        shift = self.solution.weights - MEAN
        self.scale -= shift @ MATRIX @ shift / 2


class VarianceForSd(KnownNoisePosterior):
    def __init__(self, model, digest):
        super().__init__(model, digest)
        self.sd **= 2


@pytest.mark.parametrize(
    ("name", "wrong"), [("full", PriorMeanTermMissing), ("normal", VarianceForSd)]
)
def test_a_wrong_closed_form_is_rejected(name, wrong):
    table = simulated()
    post = MODELS[name].fit(table)
    claim = wrong(post.model, post.digest)
    assert bz.verify(post.model.to_pymc(table), claim, checks=("identity",)).status == "fail"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prior": D, "noise_sd": 1}, "is for unknown noise"),
        ({"prior": stats.multivariate_normal([0, 0])}, "needs noise_sd"),
        ({"prior": FULL}, "describes 3 weights, but the formula has 2"),
        ({"prior": "flat"}, "not 'flat'"),
        ({"noise_sd": 0}, "positive"),
        (
            {"prior": stats.multivariate_normal([0, 0], np.ones((2, 2)), True), "noise_sd": 1},
            "not positive definite",
        ),
    ],
)
def test_a_bad_prior_is_refused(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.LinearRegression("y ~ x", **arguments).fit(simulated())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0], [[1, 2], [2, 1]], 1, 1), "not positive definite"),
        (([0, 0], [[1, 0.5], [0, 1]], 1, 1), "not symmetric"),
        (([0, 0], [1, 1, 1], 1, 1), "same number of weights"),
        ((0, -1, 1, 1), "precision must be positive"),
        ((0, 1, 0, 1), "shape must be a positive"),
        ((np.nan, 1, 1, 1), "mean must be finite"),
    ],
)
def test_a_bad_normal_inverse_gamma_is_refused(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.NormalInverseGamma(*arguments)


def test_the_normal_inverse_gamma_has_the_stated_parameterisation():
    w, sigma2 = np.array([0.1, 0.2, 0.3]), 0.8
    normal = stats.multivariate_normal(MEAN, sigma2 * np.linalg.inv(MATRIX))
    expected = normal.logpdf(w) + stats.invgamma.logpdf(sigma2, 2.5, scale=1.5)
    assert FULL.logpdf(w, sigma2) == pytest.approx(expected)
    assert FULL.logpdf(w, -1) == -np.inf
    marginal = integrate.quad(lambda variance: np.exp(D.logpdf(0.7, variance)), 0, np.inf)[0]
    assert marginal == pytest.approx(stats.t.pdf(0.7, 2))


@pytest.mark.parametrize(
    ("formula", "label"), [("y ~ z + x * g", "x"), ("y ~ g", "g"), ("y ~ `$x$`", r"\$x\$")]
)
def test_the_picture_follows_the_column_that_matters(formula, label):
    table = simulated(60).assign(**{"$x$": lambda rows: rows.x})
    figure = bz.LinearRegression(formula).fit(table).plot()
    assert figure.get_supxlabel() == label
    assert [axes.get_title() for axes in figure.axes[::3]] == ["the prior", "60 rows"]
