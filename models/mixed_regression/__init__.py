"""Linear regression in which intercepts and slopes vary by group, in lme4's notation."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...core.errors import InputError, listing, require_positive
from ...core.formulas.design import Design
from ...core.formulas.learning import learn_design
from ...core.formulas.quoting import quote
from ...core.formulas.syntax import parse
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from ...core.laws.families.stated import brief, parse_stated
from ...core.model import PriorKind, Task
from ...core.model.formula import WithFormula
from ...core.options import comma_separated, option
from ...core.posterior import Posterior
from ...core.statistics import KeptRows
from ...core.tables.chunk import Chunk
from ...core.tables.table import Table
from ...core.types import Coords, Rows
from ..linear_regression.formula_model import FormulaModel
from ..linear_regression.priors import describe
from .groupings import Grouping
from .names import Effect, effects_of
from .notation import split
from .posterior import MixedPosterior
from .priors import far_origin, scaled_priors
from .statistics import MOST_DENSE, Cases

_FORM = '--prior is JSON, such as {"mean": 0, "precision": 0.01, "shape": 1, "scale": 1}.'


@dataclass(frozen=True)
class MixedRegression(WithFormula):
    """A linear regression whose intercepts or slopes vary by group, as in y ~ x + (1 + x | g).

    Groups may be nested, (1 | a/b), or crossed, (1 | a) + (1 | b). There may be four sds and
    correlations beside sigma. By default the priors are weak and scale with the data.
    """

    name = "mixed-regression"
    prior_arguments = "prior= and sd_scale="
    prediction_options = FormulaModel.prediction_options

    formula: str = option("Such as 'y ~ x + (1 | g)' or 'y ~ x + (1 + x | g)'.")
    prior: Any = option(
        "The normal-inverse-gamma prior of the weights and the noise's variance: JSON with mean, "
        "precision, shape and scale.",
        lambda text: parse_stated(text, _FORM, NormalInverseGamma),
        default=None,
    )
    sd_scale: Any = option(
        "The scale, in sigmas, of the half-t prior on the groups' sds: one number, or one an sd.",
        lambda text: tuple(map(float, comma_separated(text))),
        default=None,
    )
    prior_from_data: bool = field(default=False, kw_only=True, repr=False)
    bar_codings: tuple[Design, ...] = field(default=(), kw_only=True, repr=False)
    """As `coding`, for each bar."""
    origin: float = field(default=0.0, kw_only=True, repr=False)
    """Where on its slope's column a correlated intercept is measured."""

    def __post_init__(self) -> None:
        super().__post_init__()
        bars = split(self.formula)[1]
        if [design.formula for design in self.bar_codings] != [bar.formula for bar in bars]:
            object.__setattr__(self, "bar_codings", ())
        if not isinstance(self.prior, NormalInverseGamma | None):
            raise InputError(f"The prior must be a NormalInverseGamma, not {self.prior!r:.60}.")
        if self.sd_scale is not None:
            scales = tuple(np.ravel(np.array(self.sd_scale, object)))
            for scale in scales or (None,):
                require_positive("sd_scale", scale)
            object.__setattr__(self, "sd_scale", tuple(map(float, scales)))

    @property
    def plain_formula(self) -> str:
        """A dot stands for the other columns, but for those of the groups."""
        shared = split(self.formula)[0]
        if "." in parse(shared).steps:
            shared += "".join(f" - {quote(name)}" for name in self._group_columns)
        return shared

    @property
    def bar_designs(self) -> tuple[Design, ...]:
        return self.bar_codings or tuple(Design(bar.formula) for bar in split(self.formula)[1])

    @cached_property
    def effects(self) -> list[Effect]:
        return effects_of(split(self.formula)[1], self.bar_designs)

    @property
    def sd_scales(self) -> list[float]:
        return list(np.broadcast_to(self.sd_scale, len(self.effects)))

    @property
    def predictors(self) -> list[str]:
        designs = self.design, *self.bar_designs
        return list(dict.fromkeys(name for design in designs for name in design.given_columns))

    @property
    def given_columns(self) -> list[str]:
        return list(dict.fromkeys(self.predictors + self._group_columns))

    @property
    def prior_kind(self) -> PriorKind:
        is_stated = self.prior is not None and self.sd_scale is not None
        return "fixed" if is_stated and not self.prior_from_data else "data-dependent"

    def describe_prior(self) -> str:
        if self.prior is None or self.sd_scale is None:
            return "weak priors that the first fit scales to the data"
        paired = any(effect.cor for effect in self.effects)
        return (
            f"{describe(self.prior)}; sd / sigma ~ half-t(3 degrees of freedom, scale "
            f"{brief(np.array(self.sd_scale))}){'; cor ~ Uniform(-1, 1)' * paired}"
            + f"; the groups' intercepts are those at {self.origin:.12g}"
            * bool(self.origin)
        )

    def with_prior_strength(self, factor: float) -> Self:
        scales = tuple(scale / factor**0.5 for scale in self.sd_scale)
        return replace(self, prior=self.prior.strengthened(factor), sd_scale=scales)

    def prepare(self, table: Table) -> Self:
        if self.coding and self.bar_codings:
            return self
        if self.response in self._group_columns:
            raise InputError(f"{self.response!r} is on both sides of the formula.")
        bars = tuple(learn_design(bar.formula, table) for bar in split(self.formula)[1])
        model = replace(self, coding=learn_design(self.plain_formula, table), bar_codings=bars)
        if (weights := len(model.design.labels)) > MOST_DENSE:
            raise InputError(
                f"The formula has {weights:,} weights, and the limit is {MOST_DENSE}. A column "
                "with many labels belongs after a bar, as in (1 | g)."
            )
        sds = [effect.sd for effect in model.effects]
        if self.sd_scale is not None and len(self.sd_scale) not in (1, len(sds)):
            raise InputError(f"sd_scale needs one number, or one for each of {listing(sds)}.")
        return model

    def resolve(self, statistics: KeptRows) -> Self:
        if self.prior is not None and self.sd_scale is not None:
            return self
        groupings = self.groupings(statistics)
        for effect in self.effects:
            if len(groupings[effect.dim]) < 2:
                raise InputError(
                    f"{':'.join(effect.by)} has one group only, so the data cannot show how groups "
                    "differ. Drop that term, or use LinearRegression (linear-regression)."
                )
        cases, dims = self.cases(statistics.chunk, groupings), [x.dim for x in self.effects]
        origin = far_origin(cases.Z, self.effects) if self.sd_scale is None else 0.0
        cases.Z[:, [bool(effect.cor) for effect in self.effects]] -= origin
        prior, scales = scaled_priors(cases, dims, self.design.has_intercept)
        model = replace(self, prior=self.prior or prior, sd_scale=self.sd_scale or scales)
        return replace(model, prior_from_data=True, origin=self.origin + origin)

    def groupings(self, statistics: KeptRows) -> dict[str, Grouping]:
        columns = {effect.dim: effect.by for effect in self.effects}
        return {dim: Grouping(by, statistics.chunk) for dim, by in columns.items()}

    def cases(self, chunk: Chunk, groupings: dict[str, Grouping], response: bool = True) -> Cases:
        shared = self.design.matrix(chunk, response)
        Z = np.hstack([design.matrix(chunk, False)[:, :-1] for design in self.bar_designs])
        Z[:, [bool(effect.cor) for effect in self.effects]] -= self.origin
        codes = {dim: grouping.codes(chunk) for dim, grouping in groupings.items()}
        groups = np.column_stack([codes[effect.dim] for effect in self.effects])
        return Cases(shared[:, :-1], Z, groups, shared[:, -1])

    def coords(self, statistics: KeptRows) -> Coords:
        groups = {dim: each.labels for dim, each in self.groupings(statistics).items()}
        return {"term": self.design.labels, **groups}

    def encode(self, chunk: Chunk, statistics: KeptRows) -> Rows:
        return self.cases(chunk, self.groupings(statistics))._asdict()

    def posterior_type(self) -> type[Posterior]:
        return MixedPosterior

    @classmethod
    def candidates(cls, task: Task) -> dict[str, Self]:
        if task.has_classes or not 1 <= len(task.labelled) <= 2:
            return {}
        terms = [*map(quote, task.numeric), *(f"(1 | {quote(name)})" for name in task.labelled)]
        return {cls.name: cls(f"{quote(task.target)} ~ {' + '.join(terms)}")}

    @property
    def _group_columns(self) -> list[str]:
        return [name for bar in split(self.formula)[1] for name in bar.by]
