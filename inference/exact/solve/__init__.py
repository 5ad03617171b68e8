"""The posterior of a PyMC model that is a large conjugate block under a few hyperparameters.

The log density is recorded as a circuit (graph, tracing), split into blocks and a remainder
(structure), and the blocks are integrated in closed form (gaussian, entrywise; collapsed).
Quadrature does the rest, and PyMC's own log density certifies the whole (certificate).
"""

from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors

from ....core.errors import InputError, require_positive
from ....core.laws.quadrature import (
    MOST_COORDINATES,
    Integral,
    Unresolved,
    find_peaks,
    integrate,
    typical_points,
)
from ....core.system.exclusive import quietly
from ....core.types import Array
from ...programs import as_program
from ...programs.program import UnboundedError
from ...programs.pymc.interpreter import without_c_compiler
from ...programs.pymc.natural import PyMCProgram
from ...programs.start import MAX_STATES, count_states
from . import refusals
from .block import Misfit
from .certificate import Disagreement, certify
from .childless import childless
from .collapsed import Collapsed
from .graph import Graph, is_flat
from .refusals import OutOfReach
from .solved import Solved
from .structure import Structure, propose
from .tracing import Untraceable

__all__ = ["Collapsed", "OutOfReach", "Solved", "collapse", "solve"]

_LARGE = 100_000


def solve(program: Any, *, tolerance: float = 1e-4, seconds: float = 120.0) -> Solved:
    """The posterior and evidence of a PyMC model, with no sampling; or else `OutOfReach`.

    The answer is numerical. Its `error` estimates that of the means, in posterior sds: usually
    far below `tolerance`, and never above. `seconds` limits the work, as estimated beforehand.
    """
    require_positive("tolerance", tolerance)
    require_positive("seconds", seconds)
    with quietly(), without_c_compiler():
        collapsed = _collapse(program, MOST_COORDINATES)
        needed = typical_points(collapsed.remainder.dimension)
        if needed * collapsed.seconds > seconds:
            raise refusals.costly(collapsed, needed, seconds)
        try:
            integral = _integrate(collapsed, tolerance, seconds)
            rng = np.random.default_rng(1)
            if not certify(collapsed, _fresh_points(collapsed, integral, rng), rng):
                raise Disagreement(None)
        except Unresolved as failure:
            raise refusals.unresolved(collapsed, failure, tolerance, seconds) from None
        except Disagreement as failure:
            raise refusals.uncertified(collapsed, failure) from None
        return Solved(collapsed, integral)


def collapse(program: Any) -> Collapsed:
    """The model with its blocks integrated out, however many continuous unknowns remain."""
    with quietly(), without_c_compiler():
        collapsed, rng = _collapse(program, np.inf), np.random.default_rng(1)
        start = collapsed.remainder.start
        try:
            if not certify(
                collapsed,
                start + np.linspace(0.1, 3, 12)[:, None] * rng.standard_normal((12, len(start))),
                rng,
            ):
                raise Disagreement(None)
        except Disagreement as failure:
            raise refusals.uncertified(collapsed, failure) from None
        return collapsed


def _collapse(given: Any, most: float) -> Collapsed:
    graph, barred = _graph(given), set[str]()
    while True:
        structure = propose(graph, barred)
        try:
            _require_few(graph, structure, most)
            collapsed = Collapsed(graph, structure)
            break
        except OutOfReach:
            if graph.aside or not (names := childless(graph)):
                raise
            for name in names:
                graph.set_aside(name)
        except (Misfit, MemoryError):
            if not structure.linear:
                raise
            barred.add(list(structure.linear)[-1])
    has_flat = any(is_flat(graph.rvs[name]) for name in structure.linear)
    if has_flat and collapsed.gaussian and (slot := collapsed.gaussian.undetermined()) is not None:
        name = next(name for name in structure.linear if slot in graph.coordinates[name])
        entry = graph.coordinates[name].ravel().tolist().index(slot)
        raise refusals.undetermined(name, graph.program.variables[name].labels[entry])
    return collapsed


def _graph(given: Any) -> Graph:
    program = as_program(given)
    if not isinstance(program, PyMCProgram):
        raise OutOfReach(
            "solve reads a model's graph, so it needs a pm.Model. Write this program in PyMC."
        )
    try:
        return Graph(program)
    except Untraceable as failure:
        node, why = failure.args
        names = [x.name for x in ancestors(node.inputs) if x in program._values.values()]
        raise refusals.untraceable(names, node.op, why) from None
    except (NotImplementedError, ValueError, IndexError, TypeError, AssertionError) as error:
        raise InputError(f"PyMC cannot compute this model's log density: {error}") from error


def _require_few(graph: Graph, structure: Structure, most: float) -> None:
    sizes, ranges = {}, {}
    for name, mask in structure.left.items():
        if not graph.program.variables[name].discrete:
            sizes[name] = graph.free_size(name) if mask.all() else int(mask.sum())
            continue
        try:
            ranges[name] = graph.program.range_of(name)
        except UnboundedError as why:
            raise refusals.unbounded(name, why) from None
    if count_states(ranges) > MAX_STATES:
        raise refusals.too_many(
            graph, structure, {n: low.size for n, (low, _) in ranges.items()}, True
        )
    if sum(sizes.values()) > most:
        raise refusals.too_many(graph, structure, sizes)


def _integrate(collapsed: Collapsed, tolerance: float, seconds: float) -> Integral:
    peaks = find_peaks(collapsed.integrand())
    typical = collapsed.choose_states(peaks[0].point[None], np.random.default_rng(0))
    if collapsed.gaussian and collapsed.gaussian.centre_on(typical):
        peaks = find_peaks(collapsed.integrand())
    return integrate(collapsed.integrand(), tolerance, seconds, peaks)


def _fresh_points(collapsed: Collapsed, integral: Integral, rng: np.random.Generator) -> Array:
    """Beside every peak, the last node that counts on each side of each axis, and a few others."""
    rule, count = integral.rule, 4 if collapsed.graph.program.rows > _LARGE else 8
    inner = rule.points[rule.inner & (rule.weights > 1e-30)]
    ends = np.concatenate([inner.argmin(axis=0), inner.argmax(axis=0)])
    points = np.vstack(
        [
            rng.choice(rule.points, count, p=rule.weights),
            inner[ends],
            *(peak.point[None] for peak in integral.peaks),
        ]
    )
    return np.asarray(points + 0.1 * rng.standard_normal(points.shape) @ integral.peaks[0].frame.T)
