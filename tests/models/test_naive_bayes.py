import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn.naive_bayes import CategoricalNB

import bayeszoo as bz
from bayeszoo.core.tables import table as tables

PRIOR = bz.NormalInverseGamma(2, 0.5, 1.5, 3)
TABLE = pd.DataFrame(
    {
        "y": list("aaaabbbbc"),
        "colour": ["red", "red", None, "blue", "blue", "blue", "green", None, "red"],
        "ripe": [True, False, True, None, False, False, None, True, None],
        "size": [1.2, None, 2.3, 0.4, 5.0, 4.1, None, None, None],
    }
)
MODEL = bz.NaiveBayes("y", alpha=0.7, prior=PRIOR)


def chances(posterior, table, **options):
    return posterior.predict(table, **options).drop(columns="label").to_numpy()


def evidence(table):
    """Of MODEL, from SciPy's compound distributions, on the cells that are present."""

    def in_order(column):
        counts = [(column == state).sum() for state in TABLE[column.name].dropna().unique()]
        if not sum(counts):
            return 0
        shares = np.full(len(counts), 1 / len(counts))
        orders = stats.multinomial.logpmf(counts, sum(counts), shares) - counts @ np.log(shares)
        return stats.dirichlet_multinomial.logpmf(counts, [0.7] * len(counts), sum(counts)) - orders

    total = in_order(table["y"])
    for _, rows in table.groupby("y"):
        total += in_order(rows["colour"]) + in_order(rows["ripe"])
        if len(sizes := rows["size"].dropna().astype(float)):
            shape = 3 / 1.5 * (np.eye(len(sizes)) + 1 / 0.5)
            total += stats.multivariate_t.logpdf(sizes, [2] * len(sizes), shape, df=3)
    return total


def test_mixed_features_with_missing_cells_against_scipy():
    posterior = MODEL.fit(TABLE)
    assert (posterior.rows, posterior.dropped_rows) == (9, 0)
    assert posterior.log_evidence == pytest.approx(evidence(TABLE), abs=1e-10)
    for row in (0, 2, 6):
        joint = [evidence(pd.concat([TABLE, TABLE.loc[[row]].assign(y=k)])) for k in "abc"]
        assert chances(posterior, TABLE)[row] == pytest.approx(softmax(joint), abs=1e-10)


def test_only_rows_with_no_label_are_left_out():
    with pytest.warns(bz.DataWarning, match="Left out 1 of 10 rows"):
        posterior = MODEL.fit(pd.concat([TABLE, TABLE.head(1).assign(y=None)]))
    assert posterior.log_evidence == pytest.approx(evidence(TABLE), abs=1e-10)


@given(st.integers(0, 1_000), st.floats(0.01, 10))
def test_categories_against_scikit_learn(seed, alpha):
    rng = np.random.default_rng(seed)
    features, labels = pd.DataFrame(rng.integers(3, size=(30, 4)), columns=list("abcd")), [0, 1, 1]
    states = dict.fromkeys(features, range(4))
    model = bz.NaiveBayes("y", states=states, alpha=alpha, class_alpha=1e-15)
    peer = CategoricalNB(alpha=alpha, min_categories=4).fit(features, labels * 10)
    posterior = model.fit(features.assign(y=labels * 10))
    assert chances(posterior, features + 1) == pytest.approx(peer.predict_proba(features + 1))


def test_house_votes_and_titanic_as_e1071_has_them(reference_data):
    real = reference_data / "real"
    known = json.loads((real / "r_reference.json").read_text())
    votes = pd.read_csv(real / "house_votes_84.csv")
    # R never smooths the class shares.
    posterior = bz.NaiveBayes("Class", class_alpha=1e-15).fit(real / "house_votes_84.csv")
    for laplace, plug_in in enumerate(("ml", None)):
        theirs = known[f"house_votes_naiveBayes_laplace{laplace}"]
        ours = posterior.predict(votes, plug_in=plug_in)
        np.testing.assert_allclose(ours["p_democrat"][:10], theirs["p_democrat_first10"], 1e-10)
        assert (ours["label"] == votes["Class"]).sum() == theirs["correct"]

    titanic, theirs = pd.read_csv(real / "titanic.csv"), known["titanic_naiveBayes_laplace0"]
    posterior, people = bz.NaiveBayes("survived").fit(titanic), pd.DataFrame(theirs["p_yes"])
    np.testing.assert_allclose(posterior.predict(people, plug_in="ml")["p_Yes"], people["p"], 1e-10)
    labels = posterior.predict(titanic, plug_in="ml")["label"]
    assert (labels == titanic["survived"]).sum() == theirs["correct"]


@pytest.mark.parametrize("by_dtype", [False, True])
def test_a_declared_state_that_was_never_seen_gets_its_prior_share(by_dtype):
    states = ["red", "pink", "green", "blue"]
    if by_dtype:
        posterior = MODEL.fit(TABLE.astype({"colour": pd.CategoricalDtype(states)}))
    else:
        posterior = bz.NaiveBayes("y", states={"colour": states}, alpha=0.7).fit(TABLE)
    means = posterior.summary()["mean"].filter(like="theta_colour[a")
    assert list(means.index) == [f"theta_colour[a, {state}]" for state in states]
    assert means.tolist() == pytest.approx(np.array([2.7, 0.7, 0.7, 1.7]) / 5.8)


def test_an_undeclared_state_is_missing_with_a_warning():
    model = bz.NaiveBayes("y", states={"colour": ["red", "blue"]}, prior=PRIOR)
    blanked = TABLE.replace({"colour": {"green": None}})
    with pytest.warns(bz.DataWarning, match="not declared for 'colour'"):
        posterior = model.fit(TABLE)
    assert posterior.log_evidence == model.fit(blanked).log_evidence
    with pytest.warns(bz.DataWarning, match="'colour' has 'green'"):
        assert chances(posterior, TABLE) == pytest.approx(chances(posterior, blanked))
    with pytest.warns(bz.DataWarning, match="not declared for 'colour'"):
        posterior.update(TABLE)


def test_many_features_do_not_underflow():
    """Each class's product of probabilities is near 1e-392."""
    names = [f"x{j}" for j in range(1_201)]
    table = pd.DataFrame([["on"] * 1_201, ["off"] * 1_201], columns=names)
    posterior = bz.NaiveBayes("y").fit(pd.concat([table, pd.Series(["a", "b"], name="y")], axis=1))
    new = pd.DataFrame([["on"] * 601 + ["off"] * 600], columns=names)
    assert chances(posterior, new)[0] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize("model", [MODEL, bz.NaiveBayes("y")])
def test_leave_one_out_equals_refitting_with_a_state_and_a_class_seen_once(model):
    posterior = model.fit(TABLE)
    refits = [
        posterior.model.fit(TABLE.drop(index=row)).log_predictive(TABLE.loc[[row]])[0]
        for row in TABLE.index
    ]
    assert posterior.loo(TABLE).elpd_i == pytest.approx(refits, abs=1e-10)


def test_update_takes_in_new_classes_and_states(tmp_path):
    MODEL.fit(TABLE.head(2)).save(tmp_path / "saved.json")
    updated = bz.load(tmp_path / "saved.json").update(TABLE.iloc[2:6]).update(TABLE.iloc[6:])
    pd.testing.assert_frame_equal(updated.summary(), MODEL.fit(TABLE).summary())


def test_columns_that_start_blank_are_judged_by_their_later_cells(monkeypatch):
    blank = pd.DataFrame({"y": ["a"] * 2_100}).reindex(columns=TABLE.columns).astype(object)
    table = pd.concat([blank, TABLE], ignore_index=True)
    expected = bz.NaiveBayes("y").fit(table).summary()
    monkeypatch.setattr(tables, "CHUNK_CELLS", 1)
    pd.testing.assert_frame_equal(bz.NaiveBayes("y").fit(table).summary(), expected)
    assert {"mu[a, size]", "theta_colour[a, red]"} <= set(expected.index)


def test_constant_and_empty_features_say_nothing():
    padded = TABLE.assign(planet="Earth", note=None)
    posterior = MODEL.fit(padded)
    assert chances(posterior, padded) == pytest.approx(chances(MODEL.fit(TABLE), TABLE))
    assert set(posterior.simulate(5, random_seed=0)["planet"]) == {"Earth"}


def test_an_id_column_is_warned_of_and_past_the_limit_refused():
    ids = pd.DataFrame({"id": [f"row {i}" for i in range(1_002)], "y": ["a", "b"] * 501})
    with pytest.warns(bz.DataWarning, match="No label repeats in 'id'"):
        bz.NaiveBayes("y").fit(ids.head(30))
    with pytest.raises(bz.InputError, match="'id' has more than 1,000"):
        bz.NaiveBayes("y").fit(ids)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpha": -1}, "alpha must be a positive"),
        ({"states": {"colour": "red"}}, "must be a list"),
        ({"states": {"colour": ["red", "red"]}}, "repeat"),
        ({"states": ["ripe"], "features": ["size"]}, "does not use"),
        ({"states": {"y": ["a", "b"]}}, "'y' has 'c'"),
        ({"prior": {"weight": PRIOR}}, "describes 'weight'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.NaiveBayes("y", **arguments).fit(TABLE)


def test_a_closed_form_that_fills_in_missing_cells_is_rejected():
    program, filled = MODEL.to_pymc(TABLE), TABLE.fillna({"colour": "red"})
    assert bz.verify(program, MODEL.fit(TABLE), checks=("identity",)).status == "pass"
    assert bz.verify(program, MODEL.fit(filled), checks=("identity",)).status == "fail"
