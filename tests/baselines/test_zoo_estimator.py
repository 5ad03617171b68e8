import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayeszoo as bz
from bayeszoo.baselines import ZooEstimator
from bayeszoo.core.exhibits.datasets import penguins


def test_a_grid_search_over_the_ridge_penalty_is_scikit_learns_own():
    X, y = load_diabetes(return_X_y=True)
    penalties = [0.1, 30, 1000]
    pipeline = make_pipeline(StandardScaler(), ZooEstimator(bz.Ridge("y ~ .", 1)))
    ours = GridSearchCV(pipeline, {"zooestimator__model__penalty": penalties}, cv=3).fit(X, y)
    peer = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": penalties}, cv=3)
    expected = peer.fit(X, y).cv_results_["mean_test_score"]
    assert ours.cv_results_["mean_test_score"] == pytest.approx(expected)


def test_a_frame_keeps_its_names_labels_and_missing_cells():
    table = penguins("species", "island", "bill_length_mm")
    table.loc[::5, "bill_length_mm"] = np.nan
    X, y = table.drop(columns="species"), table.species
    model = bz.NaiveBayes("species", states={"species": ["Gentoo", "Adelie", "Chinstrap"]})
    fitted, direct = ZooEstimator(model).fit(X, y), model.fit(table).predict(X)
    assert fitted.predict_proba(X) == pytest.approx(direct[sorted(direct)[1:]].to_numpy())
    assert list(fitted.predict(X)) == list(direct.label)
    assert cross_val_score(fitted, X, y, scoring="neg_log_loss", cv=3).min() > -0.5


def test_a_polars_frame_is_read_as_a_pandas_one():
    table = penguins("body_mass_g", "species")
    X, y = table[["species"]], table.body_mass_g
    estimator = ZooEstimator(bz.LinearRegression("y ~ species", prior="reference"))
    predicted = estimator.fit(pl.from_pandas(X), y).predict(pl.from_pandas(X))
    assert predicted == pytest.approx(y.groupby(X.species).transform("mean").to_numpy())


def test_what_has_no_plain_response_or_no_prediction_is_refused():
    table = penguins("body_mass_g", "bill_length_mm")
    X, y = table[["bill_length_mm"]], table.body_mass_g
    with pytest.raises(bz.InputError, match="needs a model with a response"):
        ZooEstimator(bz.BayesNet("a->b")).fit(X, y)
    with pytest.raises(bz.InputError, match="plain column"):
        ZooEstimator(bz.LinearRegression("log(y) ~ .")).fit(X, y)
    fitted = ZooEstimator(bz.LinearRegression("y ~ bill_length_mm")).fit(X, y)
    with pytest.raises(bz.InputError, match="position 2 has a missing value"):
        fitted.predict(X.drop(index=2).reindex(X.index))
