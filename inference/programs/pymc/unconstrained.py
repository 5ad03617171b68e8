"""A PyMC model as a sampler sees it: a density on flat, unconstrained points."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_fn
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.mode import Mode
from pytensor.gradient import NullTypeGradError
from pytensor.graph.rewriting.basic import dfs_rewriter, node_rewriter
from pytensor.graph.rewriting.utils import rewrite_graph

from ....core.errors import InputError, listing
from ....core.types import Array
from ..tape import Tape, Untraceable, trace
from .interpreter import without_c_compiler

type LogDensity = Callable[[Array], tuple[float, Array]]
"""From a flat point to the log density and its gradient."""


@dataclass(frozen=True)
class TracedDensity:
    tape: Tape

    def __call__(self, point: Array) -> tuple[float, Array]:
        return self.tape.value_and_gradient(point)


class NoGradientError(Exception):
    """PyTensor cannot differentiate the density, so NUTS cannot sample it."""


def _pairwise(_: Any, node: Any) -> list[Any] | None:
    """PyTensor's Python mode takes at most 32 operands, and a sum may have hundreds."""
    if len(node.inputs) < 32:
        return None
    return [reduce(node.op, node.inputs).astype(node.outputs[0].dtype)]


class Target:
    """Graphs are built once and data are read at each use, so `pm.set_data` needs no new one."""

    def __init__(self, program: pm.Model) -> None:
        self.program = program
        self.variables = program.value_vars
        with without_c_compiler():
            self._support_point = make_initial_point_fn(model=program)
        point = self._support_point(0)
        self.layout = {variable.name: np.shape(point[variable.name]) for variable in self.variables}
        self._shapes = list(self.layout.values())
        self._ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])

    def flatten(self, point: Mapping[str, Array]) -> Array:
        return np.concatenate([np.ravel(point[v.name]) for v in self.variables], dtype=float)

    def unflatten(self, point: Array) -> dict[str, Array]:
        return dict(zip(self.layout, self._split(point), strict=True))

    def centre(self, rng: np.random.Generator) -> Array:
        """Where PyMC would start, before jitter."""
        return self.flatten(self._support_point(int(rng.integers(2**31))))

    def traced(self) -> LogDensity:
        """The density with no compilation, or `Untraceable`."""
        return TracedDensity(trace(self.variables, self._shapes, [self._logp]))

    @cached_property
    def compiled(self) -> LogDensity:
        """The density from PyTensor's compiler, which keeps its own cache on disk."""
        try:
            gradients = pytensor.grad(self._logp, self.variables, disconnected_inputs="ignore")
        except (NotImplementedError, NullTypeGradError) as error:
            raise NoGradientError from error
        outputs = [self._logp, pt.concatenate([each.ravel() for each in gradients])]
        function = pm.compile(self.variables, outputs, on_unused_input="ignore", trust_input=True)

        def density(point: Array) -> tuple[float, Array]:
            value, gradient = function(*self._split(point))
            return float(value), np.array(gradient, dtype=float)

        return density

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
        terms = self.program.basic_RVs + self.program.potentials
        values = self._interpreted(self.program.logp(terms, sum=False))(point)
        names = [t.name for t, x in zip(terms, values, strict=True) if not np.isfinite(x).all()]
        return InputError(
            f"No starting point has a finite log density: see {listing(names) or 'its gradient'}. "
            "Check that the model allows the data, or give its variables an initval."
        )

    def outputs(self, points: Array) -> dict[str, Array]:
        """The model's own variables, deterministic ones included, at points[chain, draw]."""
        names = [each.name for each in self.program.free_RVs + self.program.deterministics]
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
        columns = trace(self.variables, self._shapes, self._outputs).at_each(points)
        for at in (0, len(points) // 2, -1):
            for ours, theirs in zip(columns, self._reference_outputs(points[at]), strict=True):
                if not np.allclose(ours[at], theirs, rtol=1e-6, atol=1e-12, equal_nan=True):
                    raise Untraceable("PyTensor gives other values")
        return columns

    @cached_property
    def _logp(self) -> Any:
        return rewrite_pregrad(self.program.logp())

    @cached_property
    def _reference(self) -> Any:
        return self._interpreted([self._logp])

    @cached_property
    def _outputs(self) -> Sequence[Any]:
        program = self.program
        return list(program.replace_rvs_by_values(program.free_RVs + program.deterministics))

    @cached_property
    def _reference_outputs(self) -> Any:
        return self._interpreted(self._outputs)

    @cached_property
    def _compiled_outputs(self) -> Any:
        return pm.compile(self.variables, self._outputs, on_unused_input="ignore")

    def _interpreted(self, outputs: Sequence[Any]) -> Callable[[Array], list[Array]]:
        """Slow to run and quick to build: plain Python, with only the required rewrites."""
        # As in PyMC's compiled functions, a parameter out of range gives a log density of -inf.
        rewrites = dfs_rewriter(
            local_check_parameter_to_ninf_switch, node_rewriter([pt.add, pt.mul])(_pairwise)
        )
        outputs = rewrite_graph(list(outputs), include=(), custom_rewrite=rewrites, clone=True)
        with without_c_compiler():
            mode = Mode("py", "minimum_compile")
            function = pm.compile(self.variables, outputs, mode=mode, on_unused_input="ignore")
        return np.errstate(all="ignore")(lambda point: function(*self._split(point)))

    def _split(self, point: Array) -> list[Array]:
        parts = zip(np.split(point, self._ends[:-1]), self._shapes, self.variables, strict=True)
        return [part.reshape(shape).astype(variable.dtype) for part, shape, variable in parts]
