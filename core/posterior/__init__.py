"""What every closed form offers."""

import inspect
import os
from abc import ABC
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError, listing, require_choice, require_count, tail_probability, warn
from ..exhibits import Exhibit, notebook
from ..fit_checks import FitCheck, warn_of_failures
from ..laws.law import Law
from ..laws.summary import interval_label
from ..predictions import with_kept
from ..statistics.reduction import Digest, reduce_table
from ..tables.chunk import Chunk
from ..tables.files.layout import EmptyFile
from ..tables.sources import open_table
from ..tables.table import Table
from ..types import Array, Seed, Source
from . import conclusions
from .loo import LeaveOneOut
from .saved import save

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIMULATED_NUMBERS = 4_000_000


class Posterior(Law, ABC):
    """A posterior that needs no MCMC: a resolved model, and what it kept of its rows."""

    def __init__(self, model: Any, digest: Digest) -> None:
        self.model = model
        self.digest = digest
        self.statistics = digest.statistics
        self.rows = digest.rows
        self.dropped_rows = digest.dropped_rows

    def update(self, table: Source) -> Self:
        """The posterior after more rows, under the same prior. No rows change nothing."""
        try:
            table = self._open(table)
        except EmptyFile:
            return self
        if not len(table.head):
            return self
        more = reduce_table(self.model, table)
        updated: Self = self.model.posterior(self.digest.followed_by(more, table.name))
        warn_of_failures(updated.fit_checks)
        return updated

    def fit_checks(self) -> Iterator[FitCheck]:
        """Whether the model suits the data. `fit` and `update` warn of the checks that fail.

        An override checks the statistics or kept rows, cheaply, and yields these too.
        """
        yield from self.checks_of_rows

    def estimate(self, kind: str = "map") -> dict[str, Any]:
        """A point by parameter name: "map", the joint posterior mode, or "ml".

        An entry that the data and prior do not determine is NaN.
        """
        require_choice("estimate", kind, ("map", "ml"))
        with np.errstate(divide="ignore", invalid="ignore"):
            point = self.mode() if kind == "map" else self.maximum_likelihood()
        return {name: np.asarray(value)[()] for name, value in point.items()}

    def predict(
        self, table: Source, level: float = 0.95, keep: str | Sequence[str] = (), **options: Any
    ) -> pd.DataFrame:
        """The posterior predictive for each row, in the table's order and with its index.

        The columns named in `keep`, such as IDs, come first, as the table has them.
        """
        predictions = pd.concat(self.predict_in_chunks(table, level, keep, **options))
        if "lower" in predictions:
            predictions.attrs["interval"] = interval_label(level)
        return predictions

    def log_predictive(self, table: Source, target: str | None = None) -> Array:
        """For each complete new row, the log density of its target given its other columns."""
        target = self._scored(target)
        return np.concatenate([self.score(chunk, target) for chunk in self._complete(table)])

    def loo(self, table: Source, target: str | None = None) -> LeaveOneOut:
        """Exact leave-one-out on the fitted table, with no refit and the prior held fixed."""
        self.model.require("leave one out")
        target = self._scored(target)
        table = self._open(table)
        self._require_fitted_rows(reduce_table(self.model, table))
        chunks = self._complete(table) if self.model.can("stream") else [self.statistics.chunk]
        scores = [self.score_left_out(chunk, target) for chunk in chunks]
        return LeaveOneOut(np.concatenate(scores), target)

    def simulate(self, rows: int | Source, random_seed: Seed = None) -> pd.DataFrame:
        """Independent new rows from the posterior predictive.

        `rows` is their number, or a table of the columns that the model conditions on. Given a
        number, those columns are resampled from the fitted rows.
        """
        self.model.require("simulate")
        rng = np.random.default_rng(random_seed)
        design = self._design(rows, rng)
        scalars = sum(len(parameter.labels) for parameter in self.parameters)
        block = max(1, _SIMULATED_NUMBERS // scalars)
        parts = [design.take(slice(at, at + block)) for at in range(0, max(len(design), 1), block)]
        generated = [self.generate(self.draw_for_rows(len(part), rng), part, rng) for part in parts]
        return pd.concat(generated).set_axis(design.index)

    def compare_groups(self, level: float = 0.95, baseline: Any = None) -> pd.DataFrame:
        """Each group's chance of being highest, expected loss, and lift over the baseline.

        Unless named, the baseline is the first in sorted order. Where the figures come from draws
        and not from quadrature, `attrs` has their number and their `error`.
        """
        raise InputError("Only a model fitted with by= (--by) has groups to compare.")

    def conclusion(self) -> str:
        """The answer in a sentence or two. It holds as far as `fit_checks` pass."""
        summary, first = self.summary(), self.parameters[0]
        if first.name != "w" or "term" not in first.coords:
            return conclusions.of_parameters(self.parameters, summary)
        weights = summary.loc[first.labels].set_axis(list(first.coords["term"]))
        return conclusions.of_weights(self.model.response, weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the prior, the column coding and the statistics (or kept rows) as JSON."""
        save(self, path)

    def plot(self) -> "Figure":
        """The picture that explains this posterior."""
        return notebook().plot_posterior(self)  # type: ignore[no-any-return]

    # Besides the methods of `Law`, a posterior supplies any of these. Each is an ability.

    def mode(self) -> Mapping[str, Any]:
        raise self.model.inability("map")

    def maximum_likelihood(self) -> Mapping[str, Any]:
        raise self.model.inability("ml")

    def predict_rows(self, chunk: Chunk, level: float) -> pd.DataFrame:
        """A row of output a row of input, NaN where a needed cell is missing.

        Further keyword arguments of an override become options of `predict`.
        """
        raise self.model.inability("predict")

    def score(self, chunk: Chunk, target: str | None) -> Array:
        """The log predictive density of each complete row's outcomes, given its given columns.

        `target` is the model's response, if it has one. A model that predicts labels scores that
        column alone, given all the others, and whole rows only where `target` is None.
        """
        raise self.model.inability("score")

    def score_left_out(self, chunk: Chunk, target: str | None) -> Array:
        """As `score`, for fitted rows, each with itself taken out of the statistics.

        A model that keeps its rows gets them all in one chunk, in their order.
        """
        raise self.model.inability("leave one out")

    def generate(
        self, points: Mapping[str, Array], design: Chunk, rng: np.random.Generator
    ) -> pd.DataFrame:
        """A full row for each row of `design`, the i-th from the likelihood at the i-th point."""
        raise self.model.inability("simulate")

    def score_whole_left_out(self, chunk: Chunk) -> Array:
        """Of all that the program observes in a row. Override it if `score` conditions on part."""
        return self.score_left_out(chunk, self.model.response)

    def check_rows(self, spread: Chunk, consecutive: Chunk) -> Iterable[FitCheck]:
        """Checks of fit for a model that streams, on two samples of up to 2,000 fitted rows."""
        return ()

    @property
    def compares_groups_unasked(self) -> bool:
        """Whether `bayeszoo fit` and reports show `compare_groups`."""
        return False

    def summaries(self, level: float) -> Mapping[str, Exhibit]:
        """Further tables of `bayeszoo fit`, by their keys in its JSON."""
        return {}

    def draw_for_rows(self, count: int, rng: np.random.Generator) -> Mapping[str, Array]:
        """A point for each simulated row."""
        return self.draw(count, rng)

    def findings(self) -> Sequence[Exhibit]:
        """Cheap tables that `bayeszoo fit` and reports show after the summary."""
        return ()

    def further_figures(self) -> Mapping[str, Any]:
        """More keys for the JSON of `bayeszoo fit`."""
        return {}

    # What every closed form inherits.

    def predict_in_chunks(
        self, table: Source, level: float, keep: str | Sequence[str] = (), **options: Any
    ) -> Iterator[pd.DataFrame]:
        tail_probability(level)
        unknown = options.keys() - inspect.signature(self.predict_rows).parameters.keys()
        if unknown:
            raise InputError(f"Predictions of {self.model.name} have no option {listing(unknown)}.")
        for chunk in self._open(table).keeping_empty_rows().chunks():
            if chunk.row_numbers is not None and (np.diff(chunk.row_numbers) > 1).any():
                warn(f"Blank lines and skipped rows of {chunk.header.source} get no prediction.")
            yield with_kept(self.predict_rows(chunk, level, **options), chunk, keep)

    @cached_property
    def prior(self) -> Self | None:
        """The posterior of no rows, or None if that is improper or the model needs its rows."""
        if self.model.prior_kind == "improper" or not self.model.can("stream"):
            return None
        return self.model.posterior(Digest(self.statistics.emptied(), 0))  # type: ignore[no-any-return]

    @cached_property
    def checks_of_rows(self) -> tuple[FitCheck, ...]:
        """`check_rows` on the rows at hand. A failure on rows that were fitted earlier stands."""
        earlier, now = self.digest.earlier_checks, []
        if self.digest.stretch is not None and len(self.digest.stretch):
            stretch = Chunk.of_checked(self.digest.stretch)
            now = list(self.check_rows(self.preview or stretch, stretch))
        failed_last = sorted([*earlier, *now], key=lambda check: not check.passed)
        return tuple({check.name: check for check in failed_last}.values())

    @property
    def kept_rows(self) -> int:
        """How many of the fitted rows can be read back from a saved file."""
        return self.rows if self.model.keeps_rows else 0

    @property
    def preview(self) -> Chunk | None:
        """Up to 2,000 of the fitted rows. A loaded posterior has none."""
        frame = self.digest.preview
        return None if frame is None else Chunk.of_checked(frame)

    def __repr__(self) -> str:
        return f"{self.model.name} posterior from {self.rows:,} rows\n{self.summary()}"

    def _repr_html_(self) -> str:
        return str(notebook().posterior_html(self))

    def _open(self, table: Source) -> Table:
        return open_table(table).expecting(self.model.columns)

    def _scored(self, target: str | None) -> str | None:
        response: str | None = self.model.response
        if response is not None and target not in (None, response):
            raise InputError(f"This model scores {response!r}, not {target!r}.")
        return response or target

    def _complete(self, table: Source) -> Any:
        return map(self.model.complete_rows, self._open(table).chunks(self.model.columns))

    def _require_fitted_rows(self, digest: Digest) -> None:
        is_same = digest.rows == self.rows and (
            self.agrees_with(self.model.posterior(digest))
            if self.model.can("stream")
            else self.statistics.same_as(digest.statistics)
        )
        if not is_same:
            raise InputError(
                f"Leave-one-out needs the {self.rows:,} rows that were fitted, and these "
                f"{digest.rows:,} are not the same. Score new rows with log_predictive."
            )

    def _design(self, rows: int | Source, rng: np.random.Generator) -> Chunk:
        given = self.model.given_columns
        if not isinstance(rows, int | float | np.number):
            design = self._open(rows).whole()
            design.require_complete(given)
            return design
        require_count("The number of rows", rows)
        if not given:
            return Chunk(pd.DataFrame(index=pd.RangeIndex(int(rows))))
        if self.digest.preview is None:
            raise InputError(
                "A saved posterior holds no rows to resample: give simulate a table with the "
                f"columns {', '.join(given)}."
            )
        fitted = self.digest.preview[list(given)]
        return Chunk.of_checked(
            fitted.sample(int(rows), replace=True, random_state=rng, ignore_index=True)
        )
