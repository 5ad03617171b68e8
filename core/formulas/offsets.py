"""Terms such as offset(log(t)), whose weight is 1 and is not fitted."""

import re
from functools import lru_cache
from itertools import accumulate

from ..errors import InputError
from ..limits import MAX_FORMULA_LENGTH
from .expressions import read_factor
from .nodes import Category, Factor, Transformed, walk
from .quoting import Quoting

_START, _END = re.compile(r"([~+])\s*offset\s*\("), re.compile(r"\s*(\+|-|$)")
_DEPTH = {"(": 1, "{": 1, ")": -1, "}": -1}


@lru_cache(maxsize=32)
def split_offsets(formula: str) -> tuple[str, tuple[Factor, ...]]:
    """The formula without the offsets that are added to it. Any other is left to be refused."""
    if "offset" not in formula or len(formula) > MAX_FORMULA_LENGTH:
        return formula, ()
    quoting = Quoting(formula)
    text, offsets = quoting.text, []
    depths = list(accumulate(_DEPTH.get(each, 0) for each in text))
    for start in reversed(list(_START.finditer(text))):
        if depths[start.start()] or 0 not in depths[start.end() :]:
            continue
        close = depths.index(0, start.end())
        if end := _END.match(text, close + 1):
            offsets.append(_offset(text[start.end() : close].strip(), quoting))
            rest = f"{end[1].strip('+' * (start[1] == '~'))}{text[end.end() :]}"
            first = f"~ {rest.strip() or 1}"
            text = text[: start.start()] + (first if start[1] == "~" else rest)
    return (quoting.restore(text).strip(), tuple(offsets[::-1])) if offsets else (formula, ())


def _offset(code: str, quoting: Quoting) -> Factor:
    try:
        node = read_factor(code, quoting).node
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error if isinstance(error, InputError) else "It takes one expression."
        raise InputError(f"Cannot read the offset: write it as offset(log(t)). {reason}") from None
    if any(isinstance(each, Category | Transformed) for each in walk(node)):
        raise InputError("An offset is plain arithmetic on columns, as in offset(log(t)).")
    return Factor(f"offset({quoting.restore(code)})", node)
