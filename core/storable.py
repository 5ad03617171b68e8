"""The only types that a saved file may name."""

from collections.abc import Callable

STORABLE: dict[str, type] = {}


def storable[T: type](tag: str) -> Callable[[T], T]:
    """Let a dataclass into saved files. Its tag and field names become part of the format.

    Loading calls only these constructors, so each must check what it is given.
    """

    def register(cls: T) -> T:
        STORABLE[tag] = cls
        return cls

    return register
