"""A user's table as the complete rows and the numbers that scikit-learn's estimators take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from ..core.errors import InputError, listing, warn
from ..core.limits import MAX_DESIGN_COLUMNS
from ..core.statistics.reduction import PREVIEW_ROWS, Gaps, refuse_tiny_columns
from ..core.tables.chunk import Chunk
from ..core.tables.levels import Levels
from ..core.tables.sources import open_table
from ..core.tables.table import FrameTable
from ..core.types import Array, Source
from .checks import require_folds

_MOST_NUMBERED_CLASSES = 20
_FEWEST_ROWS_A_CLASS = 10


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with features and perhaps a target, which is classified if it `has_classes`."""

    rows: Chunk
    features: Sequence[str]
    target: str | None = None
    has_classes: bool = False
    observed: Array | None = None
    """The values of a target that is not a column, such as log(y)."""

    @classmethod
    def read(
        cls,
        table: Source,
        target: str,
        features: Sequence[str] | None = None,
        task: str | None = None,
    ) -> Self:
        """The complete rows. `task` is "classification" or "regression", or else inferred."""
        rows = open_table(table).whole()
        features = features_of(rows, target, features)
        if not features:
            raise InputError(f"There is no column to predict {target!r} from.")
        rows = complete_rows(rows, [target, *features])
        return cls(rows, features, target, holds_classes(rows, target, task))

    @cached_property
    def levels(self) -> dict[str, Levels]:
        """The labels of each feature that is not numeric."""
        labelled = [name for name in self.features if not self.rows.is_numeric(name)]
        return {name: self.rows.labels(name)[0] for name in labelled}

    @cached_property
    def X(self) -> pd.DataFrame:  # noqa: N802
        return self.encode(self.rows)

    @cached_property
    def y(self) -> Array:
        """The target's numbers, or the positions of its labels among `classes`."""
        return self.encode_target(self.rows) if self.observed is None else self.observed

    @property
    def classes(self) -> Levels:
        return self.rows.labels(str(self.target))[0]

    @property
    def labels(self) -> Array | None:
        """Each row's class, if there are classes."""
        return self.classes.take(self.y) if self.has_classes else None

    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """Each row's fold, from a shuffle that gives every fold its share of each class."""
        require_folds(count, len(self.rows), self.labels)
        splitter = StratifiedKFold if self.has_classes else KFold
        shuffled = splitter(count, shuffle=True, random_state=rng.integers(2**32))
        folds = np.empty(len(self.rows), dtype=int)
        splits = shuffled.split(folds, self.y if self.has_classes else None)
        for fold, (_, held_out) in enumerate(splits):
            folds[held_out] = fold
        return folds

    def encode(self, rows: Chunk) -> pd.DataFrame:
        """Features as numbers, with a column of 0 and 1 for each label of a category."""
        width = len(self.features) + sum(len(levels) - 1 for levels in self.levels.values())
        if width > MAX_DESIGN_COLUMNS and self.levels:
            raise InputError(
                f"The categories {listing(self.levels)} expand the features to {width:,} columns, "
                f"and the limit is {MAX_DESIGN_COLUMNS:,}. Leave some out."
            )
        columns = {}
        for name in self.features:
            if name not in self.levels:
                columns[name] = rows.numbers(name)
                continue
            codes = rows.codes(self.levels[name])
            for code, label in enumerate(self.levels[name].names):
                columns[f"{name}[{label}]"] = (codes == code).astype(float)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))

    def encode_target(self, rows: Chunk) -> Array:
        return rows.codes(self.classes) if self.has_classes else rows.numbers(str(self.target))


def fewest_training_rows(fold_of_row: Array) -> int:
    """What the largest fold leaves. Rows of fold -1 are never held out."""
    return len(fold_of_row) - int(np.bincount(fold_of_row[fold_of_row >= 0]).max())


class ChunkTable(FrameTable):
    """Rows already read and chosen, which keep their spelling and their places in the file."""

    def __init__(self, rows: Chunk) -> None:
        self.header, self._whole = rows.header, rows


def features_of(rows: Chunk, target: str, features: Sequence[str] | None) -> list[str]:
    """The features asked for or, by default, the other columns that are not row identifiers."""
    position = rows.header.position
    if features is not None:
        if position(target) in map(position, features):
            raise InputError(f"The target {target!r} cannot also be a feature.")
        return list({position(name): name for name in features}.values())
    others = rows.header.other_than(target)
    useless = [name for name in others if _is_empty_or_identifier(rows, name)]
    if useless:
        warn(f"Left out {listing(useless)}: empty, or with labels that never repeat.")
    return [name for name in others if name not in useless]


def _is_empty_or_identifier(rows: Chunk, name: str) -> bool:
    if not len(rows):
        return False
    filled = rows.frame.iloc[~rows.missing(name), rows.header.position(name)]
    return filled.empty or (rows.kind(name) != "numbers" and filled.is_unique)


def complete_rows(rows: Chunk, columns: Sequence[str]) -> Chunk:
    Gaps.of(rows, columns).announce(rows.header.source)
    complete = rows.complete(columns)
    refuse_tiny_columns(complete.take(slice(PREVIEW_ROWS)).to_frame(columns))
    return complete


def holds_classes(rows: Chunk, target: str, task: str | None = None) -> bool:
    """Whole numbers may be either classes or counts, so the reading taken is announced."""
    if task is not None:
        return task == "classification"
    if not rows.is_numeric(target):
        return True
    values, counts = np.unique(rows.complete([target]).numbers(target), return_counts=True)
    if not 2 <= len(values) <= _MOST_NUMBERED_CLASSES or (values % 1).any() or counts.max() == 1:
        return False
    classes = bool(len(values) == 2 or counts.min() >= _FEWEST_ROWS_A_CLASS)
    taken, other = ("classes", "regression") if classes else ("numbers", "classification")
    warn(
        f"Column {target!r} takes {len(values)} whole values, which are read as {taken}. "
        f"Pass --task {other} if they are not."
    )
    return classes
