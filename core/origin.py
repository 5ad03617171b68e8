"""Where a PyMC model came from, so that inference can reach its other form."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .tables.table import Table

if TYPE_CHECKING:
    import pymc as pm

    from .model import Model


@dataclass(frozen=True, eq=False)
class Origin:
    """The resolved model and its data. The user may have changed the program since."""

    model: "Model"
    table: Table
    statistics: Any
    collapsed: bool


_ORIGINS: "WeakKeyDictionary[pm.Model, Origin]" = WeakKeyDictionary()


def remember_origin(program: "pm.Model", origin: Origin) -> None:
    _ORIGINS[program] = origin


def origin_of(program: "pm.Model") -> Origin | None:
    return _ORIGINS.get(program)
