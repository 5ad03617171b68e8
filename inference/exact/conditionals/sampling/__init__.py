"""A Gibbs sampler made of checked conditionals. All chains advance together, as one batch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from .....core.errors import InputError, listing
from .....core.system.progress import progress_bar
from .....core.types import Array
from .....core.variables import Values
from ....programs.start import NO_START
from ....samplers.kernel import Kernel, Settings
from ..confirming import BROKEN, batched, scattered_points
from ..formula import Formula
from ..reading.joint import Joint
from .blocks import gaussian_blocks
from .moves import Draw, Move
from .slices import CollapsedSlice, slice_for

# Past these sizes NUTS is the quicker: a dense block, and entries that move one at a time.
_LARGEST_BLOCK, _MOST_IN_TURN = 300, 30
_STICKY = 0.6
"""A hyperparameter with this much autocorrelation in warm-up has its children integrated out."""


class Gibbs(Kernel):
    def __init__(
        self, joint: Joint, formulas: Mapping[str, Formula], changing: Sequence[str] = ()
    ) -> None:
        """`changing` names the observed variables that come with each point."""
        self.joint, self._all, self._changing = joint, formulas, changing
        self.formulas = {
            name: replace(formula, changing=changing) if changing else formula
            for name, formula in formulas.items()
            if _is_quick(formula)
        }
        others = [name for name in joint.variables if name not in self.formulas]
        trials = self.starts(2, np.random.default_rng(0)) if others else []
        slices = [move for name in others if (move := slice_for(joint, name, changing, trials))]
        blocks = gaussian_blocks(self.formulas)
        together = {name for block in blocks for name in block.names}
        draws = [
            Draw(each) for name, each in reversed(self.formulas.items()) if name not in together
        ]
        self.moves: list[Move] = sorted([*blocks, *draws, *slices], key=self._turn)
        self.left_over = [name for name in others if not any(name in x.names for x in slices)]
        """The variables that PyMC's own steps must move."""

    def _turn(self, move: Move) -> tuple[bool, bool]:
        """Labels and locations first, so that no scale is fitted to a start far from the data."""
        family = getattr(self.formulas.get(move.names[0]), "family", "")
        return family != "Categorical", "Normal" not in family

    def starts(self, count: int, rng: np.random.Generator) -> list[Values]:
        with np.errstate(all="ignore"):
            points = list(islice(scattered_points(self.joint, self._all, rng), count))
        if not points:
            raise InputError(NO_START)
        return list(islice(cycle(points), count))

    def step(self, point: Values, rng: np.random.Generator) -> Values:
        state = batched(point)
        self._sweep(state, 1, rng)
        return {name: state[name][0] for name in self.joint.variables}

    def run(self, settings: Settings, rng: np.random.Generator) -> tuple[Values, Array]:
        """Draws by chain and draw, and which of them followed a divergence."""
        starts, variables = self.starts(settings.chains, rng), self.joint.variables
        state = {name: np.stack([point[name] for point in starts]) for name in variables}
        if self.left_over:
            from .steps import Stepped

            self.moves.append(Stepped(self.joint.program, self.left_over, starts[0], settings, rng))
        drawn = {
            name: np.empty((len(x), settings.draws, *x.shape[1:]), x.dtype)
            for name, x in state.items()
        }
        diverging, trace = np.zeros((settings.chains, settings.draws), bool), list[Values]()
        with progress_bar("Sampling", settings.tune + settings.draws) as bar:
            for sweep in range(-settings.tune, settings.draws):
                for move in self.moves:
                    move.is_tuning = sweep < 0
                self._sweep(state, settings.chains, rng)
                if sweep >= 0:
                    for name, values in drawn.items():
                        values[:, sweep] = state[name]
                    diverging[:, sweep] = self.moves[-1].diverging
                elif len(trace) <= settings.tune // 2:
                    trace.append({name: x for name, x in state.items() if x[0].size == 1})
                    if len(trace) > settings.tune // 2:
                        self.collapse(
                            [name for name in trace[0] if _is_sticky([x[name] for x in trace])]
                        )
                bar.update(1)
        if broken := [name for name, values in drawn.items() if not np.isfinite(values).all()]:
            raise InputError(_DRIFTED.format(listing(broken)))
        return drawn, diverging

    def collapse(self, names: Sequence[str]) -> None:
        """Move each of these scalars with a conjugate array integrated out, where there is one."""
        for at, move in enumerate(self.moves):
            name = move.names[0]
            arrays = [x for x in self.formulas.values() if CollapsedSlice.suits(name, x)]
            if len(move.names) == 1 and name in names and arrays:
                largest = max(
                    arrays,
                    key=lambda x: (
                        name in self.joint.parents(x.name),
                        self.joint.variables[x.name].size,
                    ),
                )
                self.moves[at] = CollapsedSlice(name, largest, self._changing)

    @np.errstate(all="ignore")
    def _sweep(self, state: Values, count: int, rng: np.random.Generator) -> None:
        for move in self.moves:
            try:
                move.update(state, count, rng)
            except BROKEN as error:
                raise InputError(_DRIFTED.format(listing(move.names))) from error

    def __str__(self) -> str:
        by_kind: dict[str, list[str]] = {}
        for move in self.moves:
            by_kind.setdefault(move.kind, []).append(str(move))
        return "; ".join(f"{kind} {', '.join(each)}" for kind, each in by_kind.items())


_DRIFTED = (
    "The Gibbs sampler reached a point at which the conditional of {} does not exist. "
    "The posterior may be improper: give its variables proper priors that are less vague."
)


def _is_quick(formula: Formula) -> bool:
    if formula.family == "MultivariateNormal":
        return bool(np.prod([len(formula.ranges[at]) for at in formula.event]) <= _LARGEST_BLOCK)
    variable = formula.joint.variables[formula.name]
    return variable.discrete or not formula.one_at_a_time or variable.size <= _MOST_IN_TURN


def _is_sticky(values: list[Array]) -> bool:
    """By the correlation of successive ranks, after the first sweeps."""
    series = np.reshape(values[len(values) // 4 :], (-1, len(values[0])))
    ranks = series.argsort(axis=0).argsort(axis=0) - (len(series) - 1) / 2
    return len(series) < 20 or bool(np.sum(ranks[1:] * ranks[:-1]) > _STICKY * np.sum(ranks**2))
