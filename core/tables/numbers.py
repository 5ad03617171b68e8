"""Numbers written as text. Arrow's parser rounds correctly, which pandas' default does not."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..types import Array
from .spelling import DOTTED_THOUSANDS, LOOKS_NUMERIC, NUMBER, WITH_UNIT, Spelling

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")


def parse_plain_numbers(text: Any, spelling: Spelling) -> Array | None:
    """Every cell as a float if all are plain numbers or null, which is quick to find out."""
    if spelling.decimal != "." or (spelling.dot_in_doubt and pc.any(_in_doubt(text)).as_py()):
        return None
    try:
        # Arrow is slow to give up on a long column of words.
        pc.cast(text[:32], pa.float64())
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def parse_numbers(text: Any, spelling: Spelling) -> tuple[Array, Array]:
    """Trimmed text as floats, and which of the cells could not be read."""
    respelled = _respelled(text, spelling)
    valid = pc.match_substring_regex(respelled, NUMBER)
    if spelling.dot_in_doubt:
        valid = pc.and_not(valid, _in_doubt(text))
    return _floats(pc.if_else(valid, respelled, None)), ~np.asarray(valid, dtype=bool)


def reads_as_measurements(texts: Any, counts: Array) -> bool:
    """Whether a reader would take these distinct cells, with these counts, for numbers."""

    def matching(pattern: str) -> Array:
        return np.asarray(pc.match_substring_regex(texts, pattern), dtype=bool) & (counts > 0)

    # A cell such as "?" or "-" speaks for neither side.
    numeric, telling = matching(LOOKS_NUMERIC), matching(r"[\pL\pN]")
    if numeric.any() and 2 * counts[numeric].sum() >= counts[telling].sum():
        return True
    if numeric.sum() >= 4 * max(int((telling & ~numeric).sum()), 1):
        return True
    # "36 months" and "60 months" are labels, but not many amounts or fractions of one unit.
    with_unit = matching(WITH_UNIT)
    if 2 * counts[with_unit].sum() < counts.sum():
        return False
    units = pc.extract_regex(pc.filter(texts, with_unit), WITH_UNIT).flatten()[0]
    varied = with_unit.sum() > 10 or (with_unit & matching(r"\d[.,]\d")).any()
    return bool(varied and len(units.unique()) == 1)


def _floats(text: Any) -> Array:
    return np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))


def _in_doubt(text: Any) -> Any:
    return pc.match_substring_regex(text, DOTTED_THOUSANDS)


def _respelled(text: Any, spelling: Spelling) -> Any:
    """Numbers as Arrow reads them. A mark in the wrong place is left, so that it is refused."""
    text = pc.replace_substring(text, "−", "-")
    if spelling.thousands:
        mark = r"[ \x{a0}\x{202f}]" if spelling.thousands == " " else f"[{spelling.thousands}]"
        grouped = rf"^[+-]?\d{{1,3}}({mark}\d{{2,3}})*{mark}\d{{3}}([{spelling.decimal}]\d*)?$"
        ungrouped = pc.replace_substring_regex(text, mark, "")
        text = pc.if_else(pc.match_substring_regex(text, grouped), ungrouped, text)
    if spelling.decimal != ".":
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), spelling.decimal, ".")
    return text


def advice(text: str) -> str:
    """What would settle a cell that is not plainly a number."""
    grouped, comma = _GROUPED.fullmatch(text), _DECIMAL_COMMA.fullmatch(text)
    if not grouped and not comma:
        if re.match(LOOKS_NUMERIC, text) or re.match(WITH_UNIT, text):
            return "Write plain numbers, with no unit, bracket, or sign of percent or currency."
        return (
            f"Correct the cell, or pass --missing {text[:60]!r} if it marks a missing value "
            "(in Python, missing= of read_table)."
        )
    readings = ["--decimal ',' if the comma is a decimal mark"] * bool(comma)
    readings += ["--decimal '.' if the dot is a decimal mark"] * bool(
        re.match(DOTTED_THOUSANDS, text)
    )
    if grouped:
        mark = " " if grouped[1].isspace() else grouped[1]
        decimal = " --decimal ','" * (mark == "." or (grouped[3] or "").startswith(","))
        readings.append(f"--thousands {mark!r}{decimal} if {mark!r} is a thousands separator")
    return f"Pass {', or '.join(readings)} (in Python, the same options of read_table)."
