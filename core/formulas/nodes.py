"""The pieces that a formula's factors are made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..types import Label
from .categories import Contrast
from .transforms import Transform


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class HasLabel:
    """1 where a column has this label and 0 elsewhere."""

    name: str
    label: Label


@dataclass(frozen=True)
class Category:
    """A column declared categorical by C()."""

    name: str
    contrast: Contrast


@dataclass(frozen=True)
class Apply:
    """A NumPy function, by name, applied row by row."""

    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Transformed:
    """A transform that learns a state from the whole column. `text` names that state."""

    text: str
    transform: Transform
    argument: "Node"


type Node = float | Column | HasLabel | Category | Apply | Transformed


@dataclass(frozen=True)
class Factor:
    """What stands between a formula's operators, such as x or log(x)."""

    label: str
    node: Node


def walk(node: Node) -> Iterator[Node]:
    """Every piece of an expression, the inner ones first."""
    if isinstance(node, Apply):
        for argument in node.arguments:
            yield from walk(argument)
    elif isinstance(node, Transformed):
        yield from walk(node.argument)
    yield node


def columns_of(factors: Iterable[Factor]) -> list[str]:
    pieces = (piece for factor in factors for piece in walk(factor.node))
    names = (piece.name for piece in pieces if isinstance(piece, Column | HasLabel | Category))
    return list(dict.fromkeys(names))
