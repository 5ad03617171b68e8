"""Finding a column by the name that the user typed."""

from collections.abc import Iterable

from ..errors import InputError, listing, suggestion
from ..limits import MAX_COLUMNS
from .levels import tidy_text


class Header:
    """Column names. Stray spaces never matter, nor letter case where that is unambiguous."""

    def __init__(
        self, names: Iterable[object], source: str, hint: str = "", index: Iterable[str] = ()
    ) -> None:
        self.names = tuple(map(tidy_text, names))
        self.source = source
        self.index = tuple(map(tidy_text, index))
        """Columns that were saved as a frame's index. They are read only if named."""
        self._hint = hint
        if len(self.names) > MAX_COLUMNS:
            raise InputError(
                f"There are {len(self.names):,} columns in {source}; the limit is {MAX_COLUMNS:,}."
            )
        self._by_folded_case: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._by_folded_case.setdefault(name.casefold(), []).append(position)

    def __contains__(self, name: object) -> bool:
        return tidy_text(name).casefold() in self._by_folded_case

    def position(self, name: object) -> int:
        wanted = tidy_text(name)
        alike = self._by_folded_case.get(wanted.casefold(), [])
        matches = [each for each in alike if self.names[each] == wanted] or alike
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"Columns {listing(each + 1 for each in matches)} of {self.source} are all "
                f"called {wanted!r}. Rename all but one."
            )
        raise InputError(
            f"There is no column {name!r} in {self.source}. {suggestion(name, self.names)}"
            + self._hint
        )

    def other_than(self, *names: str) -> tuple[str, ...]:
        """Every other named column. An unnamed one is a saved index or a trailing separator."""
        taken = set(map(self.position, (*names, *self.index)))
        return tuple(name for at, name in enumerate(self.names) if name and at not in taken)
