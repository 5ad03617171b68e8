"""How a model declares the arguments that become its command-line flags."""

from collections.abc import Callable
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Option:
    help: str
    parse: Callable[[str], Any]
    """Turns the flag's text into the argument. `bool` makes the flag a switch."""
    example: str | None = None
    """Text for the example in --help, where the argument itself is no number or string."""


def option(
    help: str,
    parse: Callable[[str], Any] = str,
    *,
    default: Any = MISSING,
    example: str | None = None,
    kw_only: bool = False,
) -> Any:
    """A dataclass field that is also a flag. Without a default, the flag is required."""
    return field(
        default=default, kw_only=kw_only, metadata={"option": Option(help, parse, example)}
    )


def options_of(model: Any) -> list[tuple[Field[Any], Option]]:
    return [(each, each.metadata["option"]) for each in fields(model) if "option" in each.metadata]


def comma_separated(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())
