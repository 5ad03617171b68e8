"""The parts of a page, reduced to text so that templates only arrange them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from ..core.exhibits import Exhibit
from .images import image_source
from .tables import Table, tabulate


@dataclass(frozen=True)
class Health:
    """Whether a diagnostic looks as it should here, and the figures that say so."""

    is_good: bool
    reason: str


@dataclass(frozen=True)
class Panel:
    title: str
    caption: str = ""
    image: str = ""
    table: Table | None = None
    health: Health | None = None
    markup: Markup | None = None


@dataclass(frozen=True)
class Section:
    title: str
    panels: Sequence[Panel]

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())


def panel(exhibit: Exhibit, health: Health | None = None) -> Panel:
    image = "" if exhibit.figure is None else image_source(exhibit.figure)
    table = None if exhibit.table is None else tabulate(exhibit.table)
    return Panel(exhibit.title, exhibit.caption, image, table, health)
