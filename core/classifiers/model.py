"""A model of a label, and of features given the label."""

from abc import ABC
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

from ..errors import InputError, listing, require_positive, warn
from ..model import ScalingModel
from ..options import comma_separated
from ..tables.chunk import Chunk
from ..tables.header import Header
from ..tables.levels import Levels
from ..types import Array


class Classifier(ScalingModel, ABC):
    target: str
    features: Any
    alpha: float
    first_levels: tuple[Levels, ...]
    """The classes, and any features' states, at the first fit: part of the resolved prior."""

    prediction_options: ClassVar[Mapping[str, str]] = {
        "plug_in": "For a classifier, predict from a point estimate: map, ml or unbiased."
    }

    def __post_init__(self) -> None:
        require_positive("alpha", self.alpha)
        names = self.features
        if names is None:
            return
        if not isinstance(names, Iterable):
            raise InputError(f"features must be a list of column names, not {names!r}.")
        names = comma_separated(names) if isinstance(names, str) else tuple(map(str, names))
        if not names:
            raise InputError("features is empty. Name a column, or leave it out to use them all.")
        object.__setattr__(self, "features", names)

    @property
    def columns(self) -> list[str]:
        return [self.target, *(self.features or ())]

    @property
    def predicts_labels(self) -> bool:
        return True

    def with_prior_strength(self, factor: float) -> Self:
        if isinstance(self.prior, tuple):
            prior = tuple(each.strengthened(factor) for each in self.prior)
        else:
            prior = self.prior and self.prior.strengthened(factor)
        return replace(self, alpha=self.alpha * factor, prior=prior)  # type: ignore[type-var]

    def labels(self, chunk: Chunk, name: str) -> tuple[Levels, Array]:
        """As `Chunk.labels`, but a refit on fewer rows keeps the levels of the first fit."""
        found, codes = chunk.labels(name)
        levels = self._first_levels.get(name, found).union(found)
        return levels, codes if levels == found else chunk.codes(levels)

    @cached_property
    def _first_levels(self) -> dict[str, Levels]:
        return {levels.column: levels for levels in self.first_levels}

    def features_in(self, header: Header) -> tuple[str, ...]:
        """The features that were named, or else every column but the target."""
        features: tuple[str, ...] = self.features or header.other_than(self.target)
        if not features:
            raise InputError(f"There is no column but {self.target!r} in {header.source}.")
        taken: set[int] = set()
        for name in (self.target, *features):
            if header.position(name) in taken:
                raise InputError(f"Column {name!r} is named twice among the target and features.")
            taken.add(header.position(name))
        return features


def warn_of_measured_classes(classes: Levels) -> None:
    found = classes.names[classes.declared :]
    if any("." in name for name in found) and all(map(_is_number, found)):
        warn(
            f"Each of the {len(found):,} numbers in column {classes.column!r} is taken as a class "
            f"({listing(classes.labels, 4)}). To predict a measurement, use a regression."
        )


def _is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()
