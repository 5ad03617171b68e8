"""The zoo's own entries for a comparison, and the comparison that `bayeszoo run` shows."""

from collections.abc import Sequence

import pandas as pd

from ..core.exhibits import Exhibit, Study
from ..core.exhibits.datasets import PENGUINS_CREDIT, penguins
from ..core.model import Model, Task
from ..core.tables.chunk import Chunk
from ..models import find_model, model_names


def candidates(
    rows: Chunk, target: str, features: Sequence[str], has_classes: bool
) -> dict[str, Model]:
    """What each model of the zoo puts forward for these columns."""
    numeric = [name for name in features if rows.is_numeric(name)]
    labelled = [name for name in features if name not in numeric]
    task = Task(target, has_classes, numeric, labelled)
    offers = (find_model(name).candidates(task) for name in model_names())
    return {title: model for offer in offers for title, model in offer.items()}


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
