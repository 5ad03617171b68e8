"""Whether what the manual shows is what was printed.

Spaces and line breaks are free, and "…" or "..." skips any text. A number must round to the digits
shown, or lie within a quarter of one that is marked as random, like ≈0.13.
"""

import re
from decimal import Decimal

NUMBER = r"≈?-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?"
TOKEN = re.compile(rf"{NUMBER}|\w+|\S")


def is_alike(shown, printed):
    if not (re.fullmatch(NUMBER, shown) and re.fullmatch(NUMBER, printed)):
        return shown == printed
    stated, actual = (Decimal(each.lstrip("≈").replace(",", "")) for each in (shown, printed))
    last_digit = Decimal(10) ** stated.as_tuple().exponent
    return abs(actual - stated) <= (abs(stated) / 4 if shown[0] == "≈" else last_digit / 2)


def matches(shown, printed):
    first, *later = (TOKEN.findall(piece) for piece in re.split(r"…|\.\.\.", shown))
    tokens = TOKEN.findall(printed)

    def ends_of(piece, starts):
        fitting = (at for at in starts if at + len(piece) <= len(tokens))
        return [at + len(piece) for at in fitting if all(map(is_alike, piece, tokens[at:]))]

    ends = ends_of(first, [0])
    for piece in later:
        ends = ends and ends_of(piece, range(ends[0], len(tokens) + 1))
    return len(tokens) in ends


def has_numbers(shown, value):
    """The numbers in `shown` are among the value's, in that order."""
    numbers = [token for token in TOKEN.findall(shown) if re.fullmatch(NUMBER, token)]
    return bool(numbers) and matches(" … ".join(["", *numbers, ""]), repr(value))
