"""What a zoo model brings to a calibration: its prior, its likelihood and its two answers."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.laws.integrated import Integrated
from ...core.model import Model
from ...core.posterior import Posterior
from ...core.statistics.reduction import Digest, reduce_table
from ...core.system.exclusive import LOCK
from ...core.tables.chunk import Chunk
from ...core.types import Array, Point, Rows, Source
from ...core.variables import Values, unstack
from ..checks.calibration.experiment import Experiment
from ..explain import calibration, kernel
from ..programs.simulator import LARGEST_DATA

if TYPE_CHECKING:
    import pymc as pm

    from ..programs.pymc.unconstrained import Unconstrained

_MOST_TRIES, _EXACT_DRAWS = 200, 100


def zoo_experiment(model: Model, table: Source, sampler: Any, log_likelihood: Any) -> Experiment:
    model.require("simulate")
    rows, response = model.open(table), model.response
    design = rows.whole()
    lacks_response = response is not None and response not in design
    if lacks_response:
        rows = model.open(design.frame.assign(**{str(response): 0}))
    prepared = model.prepare(rows)
    digest = reduce_table(prepared, rows)
    resolved = prepared.resolve(digest.statistics)
    fitted = resolved.posterior(digest)
    is_conjugate = not isinstance(fitted, Integrated) and fitted.prior is not None
    is_scaled = resolved.prior_kind == "data-dependent" and resolved is not model
    can_be_stated = is_conjugate and model.prior_arguments is not None
    # A user's sampler that fits `model` would scale its prior again, to each simulated table.
    if resolved.prior_kind == "improper" or (is_scaled and (can_be_stated or callable(sampler))):
        arguments = model.prior_arguments if can_be_stated or not is_scaled else None
        raise InputError(calibration.unfixed_prior(resolved.prior_kind, arguments))
    if lacks_response and is_scaled:
        raise InputError(f"The table needs the column {response!r}, to scale the default prior.")
    if lacks_response and ["0"] in resolved.coords(digest.statistics).values():
        raise InputError(f"The table needs the column {response!r}, to show what its labels are.")

    kind = _Conjugate if is_conjugate else _FromProgram
    zoo = kind(resolved, digest, resolved.complete_rows(rows.whole()))
    samplers = {None: zoo.nuts_draws, "nuts": zoo.nuts_draws, "exact": zoo.exact_draws}
    return Experiment(
        zoo.simulate,
        sampler if callable(sampler) else samplers[sampler],
        log_likelihood or (zoo.log_likelihood if zoo.has_likelihood() else None),
        zoo.fitted.parameters,
        is_scaled,
    )


class _Simulator:
    """A resolved model on one design. What it builds stays behind when it goes to a worker."""

    def __init__(self, model: Model, digest: Digest, design: Chunk) -> None:
        self.model, self.digest, self.design = model, digest, design
        self.fitted = model.posterior(digest)
        self._last_posterior: tuple[Any, Posterior] = (None, self.fitted)
        self._last_program: tuple[Any, Any] = (None, None)

    def __reduce__(self) -> Any:
        return type(self), (self.model, self.digest, self.design)

    def has_likelihood(self) -> bool:
        return True

    def exact_draws(self, data: pd.DataFrame, rng: np.random.Generator) -> Values:
        # As chains of one draw, which are not thinned.
        drawn = self._posterior(data).draw(_EXACT_DRAWS, rng)
        return {name: values[:, np.newaxis] for name, values in drawn.items()}

    def nuts_draws(self, data: pd.DataFrame, rng: np.random.Generator) -> dict[str, Array]:
        from ..programs.pymc.unconstrained import Unconstrained
        from ..samplers.dispatch import run_chains
        from ..samplers.kernel import Settings
        from ..samplers.large_data import is_large

        with LOCK:
            if is_large(self.model, len(data)):
                statistics = self._posterior(data).statistics
                target = Unconstrained(self.model.collapsed_program(statistics))
            else:
                program = self._program_on(data)
                target = self._target if program is self._program else Unconstrained(program)
            (chain,), _ = run_chains(target, Settings(draws=500, tune=200, chains=1), rng)
            return target.outputs(chain.points[np.newaxis])

    def _generated(self, truth: Point, rng: np.random.Generator) -> pd.DataFrame:
        rows = len(self.design)
        repeated = {name: np.broadcast_to(x, (rows, *np.shape(x))) for name, x in truth.items()}
        return self.fitted.generate(repeated, self.design, rng)

    def _encoded(self, data: pd.DataFrame) -> Rows:
        return self.model.encode(Chunk.of_checked(data), self.digest.statistics)

    @cached_property
    def _rows(self) -> Rows:
        return self.model.encode(self.design, self.digest.statistics)

    @cached_property
    def _program(self) -> "pm.Model":
        return self.model.rowwise_program(self.design, self.digest.statistics)

    @cached_property
    def _target(self) -> "Unconstrained":
        from ..programs.pymc.unconstrained import Unconstrained

        return Unconstrained(self._program)

    def _program_on(self, data: pd.DataFrame) -> "pm.Model":
        if self._last_program[0] is not data:
            self._last_program = data, self._refilled(data)
        return self._last_program[1]

    def _refilled(self, data: pd.DataFrame) -> "pm.Model":
        """The same program, where all that differs from the design's rows is a `pm.Data` of it."""
        import pymc as pm

        rows, held = self._encoded(data), {each.name for each in self._program.data_vars}
        if all(
            np.shape(x) == np.shape(self._rows[name])
            and (name in held or np.array_equal(x, self._rows[name]))
            for name, x in rows.items()
        ):
            pm.set_data({name: rows[name] for name in held & set(rows)}, model=self._program)
            return self._program
        return self.model.rowwise_program(Chunk.of_checked(data), self.digest.statistics)

    def _posterior(self, data: pd.DataFrame) -> Posterior:
        latest = self._last_posterior
        if latest[0] is not data:
            # The design's statistics lend the labels that these rows happen to lack.
            own = self.model.statistics(Chunk.of_checked(data))
            digest = Digest(self.digest.statistics.emptied().merge(own), len(data))
            latest = self._last_posterior = data, self.model.posterior(digest)
        return latest[1]


class _Conjugate(_Simulator):
    """The prior is the posterior of no rows."""

    @cached_property
    def _prior(self) -> Posterior:
        assert self.fitted.prior is not None
        return self.fitted.prior

    def simulate(self, rng: np.random.Generator) -> tuple[Point, pd.DataFrame]:
        (truth,) = unstack(self._prior.draw(1, rng))
        return truth, self._generated(truth, rng)

    def log_likelihood(self, point: Point, data: pd.DataFrame) -> float:
        """Up to the log evidence, which changes no rank."""
        return self._posterior(data).logpdf(point) - self._prior.logpdf(point)


class _FromProgram(_Simulator):
    """The prior and the likelihood are the PyMC form's."""

    _last_likelihood: tuple[Any, Callable[[Point], float] | None] = (None, None)

    def has_likelihood(self) -> bool:
        with LOCK:
            return bool(self._draw) and self._likelihood_in(self._program) is not None

    @np.errstate(all="ignore")
    def simulate(self, rng: np.random.Generator) -> tuple[Point, pd.DataFrame]:
        """Tables that overflow are passed over. Choosing by the data alone changes no rank."""
        for _ in range(_MOST_TRIES):
            with LOCK:
                drawn = unstack(self._draw(1, rng))
            for truth in drawn:
                with suppress(ValueError, OverflowError):
                    data = self._generated(truth, rng)
                    if all(_is_moderate(x, self._rows[n]) for n, x in self._encoded(data).items()):
                        return truth, data
        raise InputError(kernel.TOO_VAGUE)

    def log_likelihood(self, point: Point, data: pd.DataFrame) -> float:
        with LOCK:
            function = self._likelihood_in(self._program_on(data))
            assert function is not None
            return function(point)

    @property
    def _names(self) -> list[str]:
        return [parameter.name for parameter in self.fitted.parameters]

    @cached_property
    def _draw(self) -> Callable[[int, np.random.Generator], Values]:
        from ..programs.pymc.generative import prior_drawer

        return prior_drawer(self._program, self._names)

    def _likelihood_in(self, program: "pm.Model") -> Callable[[Point], float] | None:
        from ..programs.pymc.generative import log_likelihood_of

        if self._last_likelihood[0] is not program:
            self._last_likelihood = program, log_likelihood_of(program, self._names)
        return self._last_likelihood[1]


def _is_moderate(simulated: Array, real: Array) -> bool:
    sizes = [np.abs(np.asarray(x, float)) for x in (simulated, real)]
    return not (sizes[0] > LARGEST_DATA * np.nanmax(sizes[1], initial=1)).any()
