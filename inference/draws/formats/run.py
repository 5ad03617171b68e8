"""What a reader returns, and several of them as one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import xarray as xr

from ....core.errors import InputError, listing
from ....core.variables import Variable

type Expected = Mapping[str, Variable | None]
"""The variables that the draws are wanted for, with their axes where those are known."""

_DATA_GROUPS = ("observed_data", "constant_data")
_PER_DRAW_GROUPS = ("posterior", "sample_stats")


@dataclass(frozen=True, eq=False)
class Run:
    """ArviZ's groups. An axis without coordinates has positions, and no labels."""

    groups: dict[str, xr.Dataset]
    attrs: Mapping[Any, Any] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    """What the files of one run have in common."""

    @property
    def posterior(self) -> xr.Dataset:
        return self.groups["posterior"]

    def marked(self, **attrs: str) -> "Run":
        return replace(self, groups=self.groups | {"posterior": self.posterior.assign_attrs(attrs)})


def joined(runs: Sequence[tuple[str, Run]]) -> Run:
    """The chains of named files side by side, if the files can be of one run."""
    (first_name, first), *others = runs
    if not others:
        return first
    for name, run in others:
        if difference := _difference(first, run):
            raise InputError(
                f"{first_name} and {name} are from different runs: {difference}. "
                "Which run should be judged? Name only its files."
            )
    for (one_name, one), (other_name, other) in combinations(runs, 2):
        if all(
            each.variable.equals(other.posterior[n].variable) for n, each in one.posterior.items()
        ):
            raise InputError(f"{one_name} and {other_name} hold the same draws. Name only one.")
    groups = {name: first.groups[name] for name in _DATA_GROUPS if name in first.groups}
    for group in _PER_DRAW_GROUPS:
        if all(group in run.groups for _, run in runs):
            parts = [run.groups[group] for _, run in runs]
            parts = [part.drop_vars(["chain", "draw"], errors="ignore") for part in parts]
            groups[group] = xr.concat(parts, "chain", data_vars="all", join="outer")
    return Run(groups, first.attrs)


def _difference(one: Run, other: Run) -> str | None:
    ours, theirs = one.posterior, other.posterior
    for key in sorted(one.settings.keys() & other.settings.keys()):
        if one.settings[key] != other.settings[key]:
            return f"{key} is {one.settings[key]!r} in one and {other.settings[key]!r} in the other"
    if lone := sorted(map(str, ours.data_vars.keys() ^ theirs.data_vars.keys())):
        return f"only one of them has {listing(lone)}"
    for dim in sorted(map(str, {*ours.dims, *theirs.dims} - {"chain"})):
        if (size := ours.sizes.get(dim)) != (rival := theirs.sizes.get(dim)):
            return f"{dim} has length {size} in one and {rival} in the other"
        if dim != "draw" and set(ours[dim].values) != set(theirs[dim].values):
            return f"{dim} has other labels"
    for group in one.groups.keys() & other.groups.keys() & {*_DATA_GROUPS}:
        if not one.groups[group].equals(other.groups[group]):
            return f"their {group} differ"
    return None
