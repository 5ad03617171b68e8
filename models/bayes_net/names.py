"""Names for a node's variables that PyMC, xarray and netCDF accept, whatever the node is called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

# The dimensions that PyMC, ArviZ and the row-wise form put beside a parameter.
_RESERVED = ("row", "chain", "draw", "sample", "summary", "quantile", "ci_bound", "plot_axis")
_UNUSABLE = re.compile(r"[/\x00-\x1f]|::|:$|^\.+$")
_ROLES = ("state", "codes", "observed", "prior", "counts")


@dataclass(frozen=True)
class Names:
    table: str
    """The parameter: the node's own name where that is possible."""
    state: str
    """The dimension that lists the node's states."""
    codes: str
    observed: str
    prior: str
    counts: str


def names_of(nodes: Sequence[str]) -> dict[str, Names]:
    taken = {*_RESERVED, "likelihood"}

    def claim(wanted: str) -> str:
        choices = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
        name = next(choice for choice in choices if choice not in taken)
        taken.add(name)
        return name

    def usable(node: str) -> str:
        name = _UNUSABLE.sub("_", node)
        # PyMC takes a name that ends in two underscores for a transformed variable's.
        return f"{name}_table" if node in _RESERVED or name.endswith("__") else name

    unchanged_first = sorted(nodes, key=lambda node: usable(node) != node)
    tables = {node: claim(usable(node)) for node in unchanged_first}
    return {
        node: Names(tables[node], *(claim(f"{tables[node]}_{role}") for role in _ROLES))
        for node in nodes
    }
