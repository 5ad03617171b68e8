"""A label from categorical and numeric features that are independent within each class."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...core.classifiers.model import Classifier, warn_of_measured_classes
from ...core.errors import require_positive
from ...core.model import PriorKind, Task
from ...core.options import comma_separated, option
from ...core.statistics.moments import Moments
from ...core.statistics.tally import Tally
from ...core.tables.chunk import Chunk
from ...core.tables.levels import Levels
from ...core.tables.table import Table
from ...core.types import Array, Coords, Rows
from ..gaussian_classifier import priors
from .exact import NaiveBayesPosterior
from .states import by_own_names, checked_states, numeric_among, parse_states, table_names
from .statistics import ClassSummaries


@dataclass(frozen=True)
class NaiveBayes(Classifier):
    """A class label from categorical and numeric features, taken as independent in each class.

    A column of numbers is Gaussian unless its states are declared. Missing feature cells are
    integrated out, in training and in prediction.
    """

    name = "naive-bayes"
    advice_on_gaps = (
        " If whether a row has a class depends on its features, that biases the classes' shares; "
        "bayes-net uses such rows too, where the features are categories."
    )

    target: str = option("Column of class labels.")
    features: Any = option(
        "Columns, separated by commas. By default, all others.", comma_separated, default=None
    )
    states: Any = option(
        'Columns to take as categories, separated by commas, or JSON: {"gears": [3, 4, 5]}.',
        parse_states,
        default=None,
    )
    alpha: float = option("Prior count of each state in each class.", float, default=1.0)
    class_alpha: float | None = option(
        "Prior count of each class. By default, alpha.", float, default=None
    )
    prior: Any = option(
        'For numeric features, JSON: {"mean": 0, "precision": 1, "shape": 1, "scale": 1}, or a '
        "list or an object of those by feature. By default it scales with the data.",
        priors.parse_prior,
        default=None,
    )
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)
    first_levels: tuple[Levels, ...] = field(default=(), kw_only=True, repr=False)
    numeric_features: tuple[str, ...] | None = field(default=None, kw_only=True, repr=False)
    """Settled at the first fit, so that a column never changes its kind."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.class_alpha is not None:
            require_positive("class_alpha", self.class_alpha)
        if self.states is not None:
            object.__setattr__(self, "states", checked_states(self.states))
        if self.prior is not None:
            object.__setattr__(self, "prior", priors.checked_feature_priors(self.prior))

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        features = (*task.numeric, *task.labelled)
        if not (task.has_classes and features):
            return {}
        return {cls.name: cls(task.target, features, states=task.labelled)}

    @property
    def required_columns(self) -> list[str]:
        return [self.target]

    @cached_property
    def tables(self) -> dict[str, str]:
        """Each categorical feature, with the ending of its variables' names."""
        numeric = set(self.numeric_features or ())
        features = [name for name in self.features if name not in numeric]
        return dict(zip(features, table_names(features), strict=True))

    @property
    def prior_kind(self) -> PriorKind:
        return "fixed" if self.numeric_features == () else super().prior_kind

    def describe_prior(self) -> str:
        parts = [f"pi ~ Dirichlet({self.class_alpha or self.alpha:g} a class)"]
        if self.tables:
            parts.append(f"theta ~ Dirichlet({self.alpha:g} a state), by class and feature")
        if self.numeric_features:
            parts.append(priors.describe_features(self.prior, "sigma2"))
        return "; ".join(parts)

    def with_prior_strength(self, factor: float) -> Self:
        class_alpha = self.class_alpha and self.class_alpha * factor
        return replace(super().with_prior_strength(factor), class_alpha=class_alpha)

    def prepare(self, table: Table) -> Self:
        if self.numeric_features is not None:
            return self
        features = self.features_in(table.header)
        states = by_own_names(self.states or {}, (self.target, *features), table)
        numeric = numeric_among([name for name in features if name not in states], table)
        prior = None if self.prior is None else priors.feature_priors(self.prior, numeric)
        return replace(
            self, features=features, states=states or None, prior=prior, numeric_features=numeric
        )

    def statistics(self, chunk: Chunk) -> ClassSummaries:
        declared = self._declared.get(self.target)
        classes, own = (
            (declared, chunk.codes(declared)) if declared else self.labels(chunk, self.target)
        )
        tables, undeclared = [], {}
        for name in self.tables:
            if name in self._declared:
                states = self._declared[name]
                codes = chunk.codes(states, unknown_as_missing=True)
                if strays := int(np.count_nonzero((codes < 0) & ~chunk.missing(name))):
                    undeclared[name] = strays
            else:
                states, codes = self.labels(chunk, name)
            present: Array | slice = codes >= 0 if codes.min(initial=0) < 0 else slice(None)
            tables.append(Tally.of([(classes, own[present]), (states, codes[present])]))
        moments = Moments.of(classes, own, [chunk.numbers(n) for n in self.numeric_features or ()])
        return ClassSummaries(Tally.of([(classes, own)]), tuple(tables), moments, undeclared)

    def resolve(self, statistics: ClassSummaries) -> Self:
        statistics.warn_of_undeclared()
        model = self
        if not self.first_levels:
            warn_of_measured_classes(statistics.classes)
            statistics.warn_of_ids()
            states = (table.axes[1] for table in statistics.tables)
            model = replace(self, first_levels=(statistics.classes, *states))
        if self.prior is not None or not self.numeric_features:
            return model
        prior = priors.default_feature_priors(statistics.moments)
        return replace(model, prior=prior, prior_from_data=True)

    def coords(self, statistics: ClassSummaries) -> Coords:
        coords = {"class": statistics.classes.names}
        if self.numeric_features:
            coords["feature"] = list(self.numeric_features)
        for name, table in self.uncertain_tables(statistics).items():
            coords[f"state_{name}"] = table.axes[1].names
        return coords

    def uncertain_tables(self, statistics: ClassSummaries) -> dict[str, Tally]:
        """By the ending of their names. A feature with one state has nothing to estimate."""
        tables = zip(self.tables.values(), statistics.tables, strict=True)
        return {name: table for name, table in tables if len(table.axes[1]) > 1}

    def encode(self, chunk: Chunk, statistics: ClassSummaries) -> Rows:
        """A missing category is coded one past the last state, and a missing number as 0."""
        rows = {"labels": chunk.codes(statistics.classes)}
        if self.numeric_features:
            values = chunk.matrix(self.numeric_features)
            rows |= {"values": np.nan_to_num(values), "present": np.isfinite(values).astype(float)}
        for name, table in self.uncertain_tables(statistics).items():
            states = table.axes[1]
            rows[f"codes_{name}"] = chunk.codes(states, unknown_as_missing=True) % (len(states) + 1)
        return rows

    def posterior_type(self) -> type[NaiveBayesPosterior]:
        return NaiveBayesPosterior

    @cached_property
    def _declared(self) -> dict[str, Levels]:
        states = (self.states or {}).items()
        return {name: Levels.declare(name, labels) for name, labels in states if labels}
