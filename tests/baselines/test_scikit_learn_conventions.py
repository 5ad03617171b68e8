import pytest
from sklearn.utils.estimator_checks import check_estimator

import bayeszoo as bz
from bayeszoo import baselines

ESTIMATORS = [
    baselines.KNNClassifier(),
    baselines.KNNRegressor(),
    baselines.KNNRegressor((1, 3), weights="distance", cv=2),
    baselines.KernelDensity(),
    baselines.KNNDensity(),
    baselines.GradientDescentRegressor(),
    baselines.GradientDescentRegressor(method="stochastic", schedule="decaying", max_iter=5),
    baselines.ZooEstimator(bz.LinearRegression("y ~ .")),
    baselines.ZooEstimator(bz.Ridge("y ~ .", 1)),
    baselines.ZooEstimator(bz.GaussianClassifier("y")),
    baselines.ZooEstimator(bz.NaiveBayes("y")),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: " ".join(repr(each).split()))
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_every_estimator_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 30
    assert {x["check_name"]: x["exception"] for x in results if x["status"] == "failed"} == {}
