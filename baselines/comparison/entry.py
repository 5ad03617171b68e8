"""Who may be compared: models that score the same target on the same rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import BaseEstimator, is_classifier, is_regressor

from ...core.errors import InputError, listing
from ...core.model import Model
from ...core.posterior import Posterior
from ...core.tables.chunk import Chunk
from ...core.tables.sources import open_table
from ...core.types import Source
from ..adapter import ZooEstimator
from ..dataset import Dataset, complete_rows, features_of


def contestants(models: Mapping[str, Any]) -> tuple[dict[str, Model], dict[str, Any]]:
    """The zoo models and the scikit-learn estimators."""
    if not isinstance(models, Mapping) or not models:
        raise InputError('Give the models by name, as in {"a": model_a, "b": model_b}.')
    zoo, estimators = {}, {}
    for name, each in models.items():
        if isinstance(each, Model | ZooEstimator):
            zoo[name] = each if isinstance(each, Model) else each.model
        elif isinstance(each, BaseEstimator) and (is_classifier(each) or is_regressor(each)):
            estimators[name] = each
        else:
            fitted = " Pass the model as it was before the fit." * isinstance(each, Posterior)
            raise InputError(
                f"{name!r} is a {type(each).__name__}, not a zoo model or a scikit-learn "
                f"classifier or regressor.{fitted}"
            )
    return zoo, estimators


def common_ground(
    zoo: Mapping[str, Model],
    estimators: Mapping[str, Any],
    source: Source,
    target: str | None,
    features: Sequence[str] | None,
) -> tuple[dict[str, Model], Dataset]:
    """The prepared models, and the rows, target and features that all are judged on."""
    table = open_table(source)
    zoo = {name: model.prepare(table) for name, model in zoo.items()}
    rows = table.whole()
    target = _common_target(zoo, rows, target)
    if target is None:
        _require_whole_rows_alike(zoo, estimators, rows)
    has_classes = target is not None and _all_classify(zoo, estimators, target)
    if zoo:
        rows = _common_rows(zoo, rows)
    if target is None:
        return zoo, Dataset(rows, ())

    first = next(iter(zoo.values()), None)
    if first is None:
        features = features_of(rows, target, features)
        rows = complete_rows(rows, [target, *features])
        return zoo, Dataset(rows, features, target, has_classes)
    # A target such as log(y) is made from the columns that its model does not condition on.
    is_column = target in rows
    hidden = {target} if is_column else modelled_columns(first, rows)
    if features is None:
        features = [
            x for model in zoo.values() for x in _spelled(model.columns, rows) if x not in hidden
        ]
    for column in hidden:
        features = features_of(rows, column, features)
    observed = None if is_column else first.observed(rows)
    return zoo, Dataset(rows, features, target, has_classes, observed)


def modelled_columns(model: Model, rows: Chunk) -> frozenset[str]:
    """The columns whose probability a model's evidence and whole-row scores are."""
    return frozenset(_spelled(model.columns, rows)) - set(_spelled(model.given_columns, rows))


def _spelled(names: Sequence[str], rows: Chunk) -> list[str]:
    return [rows.header.names[rows.header.position(name)] for name in names]


def _common_target(zoo: Mapping[str, Model], rows: Chunk, asked: str | None) -> str | None:
    named = {repr(name): model.response for name, model in zoo.items()} | {"the call": asked}
    targets = {
        _spelled([target], rows)[0] if target in rows else target: who
        for who, target in named.items()
        if target is not None
    }
    if len(targets) > 1:
        each = " and ".join(f"{who} has {target!r}" for target, who in targets.items())
        raise InputError(f"Scores of different targets cannot be compared: {each}.")
    target = next(iter(targets), None)
    for name, model in zoo.items():
        if target and model.response is None and target not in modelled_columns(model, rows):
            raise InputError(f"Model {name!r} does not describe the target, {target!r}.")
    return target


def _require_whole_rows_alike(
    zoo: Mapping[str, Model], estimators: Mapping[str, Any], rows: Chunk
) -> None:
    if estimators:
        raise InputError(f"Name the column for {listing(estimators)} to predict, with target=.")
    covered = {modelled_columns(model, rows): name for name, model in zoo.items()}
    if len(covered) > 1:
        raise InputError(
            f"Joint scores of different columns cannot be compared: {coverage(covered)}. Name one "
            "column to score, with target=."
        )


def coverage(names: Mapping[frozenset[str], str]) -> str:
    return "; ".join(f"{name!r} covers {listing(sorted(x))}" for x, name in names.items())


def _all_classify(zoo: Mapping[str, Model], estimators: Mapping[str, Any], target: str) -> bool:
    kinds = {model.predicts_labels: name for name, model in zoo.items()}
    kinds |= {is_classifier(each): name for name, each in estimators.items()}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]!r} takes {target!r} for classes and {kinds[False]!r} for numbers. "
            "Scores of such different targets cannot be compared."
        )
    return True in kinds


def _common_rows(zoo: Mapping[str, Model], rows: Chunk) -> Chunk:
    (first, model), *others = zoo.items()
    lacking = rows.incomplete(model.required_columns)
    for name, other in others:
        differs = rows.incomplete(other.required_columns) != lacking
        if differs.any():
            raise InputError(
                f"{first!r} and {name!r} would be scored on different rows: {differs.sum():,} have "
                f"a missing value that only one of them can do without (the first is "
                f"{rows.place(int(differs.argmax()))}). Drop those rows, as with table.dropna()."
            )
    return complete_rows(rows, model.required_columns)
