import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import bayeszoo as bz
from bayeszoo.baselines.comparison.differences import Difference, calibration_error
from bayeszoo.baselines.comparison.hedged_knn import HedgedKNNClassifier
from bayeszoo.core.exhibits.datasets import iris

FIXED = bz.NormalInverseGamma(0, 1, 2, 2)


@pytest.fixture
def line():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 2)), columns=["x", "noise"])
    return table.assign(y=10 + 2 * table.x + rng.normal(size=120), group=["a", "b", "c"] * 40)


@pytest.fixture
def votes():
    rng = np.random.default_rng(1)
    party = rng.random(200) < 0.5
    columns = {"party": party, "a": party ^ (rng.random(200) < 0.1), "b": rng.random(200) < 0.5}
    return pd.DataFrame({name: np.where(x, "yes", "no") for name, x in columns.items()})


def regressions(*formulas, **arguments):
    return {formula: bz.LinearRegression(formula, **arguments) for formula in formulas}


def test_leave_one_out_ranks_with_paired_errors_and_declines_a_close_call(line):
    models = regressions("y ~ 1", "y ~ x + noise", "y ~ x")
    result = bz.compare(models, line, baselines=False)
    loo = {name: model.fit(line).loo(line) for name, model in models.items()}
    best, second, last = sorted(loo, key=lambda name: -loo[name].elpd)
    assert list(result.table.index) == [best, second, "y ~ 1"]
    assert list(result.table.elpd_verdict) == ["best", "too small to call", "worse"]
    gaps = loo[last].elpd_i - loo[best].elpd_i
    expected = [loo[last].elpd, loo[last].se, gaps.sum(), gaps.std() * np.sqrt(120)]
    assert list(result.table.loc[last, "elpd_loo":"elpd_diff_se"]) == pytest.approx(expected)
    assert f"its lead over {second!r} is too small to call" in str(result)


def test_a_data_scaled_prior_is_settled_inside_each_fold(line):
    model = bz.LinearRegression("y ~ x + group")
    result = bz.compare({"m": model}, line, folds=3, level=0.8, baselines=False)
    for _, rows in result.held_out["m"].groupby("fold"):
        posterior, new = model.fit(line.drop(rows.index)), line.loc[rows.index]
        assert rows.log_score.to_numpy() == pytest.approx(posterior.log_predictive(new), rel=1e-10)
        predicted = posterior.predict(new, level=0.8)
        assert list(rows.covered) == list(new.y.between(predicted.lower, predicted.upper))
    with pytest.warns(bz.DataWarning, match="earlier fit"):
        bz.compare({"m": model.fit(line).model}, line, folds=3, baselines=False)


def test_a_regressor_meets_the_same_folds_as_the_zoo(line):
    models = {"ols": LinearRegression(), **regressions("y ~ x", prior="reference")}
    result = bz.compare(models, line, folds=4, baselines=False)
    splits = PredefinedSplit(result.held_out["y ~ x"].fold)
    predicted = cross_val_predict(LinearRegression(), line[["x"]], line.y, cv=splits)
    assert list(result.table.rmse) == pytest.approx(
        [root_mean_squared_error(line.y, predicted)] * 2
    )
    assert result.table.log_score.to_numpy() == pytest.approx(-stats.norm.entropy(), abs=0.15)
    assert "too small to call" in result.conclusions[-1]


def test_a_classifiers_scores_are_scikit_learns():
    table, logistic = iris(), LogisticRegression(max_iter=500)
    result = bz.compare({"a": logistic, "b": SVC()}, table, target="species", baselines=False)
    splits, X = PredefinedSplit(result.held_out["a"].fold), table.drop(columns="species")
    shares = cross_val_predict(logistic, X, table.species, cv=splits, method="predict_proba")
    assert result.table.log_score["a"] == pytest.approx(-log_loss(table.species, shares))
    labels = cross_val_predict(SVC(), X, table.species, cv=splits)
    assert result.table.accuracy["b"] == pytest.approx(accuracy_score(table.species, labels))
    assert np.isnan(result.table.log_score["b"])


def test_neighbours_are_as_doubtful_as_their_validation_errors_warrant():
    """One neighbour gives the truth a share of 0 or 1, so the best mixture is the hit rate."""
    X, y = make_classification(300, random_state=0)
    model = HedgedKNNClassifier([1], cv=5).fit(X, y)
    hits = 300 * (1 - model.validation_error_[1])
    assert model.predict_proba(X).max(axis=1) == pytest.approx(hits / 301, abs=1e-4)


def test_no_fit_of_an_estimator_sees_a_row_that_it_predicts(line):
    class Cheat(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.seen_ = dict(zip(X.x, y, strict=True))
            return self

        def predict(self, X):
            return np.array([self.seen_.get(x, 0) for x in X.x])

    result = bz.compare({"cheat": Cheat()}, line, target="y", baselines=False)
    assert result.table.rmse["cheat"] == pytest.approx(np.sqrt(np.mean(line.y**2)))
    assert result.table.coverage["cheat"] == 1


def test_the_baselines_win_where_the_model_is_wrong_and_follow_a_transformed_target(line):
    curved = line.assign(y=np.exp(np.sin(3 * line.x) + line.noise / 10))
    result = bz.compare(regressions("log(y) ~ x"), curved, folds=3)
    assert result.table.rmse["mean, no features"] == pytest.approx(np.log(curved.y).std(), rel=0.05)
    assert "is worse than the best baseline, 'k nearest neighbours'" in result.conclusions[-1]


def test_a_category_absent_from_a_training_fold_is_still_scored(line):
    line.loc[7, "group"] = "rare"
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["group"]))
    models = regressions("y ~ x + group") | {"own": make_pipeline(encoder, LinearRegression())}
    result = bz.compare(models | {"ridge": bz.Ridge("y ~ x + group", 1)}, line, folds=3)
    assert {len(rows) for rows in result.held_out.values()} == {120}
    assert np.isfinite(result.table.log_score).all()


def test_rows_that_an_improper_prior_needs_are_kept_in_training_and_counted(line):
    line.loc[[7, 50], "group"] = ["rare", "rarer"]
    with pytest.warns(bz.DataWarning) as caught:
        result = bz.compare(regressions("y ~ x + group", prior="reference"), line, folds=3)
    assert any("2 of 120 rows stay in every training fold" in str(x.message) for x in caught)
    for rows in result.held_out.values():
        assert set(line.index) - set(rows.index) == {7, 50}


def test_bayes_factors_are_ratios_of_the_evidence(line):
    table = line.assign(y=line.y - 10)
    result = bz.compare(regressions("y ~ x + noise", "y ~ x", prior=FIXED), table, baselines=False)

    def evidence(columns):
        X = np.column_stack([np.ones(120), table[columns]])
        return stats.multivariate_t(shape=np.eye(120) + X @ X.T, df=4).logpdf(table.y)

    factor = np.exp(evidence(["x", "noise"]) - evidence(["x"]))
    factors = result.bayes_factors()
    assert list(factors.bayes_factor) == pytest.approx([1, factor])
    assert factors.probability["y ~ x"] == pytest.approx(1 / (1 + factor))
    assert result.table.log_evidence["y ~ x"] == pytest.approx(evidence(["x"]))


@pytest.mark.parametrize(("prior", "reason"), [("reference", "improper"), (None, "data-dependent")])
def test_a_bayes_factor_needs_a_proper_prior_fixed_beforehand(line, prior, reason):
    models = regressions("y ~ 1", "y ~ x", prior=FIXED) | regressions("y ~ noise", prior=prior)
    result = bz.compare(models, line, folds=2, baselines=False)
    with pytest.raises(bz.InputError, match=f"'y ~ noise' has an? {reason} prior"):
        result.bayes_factors()
    assert np.isnan(result.table.log_evidence["y ~ noise"])
    assert list(result.bayes_factors("y ~ 1", "y ~ x").index) == ["y ~ x", "y ~ 1"]


def test_a_joint_evidence_is_never_set_against_a_conditional_one(votes):
    models = {"net": bz.BayesNet("party->a"), "shares": bz.BetaBinomial("party", by="a")}
    result = bz.compare(models, votes, baselines=False)
    assert result.table.accuracy.to_numpy() == pytest.approx(np.mean(votes.party == votes.a))
    assert result.table.log_evidence.isna().all()
    with pytest.raises(bz.InputError, match="evidences of different columns"):
        result.bayes_factors()


def test_networks_are_compared_on_whole_rows_only_if_they_cover_the_same_columns(votes):
    nets = {"right": bz.BayesNet("party->a,b"), "wrong": bz.BayesNet("party->b,a")}
    result = bz.compare(nets, votes)
    assert result.table.elpd_loo["right"] == pytest.approx(nets["right"].fit(votes).loo(votes).elpd)
    assert "'right' is clearly best" in result.conclusions[0]
    with pytest.raises(bz.InputError, match="Joint scores of different columns"):
        bz.compare(nets | {"small": bz.BayesNet("party->a")}, votes)


def test_missing_cells_are_counted_and_must_leave_the_same_rows(line):
    line.loc[[3, 4], "noise"] = np.nan
    with pytest.raises(bz.InputError, match=r"different rows: 2 have .* index 3"):
        bz.compare(regressions("y ~ x", "y ~ noise"), line)
    with pytest.warns(bz.DataWarning, match="Left out 2 of 120 rows"):
        assert bz.compare(regressions("y ~ noise"), line, baselines=False).rows == 118


def test_baselines_fill_the_cells_that_naive_bayes_can_do_without():
    table = iris()
    table.loc[::7, "sepal_width"] = np.nan
    result = bz.compare({"naive": bz.NaiveBayes("species")}, table, folds=3)
    assert result.rows == 150
    assert result.table.accuracy["k nearest neighbours"] > 0.9


@pytest.mark.parametrize(
    ("models", "arguments", "message"),
    [
        (lambda: regressions("y ~ x", "x ~ noise"), {}, "different targets"),
        (lambda: regressions("y ~ x", "log(y) ~ x"), {}, "different targets"),
        (lambda: regressions("y ~ x"), {"target": "x"}, "different targets"),
        (lambda: regressions("y ~ x") | {"c": SVC()}, {}, "'c' takes 'y' for classes"),
        (lambda: regressions("y ~ x"), {"features": ["y"]}, "cannot also be a feature"),
        (lambda: regressions("y ~ x"), {"folds": 121}, "more folds"),
        (lambda: regressions("y ~ x"), {"folds": 1}, "folds must be"),
        (lambda: {"c": SVC()}, {"target": "group", "folds": 41}, "only 40 rows, too rare"),
        (lambda: {"c": SVC()}, {}, "with target="),
        (lambda: {"c": SVC(C=-1)}, {"target": "group"}, "Model 'c'"),
        (lambda: {"c": "knn"}, {}, "not a zoo model"),
        (dict, {}, "by name"),
    ],
)
def test_what_cannot_be_compared_is_refused(line, models, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.compare(models(), line, **arguments)


def test_a_constant_target_leaves_the_baselines_nothing_to_predict(line):
    with pytest.raises(bz.InputError, match="one value only"):
        bz.compare({"a": LinearRegression()}, line.assign(y=1.0), target="y")


def test_a_difference_must_be_both_significant_and_large_enough():
    wobble = np.tile([1.0, -1.0], 50)
    assert Difference.between(wobble + 0.21, np.zeros(100)).is_clear
    assert not Difference.between(wobble + 0.19, np.zeros(100)).is_clear
    assert not Difference.between(wobble + 0.03, wobble).is_clear
    assert Difference.between(np.append(wobble, -np.inf), np.zeros(101)).is_clear


def test_the_calibration_error_weighs_each_bin_by_its_rows():
    outcomes = pd.DataFrame({"confidence": [1, 1, 1, 0.6], "correct": [True, True, False, True]})
    assert calibration_error(outcomes) == pytest.approx(3 / 4 * 1 / 3 + 1 / 4 * 0.4)


def test_names_stay_text_in_the_notebook_and_on_the_page(line, tmp_path):
    models = {"<script>$x^$": bz.LinearRegression("y ~ x"), "_日本": bz.Normal("y")}
    result = bz.compare(models, line, folds=2, baselines=False)
    bz.report(result, tmp_path / "page.html")
    for html in (result._repr_html_(), (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert "&lt;script&gt;$x^$" in html
        assert "<script>" not in html


@pytest.mark.parametrize(("covariance", "errors"), [("shared", 257), ("full", 244)])
def test_the_vowel_table(reference_data, covariance, errors):
    train, test = (pd.read_csv(reference_data / f"real/vowel_{x}.csv") for x in ("train", "test"))
    posterior = bz.GaussianClassifier("y", covariance=covariance).fit(train)
    plug_in = posterior.predict(test, plug_in="ml")
    assert (plug_in.label != test.y).sum() == errors
    of_truth = [plug_in.at[row, f"p_{label}"] for row, label in test.y.items()]
    assert posterior.log_predictive(test).mean() > np.log(of_truth).mean()
