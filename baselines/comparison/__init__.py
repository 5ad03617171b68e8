"""Any models on one table, judged on the same rows and the same folds."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...core.errors import InputError, tail_probability, warn
from ...core.system.exclusive import LOCK
from ...core.system.progress import progress_bar
from ...core.types import Seed, Source
from ..dataset import fewest_training_rows
from .bayesian import Bayesian
from .classical import Classical, default_baselines
from .entry import common_ground, contestants
from .result import Comparison

__all__ = ["Comparison", "compare"]


def compare(
    models: Mapping[str, Any],
    table: Source,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    folds: int = 10,
    level: float = 0.95,
    baselines: bool = True,
    random_seed: Seed = 0,
) -> Comparison:
    """Rank zoo models and scikit-learn estimators, given by name, by how well they predict.

    Zoo models get exact leave-one-out. All get the same cross-validation `folds`, inside which
    tuning and data-scaled priors are settled. Unless `baselines` is false, the classical methods
    join in. `target` is needed where no model names it. Estimators see `features`, by default
    the columns that the zoo models read. `level` is that of the predictive intervals.
    """
    tail_probability(level)
    zoo, estimators = contestants(models)
    zoo, data = common_ground(zoo, estimators, table, target, features)
    rng = np.random.default_rng(random_seed)
    fold_of_row = data.folds(folds, rng)

    bayesians = {}
    for name, model in zoo.items():
        with _speaking_of(name):
            bayesians[name] = Bayesian(model, data)
            if model.advice_on_scores and (baselines or len({*map(type, models.values())}) > 1):
                warn(model.advice_on_scores)
            fold_of_row[bayesians[name].indispensable_rows(fold_of_row)] = -1
    _announce_rows_never_held_out(fold_of_row < 0, data.rows.place)

    seed = int(rng.integers(2**32))
    if baselines and data.target is not None:
        usual = default_baselines(data, fewest_training_rows(fold_of_row), seed)
        estimators |= {name: each for name, each in usual.items() if name not in models}
    classical = {name: Classical(each, data, seed) for name, each in estimators.items()}

    entrants: dict[str, Bayesian | Classical] = {**bayesians, **classical}
    held_out = {}
    with progress_bar("Cross-validating", len(entrants)) as bar:
        for name, entrant in entrants.items():
            with _speaking_of(name):
                held_out[name] = entrant.held_out(fold_of_row, level)
            bar.update()
    exact = {name: each.exact for name, each in bayesians.items()}
    return Comparison(data, exact, held_out, folds, level)


def _announce_rows_never_held_out(kept: Any, place: Any) -> None:
    if kept.all():
        raise InputError("No row can be held out: an improper prior needs them all.")
    if kept.any():
        warn(
            f"{kept.sum():,} of {len(kept):,} rows stay in every training fold and are scored in "
            "none, because a model with an improper prior cannot be fitted without them, as with "
            f"a rare category (the first is {place(int(kept.argmax()))})."
        )


@contextmanager
def _speaking_of(name: str) -> Iterator[None]:
    """Put a model's name on its errors, and on its first warning of each kind."""
    with LOCK, warnings.catch_warnings(record=True) as caught:
        try:
            yield
        except ValueError as error:
            raise InputError(f"Model {name!r}: {error}") from error
    for warning in {str(each.message)[:30]: each for each in reversed(caught)}.values():
        warn(f"Model {name!r}: {warning.message}")
