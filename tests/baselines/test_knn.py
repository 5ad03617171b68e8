import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_friedman1
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayeszoo import InputError
from bayeszoo.baselines import KNNClassifier, KNNRegressor
from bayeszoo.baselines.neighbours import Neighbours


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("p", "columns"), [(1, 4), (2, 4), (2, 30), (3.5, 4), (np.inf, 4)])
def test_predictions_are_scikit_learns_where_nothing_is_tied(p, columns, weights):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 80, columns)) * rng.uniform(1, 100, columns)
    labels, numbers = rng.choice(list("abc"), 80), rng.normal(size=80)
    settings = {"p": p, "weights": weights}
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(6, **settings)).fit(X, labels)
    ours = KNNClassifier(6, **settings).fit(X, labels)
    assert ours.predict_proba(new) == pytest.approx(peer.predict_proba(new))
    assert list(ours.predict(new)) == list(peer.predict(new))
    peer = make_pipeline(StandardScaler(), KNeighborsRegressor(6, **settings)).fit(X, numbers)
    ours = KNNRegressor(6, **settings).fit(X, numbers)
    assert ours.predict(new) == pytest.approx(peer.predict(new))


@given(st.integers(0, 999), st.integers(1, 30), st.sampled_from([0.5, 1, 2, 40, np.inf]))
def test_rows_as_far_as_the_kth_share_the_remaining_votes(seed, k, p):
    rng = np.random.default_rng(seed)
    columns = rng.choice([1, 2, 20] if p <= 2 else [1])
    X, new = rng.integers(3, size=(2, 30, columns))
    y = rng.normal(size=30)
    expected = []
    for distances in cdist(new, X, "minkowski", p=p).round(9):
        kth = np.sort(distances)[k - 1]
        inside, tied = y[distances < kth], y[distances == kth]
        expected.append((inside.sum() + (k - len(inside)) * tied.mean()) / k)
    # In tenths, equal distances differ by rounding.
    ours = KNNRegressor(k, p=p, standardize=False).fit(X / 10 + 5, y)
    assert ours.predict(new / 10 + 5) == pytest.approx(expected)


def test_a_huge_power_does_not_overflow():
    model = KNNRegressor(1, p=2000, standardize=False).fit([[0, 0], [90, 90]], [1, 2])
    assert list(model.predict([[30, 30], [60, 60]])) == [1, 2]


def test_a_tied_vote_goes_to_the_first_class_and_zero_distances_decide_alone():
    assert KNNClassifier(2).fit([[0], [2]], ["b", "a"]).predict([[0.1]]) == ["a"]
    model = KNNRegressor(4, weights="distance").fit([[0], [0], [1], [2]], [1, 3, 50, 70])
    assert model.predict([[0]]) == [2]


def test_a_constant_column_changes_nothing():
    X, y = make_friedman1(60, random_state=0)
    padded = np.column_stack([X, np.full(60, 0.1)])
    padded[50:, -1] = 1e9
    model = KNNRegressor(weights="distance")
    expected = model.fit(X[:40], y[:40]).predict(X[40:])
    assert model.fit(padded[:40], y[:40]).predict(padded[40:]) == pytest.approx(expected)


@pytest.mark.parametrize("cv", [4, PredefinedSplit(np.arange(178) % 2 - 1)])
@pytest.mark.parametrize("labels", [True, False])
def test_the_choice_of_k_is_grid_searchs(cv, labels):
    X, y = load_wine(return_X_y=True) if labels else make_friedman1(178, random_state=0)
    ks = [1, 2, 4, 9, 25]
    peer = KNeighborsClassifier() if labels else KNeighborsRegressor()
    search = GridSearchCV(
        make_pipeline(StandardScaler(), peer),
        {f"{type(peer).__name__.lower()}__n_neighbors": ks},
        scoring="accuracy" if labels else "neg_mean_squared_error",
        cv=cv,
    ).fit(X, y)
    ours = (KNNClassifier if labels else KNNRegressor)(ks, cv=cv).fit(X, y)
    errors = labels - search.cv_results_["mean_test_score"]
    assert ours.validation_error_.to_numpy() == pytest.approx(errors)
    assert ours.k_ == ks[search.best_index_]
    assert ours.predict(X + 0.01) == pytest.approx(search.predict(X + 0.01))
    assert ours.errors(X, y)[1] == 0


def test_one_search_a_fold_serves_every_k(monkeypatch):
    searches, nearest = [], Neighbours.nearest
    monkeypatch.setattr(Neighbours, "nearest", lambda *args: searches.append(1) or nearest(*args))
    KNNRegressor(range(1, 31), cv=7).fit(*make_friedman1(100, random_state=0))
    assert len(searches) == 7


def test_one_neighbour_gets_260_of_the_462_vowels(reference_data):
    train, test = (pd.read_csv(reference_data / f"real/vowel_{x}.csv") for x in ("train", "test"))
    model = KNNClassifier(1, standardize=False).fit(train.drop(columns="y"), train.y)
    assert (model.predict(test.drop(columns="y")) == test.y).sum() == 260


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 13}, "k=13 is more than the number of training rows"),
        ({"k": [1, 9], "cv": 2}, "k=9 .* in a fold"),
        ({"k": [1, 2], "cv": 13}, r"more folds \(13\) than rows"),
        ({"k": [1, 2], "cv": 4}, "Class 'rare' has only 3 rows"),
        ({"k": [1, 2], "cv": []}, "at least one split"),
        ({"k": 0}, "k must be"),
        ({"k": 2.5}, "k must be"),
        ({"k": []}, "k is empty"),
        ({"p": 0}, "Minkowski"),
        ({"weights": "distanse"}, "Did you mean 'distance'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        KNNClassifier(**settings).fit(np.arange(12.0)[:, None], ["rare"] * 3 + ["common"] * 9)


@pytest.mark.parametrize(
    ("method", "column", "y", "message"),
    [
        (KNNRegressor, [1, np.nan], [1, 2], r"'b' has a missing value \(NaN\) at position 1"),
        (KNNRegressor, [1, -np.inf], [1, 2], "'b' has the value -inf at position 1"),
        (KNNRegressor, [1e200, 1], [1, 2], "'b' has the value 1e.200 at position 0"),
        (KNNRegressor, ["red", "blue"], [1, 2], "'red'. Encode categories"),
        (KNNRegressor, [1, 2], ["a", "b"], "needs numbers for y"),
        (KNNRegressor, [1, 2], [1, np.nan], "y has a missing value .* position 1"),
        (KNNClassifier, [1, 2], ["a", None], "y has a missing value .* position 1"),
    ],
)
def test_a_bad_value_is_placed(method, column, y, message):
    with pytest.raises(InputError, match=message):
        method(1).fit(pd.DataFrame({"a": [1, 2], "b": column}), y)
