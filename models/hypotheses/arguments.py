"""The ways to write likelihoods and a prior, brought to one checked form."""

import json
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing
from ...core.limits import MAX_TABLE_CELLS
from ...core.options import comma_separated
from ...core.tables.levels import Levels, label_key, plain_label
from ...core.tables.sources import open_table
from ...core.types import Label

type Likelihoods = dict[str, dict[Label, float]]

_SUM_TOLERANCE = 1e-6
_FORMS = (
    "Give the likelihoods as {hypothesis: {outcome: probability}}, or as a table with a row a "
    "hypothesis and a column an outcome."
)


def parse_likelihoods(text: str) -> Any:
    """JSON, or else the path of a table."""
    return _json("likelihoods", text) if text.lstrip().startswith(("{", "[")) else text


def parse_prior(text: str) -> Any:
    return _json("prior", text) if text.lstrip().startswith(("{", "[")) else comma_separated(text)


def tidy(target: str, likelihoods: Any, prior: Any) -> tuple[Likelihoods, dict[str, float]]:
    """Both by hypothesis, in one order, with every outcome listed under every hypothesis."""
    if isinstance(prior, pd.Series):
        prior = list(prior) if _is_unnamed(prior.index) else dict(prior.items())
    given_names, rows = _rows(likelihoods)
    if not rows:
        raise InputError(f"There are no hypotheses. {_FORMS}")
    if given_names is None:
        named = isinstance(prior, Mapping) and len(prior) == len(rows)
        given_names = list(prior) if named else [f"h{at + 1}" for at in range(len(rows))]
    names = _distinct("hypotheses", given_names)
    outcomes: dict[str, Label] = {}
    for label in dict.fromkeys(label for row in rows for label in row):
        outcomes.setdefault(label_key(label), plain_label(label))
    Levels.declare(target, outcomes.values())
    if len(names) * len(outcomes) > MAX_TABLE_CELLS:
        raise InputError(f"The likelihoods have more than {MAX_TABLE_CELLS:,} cells, the limit.")
    table = {}
    for name, row in zip(names, rows, strict=True):
        by_key = dict(zip(map(label_key, row), row.values(), strict=True))
        cells = {label: by_key.get(key, 0) for key, label in outcomes.items()}
        table[name] = _distribution(f"Under hypothesis {name!r}", cells)
    return table, _distribution("In the prior", _prior_by_name(prior, names))


def _rows(likelihoods: Any) -> tuple[list[Any] | None, list[Mapping[Any, Any]]]:
    """The hypotheses' names, if they have any, and each one's probabilities by outcome."""
    if isinstance(likelihoods, Mapping):
        rows = list(likelihoods.values())
        if all(isinstance(row, Mapping | pd.Series) for row in rows):
            return list(likelihoods), [dict(row.items()) for row in rows]
    if isinstance(likelihoods, Mapping | list | tuple | np.ndarray):
        try:
            likelihoods = pd.DataFrame(likelihoods)
        except (TypeError, ValueError) as error:
            raise InputError(f"The likelihoods are not a table ({error}). {_FORMS}") from error
    frame = likelihoods
    if not isinstance(frame, pd.DataFrame):
        chunk = open_table(likelihoods).whole()
        frame = chunk.frame.set_axis(list(chunk.header.names), axis=1).reset_index(drop=True)
    if frame.empty:
        return None, []
    if _is_unnamed(frame.index) and _holds_names(frame):
        frame = frame.set_index(frame.columns[0])
    _distinct("outcomes", frame.columns)
    return None if _is_unnamed(frame.index) else list(frame.index), frame.to_dict("records")


def _holds_names(frame: pd.DataFrame) -> bool:
    """Whether the first column is text, or numbers that the others do not need to sum to 1."""
    numbers = frame.map(_number).to_numpy(dtype=float)
    if np.isnan(numbers[:, 0]).all():
        return True
    with_it, without = (np.abs(numbers[:, at:].sum(axis=1) - 1) <= _SUM_TOLERANCE for at in (0, 1))
    return bool(without.sum() > with_it.sum())


def _is_unnamed(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and index.name is None and index.start == 0


def _prior_by_name(prior: Any, names: list[str]) -> dict[str, Any]:
    if prior is None:
        return dict.fromkeys(names, 1 / len(names))
    if isinstance(prior, Mapping):
        given = dict(zip(_distinct("prior's hypotheses", prior), prior.values(), strict=True))
        if unmatched := sorted(set(given) ^ set(names)):
            raise InputError(
                "The prior and the likelihoods must name the same hypotheses, but only one of "
                f"them has {listing(unmatched)}."
            )
        return {name: given[name] for name in names}
    if isinstance(prior, str) or not np.iterable(prior) or len(values := list(prior)) != len(names):
        raise InputError(
            f"The prior needs a probability for each of the {len(names):,} hypotheses "
            f"({listing(names)}), as a dict or in that order."
        )
    return dict(zip(names, values, strict=True))


def _distribution[Key](where: str, cells: Mapping[Key, Any]) -> dict[Key, float]:
    chances = {key: _number(cell) for key, cell in cells.items()}
    for key, chance in chances.items():
        if not 0 <= chance <= 1 + _SUM_TOLERANCE:
            raise InputError(
                f"{where}, {key!r} has probability {cells[key]}. It must be a number from 0 to 1."
            )
    total = math.fsum(chances.values())
    if abs(total - 1) > _SUM_TOLERANCE:
        raise InputError(
            f"{where}, the probabilities of {listing(chances)} sum to {total:.7g}, not 1. "
            'A fraction can be written exactly, as "1/3".'
        )
    # Leaving a sum that is right up to rounding alone lets a saved model load unchanged.
    divisor = total if abs(total - 1) > 1e-14 else 1
    return {key: min(chance / divisor, 1.0) for key, chance in chances.items()}


def _number(cell: Any) -> float:
    try:
        return float(Fraction(cell) if isinstance(cell, str) and "/" in cell else cell)
    except (ArithmeticError, TypeError, ValueError):
        return math.nan


def _distinct(what: str, labels: Iterable[Any]) -> list[str]:
    names = pd.Index([label_key(label) for label in labels])
    if not names.is_unique:
        raise InputError(f"The {what} repeat: {listing(names[names.duplicated()])}.")
    return list(names)


def _json(what: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the {what} as JSON: {error}.") from error
