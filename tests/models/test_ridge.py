"""Ridge against scikit-learn, PyMC's optimiser, quadrature and simulation."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.linear_model import RidgeCV

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.core.exhibits.plotting import style
from bayeszoo.models.ridge import four_ways

PENALTIES = np.logspace(-6, 5, 23)
either_intercept = pytest.mark.parametrize("penalize_intercept", [False, True])
pytestmark = pytest.mark.filterwarnings("ignore:By .* the best penalty is")


def simulated(rows=30, columns=4, seed=0):
    """Correlated columns, away from zero so that the intercept's prior matters."""
    rng = np.random.default_rng(seed)
    X = rng.normal(2, 1, (rows, columns)) + rng.normal(size=(rows, 1))
    y = rng.normal(3 + X @ rng.normal(size=columns), 2.5)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


@pytest.mark.parametrize(("formula", "slope"), [("y ~ x", 1 / 3), ("y ~ x - 1", 7 / 9)])
def test_three_points_by_hand(formula, slope):
    post = bz.Ridge(formula, penalty=4).fit({"x": [1, 2, 3], "y": [1, 2, 3]})
    assert post.marginal("w[x]").mean() == pytest.approx(slope)


@either_intercept
def test_four_ways_agree_along_the_path(penalize_intercept):
    model = bz.Ridge("y ~ .", 1, noise_sd=2.5, penalize_intercept=penalize_intercept)
    gaps = four_ways.disagreements(model, simulated(), [1e-4, 0.3, 20, 1e4])
    assert gaps.shape == (4, 3)
    assert gaps.to_numpy().max() < 1e-7


class NoiseVarianceDropped(bz.Ridge):
    """Takes the prior precision for the penalty."""

    def penalty_rows(self):
        root, mean = super().penalty_rows()
        return root / self.noise_sd, mean


def test_a_penalty_without_the_noise_variance_is_caught():
    table, wrong = simulated(), NoiseVarianceDropped("y ~ .", 20, noise_sd=2.5)
    program = bz.Ridge("y ~ .", 20, noise_sd=2.5).to_pymc(table)
    assert bz.verify(program, wrong.fit(table), checks=("identity",)).status == "fail"
    assert four_ways.disagreements(wrong, table, [20]).to_numpy().min() > 0.01


@either_intercept
def test_a_vanishing_penalty_gives_maximum_likelihood(penalize_intercept):
    table = simulated()
    post = bz.Ridge("y ~ .", 1e-10, penalize_intercept=penalize_intercept).fit(table)
    expected = np.linalg.lstsq(np.column_stack([np.ones(30), table.iloc[:, :-1]]), table.y)[0]
    assert post.estimate("map")["w"] == pytest.approx(expected, rel=1e-8)
    assert post.estimate("ml")["w"] == pytest.approx(expected, rel=1e-10)
    assert (post.log_evidence is None) != penalize_intercept


@given(st.integers(4, 25), st.integers(1, 30), st.booleans(), st.integers(0, 1_000))
def test_leave_one_out_agrees_with_ridgecv(rows, columns, intercept, seed):
    table, penalties = simulated(rows, columns, seed), PENALTIES[6:]
    peer = RidgeCV(penalties, fit_intercept=intercept, store_cv_results=True)
    peer.fit(table.iloc[:, :-1], table.y)
    choice = bz.choose_penalty(f"y ~ . + {int(intercept)}", table, penalties=penalties)
    assert choice.scores["loo_mse"].tolist() == pytest.approx(peer.cv_results_.mean(axis=0))
    assert choice.by_loo == peer.alpha_
    assert choice.weights.loc[choice.by_loo].tail(columns).tolist() == pytest.approx(peer.coef_)


@either_intercept
@pytest.mark.parametrize("kind", ["wide", "collinear", "mixed units", "lone label"])
def test_the_path_equals_refitting_on_awkward_designs(kind, penalize_intercept):
    table = {
        "wide": simulated(8, 20),
        "collinear": simulated(8, 2).eval("sum = x0 + x1").assign(constant=3.0),
        "mixed units": simulated(8, 3) * [1e-5, 1, 1e8, 1],
        "lone label": simulated(8, 1).assign(g=list("aaaabbbc")),
    }[kind]
    settings = {"penalize_intercept": penalize_intercept}
    choice = bz.choose_penalty("y ~ .", table, penalties=[1e-7, 1], **settings)
    for penalty, scores in choice.scores.iterrows():
        post = bz.Ridge("y ~ .", penalty, **settings).fit(table)
        refits = [post.model.fit(table.drop(index=row)) for row in table.index]
        predicted = [each.predict(table)["mean"][row] for row, each in enumerate(refits)]
        assert scores["loo_mse"] == pytest.approx(np.mean((table.y - predicted) ** 2))
        assert choice.weights.loc[penalty].tolist() == pytest.approx(post.estimate()["w"], abs=1e-6)


@either_intercept
def test_the_evidence_is_the_integral_over_the_noise(penalize_intercept):
    table, penalty, wide = simulated(8, 2), 3.0, 1e7
    X = table.iloc[:, :-1].to_numpy()
    intercept = 1 / penalty if penalize_intercept else 0

    def density(log_variance):
        # A very wide normal, with its height at zero divided out, stands in for the flat prior.
        covariance = np.exp(log_variance) * (np.eye(8) + X @ X.T / penalty + intercept)
        if penalize_intercept:
            return stats.multivariate_normal.pdf(table.y, cov=covariance)
        factor = stats.Covariance.from_cholesky(np.linalg.cholesky(covariance + wide))
        return stats.multivariate_normal(cov=factor).pdf(table.y) * np.sqrt(2 * np.pi * wide)

    expected = np.log(integrate.quad(density, -3, 12, epsabs=0, epsrel=1e-7)[0])
    choice = bz.choose_penalty(
        "y ~ .", table, penalties=[penalty], penalize_intercept=penalize_intercept
    )
    assert choice.scores["log_evidence"].item() == pytest.approx(expected, abs=1e-4)


def test_the_evidence_recovers_the_penalty_and_the_noise_that_made_the_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 200))
    table = pd.DataFrame(X).add_prefix("x").assign(y=rng.normal(X @ rng.normal(0, 0.5, 200), 3))
    model = bz.choose_penalty("y ~ .", table).model("evidence")
    assert model.penalty == pytest.approx(3**2 / 0.5**2, rel=0.6)
    assert model.noise_sd == pytest.approx(3, rel=0.13)


def test_the_default_path_reaches_the_best_penalty_of_a_precise_fit():
    x, noise = np.random.default_rng(0).normal(size=(2, 5_000))
    table = {"x": x, "y": 100 * x + noise}
    assert bz.choose_penalty("y ~ x", table).by_evidence == pytest.approx(1e-4, rel=0.2)
    assert bz.ridge_bias_variance("y ~ x", table).index[0] < 1e-4


def test_a_choice_at_the_end_of_the_path_is_pointed_out():
    with pytest.warns(bz.DataWarning, match="smallest one tried"):
        bz.choose_penalty("y ~ .", simulated(), penalties=[1e5, 1e6])


@either_intercept
@pytest.mark.parametrize("columns", [4, 30])
def test_bias_and_variance_agree_with_simulation(columns, penalize_intercept):
    parts = bz.ridge_bias_variance(
        "y ~ .",
        simulated(20, columns),
        weights=np.linspace(3, -1, columns + 1),
        noise_sd=2.5,
        penalties=[0.01, 3, 100, 1e4],
        penalize_intercept=penalize_intercept,
        simulations=10_000,
        random_seed=0,
    )
    for part in ("bias_squared", "variance"):
        assert ((parts[f"simulated_{part}"] - parts[part]).abs() < 5 * parts[f"{part}_se"]).all()
    assert (parts["variance_se"] < 0.03 * parts["variance"]).all()
    assert parts["total"].tolist() == pytest.approx(6.25 + parts.bias_squared + parts.variance)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: bz.Ridge("y ~ .", 0), "reference prior"),
        (lambda table: bz.Ridge("y ~ .", -1), "positive"),
        (lambda table: bz.choose_penalty("y ~ 1", table), "no weight to penalise"),
        (lambda table: bz.choose_penalty("y ~ x0", table.assign(x0=1)), "No penalised column"),
        (lambda table: bz.choose_penalty("y ~ .", table.assign(y=1)), "y is constant"),
        (lambda table: bz.choose_penalty("y ~ .", table.head(2)), "needs 3 rows"),
        (lambda table: bz.choose_penalty("y ~ .", table, penalties=[1, 0]), "positive"),
        (lambda table: bz.ridge_bias_variance("y ~ .", table.head(4)), "give noise_sd"),
        (lambda table: bz.ridge_bias_variance("y ~ .", table, weights=[1]), "for each of"),
        (lambda table: bz.ridge_bias_variance("y ~ .", table, simulations=10**7), "limit"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(bz.InputError, match=message):
        call(simulated())


def test_the_contours_are_centred_on_the_posterior_mode():
    post = bz.Ridge("y ~ .", 20, noise_sd=2.5).fit(simulated())
    axes = post.plot().axes[0]
    outline = next(line for line in axes.lines if line.get_label() == "posterior").get_xydata()
    expected = post.summary().loc[[axes.get_xlabel(), axes.get_ylabel()]]
    assert outline[:-1].mean(axis=0) == pytest.approx(expected["mean"], rel=1e-5)
    assert np.ptp(outline, axis=0) / 2 == pytest.approx(expected["sd"], rel=1e-3)


def test_the_study_of_the_four_ways_reports_agreement():
    study = next(each for each in bz.Ridge.studies() if each.slug == "map-equals-ridge")
    with style():
        assert study.exhibits()[0].caption.startswith("They agree to 1e-07")


@pytest.mark.parametrize("command", ["choose-penalty", "ridge-bias-variance"])
def test_the_commands_print_what_the_functions_return(command, tmp_path):
    table, data, page = simulated(), tmp_path / "data.csv", tmp_path / "page.html"
    table.to_csv(data, index=False)
    words = [command, str(data), "--formula", "y ~ .", "--penalties", "0.1,3,100"]
    printed = CliRunner().invoke(main, [*words, "--json", "--report", str(page)])
    if command == "choose-penalty":
        expected = bz.choose_penalty("y ~ .", table, penalties=[0.1, 3, 100]).scores
    else:
        expected = bz.ridge_bias_variance("y ~ .", table, penalties=[0.1, 3, 100])
    found = pd.DataFrame(json.loads(printed.stdout)["table"]).T
    assert found[expected.columns].to_numpy() == pytest.approx(expected.to_numpy())
    assert "<img" in page.read_text(encoding="utf-8")
    assert "penalty" in CliRunner().invoke(main, [command]).stdout
    assert CliRunner().invoke(main, [command, str(data)]).exit_code == 2
