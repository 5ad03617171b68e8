"""Penguins, with their missing cells."""

from ...core.exhibits import Example, Shelf
from ...core.exhibits.datasets import PENGUINS_CREDIT, penguins
from . import NaiveBayes

_COLUMNS = ("species", "island", "sex", "bill_length_mm", "flipper_length_mm")

EXAMPLES = (
    Example(
        "penguin-species",
        "Naive Bayes on penguins",
        "Which species is a penguin, given whichever of its island, sex and sizes were recorded?",
        NaiveBayes("species"),
        lambda: penguins(*_COLUMNS, complete=False),
        PENGUINS_CREDIT,
        Shelf.CLASSES,
    ),
)
