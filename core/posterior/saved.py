"""Saved posteriors: versioned JSON that holds data only. docs/formats.md describes it."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..fit_checks import FitCheck
from ..statistics import cells_of
from ..statistics.reduction import Digest
from ..statistics.tally import Tally
from ..storable import STORABLE, require_declared_types
from ..system.atomic import write_text
from ..tables.frames import as_frame
from ..tables.levels import plain_label

if TYPE_CHECKING:
    from . import Posterior

FORMAT = "bayeszoo-posterior"
VERSION = 1


def describe_contents(posterior: "Posterior") -> str:
    if not (kept := posterior.kept_rows):
        return "It holds the prior and summary statistics, and no rows."
    share = f"{'all ' * (kept == posterior.rows)}{kept:,}"
    return (
        f"This model keeps its rows: a saved file holds {share} of them, in the "
        "columns that were used. Share it only as you would share the data."
    )


def save(posterior: "Posterior", path: str | os.PathLike[str]) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "description": describe_contents(posterior),
        "model": posterior.model.name,
        "arguments": _encode_fields(posterior.model),
        "rows": posterior.rows,
        "dropped_rows": posterior.dropped_rows,
        "statistics": _encode(posterior.statistics),
        "sources": posterior.digest.sources,
        "checks": _encode(posterior.checks_of_rows),
    }
    write_text(path, json.dumps(document, ensure_ascii=False, allow_nan=False) + "\n")


def load(path: str | os.PathLike[str], find_model: Callable[[str], Any]) -> "Posterior":
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved posterior: it is not JSON ({error}).") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved posterior. `bayeszoo fit --save` writes one.")
    if document.get("version") != VERSION:
        raise InputError(
            f"{path} has format version {document.get('version')!r}, and this bayeszoo reads "
            f"version {VERSION}. Upgrade bayeszoo."
        )
    try:
        return _posterior(document, find_model)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        reason = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged or was edited, so fit again. {reason}") from error


def _posterior(document: Any, find_model: Callable[[str], Any]) -> "Posterior":
    model = _built(find_model(document["model"]), document["arguments"])
    checks = tuple(FitCheck(str(a), bool(b), str(c)) for a, b, c in document.get("checks", []))
    counted = {name: document[name] for name in ("statistics", "rows", "dropped_rows")}
    digest = _built(Digest, counted | {"fingerprints": document.get("sources", [])})
    digest = replace(digest, earlier_checks=checks)
    if min(digest.rows - 1, digest.dropped_rows) < 0:
        raise InputError("Its counts of rows are impossible.")
    posterior: Posterior = model.posterior(digest)
    # Closed forms are lazy, so damage would otherwise surface later, far from its cause.
    evidence = posterior.log_evidence
    if not posterior.parameters or (evidence is not None and math.isnan(evidence)):
        raise InputError("Its statistics describe no data.")
    if not all(isinstance(name, str) for name in model.columns) or not model.describe_prior():
        raise InputError("Its columns have no names.")
    return posterior


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        return {"type": "array", "shape": list(value.shape), "values": value.ravel().tolist()}
    if isinstance(value, pd.DataFrame):
        declared = value.select_dtypes("category").items()
        levels = {name: list(map(plain_label, column.cat.categories)) for name, column in declared}
        return {"type": "table", "columns": _encode(cells_of(value)), "levels": _encode(levels)}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    if isinstance(value, Mapping):
        return {"type": "mapping", "items": [_encode(item) for item in value.items()]}
    for tag, cls in STORABLE.items():
        if type(value) is cls:
            return {"type": tag, **_encode_fields(value)}
    raise InputError(f"A {type(value).__name__} cannot be saved: mark its class as storable.")


def _encode_fields(value: Any) -> dict[str, Any]:
    return {each.name: _encode(getattr(value, each.name)) for each in fields(value) if each.init}


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"It holds the value {value}.")
    if not isinstance(value, dict):
        return value
    tag = value.pop("type")
    if tag == "array":
        array = np.array(value["values"], dtype=float).reshape(value["shape"])
        if not np.isfinite(array).all():
            raise InputError("An array holds a value that is not a finite number.")
        return array
    if tag == "table":
        declared = {name: pd.CategoricalDtype(x) for name, x in _decode(value["levels"]).items()}
        return as_frame(_decode(value["columns"])).astype(declared)
    if tag == "mapping":
        return dict(map(_decode, value["items"]))
    built = _built(STORABLE[tag], value)
    if isinstance(built, Tally) and (not built.axes or (built.sums < 0).any()):
        raise InputError("A table of counts has a negative one, or no labels.")
    return built


def _built(cls: Any, encoded: dict[str, Any]) -> Any:
    values = {name: _decode(item) for name, item in encoded.items()}
    require_declared_types(cls, values)
    return cls(**values)
