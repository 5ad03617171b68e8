"""One column's cells, read as numbers or as labels."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, warn
from ..types import Array, Label
from .amounts import parse_amounts
from .kinds import PADDED, Kind, Texts
from .levels import Levels, label_key, plain_label, require_few_enough, sort_labels
from .numbers import advice, parse_plain_numbers
from .spelling import Spelling
from .times import read_dates

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")
_EXACT_WHOLE_FLOATS = 2.0**53


def broken_rule(name: str, value: object, place: str, rule: str) -> InputError:
    return InputError(f"Column {name!r} has {str(value)[:60]!r} in {place}, but {rule}.")


class Cells:
    def __init__(
        self, name: str, values: pd.Series, spelling: Spelling, place: Callable[[int], str]
    ) -> None:
        self._name, self._values, self._spelling, self._place = name, values, spelling, place
        self._typed_as_number = pd.api.types.is_numeric_dtype(values.dtype)
        self._categorical = isinstance(values.dtype, pd.CategoricalDtype)

    @cached_property
    def all_finite(self) -> bool:
        """One quick pass that clears most numeric columns. False means look closer."""
        if self._plain_numbers is None:
            return False
        return math.isfinite(np.vdot(self._parsed[0], self._parsed[0]))

    @cached_property
    def missing(self) -> Array:
        if self.all_finite:
            return np.zeros(len(self._values), dtype=bool)
        if self._plain_numbers is not None:
            return np.isnan(self._parsed[0])
        return self._factors[0] < 0

    @cached_property
    def numbers(self) -> Array:
        """Floats, NaN where missing."""
        numbers, stray = self._parsed
        if self.all_finite:
            return numbers
        if stray is not None and self.look_like_dates:
            warn(f"Column {self._name!r} holds dates, which count as days since 1970.")
            return self.times
        if stray is not None:
            raise InputError(self._stray_message(stray))
        if (
            self._plain_numbers is None
            and pc.any(pc.match_substring(self._distinct_texts, "%")).as_py()
        ):
            warn(f"Column {self._name!r} holds percentages, which count as fractions: 4% is 0.04.")
        infinite = np.isinf(numbers)
        if infinite.any():
            raise InputError(
                f"Column {self._name!r} has an infinite value in "
                f"{self._place(int(infinite.argmax()))}. Correct it or leave the cell empty."
            )
        return numbers

    @cached_property
    def kind(self) -> Kind:
        """Mostly numbers, but not all, is an error."""
        if self._categorical or pd.api.types.is_bool_dtype(self._values.dtype):
            return "labels"
        if self._typed_as_number or not self._values.count():
            return "numbers"
        as_text = self._spelling.typed and pd.api.types.infer_dtype(self._values) == "string"
        if as_text or self._is_padded():
            # A marker such as "?" is reason enough for numbers to have been stored as text.
            by_choice = as_text and not self._is_marker.any()
            if self._texts.are_codes(by_choice):
                return "codes"
        stray = self._parsed[1]
        if stray is None:
            return "numbers"
        if self.look_like_dates:
            return "dates"
        if self._texts.are_measurements:
            raise InputError(
                f"{self._stray_message(stray)} If the column is a category, declare it as one, "
                f"such as C({self._name}) in a formula."
            )
        return "durations" if self._texts.are_durations else "labels"

    @cached_property
    def is_numeric(self) -> bool:
        if self.kind in ("numbers", "labels"):
            return self.kind == "numbers"
        return self._texts.count_as_numbers(self._name, self.kind)

    @cached_property
    def look_like_dates(self) -> bool:
        return self._parsed[1] is not None and self._texts.are_dates

    @cached_property
    def labels(self) -> tuple[Levels, Array]:
        """The levels, and each cell's position among them: -1 where missing."""
        return self._levels(are_groups=False)

    @cached_property
    def groups(self) -> tuple[Levels, Array]:
        return self._levels(are_groups=True)

    def _levels(self, are_groups: bool) -> tuple[Levels, Array]:
        codes, uniques = self._factors
        used = np.flatnonzero(~self._is_marker)
        # Spacing variants may yet merge, so the exact limit is left to Levels.
        require_few_enough(self._name, len(used) // 4, are_groups)
        if uniques.dtype.kind == "f" and (abs(uniques[used]) >= _EXACT_WHOLE_FLOATS).any():
            warn(
                f"Column {self._name!r} has labels too long for its floating-point type, so some "
                "may have merged. Read it as text, or with the type Int64."
            )
        found = self._as_labels(uniques[used].tolist())
        distinct = {label_key(label): label for label in found}.values()
        sensitive = self._spelling.label_case == "keep"
        if self._categorical:
            levels = Levels.declare(self._name, distinct, are_groups)
        else:
            levels = Levels(self._name, tuple(sort_labels(distinct)), 0, sensitive, are_groups)
        lookup = np.full(len(uniques) + 1, -1, dtype=np.intp)
        lookup[used] = [levels.find(label) for label in found]
        return levels, lookup[codes]

    @cached_property
    def holds_dates(self) -> bool:
        if self._spelling.date_format:
            return True
        stray = self._parsed[1]
        return stray is not None and bool(2 * stray.sum() > (~self.missing).sum())

    @cached_property
    def times(self) -> Array:
        if not self.holds_dates:
            return self.numbers
        codes, uniques = self._factors
        used = np.unique(codes[codes >= 0])

        def refuse(wrong: Array, rule: str) -> None:
            if wrong.any():
                position = int(np.isin(codes, used[wrong]).argmax())
                raise broken_rule(
                    self._name, self._values.iloc[position], self._place(position), rule
                )

        days = np.full(len(uniques) + 1, np.nan)
        days[used] = read_dates(uniques[used], self._spelling.date_format, refuse)
        return days[codes]

    def plain(self, as_labels: bool) -> Any:
        """The cells as a typed column that needs no spelling to be read again."""
        numbers, stray = self._parsed
        # As floats, long IDs would merge, and a label such as 1.50 or 5% would be renamed.
        is_long = self._values.dtype.kind != "f" and any(
            str(cell).strip().isdigit()
            for cell in self._values[abs(numbers) >= _EXACT_WHOLE_FLOATS]
        )
        is_written = (as_labels and not self._typed_as_number) or self._is_padded()
        if stray is None and not (self._categorical or is_long or is_written):
            return numbers
        levels, codes = self.groups
        return pd.array(levels.take(np.arange(len(levels)))).take(codes, allow_fill=True)

    def _is_padded(self) -> bool:
        """Whether a cell such as 007 would become another label by becoming a number."""
        if not isinstance(self._values.dtype, pd.StringDtype):
            return False
        # pandas would match this pattern cell by cell, in Python.
        return bool(pc.any(pc.match_substring_regex(pa.array(self._values.array), PADDED)).as_py())

    @cached_property
    def _texts(self) -> Texts:
        codes, uniques = self._factors
        return Texts(self._distinct_texts, np.bincount(codes[codes >= 0], minlength=len(uniques)))

    def _as_labels(self, values: list[Any]) -> list[Label]:
        labels = [plain_label(value) for value in values]
        if not self._spelling.typed:
            keys = [label_key(label) for label in labels]
            if set(keys) <= {"True", "False"}:
                return [key == "True" for key in keys]
            if all(map(_INTEGER.fullmatch, keys)):
                return [int(key) for key in keys]
        if self._spelling.label_case == "lower":
            return [label.lower() if isinstance(label, str) else label for label in labels]
        return labels

    @cached_property
    def _factors(self) -> tuple[Array, pd.Index]:
        """Each cell's position among the distinct values, -1 where missing, and those values."""
        codes, uniques = self._distinct
        if self._is_marker.any():
            codes = np.where(self._is_marker[codes], -1, codes)
        return codes, uniques

    @cached_property
    def _distinct(self) -> tuple[Array, pd.Index]:
        if self._categorical:
            return self._values.array.codes, self._values.array.categories
        try:
            codes, uniques = pd.factorize(self._values)
        except TypeError as error:
            raise InputError(
                f"Column {self._name!r} holds lists or other objects, not single values."
            ) from error
        return codes, uniques

    @cached_property
    def _distinct_texts(self) -> Any:
        return pc.utf8_trim_whitespace(pa.array(self._distinct[1].astype("str"), pa.large_string()))

    @cached_property
    def _is_marker(self) -> Array:
        """For each distinct value, whether it stands for a missing one."""
        uniques = self._distinct[1]
        if pd.api.types.is_numeric_dtype(uniques.dtype):
            return np.asarray(uniques.isin(self._spelling.missing_numbers))
        markers = pa.array(self._spelling.missing, pa.large_string())
        return np.asarray(pc.is_in(self._distinct_texts, markers))

    @cached_property
    def _plain_numbers(self) -> Array | None:
        """The fast path: a numeric type, or text that is all plainly written numbers."""
        dtype = self._values.dtype
        if isinstance(dtype, pd.StringDtype):
            return parse_plain_numbers(pa.array(self._values.array), self._spelling)
        if not self._typed_as_number:
            return None
        if pd.api.types.is_complex_dtype(dtype):
            raise InputError(f"Column {self._name!r} holds complex numbers.")
        if isinstance(dtype, np.dtype):
            return np.asarray(self._values.to_numpy(), dtype=float)
        return np.asarray(self._values.to_numpy(dtype=float, na_value=np.nan))

    @cached_property
    def _parsed(self) -> tuple[Array, Array | None]:
        """The numbers and, if some cells hold none, which."""
        numbers, stray = self._plain_numbers, None
        if numbers is None:
            codes = self._factors[0]
            values, unread = parse_amounts(self._distinct_texts, self._spelling)
            numbers, stray = np.append(values, np.nan)[codes], np.append(unread, False)[codes]
        if self._spelling.missing_numbers:
            numbers = np.where(np.isin(numbers, self._spelling.missing_numbers), np.nan, numbers)
        return numbers, stray if stray is not None and stray.any() else None

    def _stray_message(self, stray: Array) -> str:
        position = int(stray.argmax())
        text = str(self._values.iloc[position]).strip()
        others = int(stray.sum()) - 1
        return (
            f"Column {self._name!r} should hold numbers, but {self._place(position)} has "
            f"{text[:60]!r}{f' (and {others:,} more in doubt)' * bool(others)}. "
            + advice(text, self._spelling)
        )
