"""Percentages and money, and the marks that a set of numbers shows itself to be written with."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..types import Array
from .numbers import in_doubt, parse_numbers
from .spelling import SIGN, Spelling

_MARKS = ((".", None), (",", None), (".", ","), (",", "."), (".", " "), (",", " "), (".", "'"))
_SPACE = r"[ \x{a0}\x{202f}]*"


def marks_shown(texts: Any, spelling: Spelling) -> Spelling | None:
    """The marks under which the most cells are numbers; None if two such readings disagree."""
    readings = {
        each: parse_numbers(texts, each)[0]
        for decimal, thousands in _MARKS
        if decimal == spelling.decimal or not spelling.decimal_known
        for each in [replace(spelling, decimal=decimal, thousands=thousands, dot_in_doubt=False)]
    }
    unread = {each: np.isnan(values).sum() for each, values in readings.items()}
    best, *rivals = (each for each in readings if unread[each] == min(unread.values()))
    agree = all(np.array_equal(readings[best], readings[x], equal_nan=True) for x in rivals)
    return best if agree else None


def with_marks_of(
    rows: Sequence[Sequence[str]], spelling: Spelling, dot_in_doubt: bool
) -> Spelling:
    """With a decimal comma, if these rows show one and no decimal point."""
    texts = pa.array({cell.strip() for row in rows for cell in row}, pa.large_string())
    dotted = texts.filter(pc.match_substring_regex(texts, r"^[+-]?\d*\.\d+([eE][+-]?\d+)?$"))
    if len(dotted) and not (dot_in_doubt and pc.all(in_doubt(dotted)).as_py()):
        return spelling
    shown = marks_shown(texts.filter(pc.match_substring(texts, ",")), spelling)
    if shown is None or shown.decimal == ".":
        return replace(spelling, dot_in_doubt=dot_in_doubt)
    return replace(shown, thousands=shown.thousands or ".", decimal_known=True)


def parse_amounts(texts: Any, spelling: Spelling) -> tuple[Array, Array]:
    """As `parse_numbers`, but with one sign throughout: 4% is 0.04, and ($1,200) is -1200."""
    plain, unread = parse_numbers(texts, spelling)
    found = pc.extract_regex(texts.filter(unread), f"(?P<sign>{SIGN})").drop_null()
    if not len(found):
        return plain, unread
    sign = found[0].as_py()["sign"]
    negated = pc.replace_substring_regex(texts, r"^\((.*)\)$", r"-\1")
    at_an_end = f"^([+−-]?){re.escape(sign)}{_SPACE}|{_SPACE}{re.escape(sign)}$"
    bare = pc.replace_substring_regex(negated, at_an_end, r"\1", max_replacements=1)
    marks = marks_shown(bare, spelling)
    values = parse_numbers(bare, marks or _usual_marks(sign, spelling))[0]
    values = values / 100 if sign == "%" else values
    # A cell without the sign must mean the same either way: 5 among percentages does not.
    return values, np.isnan(values) | (np.asarray(pc.equal(bare, negated)) & (values != plain))


def _usual_marks(sign: str, spelling: Spelling) -> Spelling:
    if spelling.decimal_known or sign == "%":
        return spelling
    if sign in ("$", "US$", "£", "¥", "₹"):
        return replace(spelling, thousands=",")
    return replace(spelling, dot_in_doubt=True)
