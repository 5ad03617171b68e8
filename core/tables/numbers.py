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
    if spelling.decimal != "." or (spelling.dot_in_doubt and pc.any(in_doubt(text)).as_py()):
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
        valid = pc.and_not(valid, in_doubt(text))
    return _floats(pc.if_else(valid, respelled, None)), ~np.asarray(valid, dtype=bool)


def _floats(text: Any) -> Array:
    return np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))


def in_doubt(text: Any) -> Any:
    return pc.match_substring_regex(text, DOTTED_THOUSANDS)


def _respelled(text: Any, spelling: Spelling) -> Any:
    """Numbers as Arrow reads them. A mark in the wrong place is left, so that it is refused."""
    text = pc.replace_substring(text, "−", "-")
    if spelling.thousands:
        mark = r"[ \x{a0}\x{202f}]" if spelling.thousands == " " else f"[{spelling.thousands}]"
        grouped = rf"^[+-]?[1-9]\d?\d?({mark}\d{{2,3}})*{mark}\d{{3}}([{spelling.decimal}]\d*)?$"
        ungrouped = pc.replace_substring_regex(text, mark, "")
        text = pc.if_else(pc.match_substring_regex(text, grouped), ungrouped, text)
    if spelling.decimal != ".":
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), spelling.decimal, ".")
    return text


def advice(cell: str, spelling: Spelling) -> str:
    """What would settle a cell that is not plainly a number."""
    text = cell.strip("%$€£¥ \xa0")
    if spelling.decimal == "," and re.fullmatch(r"[+-]?\d*\.(\d\d?|\d{4,})", text):
        return "The decimal mark of this table is a comma. Write its numbers all alike."
    grouped, comma = _GROUPED.fullmatch(text), _DECIMAL_COMMA.fullmatch(text)
    if not grouped and not comma:
        if re.match(LOOKS_NUMERIC, text) or re.match(WITH_UNIT, text):
            return (
                "Write numbers in full, with no unit or bracket. A sign of percent or currency "
                "must be the same throughout."
            )
        return (
            f"Correct the cell, or pass --missing {cell[:60]!r} if it marks a missing value "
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
