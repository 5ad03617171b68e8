"""A PyMC model as a sampler sees it: a density on flat, unconstrained points."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import NullTypeGradError
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.graph.rewriting.utils import rewrite_graph

from ....core.errors import InputError, listing
from ....core.types import Array, Point
from ....core.variables import Values, unlabelled
from ..program import Evaluation, Program
from ..space import Gradient
from ..tape import Tape, Untraceable, trace
from .internals import local_check_parameter_to_ninf_switch, rewrite_pregrad
from .interpreter import quiet_function, starting_points

# A shorter tape is run in the time that it takes two threads to hand over Python's lock.
_INSTRUCTIONS_WORTH_A_THREAD = 2_000


@dataclass(frozen=True)
class TracedDensity:
    tape: Tape

    def __call__(self, point: Array) -> tuple[float, Array]:
        return self.tape.value_and_gradient(point)

    def in_frame(self, centre: Array, basis: Array) -> Gradient:
        return self.tape.in_frame(centre, basis)

    def copies_for_threads(self, count: int) -> list["TracedDensity"]:
        is_long = len(self.tape) >= _INSTRUCTIONS_WORTH_A_THREAD
        return [deepcopy(self) for _ in range(count)] if is_long else [self]


class NoGradientError(Exception):
    """PyTensor cannot differentiate the density, so NUTS cannot sample it."""


class Unconstrained(Program):
    """The variables are PyMC's transformed ones, and the density includes their Jacobian.

    Graphs are built once and data are read at each use, so `pm.set_data` needs no new one.
    """

    def __init__(self, model: pm.Model) -> None:
        self.model, self._inputs = model, model.value_vars
        self._support_point = starting_points(model)
        self.variables = {
            name: unlabelled(name, value.shape, "real" if value.dtype.kind == "f" else "discrete")
            for name, value in self.initial_point().items()
        }
        self._shapes = [variable.shape for variable in self.variables.values()]

    def initial_point(self) -> Values:
        point = self._support_point(0)
        return {each.name: np.asarray(point[each.name]) for each in self._inputs}

    def evaluate(self, point: Point) -> Evaluation:
        return Evaluation.of_sum(self.reference(self.layout.flatten(point)))

    def centre(self, rng: np.random.Generator) -> Array:
        """Where PyMC would start, before jitter."""
        return self.layout.flatten(self._support_point(int(rng.integers(2**31))))

    def traced(self) -> TracedDensity:
        """The density with no compilation, or `Untraceable`."""
        return TracedDensity(trace(self._inputs, self._shapes, [self._logp]))

    @cached_property
    def compiled(self) -> Gradient:
        """The density from PyTensor's compiler, which keeps its own cache on disk."""
        try:
            gradients = pytensor.grad(self._logp, self._inputs, disconnected_inputs="ignore")
        except (NotImplementedError, NullTypeGradError) as error:
            raise NoGradientError from error
        outputs = [self._logp, pt.concatenate([each.ravel() for each in gradients])]
        function = pm.compile(self._inputs, outputs, on_unused_input="ignore", trust_input=True)

        def density(point: Array) -> tuple[float, Array]:
            value, gradient = function(*self._split(point))
            return float(value), np.array(gradient, dtype=float)

        return density

    def compiled_value(self) -> Callable[[Array], float]:
        function = pm.compile(self._inputs, self._logp, on_unused_input="ignore", trust_input=True)
        return lambda point: float(function(*self._split(point)))

    def reference(self, point: Array) -> float:
        """The log density, slowly, by PyTensor itself."""
        try:
            return float(self._reference(point)[0])
        except (np.linalg.LinAlgError, IndexError):
            return -math.inf

    def has_density(self, point: Array, value: float) -> bool:
        """Whether `value` is the log density, up to less than any number of draws could show."""
        return math.isclose(self.reference(point), value, rel_tol=1e-9, abs_tol=1e-3)

    def impossible(self, point: Array) -> InputError:
        terms = self.model.basic_RVs + self.model.potentials
        values = self._interpreted(self.model.logp(terms, sum=False))(point)
        names = [t.name for t, x in zip(terms, values, strict=True) if not np.isfinite(x).all()]
        return InputError(
            f"No starting point has a finite log density: see {listing(names) or 'its gradient'}. "
            "Check that the model allows the data, or give its variables an initval."
        )

    def outputs(self, points: Array) -> dict[str, Array]:
        """The model's own variables, deterministic ones included, at points[chain, draw]."""
        names = [each.name for each in self.model.free_RVs + self.model.deterministics]
        flat = points.reshape(-1, points.shape[-1])
        try:
            columns = self._traced_outputs(flat)
        except Untraceable:
            rows = [self._compiled_outputs(*self._split(point)) for point in flat]
            columns = [np.array(values) for values in zip(*rows, strict=True)]
        return {
            name: values.astype(output.dtype).reshape(points.shape[:2] + values.shape[1:])
            for name, output, values in zip(names, self._outputs, columns, strict=True)
        }

    def _traced_outputs(self, points: Array) -> list[Array]:
        columns = trace(self._inputs, self._shapes, self._outputs).at_each(points)
        for at in (0, len(points) // 2, -1):
            for ours, theirs in zip(columns, self._reference_outputs(points[at]), strict=True):
                if not np.allclose(ours[at], theirs, rtol=1e-6, atol=1e-12, equal_nan=True):
                    raise Untraceable("PyTensor gives other values")
        return columns

    @cached_property
    def _logp(self) -> Any:
        return rewrite_pregrad(self.model.logp())

    @cached_property
    def _reference(self) -> Any:
        return self._interpreted([self._logp])

    @cached_property
    def _outputs(self) -> Sequence[Any]:
        model = self.model
        return list(model.replace_rvs_by_values(model.free_RVs + model.deterministics))

    @cached_property
    def _reference_outputs(self) -> Any:
        return self._interpreted(self._outputs)

    @cached_property
    def _compiled_outputs(self) -> Any:
        return pm.compile(self._inputs, self._outputs, on_unused_input="ignore")

    def _interpreted(self, outputs: Sequence[Any]) -> Callable[[Array], list[Array]]:
        """Slow to run and quick to build: plain Python, with only the required rewrites."""
        # As in PyMC's compiled functions, a parameter out of range gives a log density of -inf.
        to_ninf = dfs_rewriter(local_check_parameter_to_ninf_switch)
        outputs = rewrite_graph(list(outputs), include=(), custom_rewrite=to_ninf, clone=True)
        function = quiet_function(self._inputs, outputs)
        return lambda point: function(*self._split(point))

    def _split(self, point: Array) -> list[Array]:
        places = self.layout.places
        return [np.asarray(point[places[each.name]], each.dtype) for each in self._inputs]
