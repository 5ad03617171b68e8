"""What a reader would take a column of text for, from its distinct cells and their counts."""

from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from ..errors import InputError, listing, warn
from ..limits import MAX_LEVELS
from ..types import Array
from .spelling import LOOKS_NUMERIC, WITH_UNIT

type Kind = Literal["numbers", "codes", "dates", "durations", "labels"]

PADDED = r"^\s*0\d+\s*$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?i)^\d{4}([-/](0?[1-9]|1[0-2])([-/]\d\d?([ T].*)?)?|[ -]?Q[1-4])$"
    r"|^\d\d?([/-]\d\d?[/-](\d\d){1,2}|\.\d\d?\.\d{4})( .*)?$"
    rf"|^(\w+,? )?(\d\d?[ -])?{_MONTH}\.?[ -](\d\d?,? \d{{4}}|\d{{4}})\b"
    rf"|^(\d\d?-)?{_MONTH}-\d\d$"
)
_BIN = r"^([<>≤≥]=? ?[\d.,]+|[\d.,]+ ?(\+|(-|–|to) ?[\d.,]+))$"
_DURATION = (
    r"(?i)^-?(\d+ days?,? )?\+?\d+:\d\d(:\d\d)?([.,]\d+)?( ?[ap]m)?$|^P(\d+D)?T[\d.HMS]+$"
    r"|^([\d.]+ ?(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms),? ?)+$"
)


class Texts:
    def __init__(self, texts: Any, counts: Array) -> None:
        self._texts, self._counts = texts.filter(counts > 0), counts[counts > 0]

    def are_codes(self, stored_as_text: bool) -> bool:
        """Digits with leading zeros; or whole numbers that repeat, and were stored as text."""
        if self._matching(PADDED).any():
            return bool(self._matching(r"^\w[\w-]*$").all())
        distinct, rows = len(self._counts), self._counts.sum()
        few = distinct < rows and distinct <= np.clip(rows / 2, 10, MAX_LEVELS)
        return bool(stored_as_text and few and self._matching(r"^\d+$").all())

    @property
    def are_dates(self) -> bool:
        return self._mostly(self._matching(_DATE))

    @property
    def are_durations(self) -> bool:
        return self._mostly(self._matching(_DURATION))

    @property
    def are_measurements(self) -> bool:
        if self._matching(_BIN).all() and not self._seldom_repeat:
            return False
        # A cell such as "?" or "-" speaks for neither side.
        numeric, telling = self._matching(LOOKS_NUMERIC), self._matching(r"[\pL\pN]")
        if numeric.any() and 2 * self._counts[numeric].sum() >= self._counts[telling].sum():
            return True
        if numeric.sum() >= 4 * max(int((telling & ~numeric).sum()), 1):
            return True
        # "36 months" and "60 months" are labels, but not many amounts or fractions of one unit.
        with_unit = self._matching(WITH_UNIT)
        if not self._mostly(with_unit):
            return False
        varied = with_unit.sum() > 10 or (with_unit & self._matching(r"\d[.,]\d")).any()
        if self._mostly(self._matching(r"\p{Sc}|\d[kKMB]$")):
            return bool(varied or self._seldom_repeat)
        units = pc.extract_regex(self._texts.filter(with_unit), WITH_UNIT).flatten()[0]
        return bool(varied and len(units.unique()) == 1)

    def count_as_numbers(self, column: str, kind: Kind) -> bool:
        """For codes, dates or durations where labels would serve too. Says what was chosen."""
        holds = f"Column {column!r} holds {kind} ({listing(self._texts[:2].to_pylist())})"
        if kind == "dates" and self._seldom_repeat:
            return True
        if kind == "durations" and self._seldom_repeat:
            raise InputError(
                f"{holds}, which as a category would give nearly every row its own label. Write "
                "them as numbers in one unit, such as seconds, or declare the column a category."
            )
        mend = f"write I({column}) in a formula, or " * (kind != "durations")
        warn(f"{holds}, which count as labels. For numbers, {mend}store them as plain numbers.")
        return False

    @property
    def _seldom_repeat(self) -> bool:
        return bool(len(self._counts) > np.clip(self._counts.sum() / 2, 2, MAX_LEVELS))

    def _matching(self, pattern: str) -> Array:
        return np.asarray(pc.match_substring_regex(self._texts, pattern), dtype=bool)

    def _mostly(self, chosen: Array) -> bool:
        return bool(2 * self._counts[chosen].sum() > self._counts.sum())
