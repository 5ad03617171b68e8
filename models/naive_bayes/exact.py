"""A Dirichlet for each class and categorical feature, a normal model for each numeric one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from ...core.classifiers.features import Features, undetermined
from ...core.classifiers.posterior import ClassifierPosterior
from ...core.laws.families.conjugate import Factor
from ...core.laws.families.dirichlet import Dirichlet, pick
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array, Source
from ..gaussian_classifier.diagonal import IndependentGaussians
from .states import state_codes
from .statistics import ClassSummaries


class NaiveBayesPosterior(ClassifierPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        data, numeric = digest.statistics, model.numeric_features
        weights = Dirichlet(model.class_alpha or model.alpha, data.labels.sums)
        self.categories = Categories(model, data)
        gaussians: list[Features] = (
            [IndependentGaussians(numeric, model.prior, data.moments, "sigma2")] if numeric else []
        )
        super().__init__(model, digest, data.classes, weights, [*gaussians, self.categories])

    def update(self, table: Source) -> Self:
        updated = super().update(table)
        updated.statistics.warn_of_undeclared(since=self.statistics)
        return updated


class Categories:
    """Each table counts only the cells that are present: a missing one sums out to 1."""

    def __init__(self, model: Any, data: ClassSummaries) -> None:
        self.classes, self.class_counts = data.classes, data.labels.sums
        names = model.tables.values()
        self.states = {name: table.axes[1] for name, table in zip(names, data.tables, strict=True)}
        self.tables = {
            name: Dirichlet(model.alpha, table.sums)
            for name, table in model.uncertain_tables(data).items()
        }
        self.factors: Sequence[Factor] = [
            Factor.of_counts(
                f"theta_{name}",
                {"class": self.classes.names, f"state_{name}": self.states[name].names},
                table,
            )
            for name, table in self.tables.items()
        ]

    def estimate(self, kind: str) -> dict[str, Array]:
        return {f"theta_{name}": table.estimate(kind) for name, table in self.tables.items()}

    def log_predictive(self, chunk: Chunk) -> Array:
        return self._log_product(chunk, lambda table: table.mean)

    def log_plug_in(self, chunk: Chunk, kind: str) -> Array:
        for name, table in self.tables.items():
            for k in np.flatnonzero(np.isnan(table.estimate(kind)[:, 0]) & (self.class_counts > 0)):
                feature, label = self.states[name].column, self.classes.names[k]
                raise undetermined(kind, f"class {label!r} has no value of {feature!r}")
        return self._log_product(chunk, lambda table: table.estimate(kind))

    def log_left_out(self, chunk: Chunk, classes: Array) -> tuple[Array, Array]:
        """Leaving a row out takes one count from each table, in the row's own class alone."""
        densities, own = self.log_predictive(chunk), np.zeros(len(classes))
        for name, table in self.tables.items():
            own += _logs(table.mean_without_one)[classes, state_codes(chunk, self.states[name])]
        densities[classes, np.arange(len(classes))] = own
        return densities, np.ones(len(classes))

    def generate(
        self, points: Mapping[str, Array], classes: Array, rng: np.random.Generator
    ) -> dict[str, Array]:
        own, columns = (np.arange(len(classes)), classes), {}
        for name, states in self.states.items():
            if name in self.tables:
                columns[states.column] = states.take(pick(points[f"theta_{name}"][own], rng))
            else:
                columns[states.column] = np.full(len(classes), (*states.labels, None)[0])
        return columns

    def _log_product(self, chunk: Chunk, shares: Callable[[Dirichlet], Array]) -> Array:
        """A sum of logarithms, which no number of features can underflow."""
        total = np.zeros((len(chunk), len(self.classes)))
        for name, states in self.states.items():
            codes = state_codes(chunk, states)
            if name in self.tables:
                total += _logs(shares(self.tables[name])).T.take(codes, axis=0)
        return total.T


def _logs(shares: Array) -> Array:
    """With a last column of zeros, which is where the code -1 of a missing cell points."""
    return np.column_stack([np.log(shares), np.zeros(len(shares))])
