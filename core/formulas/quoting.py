"""Names and strings that Python's grammar would trip over, hidden behind plain identifiers."""

import keyword
import re

_STAND_IN = re.compile(r"\b_q\d+_\b")
_PIECE = re.compile(
    r"""(?P<string>"[^"]*"|'[^']*')|`(?P<name>[^`]*)`|(?<![\w.])(?P<word>[^\W\d][\w.]*)|\^"""
)
_MEANT_AS_KEYWORDS = {"True", "False", "None", "in", "and", "or", "not"}


class Quoting:
    """`text` is the formula with stand-ins, and with R's ^ spelled **."""

    def __init__(self, formula: str) -> None:
        self.names: dict[str, str] = {}
        self.strings: dict[str, str] = {}
        self._spelled: dict[str, str] = {}
        self.text = _PIECE.sub(self._hide, formula)

    def restore(self, text: str) -> str:
        return _STAND_IN.sub(lambda match: self._spelled.get(match[0], match[0]), text)

    def _hide(self, match: re.Match[str]) -> str:
        word, name, string = match["word"], match["name"], match["string"]
        if match[0] == "^":
            return "**"
        if word is not None and (word in _MEANT_AS_KEYWORDS or _is_plain(word)):
            return word
        stand_in = f"_q{len(self._spelled)}_"
        if string is not None:
            self.strings[stand_in], self._spelled[stand_in] = string[1:-1], repr(string[1:-1])
        else:
            self.names[stand_in] = word or name
            self._spelled[stand_in] = word or (name if name.isidentifier() else match[0])
        return stand_in if word else f" {stand_in} "


def quote(name: str) -> str:
    """A column's name as a formula spells it."""
    if "`" in name:
        return f'Q("{name}")'
    return name if _is_plain(name) else f"`{name}`"


def _is_plain(word: str) -> bool:
    readable = all(part.isidentifier() and not keyword.iskeyword(part) for part in word.split("."))
    return readable and word.isascii() and not _STAND_IN.search(word)
