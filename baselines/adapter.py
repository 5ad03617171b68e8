"""The zoo's regressions and classifiers as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..core.errors import InputError, require_choice
from ..core.fit_checks import without_fit_checks
from ..core.model import Model
from ..core.options import options_of
from ..core.tables.frames import as_frame
from ..core.tables.header import Header
from ..core.tables.levels import Levels
from ..core.types import Array
from .checks import checked


class ZooEstimator(BaseEstimator):
    """A zoo model as a classifier or a regressor, whichever it is.

    y fills the model's response column. A DataFrame keeps its column names, labels and missing
    cells; the columns of an array are called x0, x1 and so on. The model's arguments are
    parameters, such as `model__penalty`, and `posterior_` is the exact posterior.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    def fit(self, X: Any, y: Any) -> Self:
        response = getattr(self.model, "response", None)
        if response is None:
            raise InputError(
                "ZooEstimator needs a model with a response, such as LinearRegression('y ~ .') or "
                f"GaussianClassifier('y'), not {self.model!r}."
            )
        self.model.require("predict")
        if response not in Header(self.model.columns, "the model"):
            raise InputError(f"y stands for a plain column. Compute {response} before the fit.")
        frame = self._frame(X, reset=True)
        y = validate_data(self, y=y, reset=False) if y is None else column_or_1d(y, warn=True)
        if len(y) != len(frame):
            raise InputError(f"X has {len(frame):,} rows and y has {len(y):,}.")
        if self._classifies():
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            y = pd.Categorical.from_codes(codes, self.classes_)
        with without_fit_checks():
            self.posterior_ = self.model.fit(frame.assign(**{response: y}))
        return self

    def predict(self, X: Any) -> Array:
        """The most probable class, or the predictive mean."""
        if not self._classifies():
            return np.array(self._predictions(X)["mean"])
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    @available_if(lambda self: self._classifies())  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        probabilities = self._predictions(X).drop(columns="label")
        known = Levels.declare("y", [name.removeprefix("p_") for name in probabilities])
        return np.asarray(probabilities.to_numpy()[:, list(map(known.find, self.classes_))])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as for scikit-learn's own estimators."""
        metric = accuracy_score if self._classifies() else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        arguments = options_of(self.model) if deep and isinstance(self.model, Model) else []
        nested = {f"model__{field.name}": getattr(self.model, field.name) for field, _ in arguments}
        return {"model": self.model, **nested}

    def set_params(self, **params: Any) -> Self:
        self.model = params.pop("model", self.model)
        for name in params:
            require_choice("parameter", name, self.get_params())
        if params:
            changes = {name.removeprefix("model__"): value for name, value in params.items()}
            self.model = replace(self.model, **changes)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self._classifies():
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _classifies(self) -> bool:
        return isinstance(self.model, Model) and self.model.predicts_labels

    def _predictions(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        predictions = self.posterior_.predict(self._frame(X, reset=False))
        unknown = predictions.iloc[:, 0].isna().to_numpy()
        if unknown.any():
            raise InputError(
                f"The row at position {unknown.argmax()} has a missing value that this model "
                "needs. Drop such rows, or put an imputer before it in a Pipeline."
            )
        return predictions

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if hasattr(X, "columns"):
            X = as_frame(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(checked(self, X, reset=reset))
        numbered = [f"x{position}" for position in range(self.n_features_in_)]
        return X.set_axis(getattr(self, "feature_names_in_", numbered), axis=1)
