"""The only types that a saved file may name."""

from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, TypeAliasType, Union, get_args, get_origin, get_type_hints

from .errors import InputError

STORABLE: dict[str, type] = {}


def storable[T: type](tag: str) -> Callable[[T], T]:
    """Let a dataclass into saved files. Its tag and field names become part of the format.

    Loading calls only these constructors, after checking each field against its
    annotation. What the values must satisfy beyond that, the constructor checks.
    """

    def register(cls: T) -> T:
        STORABLE[tag] = cls
        return cls

    return register


def require_declared_types(cls: type, values: Mapping[str, Any]) -> None:
    hints = get_type_hints(cls)
    for name, value in values.items():
        if not _conforms(value, hints.get(name, Any)):
            raise InputError(f"{name!r} cannot be {value!r:.60}.")


def _conforms(value: Any, hint: Any) -> bool:
    """As far as JSON keeps types: every sequence comes back as a tuple, and 1.0 may as 1."""
    if isinstance(hint, TypeAliasType):
        return _conforms(value, hint.__value__)
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return any(_conforms(value, part) for part in parts)
    if kind in (int, float):
        return isinstance(value, int | float) and (kind is float or value % 1 == 0)
    if kind is Any or not isinstance(kind, type):
        return True
    if kind is bool:
        return value in (True, False)
    if not isinstance(value, tuple if kind is list else kind):
        return False
    if isinstance(value, Mapping) and parts:
        return all(_conforms(k, parts[0]) and _conforms(v, parts[1]) for k, v in value.items())
    if isinstance(value, tuple) and (len(parts) == 1 or ... in parts):
        return all(_conforms(item, parts[0]) for item in value)
    return True
