"""The CODA files of JAGS and BUGS: an index of the scalars, and a file a chain."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....core.errors import InputError
from .columns import from_columns
from .run import Expected, Run

_INDEX_LINE = re.compile(r"\s*(\S+)\s+(\d+)\s+(\d+)\s*")


def is_index(head: bytes) -> bool:
    return bool(re.match(rb"[A-Za-z]\S*[ \t]+1[ \t]+\d+[ \t]*\r?\n", head))


def is_chain(head: bytes) -> bool:
    return bool(re.match(rb"[ \t]*\d+[ \t]+[-+.\deE]+[ \t]*\r?\n", head))


def _chains_beside(index: Path) -> list[Path]:
    """JAGS writes STEMindex.txt, STEMchain1.txt and so on."""
    stem = re.sub("index$", "", index.stem, flags=re.IGNORECASE)
    pattern = re.compile(rf"{re.escape(stem)}(?:chain)?(\d+)\.txt", re.IGNORECASE)
    numbers = {path: pattern.fullmatch(path.name) for path in index.parent.iterdir()}
    found = sorted((int(number[1]), path) for path, number in numbers.items() if number)
    if not found:
        raise InputError(f"{index.name} is a CODA index. Name the files of its chains with it.")
    return [path for _, path in found]


def _index_beside(chain: Path) -> Path:
    index = chain.with_name(re.sub(r"chain\d+\.txt$", "index.txt", chain.name))
    if index == chain or not index.is_file():
        raise InputError(f"{chain.name} is a chain in CODA's format. Name its index file with it.")
    return index


def from_coda(
    indices: Sequence[Path], chains: Sequence[Path], expected: Expected
) -> list[tuple[str, Run]]:
    """Either the index or the chains may be left out, if they lie beside the other."""
    index, *others = dict.fromkeys(indices or map(_index_beside, chains))
    if others:
        raise InputError(
            f"{index} and {others[0]} are the indices of different runs. Which run should be "
            "judged? Name only its files."
        )
    spans = {}
    for at, line in enumerate(index.read_text(errors="replace").rstrip().splitlines(), 1):
        if not (entry := _INDEX_LINE.fullmatch(line)):
            raise InputError(f"Line {at} of {index.name} is not a name and two line numbers.")
        spans[entry[1]] = slice(int(entry[2]) - 1, int(entry[3]))
    return [
        (chain.name, _chain(chain, index, spans, expected))
        for chain in chains or _chains_beside(index)
    ]


def _chain(path: Path, index: Path, spans: dict[str, slice], expected: Expected) -> Run:
    try:
        iterations, values = np.loadtxt(path, ndmin=2).T
    except ValueError as error:
        raise InputError(f"{path.name} is not a chain in CODA's format: {error}") from error
    if len(values) != (last := max(span.stop for span in spans.values())):
        raise InputError(
            f"{index.name} lists {last:,} lines and {path.name} has {len(values):,}. Are they from "
            "different runs? Name the files of one."
        )
    first, *others = spans
    steps = iterations[spans[first]]
    for name in others:
        if not len(steps) or not np.array_equal(iterations[spans[name]], steps):
            raise InputError(
                f"By {index.name}, {first} and {name} were kept at different iterations in "
                f"{path.name}. Monitor all of them alike, and name the files of one run."
            )
    columns = {name: values[np.newaxis, span] for name, span in spans.items()}
    if "deviance" in columns and "deviance" not in expected:
        columns["deviance__"] = columns.pop("deviance")
    settings = {"the range of iterations": f"{steps[0]:.0f} to {steps[-1]:.0f}"}
    return replace(from_columns(columns, expected, from_one=True), settings=settings)
