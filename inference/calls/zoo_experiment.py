"""What a zoo model brings to a calibration: its prior, its likelihood and NUTS on its program."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.fit_checks import without_fit_checks
from ...core.model import Model
from ...core.posterior import Posterior
from ...core.statistics.reduction import Digest
from ...core.system.exclusive import LOCK
from ...core.tables.chunk import Chunk
from ...core.tables.sources import open_table
from ...core.types import Array, Point, Source
from ..checks.calibration.experiment import Experiment

if TYPE_CHECKING:
    from ..programs.pymc.unconstrained import Unconstrained


def zoo_experiment(model: Model, table: Source, sampler: Any, log_likelihood: Any) -> Experiment:
    model.require("simulate", "stream")
    design = open_table(table).whole()
    response = model.response
    lacks_response = response is not None and response not in design
    if lacks_response:
        table = design.frame.assign(**{str(response): 0})
    with without_fit_checks():
        posterior = model.fit(table)
    model = posterior.model
    if model.prior_kind != "fixed" or posterior.prior is None:
        raise InputError(
            f"Calibration draws from the prior, and this model's is {model.prior_kind}. "
            "Give the model a proper prior that is fixed beforehand."
        )
    if lacks_response and ["0"] in model.coords(posterior.statistics).values():
        raise InputError(f"The table needs the column {response!r}, to show what its labels are.")
    zoo = _Simulator(posterior.prior, model.complete_rows(open_table(table).whole()))
    return Experiment(
        zoo.simulate, sampler or zoo.sample, log_likelihood or zoo.log_likelihood, zoo.parameters
    )


class _Simulator:
    def __init__(self, prior: Posterior, design: Chunk) -> None:
        self.prior, self.design = prior, design
        self.model, self.parameters = prior.model, prior.parameters
        self._latest: tuple[Any, Posterior] = (None, prior)

    def __reduce__(self) -> Any:
        return type(self), (self.prior, self.design)

    def simulate(self, rng: np.random.Generator) -> tuple[Point, pd.DataFrame]:
        drawn = self.prior.draw(1, rng)
        rows = len(self.design)
        repeated = {name: np.broadcast_to(x, (rows, *x.shape[1:])) for name, x in drawn.items()}
        data = self.prior.generate(repeated, self.design, rng)
        return {name: x[0] for name, x in drawn.items()}, data

    def log_likelihood(self, point: Point, data: pd.DataFrame) -> float:
        """Up to the log evidence, which changes no rank."""
        return self._posterior(data).logpdf(point) - self.prior.logpdf(point)

    def sample(self, data: pd.DataFrame, rng: np.random.Generator) -> dict[str, Array]:
        import pymc as pm

        from ..programs.pymc.unconstrained import Unconstrained
        from ..samplers.dispatch import run_chains
        from ..samplers.kernel import Settings
        from ..samplers.large_data import is_large

        # Each simulation puts its rows into the same program.
        with LOCK:
            if is_large(self.model, len(data)):
                target = Unconstrained(
                    self.model.collapsed_program(self._posterior(data).statistics)
                )
            else:
                target = self._rowwise
                rows = self.model.encode(Chunk.of_checked(data), self.prior.statistics)
                pm.set_data(rows, model=target.model)
            (chain,), _ = run_chains(target, Settings(draws=500, tune=200, chains=1), rng)
            return target.outputs(chain.points[np.newaxis])

    @cached_property
    def _rowwise(self) -> "Unconstrained":
        from ..programs.pymc.unconstrained import Unconstrained

        return Unconstrained(self.model.rowwise_program(self.design, self.prior.statistics))

    def _posterior(self, data: pd.DataFrame) -> Posterior:
        latest = self._latest
        if latest[0] is not data:
            # The prior's statistics lend the labels that these rows happen to lack.
            statistics = self.prior.statistics.merge(self.model.statistics(Chunk.of_checked(data)))
            latest = self._latest = data, self.model.posterior(Digest(statistics, len(data)))
        return latest[1]
