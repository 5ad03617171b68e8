"""lme4's notation: the terms with a bar are taken out, and leave ordinary formulas."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...core.errors import InputError
from ...core.formulas.quoting import Quoting
from ...core.formulas.syntax import parse

_ADVICE = "Write it as y ~ x + (1 | g), y ~ x + (1 + x | g) or y ~ x + (1 | a/b)."
_GROUP = re.compile(r"\s*(?:(?:C|factor)\(\s*([\w.]+)\s*\)|([^\W\d][\w.]*))\s*")


class Bar(NamedTuple):
    """One term such as (1 + x | a:b)."""

    formula: str
    """What varies, as a formula for the same response."""
    by: tuple[str, ...]
    correlated: bool


def split(formula: str) -> tuple[str, tuple[Bar, ...]]:
    """The formula of the weights that all groups share, and the bars."""
    if not isinstance(formula, str) or formula.count("~") < 1:
        parse(formula)
        raise InputError(f"The formula {formula!r:.80} names no response. {_ADVICE}")
    return _split(formula)


@lru_cache(maxsize=32)
def _split(formula: str) -> tuple[str, tuple[Bar, ...]]:
    quoting = Quoting(formula)
    response, _, right = quoting.text.partition("~")
    shared, bars = "", list[Bar]()
    for sign, term in _summands(right):
        found = re.fullmatch(r"\s*\(([^|]+)(\|\|?)([^|]+)\)\s*", term)
        if found and sign != "-":
            varying = quoting.restore(f"{response}~ {found[1]}")
            parse(varying)
            bars += [Bar(varying, by, found[2] == "|") for by in _groupings(found[3], quoting)]
        elif "|" in re.sub(r"(?<=\w)\(.*\)", "", term):
            raise InputError(f"Cannot read {quoting.restore(term).strip()!r:.80}. {_ADVICE}")
        else:
            shared += sign + term
    if not bars:
        raise InputError(
            f"The formula {formula[:80]!r} has no term for groups. {_ADVICE} Without groups, use "
            "LinearRegression (linear-regression)."
        )
    shared = shared.strip().removeprefix("+").strip() or "1"
    fixed = quoting.restore(f"{response}~ {shared}")
    parse(fixed)
    return fixed, tuple(bars)


def _summands(text: str) -> list[tuple[str, str]]:
    """The pieces between the signs that stand outside all brackets, each with its sign."""
    pieces, depth = [("", "")], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if not depth and character in "+-":
            pieces.append((character, ""))
        else:
            pieces[-1] = pieces[-1][0], pieces[-1][1] + character
    return pieces


def _groupings(text: str, quoting: Quoting) -> list[tuple[str, ...]]:
    """a/b stands for a and a:b."""
    groupings: list[tuple[str, ...]] = [()]
    for level in text.split("/"):
        found = [_GROUP.fullmatch(word) for word in level.split(":")]
        words = [each[1] or each[2] for each in found if each]
        if len(words) < len(found) or set(words) & set(quoting.strings):
            raise InputError(
                "After a bar comes a column of groups, such as g, a:b or a/b, not "
                f"{quoting.restore(text).strip()!r:.80}. For crossed groups, write "
                "(1 | a) + (1 | b)."
            )
        columns = [*groupings[-1], *(quoting.names.get(word, word) for word in words)]
        groupings.append(tuple(dict.fromkeys(columns)))
    return groupings[1:]
