"""How a table writes numbers, labels and missing values."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..errors import InputError, require_choice

USUAL_MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
# What a reader would take for a number: with separators, a sign of currency or a percent sign.
LOOKS_NUMERIC = (
    "^[<>~(]?[+−-]?[$€£¥]? ?[+−-]?[.,]?[0-9][0-9.,' \xa0\u202f]*([eE][+-]?[0-9]+)? ?[%$€£)-]?$"
)
SIGN = r"[A-Z]{0,2}\p{Sc}|%"
WITH_UNIT = r"^[+-]?[$€£¥]?[0-9][0-9.,]* ?(?P<unit>[^0-9 .,+-][^0-9]{0,9})$"
DOTTED_THOUSANDS = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"


@dataclass(frozen=True)
class Spelling:
    decimal: str = "."
    thousands: str | None = None
    missing: tuple[str, ...] = ("",)
    label_case: str = "refuse"
    """For labels that differ only by case: "refuse", "lower" or "keep"."""
    typed: bool = True
    """False where every cell arrives as text, so that "1" and "TRUE" may be an int and a bool."""
    dot_in_doubt: bool = False
    """Whether 1.234 could as well mean 1234."""
    date_format: str | None = None
    decimal_known: bool = False
    """Whether the user stated the decimal mark, or the file showed it."""

    def __post_init__(self) -> None:
        require_choice("decimal mark", self.decimal, (".", ","))
        require_choice("label_case", self.label_case, ("refuse", "lower", "keep"))
        if self.thousands is not None:
            require_choice("thousands separator", self.thousands, (",", ".", " ", "'", "’", "_"))
        if self.date_format is not None:
            _require_date_format(self.date_format)
        if self.thousands == self.decimal:
            raise InputError(f"{self.decimal!r} cannot mark both decimals and thousands.")

    @cached_property
    def missing_numbers(self) -> list[float]:
        """Markers such as -999, which mean missing however the number is written."""
        return [float(marker) for marker in self.missing if re.match(NUMBER, marker)]


def _require_date_format(date_format: str) -> None:
    try:
        pd.to_datetime(["?"], format=date_format, errors="coerce")
        valid = "%" in date_format
    except (TypeError, ValueError, re.error):
        valid = False
    if not valid:
        raise InputError(f"{date_format!r} is not a date format, such as '%d/%m/%Y'.")
