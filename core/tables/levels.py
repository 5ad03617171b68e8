"""The labels that a categorical column takes, and the rules for when two are the same."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError, listing
from ..limits import MAX_GROUPS, MAX_LEVELS
from ..storable import storable
from ..types import Array, Label

_WHOLE_DECIMAL = re.compile(r"(-?\d+)\.0+")


def tidy_text(value: object) -> str:
    """Text without stray spaces, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", " ".join(str(value).split()))


def plain_label(value: Any) -> Label:
    """A cell as a Python label: stray spaces gone, a whole float an integer, midnight its date."""
    if type(value) is str:
        return tidy_text(value)
    if isinstance(value, np.bool_ | np.number):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, datetime) and value.time() == time.min:
        value = value.date()
    return value if isinstance(value, bool | int | float) else tidy_text(value)


def label_key(value: Any) -> str:
    """What identifies a label, so that 1, 1.0 and "1" are one label, as are True and "TRUE"."""
    if type(value) is int:
        return str(value)
    text = str(plain_label(value))
    if text.lower() in ("true", "false"):
        return text.capitalize()
    whole = _WHOLE_DECIMAL.fullmatch(text)
    return whole[1] if whole else text


def _likeness(key: str) -> str:
    """What labels share that a reader takes for one: all but case, spacing and a full stop."""
    return "".join(unicodedata.normalize("NFKC", key).casefold().split()).removesuffix(".") or key


@storable("levels")
@dataclass(frozen=True)
class Levels:
    """The labels of one column. The first `declared` keep their order; the rest are sorted."""

    column: str
    labels: tuple[Label, ...] = ()
    declared: int = 0
    case_sensitive: bool = False
    are_groups: bool = field(default=False, compare=False)
    """Groups cost a few numbers each, not a column of a design, so there may be many more."""

    @classmethod
    def declare(cls, column: str, labels: Iterable[Any], are_groups: bool = False) -> "Levels":
        """Levels that the user listed: they keep their order, and survive being unseen."""
        plain = tuple(map(plain_label, labels))
        return cls(column, plain, len(plain), are_groups=are_groups)

    def __post_init__(self) -> None:
        require_few_enough(self.column, len(self), self.are_groups)
        if not 0 <= self.declared <= len(self):
            raise InputError(f"{self.column!r} cannot have {self.declared} declared labels.")
        if len(self._positions) < len(self):
            raise InputError(f"The states of {self.column!r} repeat: {listing(self.labels)}.")
        if not self.case_sensitive:
            self._refuse_twins()

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def names(self) -> list[str]:
        """The labels as text, for coordinates and column headers."""
        return [str(label) for label in self.labels]

    def find(self, value: Any) -> int:
        """The position of a label, or -1. Case and spacing are forgiven if unambiguous."""
        key = label_key(value)
        if key in self._positions or self.case_sensitive:
            return self._positions.get(key, -1)
        twins = self._by_likeness.get(_likeness(key), [])
        return twins[0] if len(twins) == 1 else -1

    def positions(self, other: "Levels") -> Array:
        """Where each of the other's labels stands here, or -1."""
        known = self._positions
        found = [known[key] if key in known else self.find(key) for key in other._positions]
        return np.array(found, dtype=np.intp)

    def take(self, codes: Array) -> Array:
        """The labels at these positions, in their own type."""
        one_type = len(set(map(type, self.labels))) == 1 and not isinstance(self.labels[0], str)
        return np.array(self.labels, dtype=None if one_type else object)[codes]

    def union(self, other: "Levels") -> "Levels":
        if other == self:
            return self
        declared: dict[str, Label] = {}
        found: dict[str, Label] = {}
        for levels in (self, other):
            for key, label in zip(
                levels._positions, levels.labels[: levels.declared], strict=False
            ):
                declared.setdefault(key, label)
        for levels in (self, other):
            for key, label in zip(levels._positions, levels.labels, strict=True):
                if key not in declared:
                    found.setdefault(key, label)
        labels = (*declared.values(), *sort_labels(found.values()))
        sensitive = self.case_sensitive or other.case_sensitive
        are_groups = self.are_groups or other.are_groups
        joined = labels, len(declared), sensitive, are_groups
        if joined == (self.labels, self.declared, self.case_sensitive, self.are_groups):
            return self
        return Levels(self.column, *joined)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label_key(label): position for position, label in enumerate(self.labels)}

    @cached_property
    def _by_likeness(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for key, position in self._positions.items():
            groups.setdefault(_likeness(key), []).append(position)
        return groups

    def _refuse_twins(self) -> None:
        # "Yes" and "yes" are usually a slip, but "Aa" and "aa" are two genotypes.
        for twins in self._by_likeness.values():
            if len(twins) > 1 and twins[-1] >= self.declared:
                names = [self.names[position] for position in twins]
                by_case = len({name.lower() for name in names}) == 1
                raise InputError(
                    f"Column {self.column!r} has labels that differ only by "
                    f"{'letter case' if by_case else 'spacing or spelling'}: {listing(names)}. "
                    f"Spell them alike, or pass {'--label-case lower to merge them or ' * by_case}"
                    "--label-case keep to tell them apart (in Python, label_case= of read_table)."
                )


def sort_labels(labels: Iterable[Label]) -> list[Label]:
    """Numbers by value, then text. A column that mixes the two is all text."""
    labels = list(labels)
    if any(isinstance(label, str) for label in labels):
        return sorted(map(str, labels))
    return sorted(labels)


def require_few_enough(column: str, labels: int, are_groups: bool) -> None:
    most, kind = (MAX_GROUPS, "groups") if are_groups else (MAX_LEVELS, "a category")
    if labels > most:
        raise InputError(
            f"Column {column!r} has more than {most:,} different labels, the limit for {kind}. "
            "If it is an ID or a measurement, leave it out or group its values."
        )
