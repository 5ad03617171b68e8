import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge

from bayeszoo import InputError
from bayeszoo.baselines import GradientDescentRegressor


def noisy_plane(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal([100, 0], [20, 0.1], (rows, 2))
    return X, 7 + X @ [0.1, -20] + rng.normal(size=rows)


@pytest.mark.parametrize("schedule", ["constant", "decaying"])
@pytest.mark.parametrize("penalty", [0, 300])
def test_batch_descent_reaches_the_exact_solution_on_unscaled_data(penalty, schedule):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    exact = Ridge(penalty, solver="svd").fit(X, y)
    model = GradientDescentRegressor(penalty, schedule=schedule).fit(X, y)
    assert model.coef_ == pytest.approx(exact.coef_, rel=1e-6)
    assert model.intercept_ == pytest.approx(exact.intercept_, rel=1e-6)
    assert list(model.path_[-1]) == [model.intercept_, *model.coef_]
    assert list(model.path_steps_[[0, 1, -1]]) == [0, 1, model.n_iter_]


@given(st.integers(0, 999), st.integers(-8, 8))
def test_the_default_rate_never_raises_the_loss(seed, exponent):
    X, y = noisy_plane(20, seed)
    X = np.column_stack([X * 10.0**exponent, X[:, 0], np.full(20, 0.1)])
    model = GradientDescentRegressor().fit(X, y)
    losses = np.mean((model.path_[:, :1] + model.path_[:, 1:] @ X.T - y) ** 2, axis=1)
    assert np.all(np.diff(losses) <= 1e-9)
    plain = noisy_plane(20, seed)[0]
    assert model.predict(X) == pytest.approx(LinearRegression().fit(plain, y).predict(plain))


def test_an_unstandardized_step_is_the_textbooks():
    model = GradientDescentRegressor(rate=0.1, standardize=False, max_iter=1)
    with pytest.warns(ConvergenceWarning, match="not converged in 1 steps"):
        model.fit([[1], [3]], [2, 4])
    assert model.path_ == pytest.approx(np.array([[0, 0], [0.3, 0.7]]))


@pytest.mark.parametrize("penalty", [0, 2])
def test_a_constant_rate_wanders_and_a_decaying_one_settles(penalty):
    X, y = noisy_plane()
    exact = Ridge(penalty).fit(X, y).predict(X)

    def late_distance(schedule):
        model = GradientDescentRegressor(penalty, method="stochastic", schedule=schedule)
        late = model.fit(X, y).path_[-100:]
        return np.sqrt(np.mean((late[:, :1] + late[:, 1:] @ X.T - exact) ** 2))

    assert late_distance("constant") > 0.1
    assert late_distance("decaying") < 0.02


@pytest.mark.parametrize("size", [1, 250])
def test_partial_fit_learns_from_a_stream(size):
    X, y = noisy_plane(2000)
    model = GradientDescentRegressor(schedule="decaying")
    for start in range(0, 2000, size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    assert model.path_steps_[-1] == 2000
    assert model.coef_ == pytest.approx([0.1, -20], rel=0.15)


@pytest.mark.parametrize("method", ["batch", "stochastic"])
@pytest.mark.parametrize("rate", [2.5, 1e200])
def test_divergence_suggests_a_rate_that_works(method, rate):
    X, y = noisy_plane()
    model = GradientDescentRegressor(method=method, rate=rate, max_iter=20)
    with pytest.raises(InputError, match="diverges") as error:
        model.fit(X, y)
    suggested = float(re.search(r"rate of (\S+),", str(error.value))[1])
    assert model.set_params(rate=suggested).fit(X, y).score(X, y) > 0.7


def test_a_pass_that_diverges_leaves_the_weights_as_they_were():
    X, y = noisy_plane()
    model = GradientDescentRegressor().partial_fit(X, y)
    before = model.path_
    with pytest.raises(InputError, match="diverges"):
        model.set_params(rate=50).partial_fit(X, y)
    assert np.array_equal(model.path_, before)


@pytest.mark.parametrize("method", ["batch", "stochastic"])
def test_a_constant_column_gets_no_weight_at_all(method):
    X = np.column_stack([np.arange(21), np.full(21, 3.3)])
    fitted = GradientDescentRegressor(method=method, max_iter=5).fit(X, np.sin(X[:, 0]))
    assert fitted.coef_[1] == 0
