"""The zoo's own entries for a comparison, and the comparison that `bayeszoo run` shows."""

from collections.abc import Sequence

import pandas as pd

from ..core.exhibits import Exhibit, Study
from ..core.exhibits.datasets import PENGUINS_CREDIT, penguins
from ..core.model import Model, Task
from ..core.tables.chunk import Chunk
from ..core.types import Array
from ..models import find_model, model_names


def candidates(
    rows: Chunk, target: str, features: Sequence[str], has_classes: bool
) -> dict[str, Model]:
    """What each model of the zoo puts forward for these columns."""
    numeric = [name for name in features if rows.is_numeric(name)]
    labelled = [name for name in features if name not in numeric]
    weights = 1 + len(numeric) + sum(len(rows.labels(name)[0]) - 1 for name in labelled)
    known = rows.complete([target, *features])
    classes = known.labels(target)[0].labels if has_classes else ()
    has_counts = not has_classes and _are_counts(known.numbers(target))
    task = Task(target, has_classes, numeric, labelled, classes, has_counts, len(rows), weights)
    offers = (find_model(name).candidates(task) for name in model_names())
    return {title: model for offer in offers for title, model in offer.items()}


def _are_counts(values: Array) -> bool:
    """Whole numbers that stay far from zero are more likely rounded measurements."""
    return bool(0 <= values.min(initial=10) < 10 and values.max() < 1e9 and not (values % 1).any())


def sexes() -> pd.DataFrame:
    return penguins("sex", "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")


def _exhibits() -> Sequence[Exhibit]:
    from ..baselines.comparison import compare

    table = sexes()
    models = candidates(Chunk(table), "sex", list(table.columns[1:]), has_classes=True)
    return compare(models, table).study().exhibits()


STUDIES = (
    Study(
        "comparison",
        "Comparing models",
        "Does a Bayesian model tell a penguin's sex any better than the classical methods?",
        _exhibits,
        PENGUINS_CREDIT,
        answer="Not clearly: on these penguins, the best Bayesian model and nearest neighbours "
        "are too close to call.",
    ),
)
