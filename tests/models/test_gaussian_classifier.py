import json

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

import bayeszoo as bz
from bayeszoo.core.laws.families.means import Means

SCALE = np.array([[2.0, 0.6, 0.1], [0.6, 1.0, -0.3], [0.1, -0.3, 1.5]])
JOINT = bz.NormalInverseWishart([0.5, -1, 2], 0.7, 4.5, SCALE)
BY_FEATURE = [bz.NormalInverseGamma(j - 1, 0.3 + j, 1.5 + j, 2 / (j + 1)) for j in range(3)]
PRIORS = {"shared": JOINT, "full": JOINT, "diagonal": BY_FEATURE}

every_covariance = pytest.mark.parametrize("covariance", PRIORS)


def sample(sizes=(7, 5, 2), seed=0):
    """As many classes as features, one of them with fewer rows than features."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(list("ABC")[: len(sizes)], sizes)
    values = rng.multivariate_normal(np.zeros(3), SCALE, len(labels))
    values += np.repeat(rng.normal(size=(len(sizes), 3)), sizes, axis=0)
    return pd.DataFrame(values, columns=list("uvw")).assign(y=labels)


def fitted(covariance, table):
    return bz.GaussianClassifier("y", None, covariance, PRIORS[covariance], alpha=1.5).fit(table)


def chances(posterior, table, **options):
    return posterior.predict(table, **options).drop(columns="label").to_numpy()


def matrix_t(values, labels, mean, kappa, df, scale):
    """The log density of all rows at once, in 50 digits, with no posterior on the way."""
    with mp.workdps(50):
        rows, size = values.shape
        among = mp.eye(rows) + mp.matrix(np.equal.outer(labels, labels).astype(int)) / kappa
        gaps = mp.matrix(values) - mp.matrix(np.broadcast_to(mean, values.shape))
        scale, df = mp.matrix(scale), mp.mpf(df)
        gammas = sum(
            mp.loggamma((df + rows - j) / 2) - mp.loggamma((df - j) / 2) for j in range(size)
        )
        return (
            gammas
            + (
                df * mp.log(mp.det(scale))
                - (df + rows) * mp.log(mp.det(scale + gaps.T * among**-1 * gaps))
                - size * mp.log(mp.det(among))
                - rows * size * mp.log(mp.pi)
            )
            / 2
        )


def evidence(model, table):
    """Of three classes. A one-dimensional inverse-Wishart is an inverse-gamma."""
    values, labels, prior = table[list("uvw")].to_numpy(), table["y"].to_numpy(str), model.prior
    total = sum(
        mp.log((model.alpha + np.sum(labels[:i] == label)) / (3 * model.alpha + i))
        for i, label in enumerate(labels)
    )
    everyone = [np.ones(len(labels), bool)]
    for own in everyone if model.covariance == "shared" else [labels == k for k in set(labels)]:
        if model.covariance != "diagonal":
            total += matrix_t(
                values[own], labels[own], prior.mean, prior.kappa, prior.df, prior.scale
            )
            continue
        for column, each in zip(values[own].T, prior, strict=True):
            arguments = each.mean, each.precision, 2 * each.shape, [[2 * each.scale]]
            total += matrix_t(column[:, None], labels[own], *arguments)
    return total


AWKWARD = {
    "plain": sample(),
    "collinear": sample().assign(w=lambda t: 2 * t["u"] - t["v"]),
    "constant": sample().assign(v=3.0, w=0.0),
    "constant in each class": sample().assign(v=lambda t: (t["y"] == "A") * 1.0),
    "a class of one row": sample((6, 4, 1)),
    "only classes of one row": sample((1, 1, 1)),
    "far from zero": sample().assign(u=lambda t: t["u"] + 1e11),
    "far apart": sample((6, 4, 1)).assign(u=lambda t: t["u"] + 1e5 * (t["y"] == "C")),
    "a gross outlier": sample().assign(u=lambda t: t["u"].mask(t.index == 3, 1e7)),
}


def test_the_small_case_that_other_libraries_got_wrong():
    table = {"u": [0, 1, 2, 3, 4, 3], "v": [0, 1, 2, 0, 1, 2], "y": list("AAABBB")}
    for prior in (
        bz.NormalInverseWishart(np.zeros(2), 1, 4, np.eye(2)),
        bz.NormalInverseWishart(0, 1, 4, np.eye(2)),
        bz.NormalInverseWishart([0, 0], 1, 4, 1),
    ):
        posterior = bz.GaussianClassifier("y", covariance="full", prior=prior).fit(table)
        predicted = posterior.predict({"u": [2], "v": [1]})
        assert predicted["p_A"][0] == pytest.approx(0.327377, abs=5e-7)


@every_covariance
def test_evidence_and_predictions_against_the_matrix_t(covariance):
    table, new = sample(), sample(seed=1).head(1)
    posterior = fitted(covariance, table)
    assert posterior.model.prior_kind == "fixed"
    assert posterior.log_evidence == pytest.approx(evidence(posterior.model, table), abs=1e-10)
    joint = [float(evidence(posterior.model, pd.concat([table, new.assign(y=k)]))) for k in "ABC"]
    assert chances(posterior, new)[0] == pytest.approx(softmax(joint), abs=1e-11)


@every_covariance
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_under_the_default_prior(covariance, case):
    table = AWKWARD[case]
    posterior = bz.GaussianClassifier("y", covariance=covariance).fit(table)
    assert posterior.log_evidence == pytest.approx(evidence(posterior.model, table), abs=1e-8)
    assert np.isfinite(posterior.summary()[["lower", "median", "upper"]]).all(axis=None)
    assert np.isfinite(posterior.simulate(20, random_seed=0)[list("uvw")]).all(axis=None)
    refits = [
        posterior.model.fit(table.drop(index=row)).log_predictive(table.loc[[row]])[0]
        for row in table.index
    ]
    assert posterior.loo(table).elpd_i == pytest.approx(refits, abs=1e-8)


@every_covariance
def test_the_density_is_prior_times_likelihood_over_evidence(covariance):
    table = sample()
    posterior = fitted(covariance, table)
    codes = table["y"].map("ABC".index).to_numpy()
    for pi, mu, Sigma in zip(*posterior.draw(3, np.random.default_rng(0)).values(), strict=True):
        joint = stats.dirichlet.logpdf(pi, [1.5] * 3) + np.log(pi[codes]).sum()
        if covariance == "diagonal":
            mean, kappa, shape, scale = np.array(
                [[each.mean, each.precision, each.shape, each.scale] for each in BY_FEATURE]
            ).T
            joint += stats.invgamma.logpdf(Sigma, shape, scale=scale).sum()
            matrices = [np.diag(each) for each in Sigma]
        else:
            mean, kappa, matrices = JOINT.mean, JOINT.kappa, np.broadcast_to(Sigma, (3, 3, 3))
            joint += sum(stats.invwishart.logpdf(S, 4.5, SCALE) for S in Sigma.reshape(-1, 3, 3))
        for k, S in enumerate(matrices):
            joint += stats.multivariate_normal.logpdf(mu[k], mean, S / kappa)
            joint += stats.multivariate_normal.logpdf(table.iloc[codes == k, :3], mu[k], S).sum()
        ours = posterior.logpdf({"pi": pi, "mu": mu, "Sigma": Sigma}) + posterior.log_evidence
        assert ours == pytest.approx(joint, abs=1e-9)


@every_covariance
def test_a_missing_feature_is_integrated_out(covariance):
    posterior = fitted(covariance, sample())
    angles = np.linspace(-np.pi / 2, np.pi / 2, 2001)[1:-1]
    line = pd.DataFrame({"u": 0.4, "v": np.tan(angles), "w": -1.0})
    joint = np.exp(posterior.log_joint(posterior.model.open(line).whole()))
    integrals = integrate.trapezoid(joint / np.cos(angles) ** 2, angles)
    new = pd.DataFrame({"u": [0.4, None, 1], "v": [None, None, 2], "w": [-1, None, 3]})
    predicted = chances(posterior, new)
    assert predicted[0] == pytest.approx(integrals / integrals.sum(), abs=1e-9)
    assert predicted[1] == pytest.approx(np.array([8.5, 6.5, 3.5]) / 18.5)
    assert predicted[2] == pytest.approx(chances(posterior, new.tail(1))[0])
    with pytest.warns(bz.DataWarning, match="no column 'v'"):
        assert chances(posterior, new.drop(columns="v"))[0] == pytest.approx(predicted[0])


@given(
    st.sampled_from(list(PRIORS)),
    st.sampled_from(list(AWKWARD)[:6]),
    st.floats(-30, 30),
    st.floats(-100, 100),
)
def test_a_change_of_unit_changes_no_probability(covariance, case, exponent, zero):
    def converted(table):
        return table.assign(v=(table["v"] + zero) * -(10.0**exponent), w=table["w"] * 7.3)

    model, table = bz.GaussianClassifier("y", covariance=covariance), AWKWARD[case]
    plain = chances(model.fit(table), table)
    assert chances(model.fit(converted(table)), converted(table)) == pytest.approx(plain, abs=1e-9)


@every_covariance
def test_update_takes_in_a_new_class(covariance):
    table = sample()
    first = bz.GaussianClassifier("y", covariance=covariance).fit(table[table["y"] != "A"])
    updated = first.update(table[table["y"] == "A"])
    assert list(updated.predict(table)) == ["label", "p_A", "p_B", "p_C"]
    assert updated.log_evidence == pytest.approx(evidence(first.model, table), abs=1e-9)
    pd.testing.assert_frame_equal(updated.summary(), first.model.fit(table).summary(), rtol=1e-9)


@pytest.mark.parametrize("covariance", ["shared", "full"])
def test_leave_one_out_refuses_rows_that_differ_only_in_their_pairing(covariance):
    table = sample()
    repaired = table.assign(u=table["u"].to_numpy()[[1, 0, *range(2, 14)]])
    with pytest.raises(bz.InputError, match="not the same"):
        fitted(covariance, table).loo(repaired)


def test_a_prior_with_a_mean_for_each_class():
    table, means = sample((4, 3)), np.array([[0.0, 1, 2], [5, 4, 3]])
    model = bz.GaussianClassifier("y", prior=bz.NormalInverseWishart(means, [1, 3], 5, SCALE))
    posterior = model.fit(table)
    sums = table.groupby("y").sum().to_numpy()
    assert posterior.distribution.mean == pytest.approx((sums + means * [[1], [3]]) / [[5], [6]])
    with pytest.raises(bz.InputError, match="a mean for each of 2 classes"):
        posterior.update(sample())


@every_covariance
def test_a_declared_class_with_no_rows_keeps_its_prior(covariance):
    table = sample((8, 6)).astype({"y": pd.CategoricalDtype(list("CBA"))})
    posterior = fitted(covariance, table)
    assert list(posterior.predict(table)) == ["label", "p_C", "p_B", "p_A"]
    assert posterior.log_evidence == pytest.approx(evidence(posterior.model, table), abs=1e-10)
    assert posterior.marginal("mu[C, w]").median() == (1 if covariance == "diagonal" else 2)
    assert (posterior.predict(table, plug_in="ml")["p_C"] == 0).all()
    refit = posterior.model.fit(table.iloc[1:]).log_predictive(table.head(1))
    assert posterior.loo(table).elpd_i[:1] == pytest.approx(refit, abs=1e-10)


@pytest.mark.parametrize("labels", [(False, True), (2, 10), ("None", "yes")])
def test_labels_keep_their_type(labels, tmp_path):
    table = sample((8, 6))
    table["y"] = table["y"].map(dict(zip("AB", labels, strict=True)))
    table.to_csv(tmp_path / "data.csv", index=False)
    bz.GaussianClassifier("y").fit(tmp_path / "data.csv").save(tmp_path / "saved.json")
    for posterior in (bz.GaussianClassifier("y").fit(table), bz.load(tmp_path / "saved.json")):
        predicted = posterior.update(table).predict(table)
        assert list(predicted.columns[1:]) == [f"p_{label}" for label in labels]
        for column in (predicted["label"], posterior.simulate(60, random_seed=0)["y"]):
            assert {(type(x), x) for x in column.tolist()} == {(type(x), x) for x in labels}


@pytest.mark.parametrize("sizes", [(9, 14), (9, 14, 6)])
def test_the_linear_rule_against_scikit_learn(sizes):
    table = sample(sizes)
    features, posterior = table[list("uvw")], bz.GaussianClassifier("y").fit(table)
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(features, table["y"])
    theirs = np.column_stack([peer.intercept_, peer.coef_])
    theirs = theirs if len(sizes) == 2 else theirs[1:] - theirs[0]
    assert posterior.weights("ml").to_numpy()[1:] == pytest.approx(theirs)
    for kind in ("map", "ml", "unbiased"):
        weights = posterior.weights(kind)
        odds = features @ weights[list("uvw")].T + weights["Intercept"]
        assert chances(posterior, table, plug_in=kind) == pytest.approx(softmax(odds, axis=1))


def test_the_diagonal_plug_in_against_scikit_learn():
    table = sample((9, 14, 6))
    peer = GaussianNB(var_smoothing=0).fit(table[list("uvw")], table["y"])
    ours = chances(fitted("diagonal", table), table, plug_in="ml")
    assert ours == pytest.approx(peer.predict_proba(table[list("uvw")]))


@pytest.mark.parametrize(("covariance", "method"), [("shared", "lda"), ("full", "qda")])
def test_the_figures_of_mass_in_r(reference_data, covariance, method):
    real = reference_data / "real"
    known = json.loads((real / "r_reference.json").read_text())
    iris = bz.GaussianClassifier("species", covariance=covariance).fit(real / "iris.csv")
    ours = chances(iris, real / "iris.csv", plug_in="unbiased")[[70, 83, 133]]
    theirs = known[f"iris_{method}"]["posterior_rows_71_84_134"]
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)

    vowels = bz.GaussianClassifier("y", covariance=covariance).fit(real / "vowel_train.csv")
    for part in ("train", "test"):
        table = pd.read_csv(real / f"vowel_{part}.csv")
        errors = (vowels.predict(table, plug_in="unbiased")["label"] != table["y"]).sum()
        assert errors == known[f"vowel_{method}"][f"{part}_errors"]


def test_off_diagonal_covariances_against_scipys_draws():
    posterior = fitted("shared", sample())
    summary, joint = posterior.summary(), posterior.distribution
    draws = stats.invwishart.rvs(joint.df, joint.scale, 20_000, random_state=0)[:, 0, 2]
    row = summary.loc["Sigma[u, w]"]
    assert row["mean"] == pytest.approx(draws.mean(), abs=5 * row["sd"] / np.sqrt(20_000))
    assert row["sd"] == pytest.approx(draws.std(), rel=0.06)
    below = [np.mean(draws < row[name]) for name in ("lower", "median", "upper")]
    assert (np.abs(np.subtract(below, [0.025, 0.5, 0.975])) < [0.008, 0.025, 0.008]).all()
    assert "Sigma[u, w]" in summary.attrs["quantiles_from_draws"]
    with pytest.raises(bz.InputError, match="SciPy has no distribution"):
        posterior.marginal("Sigma[u, w]")


@pytest.mark.parametrize(
    ("arguments", "table", "message"),
    [
        ({"covariance": "tied"}, sample(), "Unknown covariance 'tied'"),
        ({"alpha": 0}, sample(), "alpha must be a positive"),
        ({"features": ["u", "x"]}, sample(), "'x'"),
        ({"features": ["u", "y"]}, sample(), "named twice"),
        ({"features": ["u", "v"], "prior": JOINT}, sample(), "'u', 'v', but it has 3"),
        ({"prior": BY_FEATURE[0]}, sample(), "takes a NormalInverseWishart"),
        ({"prior": JOINT, "covariance": "diagonal"}, sample(), "take a NormalInverseGamma"),
        ({}, sample().assign(w="red"), "labels in 'w'"),
        ({}, sample().assign(w=np.inf), "'w' has an infinite value"),
        ({}, sample().assign(w=lambda t: t["w"] * 1e200), "too large to square"),
        ({}, sample()[["y"]], "no column but 'y'"),
    ],
)
def test_bad_input_names_its_cause(arguments, table, message):
    with pytest.raises(bz.InputError, match=message):
        bz.GaussianClassifier("y", **arguments).fit(table)


@every_covariance
def test_a_singular_plug_in_is_refused(covariance):
    with pytest.raises(bz.InputError, match="no 'ml' plug-in"):
        fitted(covariance, AWKWARD["constant"]).predict(sample(), plug_in="ml")


@every_covariance
def test_a_value_too_large_to_square_gets_no_prediction_and_a_warning(covariance):
    with pytest.warns(bz.DataWarning, match="No prediction for 1 of 2 rows.*index 1"):
        predicted = fitted(covariance, sample()).predict({"u": [0, 1e200], "v": 0, "w": 0})
    assert predicted["label"].isna().tolist() == [False, True]


@pytest.mark.parametrize("seed", [110, 10114])
def test_a_far_point_whose_covariance_is_singular_to_rounding_accuses_no_one(seed):
    table = sample()
    right = fitted("full", table)
    assert bz.verify(right.model.to_pymc(table), right, checks="identity", random_seed=seed)


@pytest.mark.parametrize("covariance", ["shared", "full"])
def test_a_closed_form_without_the_prior_mean_term_is_rejected(covariance, monkeypatch):
    """With as many classes as features and a fractional df, where PyMC is easy to misuse."""
    table = sample()
    right = fitted(covariance, table)
    program = right.model.to_pymc(table)
    assert {each.name for each in program.free_RVs} == {"pi", "mu", "Sigma"}
    assert bz.verify(program, right, checks=("identity",)).status == "pass"

    def slipped(prior, *statistics, update=Means.updated):
        return update(prior, *statistics)[0], 0

    monkeypatch.setattr(Means, "updated", slipped)
    assert bz.verify(program, fitted(covariance, table), checks=("identity",)).status == "fail"


def test_nuts_agrees_with_collinear_features_and_fewer_rows_than_features():
    model, table = bz.GaussianClassifier("y", covariance="full"), AWKWARD["collinear"]
    verdict = bz.verify(
        model.to_pymc(table), model.fit(table), false_alarm_rate=1e-6, random_seed=0
    )
    verdict.raise_for_status()


@pytest.mark.parametrize(
    ("table", "pictures"),
    [
        (AWKWARD["collinear"], 2),
        (AWKWARD["only classes of one row"], 2),
        (AWKWARD["constant"], 1),
        (sample((5,)), 2),
    ],
)
def test_awkward_tables_have_their_pictures(table, pictures):
    posterior = bz.GaussianClassifier("y", covariance="full").fit(table)
    exhibits = posterior.model.part("figures").exhibits(posterior)
    assert len(exhibits) == pictures
    for line in (line for each in exhibits for axes in each.figure.axes for line in axes.lines):
        assert np.isfinite(line.get_xydata()).all()


def test_the_product_that_huge_classes_need_gives_the_same_chances(monkeypatch):
    posterior = bz.GaussianClassifier("y", covariance="diagonal").fit(sample())
    expected = posterior.predict(sample())
    monkeypatch.setattr("bayeszoo.models.gaussian_classifier.diagonal._HIGH_POWER", 0)
    pd.testing.assert_frame_equal(posterior.predict(sample()), expected, rtol=1e-12)
