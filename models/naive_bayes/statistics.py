"""What naive Bayes keeps of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.errors import InputError, listing, warn
from ...core.statistics import Sums
from ...core.statistics.moments import Moments
from ...core.statistics.tally import Tally
from ...core.storable import storable
from ...core.tables.levels import Levels

_FEWEST_IDS = 10


@storable("class-summaries")
@dataclass(frozen=True, eq=False)
class ClassSummaries(Sums):
    """Rows by class; cells by class and state, a table a categorical feature; and moments.

    `undeclared` counts, by feature, the cells that held none of its declared states.
    """

    labels: Tally
    tables: tuple[Tally, ...]
    moments: Moments
    undeclared: Mapping[str, int]

    def __post_init__(self) -> None:
        tallies = (self.labels, *self.tables)
        if self.moments.groups != self.classes or any(
            tally.axes[0] != self.classes or (tally.sums < 0).any() for tally in tallies
        ):
            raise InputError("The features' counts do not match the classes.")

    @property
    def classes(self) -> Levels:
        return self.labels.axes[0]

    def warn_of_ids(self) -> None:
        ids = [
            table.axes[1].column
            for table in self.tables
            if table.sums.sum() >= _FEWEST_IDS and table.sums.sum(axis=0).max() == 1
        ]
        if ids:
            warn(
                f"No label repeats in {listing(ids)}, so it says nothing about new rows. If it is "
                "an ID, name the other columns with features= (--features)."
            )

    def warn_of_undeclared(self, since: "ClassSummaries | None" = None) -> None:
        known = {} if since is None else since.undeclared
        new = {name: count - known.get(name, 0) for name, count in self.undeclared.items()}
        if any(new.values()):
            warn(
                f"Treated {sum(new.values()):,} cells as missing, because they hold a state that "
                f"was not declared for {listing(name for name in new if new[name])}."
            )
