"""PyMC's NUTS, or its steps for counts, for what neither formulas nor slices can move."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
from pytensor.gradient import NullTypeGradError

from .....core.variables import Values
from ....programs.pymc.internals import CompoundStep
from ....programs.pymc.interpreter import without_c_compiler
from ....programs.pymc.natural import PyMCProgram
from ....samplers.kernel import Settings
from .moves import Move


class Stepped(Move):
    """The chains take turns, and tune one set of steps between them."""

    kind = "PyMC's steps for"

    def __init__(
        self,
        program: PyMCProgram,
        names: Sequence[str],
        start: Values,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self.names, self._program, model = names, program, program.model
        self._inputs = {rv.name: model.rvs_to_values[rv].name for rv in model.free_RVs}
        counts = [model[name] for name in names if program.variables[name].discrete]
        smooth = [model[name] for name in names if model[name] not in counts]
        with model, without_c_compiler():
            options = {"initial_point": self._unconstrained(start)}
            steps = [pm.Metropolis([each], **options) for each in counts]
            try:
                steps += (
                    [pm.NUTS(smooth, target_accept=settings.target_accept, **options)]
                    if smooth
                    else []
                )
            except (NotImplementedError, NullTypeGradError):
                steps.append(pm.Slice(smooth, **options))
        self.kind = f"{' and '.join(sorted({type(step).__name__ for step in steps}))} for"
        self._steps = CompoundStep(steps)
        self._steps.setup_chain(
            rng, settings.tune * settings.chains, settings.draws * settings.chains
        )

    def update(self, state: Values, count: int, rng: np.random.Generator) -> None:
        if not self.is_tuning:
            self._steps.stop_tuning()
        points, diverging = [], []
        for chain in range(count):
            moved, reports = self._steps.step(
                self._unconstrained({x: v[chain] for x, v in state.items()})
            )
            points.append(
                self._program.constrain({name: moved[x] for name, x in self._inputs.items()})
            )
            diverging.append(any(report.get("diverging") for report in reports))
        self.diverging = np.array(diverging)
        state |= {name: np.stack([point[name] for point in points]) for name in self._inputs}

    def _unconstrained(self, point: Values) -> Values:
        return {self._inputs[name]: x for name, x in self._program.unconstrain(point).items()}
