"""Models that NUTS cannot sample alone, by PyMC's step methods, in this process."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from ...core.types import Array
from ...core.variables import Values
from ..programs.pymc.internals import (
    CompoundStep,
    RaveledVars,
    assign_step_methods,
    instantiate_steppers,
)
from ..programs.pymc.interpreter import SIMPLIFIED_PYTHON, starting_points, without_c_compiler
from ..programs.pymc.unconstrained import Unconstrained
from .kernel import Chain, Kernel, Settings

_STARTS = 500
# So few categorical entries have so few states that remembering each beats compiling.
_FEW_ENTRIES = 6


class Gibbs(pm.CategoricalGibbsMetropolis):
    """Draws each categorical entry from its full conditional.

    PyMC's own proposals never offer the present state. With two equally likely states that gives
    a chain that alternates, and among many states one that is slow to find the likely ones.
    `remember` keeps each conditional, which is right only if the model has no other variables.
    """

    def __init__(self, variables: list[Any], start: dict[str, Array], remember: bool) -> None:
        super().__init__(variables, proposal="proportional", initial_point=start)
        self._remember = remember
        self._conditionals: dict[bytes, Array] = {}

    def astep_prop(self, apoint: Any, logp: Any) -> tuple[Any, list[dict[str, Any]]]:
        point = RaveledVars(apoint.data.copy(), apoint.point_map_info)
        for entry, states in self.dimcats:
            point.data[entry] = -1
            given = point.data.tobytes()
            heights = self._conditionals.get(given)
            if heights is None:
                heights = _conditional(logp, point, entry, states)
            if self._remember:
                self._conditionals[given] = heights
            point.data[entry] = np.argmax(heights + self.rng.gumbel(size=states))
        return point, [{}]


def _conditional(logp: Any, point: Any, entry: int, states: int) -> Array:
    """The log probability of each state of one entry, up to a constant."""
    heights = np.empty(states)
    for state in range(states):
        point.data[entry] = state
        heights[state] = logp(point)
    heights[np.isnan(heights)] = -np.inf
    # Where no state is possible all are equal, so that an impossible start wanders out.
    return heights - heights.max() if heights.max() > -np.inf else np.zeros(states)


class _StepMethods(Kernel):
    """PyMC's steps in turn. Each chain tunes them afresh."""

    def __init__(self, steps: list[Any]) -> None:
        self._steps = CompoundStep(steps)
        self._untuned = self._steps.sampling_state

    def step(self, point: Values, rng: np.random.Generator) -> Values:
        point, self._reports = self._steps.step(point)
        return point

    def statistics(self) -> dict[str, Any]:
        report = {name: value for each in self._reports for name, value in each.items()}
        kept = {name: report[name] for name in ("diverging", "energy") if name in report}
        return super().statistics() | kept

    def warm_up(self, point: Values, settings: Settings, rng: np.random.Generator) -> Values:
        self._steps.sampling_state = self._untuned
        self._steps.setup_chain(rng, settings.tune, settings.draws)
        point = super().warm_up(point, settings, rng)
        self._steps.stop_tuning()
        return point


def run_steps(target: Unconstrained, settings: Settings, rng: np.random.Generator) -> list[Chain]:
    program = target.model
    finite = [x for x in program.free_RVs if isinstance(x.owner.op, pm.Categorical | pm.Bernoulli)]
    centre = target.centre(rng)
    few = len(finite) == len(program.free_RVs) and len(centre) <= _FEW_ENTRIES
    interpreted = pytensor.config.change_flags(mode=SIMPLIFIED_PYTHON)
    with (
        program,
        without_c_compiler(),
        interpreted if few else nullcontext(),
        np.errstate(all="ignore"),
    ):
        given = [Gibbs(finite, target.layout.unflatten(centre), remember=few)] if finite else []
        starts = _starts(target, given, settings.chains, rng)
        given, chosen = assign_step_methods(program, given)
        options = {"nuts": {"target_accept": settings.target_accept}} if pm.NUTS in chosen else {}
        steps = instantiate_steppers(
            program, given, chosen, step_kwargs=options, initial_point=starts[0]
        )
        kernel = _StepMethods(steps if isinstance(steps, list) else [steps])
        return [kernel.chain(start, target.layout, settings, rng) for start in starts]


def _starts(
    target: Unconstrained, gibbs: list[Gibbs], chains: int, rng: np.random.Generator
) -> list[Any]:
    """A possible point for each chain, since one that starts in an impossible state may stay."""
    program = target.model
    discrete = [program.values_to_rvs[value] for value in program.discrete_value_vars]
    guess = starting_points(
        program,
        {x: "prior" for x in discrete if program.rvs_to_initial_values[x] is None},
        jitter=set(program.free_RVs) - set(discrete),
    )
    found = []
    for attempt in range(_STARTS + chains):
        last_resort = attempt >= _STARTS
        point = (
            target.layout.unflatten(target.centre(rng))
            if last_resort
            else guess(int(rng.integers(2**31)))
        )
        for step in gibbs:
            step.setup_chain(rng, 0, 1)
            point, _ = step.step(point)
        if np.isfinite(target.reference(target.layout.flatten(point))):
            found.append(point)
        if len(found) == chains:
            break
    if not found:
        raise target.impossible(target.centre(rng))
    return (found * chains)[:chains]
