"""The numerical posterior of a regression with a link, and what it does with rows."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..errors import InputError, counted, require_choice, tail_probability, warn
from ..exhibits import Exhibit
from ..fit_checks import FitCheck
from ..laws.peaked import Peaked
from ..laws.peaked.effort import integrated
from ..laws.summary import interval_label
from ..posterior import Posterior, conclusions
from ..statistics.reduction import Digest
from ..tables.chunk import Chunk
from ..types import Array
from ..variables import Layout, Values, Variable
from . import findings, peak
from .density import Density
from .predictive import count_predictions, mean_predictions
from .priors import Normal
from .rows import Observations
from .scores import log_scores

_NOTABLE_SHARE = 0.1


class GeneralisedPosterior(Peaked, Posterior):
    ratio: ClassVar[str]
    """What exp(w) is a ratio of."""
    density: Density

    def __init__(self, model: Any, digest: Digest) -> None:
        super().__init__(model, digest)
        self.likelihood, self.terms = model.likelihood(), model.design.labels
        self.unknowns = Layout([Variable("w", {"term": self.terms}, "real"), *self.others()])
        rows = model.observations(self.statistics.chunk).distinct()[0]
        if model.prior_sd is None:
            self.weights_prior = Normal(*model.scaled_prior)
        else:
            self.weights_prior = Normal.independent(0, model.prior_sd, len(self.terms))
        self.density = peak.at_peak(self.likelihood, self.whole_prior(self.weights_prior), rows)
        self.answer = integrated(self.density)

    def others(self) -> list[Variable]:
        """The unknowns after the weights."""
        return []

    def whole_prior(self, of_weights: Normal) -> Normal:
        return of_weights

    @property
    @abstractmethod
    def scale(self) -> str:
        """What the linear predictor is, in words."""

    @abstractmethod
    def checks_of_spread(self) -> Iterator[FitCheck]: ...

    def log_joint(self, flat: Array) -> float:
        here = replace(self.density, centre=flat, frame=self.density.frame[:, :0])
        return float(here.log(np.empty((1, 0)))[0])

    def mode(self) -> Values:
        return self.named(self.density.centre)

    def maximum_likelihood(self) -> Values:
        return self.determined(self.likeliest)

    def determined(self, top: Density) -> Values:
        return self.named(np.where(peak.undetermined(top), np.nan, top.centre))

    @cached_property
    def likeliest(self) -> Density:
        """At the peak under a faint prior on the weights."""
        prior = self.whole_prior(peak.faint(self.yardstick))
        return peak.climbed(replace(self.density, prior=prior))

    @cached_property
    def yardstick(self) -> Normal:
        """A prior in the data's own units, whatever prior_sd is."""
        if self.model.prior_sd is None:
            return self.weights_prior
        return self.model.default_prior(self.density.rows)  # type: ignore[no-any-return]

    def fit_checks(self) -> Iterator[FitCheck]:
        sds = self.parameters[0].mean_and_sd()[1]
        prior = findings.prior(self.density, self.likeliest, self.yardstick, self.terms, sds)
        yield from (findings.accuracy(self.error), prior)
        # A fit that the prior holds back, or whose noise is too low, would fail the later ones too.
        if prior.passed or peak.undetermined(self.likeliest).any():
            yield from (spread := list(self.checks_of_spread()))
            if all(check.passed for check in spread):
                yield from findings.linearity(self.density, self.terms, self.scale)

    def ratios(self, level: float) -> pd.DataFrame:
        weights = self._weights(level).drop(index="Intercept", errors="ignore")
        with np.errstate(over="ignore"):
            table = np.exp(weights[["median", "lower", "upper"]]).rename(
                columns={"median": "ratio"}
            )
        table["p_above_1"] = [self.marginal(f"w[{term}]").sf(0) for term in table.index]
        table.attrs = {"interval": interval_label(level)}
        return table

    def summaries(self, level: float) -> Mapping[str, Exhibit]:
        caption = (
            f"exp(w): the factor on the {self.ratio} for one unit more of a term, the others held "
            f"fixed. Its median, {interval_label(level)} interval and chance of exceeding 1."
        )
        ratios = Exhibit(f"{self.ratio.title()} ratios", caption, table=self.ratios(level))
        shares = peak.prior_shares(self.density, self.answer.covariance)[: len(self.terms)]
        sds = np.hypot.reduce(np.linalg.inv(self.weights_prior.root), axis=1)
        columns = {"prior_sd": np.abs(sds), "sd": self._weights(level)["sd"], "prior_share": shares}
        caption = (
            f"The weights for which over {_NOTABLE_SHARE:.0%} of what is known is the prior's. "
            "The rows alone say little of them, and the prior draws them towards its centre."
        )
        table = pd.DataFrame(columns)[shares > _NOTABLE_SHARE]
        prior = Exhibit("What the prior does", caption, table=table)
        return {f"{self.ratio}_ratios": ratios, "prior_influence": prior}

    def conclusion(self) -> str:
        return conclusions.of_weights(self.scale, self._weights(0.95))

    def predict_rows(self, chunk: Chunk, level: float, kind: str = "observation") -> pd.DataFrame:
        require_choice("kind of prediction", kind, ("observation", "mean"))
        method = count_predictions if kind == "observation" else mean_predictions
        tail, columns = tail_probability(level), ["mean", "sd", "lower", "upper"]
        table = self.by_row(chunk, lambda rows: method(self.density, self.answer, rows, tail))
        return pd.DataFrame(table, columns=columns)

    def by_row(self, chunk: Chunk, function: Any) -> Array:
        """A function of distinct rows whose outcome is NaN. An incomplete row gets NaN."""
        complete = ~chunk.incomplete(self.model.given_columns)
        rows, places = Observations.of(self.model.given(chunk.take(complete))).distinct()
        found = function(rows)
        table = np.full((len(chunk), found.shape[1]), np.nan)
        table[complete] = found[places]
        return table

    def score(self, chunk: Chunk, target: str | None) -> Array:
        return self._scores(chunk, left_out=False)

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        return self._scores(chunk, left_out=True)

    def draw_for_rows(self, count: int, rng: np.random.Generator) -> Values:
        """From the rule's own points, since a fresh draw costs a pass over the fitted rows."""
        points, weights = self.answer.rule
        if self.pareto_k is None:
            return self.draw(count, rng)
        return self.named(self.density.natural(rng.choice(points, count, p=weights)))

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        rows = Observations.of(self.model.given(design))
        eta = np.einsum("ij,ij->i", rows.X, points["w"]) + rows.offset
        try:
            with np.errstate(all="ignore"):
                given = self.likelihood.arguments(eta, np.log(points.get("dispersion", 1)), rows)
                counts = self.likelihood.scipy.rvs(**given, size=len(rows), random_state=rng)
        except ValueError:
            raise InputError(
                "A simulated count is too large to hold. Its row lies far outside the fitted ones, "
                "or the prior is very wide."
            ) from None
        frame = design.to_frame(self.model.given_columns)
        return frame.assign(**{self.model.response: self.as_outcomes(counts)})

    def as_outcomes(self, counts: Array) -> Array:
        return counts

    def _weights(self, level: float) -> pd.DataFrame:
        return self.summary(level).iloc[: len(self.terms)].set_axis(self.terms)

    def _scores(self, chunk: Chunk, left_out: bool) -> Array:
        rows, places = Observations.of(self.model.encode(chunk, None)).distinct()
        scores, doubtful = log_scores(self.density, self.answer, rows, left_out)
        if (rough := doubtful[places]).any():
            count = counted(int(rough.sum()), "row")
            warn(
                f"The {'leave-one-out ' * left_out}score is rough for {count} "
                f"(the first is {chunk.place(int(rough.argmax()))}): they move the posterior too "
                "far for reweighting, and refitting for each would take too long."
            )
        return np.asarray(scores[places])
