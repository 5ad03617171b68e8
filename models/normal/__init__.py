"""The mean and variance of a measurement, in one group or several."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from ...core.errors import InputError, require_positive
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords, group_labels
from ...core.model import ScalingModel, Task
from ...core.options import option
from ...core.statistics.moments import Moments
from ...core.tables.chunk import Chunk
from ...core.types import Coords, Rows
from .exact import NormalPosterior
from .priors import checked_prior, default_prior, parse_prior


@dataclass(frozen=True)
class Normal(ScalingModel):
    """The mean and variance of a measurement, perhaps in each of several groups.

    The default prior is weak and scales with the data. With a known noise sd, only the mean is
    unknown.
    """

    name = "normal"

    target: str = option("Column of measurements.")
    by: str | None = option("Column of groups, each with parameters of its own.", default=None)
    prior: Any = option(
        'reference, or JSON: {"mean": 0, "precision": 1, "shape": 1, "scale": 1} for a '
        'normal-inverse-gamma or, with --noise-sd, {"mean": 0, "sd": 10}.',
        parse_prior,
        default=None,
    )
    noise_sd: float | None = option("The sd of a measurement, if known.", float, default=None)
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.by == self.target:
            raise InputError(f"Column {self.by!r} cannot be both the target and the groups.")
        if self.noise_sd is not None:
            require_positive("noise_sd", self.noise_sd)
        if self.prior is not None:
            object.__setattr__(self, "prior", checked_prior(self.prior, self.noise_sd is not None))

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        return {} if task.has_classes else {cls.name: cls(task.target)}

    @property
    def given_columns(self) -> list[str]:
        return [] if self.by is None else [self.by]

    def describe_prior(self) -> str:
        prior, known = self.prior, self.noise_sd is not None
        if prior == "reference":
            text = "flat on mu" if known else "reference: p(mu, sigma2) proportional to 1 / sigma2"
        elif known:
            text = f"mu ~ Normal(mean {prior.mean:g}, sd {prior.sd:g})"
        else:
            text = (
                f"sigma2 ~ InverseGamma(shape {prior.shape:g}, scale {prior.scale:g}), "
                f"mu ~ Normal(mean {prior.mean:g}, variance sigma2 / {prior.precision:g})"
            )
        noise = f"; the noise sd is {self.noise_sd:g}" if known else ""
        return text + " in each group" * bool(self.by) + noise

    def statistics(self, chunk: Chunk) -> Moments:
        return Moments.of(*group_labels(chunk, self.by), [chunk.numbers(self.target)])

    def resolve(self, statistics: Moments) -> Self:
        if self.prior is not None:
            return self
        return replace(self, prior=default_prior(statistics, self.noise_sd), prior_from_data=True)

    def coords(self, statistics: Moments) -> Coords:
        return group_coords(statistics.groups)

    def encode(self, chunk: Chunk, statistics: Moments) -> Rows:
        rows = {"values": chunk.numbers(self.target)}
        return rows | ({"group_of_row": group_codes(chunk, statistics.groups)} if self.by else {})

    def posterior_type(self) -> type[GroupedPosterior]:
        return NormalPosterior
