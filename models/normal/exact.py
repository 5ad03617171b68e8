"""A conjugate prior, a normal likelihood: pool the means and add the squares, group by group."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.fit_checks import FitCheck
from ...core.groups.posterior import GroupedPosterior, group_codes, group_coords
from ...core.laws.families.conjugate import Conjugate, Factor
from ...core.laws.families.gaussian import Gaussian, KnownNoise
from ...core.laws.families.means import Means
from ...core.laws.families.normal_inverse_gamma import as_stated, side_by_side
from ...core.laws.families.unknown_noise import UnknownNoise
from ...core.posterior.downdating import mend_outliers
from ...core.predictions import numeric_predictions
from ...core.statistics.moments import Moments
from ...core.statistics.reduction import Digest
from ...core.tables.chunk import Chunk
from ...core.types import Array
from .fit_checks import check_moments, check_values


def by_cell(data: Moments) -> list[Array]:
    """The statistics of a family that has a member for each group and column."""
    return [each[..., None, None] for each in (data.count, data.mean, data.remainder, data.scatter)]


def maximum_likelihood(data: Moments) -> tuple[Array, Array]:
    return data.determined_mean, data.scatter / data.count


def _prior(stated: Any, noise_sd: float | None) -> Gaussian:
    """The reference priors are limits of the families: flat, and proportional to 1 / sigma2."""
    one = np.ones((1, 1))
    if stated == "reference":
        flat = Means(0 * one, 0 * one)
        return KnownNoise.of(flat, noise_sd) if noise_sd else UnknownNoise.of(flat, -0.5, 0.0)
    if noise_sd:
        return KnownNoise.of(Means(stated.mean * one, (noise_sd / stated.sd) ** 2 * one), noise_sd)
    return side_by_side(stated)


class NormalPosterior(Conjugate, GroupedPosterior):
    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        data, prior = self.statistics, _prior(model.prior, model.noise_sd)
        if model.noise_sd:
            self._require_of_each_group(data.count > 0, "a fit needs values")
        else:
            self._require_of_each_group(data.scatter > 0, "a fit needs two different values")
        self.family = prior.updated(*by_cell(data))
        names = ["mu"] if model.noise_sd else ["mu", "sigma2"]
        coords = dict.fromkeys(names, group_coords(self.groups))
        self.factors = [Factor(coords, self.family, None if model.prior == "reference" else prior)]

    @property
    def distribution(self) -> Any:
        """A NormalInverseGamma, or a SciPy normal if the noise is known; with `by`, a dict."""
        members = [
            as_stated(self.family.member(at))
            if isinstance(self.family, UnknownNoise)
            else self.parameters[0].marginal(at)
            for at in range(len(self.groups))
        ]
        return dict(zip(self.groups.labels, members, strict=True)) if self.model.by else members[0]

    def maximum_likelihood(self) -> dict[str, Array]:
        return self.factors[0].named(maximum_likelihood(self.statistics))

    def fit_checks(self) -> Iterator[FitCheck]:
        yield from check_moments(self)
        yield from super().fit_checks()

    def check_rows(self, spread: Chunk, consecutive: Chunk) -> Iterator[FitCheck]:
        return check_values(self, spread, consecutive)

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        new = self.family.predictive(self.family.means.mean, 1 + self.family.means.variances)
        by_group = {name: values.ravel() for name, values in new.arguments.items()}
        table = numeric_predictions(new.family, level, **by_group)
        return table.reindex(group_codes(chunk, self.groups))

    def score(self, chunk: Chunk, target: str | None) -> Array:
        family, (values, groups) = self.family, self.rows_of(chunk)
        return family.log_predictive(family.squares(values, groups), family.means.ratio, groups)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        least, word = (2, "two") if self.model.noise_sd else (3, "three")
        enough = self.statistics.count >= least
        self._require_of_each_group(enough, f"leave-one-out needs {word} values")
        family, (values, groups) = self.family, self.rows_of(chunk)
        left_out = family.log_left_out(family.squares(values, groups), family.means.gain, groups)
        return mend_outliers(self, chunk, target, *left_out)

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        sd = self.model.noise_sd or np.sqrt(self.in_own_group(points["sigma2"], design))
        values = rng.normal(self.in_own_group(points["mu"], design), sd)
        return design.to_frame(self.model.given_columns).assign(**{self.model.target: values})

    def rows_of(self, chunk: Chunk) -> tuple[Array, Array]:
        """Each row's value and its group."""
        return chunk.numbers(self.model.target), group_codes(chunk, self.groups)

    def _require_of_each_group(self, holds: Array, need: str) -> None:
        """The reference prior is improper, so every group has to make its own posterior proper."""
        if self.model.prior == "reference" and not holds.all():
            label = self.groups.labels[int(holds.argmin())]
            where = f" in each group, and {label!r} lacks them" if self.model.by else ""
            raise InputError(
                f"Under the reference prior, {need} of {self.model.target!r}{where}. "
                "Use the default prior, or another proper one."
            )
