import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from bayeszoo import InputError
from bayeszoo.baselines import KNNRegressor, bias_variance

X = np.random.default_rng(0).uniform(-2, 2, (30, 1))


def wave(X):
    return np.sin(2 * X[:, 0])


def test_k_neighbours_have_the_noise_variance_over_k():
    table = bias_variance(KNNRegressor(), X, wave, 0.5, vary={"k": [1, 10]}, random_seed=0)
    for k, row in table.iterrows():
        nearest = np.abs(X - X.T).argsort(axis=1)[:, :k]
        bias_squared = np.mean((wave(X)[nearest].mean(axis=1) - wave(X)) ** 2)
        assert abs(row.variance - 0.25 / k) < 4 * row.variance_se < 0.3 * row.variance
        assert abs(row.bias_squared - bias_squared) < 4 * row.bias_squared_se < 0.02
        assert row.total == pytest.approx(0.25 + row.bias_squared + row.variance)


def test_ridge_at_new_points_matches_its_smoother_matrix():
    new = np.linspace(-3, 3, 7)[:, None]
    smoother = new @ X.T / (X.T @ X + 5)
    ridge = Ridge(5, fit_intercept=False)
    row = bias_variance(ridge, X, wave, 2, X_test=new, random_seed=1).iloc[0]
    assert abs(row.variance - 4 * np.sum(smoother**2) / 7) < 4 * row.variance_se
    bias_squared = np.mean((smoother @ wave(X) - wave(new)) ** 2)
    assert abs(row.bias_squared - bias_squared) < 4 * row.bias_squared_se


def test_the_standard_error_of_a_variance_is_the_chi_squared_one():
    row = bias_variance(DummyRegressor(), X, wave, 1, simulations=800, random_seed=2).iloc[0]
    assert row.variance_se == pytest.approx(np.sqrt(2 / 799) / 30, rel=0.3)


def test_a_truth_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="one finite number for each of the 30 rows"):
        bias_variance(Ridge(), X, lambda X: [1, 2], 1)
