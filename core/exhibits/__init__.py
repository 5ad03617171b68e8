"""What models, studies and comparisons hand to reports, which only render it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..model import Model


class Shelf(Enum):
    """The parts of the gallery in their order: the core topics, then the question answered."""

    CORE = "Start here"
    AMOUNTS = "How likely, how often, how large?"
    GROUPS = "How do groups differ?"
    PREDICTORS = "How does an outcome depend on its predictors?"
    CURVES = "What happens along a curve, or over time?"
    CLASSES = "Which kind is this one?"
    NETWORKS = "What depends on what?"
    METHODS = "Which method predicts best, and why?"
    SLIPS = "Is my own work right?"
    OTHER = "More"


@dataclass(frozen=True)
class Example:
    """A model with data to show it on. `slug` names its page and is unique in the zoo.

    The page stands on `shelf` in the gallery, after those of a lower `order`.
    """

    slug: str
    title: str
    question: str
    model: "Model"
    load: Callable[[], pd.DataFrame]
    credit: str
    shelf: Shelf = Shelf.OTHER
    order: int = 0


@dataclass(frozen=True)
class Exhibit:
    """A figure, a table or both. The caption says what to see, and is the figure's alt text.

    `diff` is Python whose lines begin with "- ", "+ " or two spaces, and `output` what it gave.
    """

    title: str
    caption: str
    figure: "Figure | None" = None
    table: pd.DataFrame | None = None
    diff: str = ""
    output: str = ""


@dataclass(frozen=True)
class Study:
    """A page that is not about one verdict. `exhibits` does the work when it is called.

    The page opens with `answer` or, if it has a lesson on the data of an `example`, with that.
    """

    slug: str
    title: str
    question: str
    exhibits: Callable[[], Sequence[Exhibit]]
    credit: str = ""
    shelf: Shelf = Shelf.METHODS
    order: int = 0
    answer: str = ""
    example: Example | None = None
    verdict: str = ""
    """For its card, where `exhibits` raises unless this holds."""


def notebook() -> Any:
    """reports/notebook.py, for a result that is asked to show itself.

    This is the one import against the direction of the layers.
    """
    return import_module("...reports.notebook", __package__)
