"""Tables long enough to be summed and scored in several cache-sized blocks, against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

import bayeszoo as bz

ROWS, FEATURES = 40_000, ["u", "v", "w"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=(ROWS, 1))
    values = rng.normal(labels * [1, -1, 0.5], 1 + labels / 2)
    return pd.DataFrame(values, columns=FEATURES).assign(y=labels[:, 0])


def assert_plug_in(table, model, log_density):
    posterior = model.fit(table)
    classes = [rows[FEATURES] for _, rows in table.groupby("y")]
    joint = np.column_stack([np.log(len(rows)) + log_density(rows) for rows in classes])
    found = posterior.predict(table, plug_in="ml").iloc[:, -3:]
    np.testing.assert_allclose(found, softmax(joint, axis=1), rtol=1e-9)


def test_a_covariance_per_class(table):
    def log_density(rows):
        return stats.multivariate_normal(rows.mean(), rows.cov(ddof=0)).logpdf(table[FEATURES])

    assert_plug_in(table, bz.GaussianClassifier("y", covariance="full"), log_density)


def test_independent_features_with_missing_cells(table):
    missing = np.random.default_rng(1).random((ROWS, 2)) < 0.1
    table[["v", "w"]] = table[["v", "w"]].mask(missing)

    def log_density(rows):
        return np.nansum(stats.norm(rows.mean(), rows.std(ddof=0)).logpdf(table[FEATURES]), axis=1)

    assert_plug_in(table, bz.NaiveBayes("y"), log_density)
