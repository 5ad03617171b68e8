"""The parts of a page, reduced to text so that templates only arrange them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from ..core.exhibits import Exhibit
from .images import image_source
from .listings import diff_listing
from .sketches import Sketch
from .tables import Table, tabulate


@dataclass(frozen=True)
class Health:
    """Whether a diagnostic looks as it should here, and the figures that say so."""

    is_good: bool
    reason: str


@dataclass(frozen=True)
class Panel:
    """`width` is the image's, in points. `sketches` has the title and image of each."""

    title: str
    caption: str = ""
    image: str = ""
    table: Table | None = None
    health: Health | None = None
    markup: Markup | None = None
    width: float = 0
    sketches: Sequence[tuple[str, str]] = ()
    are_wide: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    panels: Sequence[Panel]

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())


def panel(exhibit: Exhibit, health: Health | None = None) -> Panel:
    image, width = "", 0.0
    if exhibit.figure is not None:
        image, width = image_source(exhibit.figure), 72 * exhibit.figure.get_figwidth()
    table = None if exhibit.table is None else tabulate(exhibit.table)
    markup = diff_listing(exhibit.diff, exhibit.output) if exhibit.diff else None
    return Panel(exhibit.title, exhibit.caption, image, table, health, markup, width)


def sketch_panel(
    title: str, caption: str, sketches: Sequence[Sketch], health: Health | None = None
) -> Panel:
    are_wide = len(sketches) < 3 or any(each.is_crowded for each in sketches)
    drawn = [(each.title, each.source(are_wide)) for each in sketches]
    return Panel(title, caption, health=health, sketches=drawn, are_wide=are_wide)
