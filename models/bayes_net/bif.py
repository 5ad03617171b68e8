"""Reading the Bayesian Interchange Format."""

import gzip
import math
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ...core.errors import InputError, listing
from ...core.limits import MAX_TABLE_CELLS
from ...core.tables.levels import Levels, tidy_text
from ...core.types import Array
from .bif_writer import NAME_PROPERTY, STATES_PROPERTY
from .graph import MAX_PARENTS, Graph
from .network import Network

MAX_BIF_BYTES = 200_000_000
MAX_NETWORK_CELLS = 50_000_000
_ROUNDING = 0.0101

_QUOTE_OR_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_BLOCK = re.compile(
    r'\s*+(network|variable|probability)\b([^{}]*+)\{((?:"[^"\n]*"|[^{}]|\{[^{}]*+\})*+)\}\s*;?'
)
_STATEMENT = re.compile(r'[\s;]*+((?:"[^"\n]*"|[^;])++)')
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{(.*)\}\s*", re.DOTALL)
_PROPERTY = re.compile(r"property\s+(\w+)\s*=(.*)", re.DOTALL)
_ENTRY = re.compile(r"(?:\((.*)\)|(table|default)\b)(.*)", re.DOTALL)


def read_bif(path: str | os.PathLike[str]) -> Network:
    """The network in a BIF file, which may be gzipped."""
    source = _Source(str(path), _QUOTE_OR_COMMENT.sub(_without_comment, _text(path)))
    variables: dict[str, _Variable] = {}
    for block in source.blocks("variable"):
        variable = _variable(source, block)
        with source.at(block.start(1)):
            if variables.setdefault(variable.name, variable) is not variable:
                raise InputError(f"{variable.name!r} is declared twice.")
    if not variables:
        raise InputError(f"{path} is not a BIF network: it declares no variable.")

    tables: dict[str, Array] = {}
    edges, cells = [], 0
    for block in source.blocks("probability"):
        with source.at(block.start(1)):
            *parents, child = family = _family(block[2], variables)
            cells += math.prod(len(each.states) for each in family)
            if child.node in tables:
                raise InputError(f"{child.name!r} has two tables.")
            if cells > MAX_NETWORK_CELLS:
                raise InputError(f"The tables pass the limit of {MAX_NETWORK_CELLS:,} cells.")
        by_name = sorted(range(len(parents)), key=lambda axis: parents[axis].node)
        tables[child.node] = _table(source, block, family).transpose(*by_name, -1)
        edges += [(parent.node, child.node) for parent in parents]

    levels = {each.node: each.levels for each in variables.values()}
    if lacking := [node for node in levels if node not in tables]:
        raise InputError(f"{path} has no probability block for {listing(lacking)}.")
    return Network(Graph.of(edges, levels), levels, tables)


@dataclass(frozen=True)
class _Variable:
    """`name` and `states` are as the file spells them; `levels` has any originals restored."""

    name: str
    states: Mapping[str, int]
    levels: Levels

    @property
    def node(self) -> str:
        return self.levels.column


@dataclass(frozen=True)
class _Source:
    path: str
    text: str

    @contextmanager
    def at(self, offset: int) -> Iterator[None]:
        """Add the line to any complaint."""
        try:
            yield
        except InputError as error:
            line = self.text.count("\n", 0, offset) + 1
            raise InputError(f"Line {line} of {self.path}: {error}") from None

    def blocks(self, kind: str) -> Iterator[re.Match[str]]:
        offset = 0
        while block := _BLOCK.match(self.text, offset):
            offset = block.end()
            if block[1] == kind:
                yield block
        if rest := self.text[offset:].lstrip():
            with self.at(len(self.text) - len(rest)):
                raise InputError(
                    "BIF has a network, variable or probability block in balanced braces here, "
                    f"not {rest[:40]!r}."
                )

    def statements(self, block: re.Match[str]) -> Iterator[tuple[int, str]]:
        offset = block.start(3)
        while found := _STATEMENT.match(self.text, offset, block.end(3)):
            offset = found.end()
            yield found.start(1), found[1]


def _text(path: str | os.PathLike[str]) -> str:
    try:
        with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
            content: bytes = file.read(MAX_BIF_BYTES + 1)
        if len(content) > MAX_BIF_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BIF_BYTES:,} bytes.")
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not a BIF file in UTF-8. Save it as UTF-8 text.") from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error


def _without_comment(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else " " + "\n" * found[0].count("\n")


def _words(text: str, expected: int | None = None) -> list[str]:
    """Quotes or commas separate names. Spaces do only where nothing else gives enough of them."""
    if '"' in text:
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,"]+)', text)]
    else:
        words = text.split("," if "," in text or expected == 1 else None)
    return [tidy_text(word) for word in words if word.strip()]


def _variable(source: _Source, block: re.Match[str]) -> _Variable:
    name, states, properties = tidy_text(block[2].replace('"', " ")), [], {}
    for offset, statement in source.statements(block):
        with source.at(offset):
            if declared := _TYPE.fullmatch(statement):
                states = _words(declared[2], int(declared[1]))
                if len(states) != int(declared[1]):
                    raise InputError(f"{name!r} has {len(states)} states, not {declared[1]}.")
            elif found := _PROPERTY.match(statement):
                properties[found[1]] = [unquote(each) for each in found[2].strip().split(",")]
            elif not statement.startswith("property"):
                raise InputError(f"{statement[:40]!r} is not `type discrete [ n ] {{ ... }};`.")
    with source.at(block.start(1)):
        labels = properties.get(STATES_PROPERTY, states)
        if not name or not states or len(labels) != len(set(states)):
            raise InputError(f"Variable {name!r} needs a name and a list of different states.")
        levels = Levels.declare(tidy_text(properties.get(NAME_PROPERTY, [name])[0]), labels)
    return _Variable(name, {state: at for at, state in enumerate(states)}, levels)


def _family(heading: str, variables: Mapping[str, _Variable]) -> list[_Variable]:
    """The parents in the file's order, then the child."""
    names = []
    for part in heading.strip().removeprefix("(").removesuffix(")").split("|"):
        names += [tidy_text(part)] if tidy_text(part) in variables else _words(part)
    if unknown := [name for name in names if name not in variables]:
        raise InputError(f"No variable block declares {listing(unknown)}.")
    if not names or len(set(names)) < len(names):
        raise InputError("A table is headed `probability ( child | parent, parent )`.")
    family = [variables[name] for name in (*names[1:], names[0])]
    cells = math.prod(len(each.states) for each in family)
    if cells > MAX_TABLE_CELLS or len(names) > MAX_PARENTS + 1:
        raise InputError(
            f"The table of {names[0]!r} passes the limit of {MAX_TABLE_CELLS:,} cells or "
            f"{MAX_PARENTS} parents."
        )
    return family


def _table(source: _Source, block: re.Match[str], family: list[_Variable]) -> Array:
    *parents, child = family
    size = len(child.states)
    table = np.full([len(each.states) for each in family], np.nan)
    default = np.full(size, np.nan)
    for offset, statement in source.statements(block):
        if statement.startswith("property"):
            continue
        with source.at(offset):
            entry = _ENTRY.fullmatch(statement)
            if entry is None:
                raise InputError(f"{statement[:40]!r} is not a row of probabilities.")
            if entry[2] == "default":
                default = _distributions(entry[3], size, 1)[0]
                continue
            place = table[() if entry[2] else _configuration(entry[1], parents)]
            if not np.isnan(place).all():
                raise InputError(f"These probabilities of {child.name!r} were given already.")
            place[...] = _distributions(entry[3], size, place.size // size).reshape(place.shape)
    table = np.where(np.isnan(table), default, table)
    if np.isnan(table).any():
        first = np.unravel_index(np.isnan(table).argmax(), table.shape)
        labels = (list(each.states)[at] for each, at in zip(parents, first, strict=False))
        with source.at(block.start(1)):
            raise InputError(f"{child.name!r} has no probabilities for ({', '.join(labels)}).")
    return table


def _configuration(text: str, parents: list[_Variable]) -> tuple[int, ...]:
    labels = _words(text, len(parents))
    if len(labels) != len(parents):
        raise InputError(f"({text[:60]}) should name a state of each of {len(parents)} parents.")
    for parent, label in zip(parents, labels, strict=True):
        if label not in parent.states:
            raise InputError(f"{parent.name!r} has no state {label!r}.")
    return tuple(parent.states[label] for parent, label in zip(parents, labels, strict=True))


def _distributions(text: str, size: int, count: int) -> Array:
    """`count` rows of `size` probabilities. In the text, the child's state varies slowest."""
    try:
        rows = np.array(text.replace(",", " ").split(), dtype=float).reshape(size, count).T
    except ValueError:
        raise InputError(f"Expected {size * count} numbers, not {text.strip()[:60]!r}.") from None
    sums = rows.sum(axis=1, keepdims=True)
    if not ((rows >= 0).all() and (abs(sums - 1) <= _ROUNDING).all()):
        raise InputError(f"Probabilities are 0 or more and sum to 1, unlike {text.strip()[:60]}.")
    return np.where(abs(sums - 1) < 1e-12, rows, rows / sums)
