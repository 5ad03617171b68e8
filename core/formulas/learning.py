"""Passes over a table that settle a formula's coding. Plain numeric terms need none."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from ..errors import InputError, listing, suggestion, warn
from ..tables.chunk import Chunk
from ..tables.header import Header
from ..tables.levels import Levels
from ..tables.table import Table
from .design import Design
from .evaluation import Evaluator
from .nodes import Apply, Category, Column, Factor, HasLabel, Transformed, columns_of, walk
from .syntax import Formula, parse
from .transforms import needs_state

type _Summaries = tuple[int, list[Levels], list[Any]]


def learn_design(formula: str, table: Table, classifies: bool = False) -> Design:
    """The coding that the table's complete rows imply. The response need not be there yet."""
    design, present, unlisted = _start(formula, table, classifies)
    # A transform of a transform waits for the pass after its argument's.
    while (ready := _ready_transforms(design)) or unlisted:
        summarise = partial(_summarise, design, present, list(unlisted.values()), ready)
        rows, found, summaries = table.reduce(summarise, _merge, present)
        if not rows:
            raise InputError(
                f"There is nothing to fit: {table.name} has no rows with a value in each of "
                f"{listing(present)}."
            )
        levels = {**design.levels, **dict(zip(unlisted, found, strict=True))}
        states = {
            node.text: _state(node, each) for node, each in zip(ready, summaries, strict=True)
        }
        design, unlisted = replace(design, levels=levels, states={**design.states, **states}), {}
    return design


def guess_design(formula: str, table: Table) -> Design | None:
    """The coding if the first chunk holds every label, or None where that would save no pass."""
    design, present, unlisted = _start(formula, table)
    if not unlisted or _ready_transforms(design):
        return None
    rows, found, _ = _summarise(design, present, list(unlisted.values()), [], table.head)
    levels = {**design.levels, **dict(zip(unlisted, found, strict=True))}
    return replace(design, levels=levels) if rows else None


def _start(
    formula: str, table: Table, classifies: bool = False
) -> tuple[Design, list[str], dict[str, str]]:
    """What needs no pass; the columns found; and the column of each factor that lacks levels."""
    design = Design(formula, _other_columns(parse(formula), table.header))
    _require_own_response(design, table.header)
    head, present = table.head, [name for name in design.columns if name in table.header]
    labelled = {name for name in _read_as_numbers(design, present) if not head.gives_numbers(name)}
    _require_tested_labels(design, table)
    booleans = tuple(name for name in present if name in labelled and _boolean(head, name))
    labelled -= set(booleans)
    response = design.response.node
    if isinstance(response, Column) and response.name in labelled and not classifies:
        raise InputError(
            f"The response {response.name!r} holds labels ("
            f"{listing(head.labels(response.name)[0].labels, 3)}), but a regression needs "
            "numbers. To predict labels, use a classifier or LogisticRegression."
        )

    levels: dict[str, Levels] = {}
    unlisted: dict[str, str] = {}
    for factor in design.factors:
        node = factor.node
        if isinstance(node, Category) and node.contrast.levels:
            levels[factor.label] = Levels.declare(node.name, node.contrast.levels)
        elif isinstance(node, Category):
            unlisted[factor.label] = node.name
        elif isinstance(node, Column) and node.name not in booleans:
            as_is = not factor.label.startswith("I(")
            if not head.is_numeric(node.name) if as_is else node.name in labelled:
                unlisted[factor.label] = node.name
    given = _read_as_numbers(design, present) & set(design.given_columns)
    dates = tuple(name for name in sorted(given) if head.kind(name) == "dates")
    return replace(design, booleans=booleans, levels=levels, dates=dates), present, unlisted


def _other_columns(formula: Formula, header: Header) -> tuple[str, ...]:
    """What a dot stands for, spelled as the formula spells it, so that `. - ID` drops "id"."""
    typed = {header.position(name): name for name in columns_of(formula.factors)}
    if "." not in formula.steps:
        return ()
    response = [name for name in columns_of([formula.response]) if name in header]
    return tuple(typed.get(header.position(name), name) for name in header.other_than(*response))


def _require_own_response(design: Design, header: Header) -> None:
    given = set(map(header.position, design.given_columns))
    response = columns_of([design.response])
    if all(name in header and header.position(name) in given for name in response):
        raise InputError(f"{response[0]!r} is on both sides of the formula. Remove one of them.")


def _require_tested_labels(design: Design, table: Table) -> None:
    """A test for a value that no row has is a column of zeros. Most are found in the head."""
    for node in _pieces(design):
        match node:
            case HasLabel(name, label) if name in table.header:
                chunks = chain([table.head], table.chunks([name]))
                if all(chunk.groups(name)[0].find(label) < 0 for chunk in chunks):
                    known = suggestion(label, table.head.groups(name)[0].names)
                    raise InputError(f"No row of column {name!r} has the label {label!r}. {known}")
            case Apply("equal" | "not_equal", (Column(name), float(value))) if name in table.header:
                chunks = chain([table.head], table.chunks([name]))
                if table.head.gives_numbers(name) and all(
                    value not in c.numbers(name) for c in chunks
                ):
                    warn(f"No row of column {name!r} has {value:g}, so that test tells none apart.")


def _pieces(design: Design) -> list[Any]:
    factors: list[Factor] = [design.response, *design.factors]
    return [piece for factor in factors for piece in walk(factor.node)]


def _read_as_numbers(design: Design, present: Sequence[str]) -> set[str]:
    """Columns that the formula does not itself declare to be labels."""
    return {each.name for each in _pieces(design) if isinstance(each, Column)} & set(present)


def _boolean(head: Chunk, name: str) -> bool:
    labels = head.labels(name)[0].labels
    return bool(labels) and all(isinstance(label, bool) for label in labels)


def _ready_transforms(design: Design) -> list[Transformed]:
    def waiting(node: Any) -> bool:
        stateful = isinstance(node, Transformed) and needs_state(node.transform)
        return stateful and node.text not in design.states

    nodes = dict.fromkeys(filter(waiting, _pieces(design)))
    return [node for node in nodes if not any(map(waiting, walk(node.argument)))]


def _summarise(
    design: Design, required: list[str], labelled: list[str], nodes: list[Transformed], chunk: Chunk
) -> _Summaries:
    chunk = chunk.complete(required)
    evaluator = Evaluator(chunk, design.booleans, design.states)
    summaries = [
        node.transform.summarise(evaluator.values(node.argument, node.text)) for node in nodes
    ]
    return len(chunk), [chunk.labels(name)[0] for name in labelled], summaries


def _merge(first: _Summaries, second: _Summaries) -> _Summaries:
    return (
        first[0] + second[0],
        [a.union(b) for a, b in zip(first[1], second[1], strict=True)],
        [a.merge(b) for a, b in zip(first[2], second[2], strict=True)],
    )


def _state(node: Transformed, summary: Any) -> Any:
    try:
        return node.transform.state(summary)
    except InputError as error:
        raise InputError(f"Cannot compute {node.text}: {error}") from None
