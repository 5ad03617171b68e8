"""The classical methods, as scikit-learn estimators, and the zoo's models as such estimators."""

from .adapter import ZooEstimator
from .bias_and_variance import bias_variance
from .density import KernelDensity, KNNDensity
from .descent import GradientDescentRegressor
from .knn import KNNClassifier, KNNRegressor

__all__ = [
    "GradientDescentRegressor",
    "KNNClassifier",
    "KNNDensity",
    "KNNRegressor",
    "KernelDensity",
    "ZooEstimator",
    "bias_variance",
]
