"""A model's log density: a term for each distribution and potential, in the model's names."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors

from .....core.types import Array
from .....core.variables import Values
from ....programs.program import OUTSIDE, Evaluation
from ....programs.pymc.internals import default_transform
from ....programs.pymc.natural import PyMCProgram
from ..algebra.atoms import ONE, Expr, Indicator, free, indices_for
from ..algebra.evaluating import Evaluator
from ..algebra.matrices import Square
from ..algebra.sums import total
from .densities import DENSITIES, POSITIVE, between
from .graph import Graph
from .names import Names
from .running import Run, interpreted


class Term(NamedTuple):
    source: str
    kind: str
    """The distribution's name, or "Potential"."""
    log_density: Expr
    parents: frozenset[str]
    """The variables that it involves."""


class Joint:
    def __init__(self, program: PyMCProgram) -> None:
        self.program, self.variables, model = program, program.variables, program.model
        self.start, self.names = program.initial_point(), Names(model.named_vars)
        self.range_of = cache(program.range_of)
        self.unreadable: dict[str, tuple[str, str, str]] = {}
        """For a variable that can have no formula: the cause, the term, and what is in the way."""
        self._is_confined = False
        values, logps = program.graph
        self._logps = list(map(_lowered, logps))
        data = {model.rvs_to_values[rv]: rv.name for rv in model.observed_RVs}
        leaves = {rv: rv.name for rv in model.basic_RVs} | data
        leaves |= {value: rv.name for rv, value in values.items()}
        with interpreted():
            observed = {
                name: np.asarray(Run({}, {}).value(_lowered(x))) for x, name in data.items()
            }
            self.graph, self.observed = (
                Graph(self.names, leaves, self.start | observed),
                [*observed],
            )
            self._declare(model, observed)
            sources = model.free_RVs + model.observed_RVs + model.potentials
            self.terms = list(map(self._term, sources, self._logps))
        self._run = Run({x: rv.name for rv, x in values.items()}, self.start)

    def evaluate(self, point: Values) -> Evaluation:
        """By the program's own graph. A point near the last one costs little."""
        if self._is_confined and not self.program.contains(point):
            return OUTSIDE
        try:
            terms = self._run.at(point, self._logps)
        except (IndexError, ValueError, ArithmeticError):
            return self.program.evaluate(point)
        return Evaluation(sum(map(np.sum, terms)), sum(np.abs(term).sum() for term in terms))

    def kind(self, source: str) -> str:
        return next((term.kind for term in self.terms if term.source == source), "")

    def parents(self, source: str) -> frozenset[str]:
        return next(term.parents for term in self.terms if term.source == source)

    def square(self, name: str, batch: tuple[Expr, ...], length: int) -> Expr:
        row, column = indices_for((length, length))
        return Square(self.names.entry(name, (*batch, row, column)), row.limits, column.limits)

    def involving(self, *variables: str) -> list[Term]:
        return [term for term in self.terms if term.parents & set(variables)]

    def hidden_in(self, expr: Expr) -> dict[str, str]:
        """The variables that pass through an operation with no rule, and its name."""
        opaque = [self.graph.opaque.get(each.name) for each in sorted(free(expr), key=str)]
        return {name: each.operation for each in opaque if each for name in each.parents}

    def unknowns_in(self, exprs: Iterable[Expr]) -> set[str]:
        named = {name for x in exprs for name in (*self.names.mentioned([x]), *self.hidden_in(x))}
        return named & set(self.variables)

    def function(
        self,
        outputs: Sequence[tuple[Expr, Sequence[Expr]]],
        ranges: Mapping[Expr, range],
        changing: Iterable[str] = (),
    ) -> "Function":
        data = {name: x for name, x in self.names.data.items() if name not in changing}
        return Function(self, Evaluator(outputs, ranges, data, self.names.shapes))

    def _declare(self, model: Any, observed: Values) -> None:
        names = self.names
        for name, array in observed.items():
            names.hold(name, array, may_change=True)
        for each in model.data_vars:
            names.hold(each.name, np.asarray(self.graph.value(_lowered(each))))
        for array in observed.values():
            names.prefer(len(np.atleast_1d(array)), "i", "nmN")
        if not observed:
            names.prefer(max(n for x in self.variables.values() for n in (1, *x.shape)), "i", "nmN")
        for rv in model.free_RVs:
            variable, kind = self.variables[rv.name], getattr(rv.owner.op, "name", None)
            positive = kind in POSITIVE or variable.support in ("positive", "simplex")
            names.declare(rv.name, variable.shape, positive)
            if variable.support == "covariance":
                names.symmetric.add(rv.name)
            if kind == "categorical":
                names.states[rv.name] = self.graph.shape(rv.owner.inputs[-1])[-1]
                names.prefer(names.states[rv.name], "k", "KC")
        bernoullis = [
            rv for rv in model.basic_RVs if getattr(rv.owner.op, "name", None) == "bernoulli"
        ]
        names.binary |= {names.symbols[rv.name] for rv in bernoullis}

    def _term(self, source: Any, logp: Any) -> Term:
        graph, model = self.graph, self.program.model
        op = source.owner.op if source in model.basic_RVs else None
        kind = "Potential" if op is None else getattr(op, "_print_name", ["own"])[0].strip("_")
        try:
            if _is_in_table(op):
                density = self._from_table(source)
            else:
                at = indices_for(graph.shape(logp))
                density = total(graph.entry(logp, at), at)
            if source in model.free_RVs:
                density += self._confinement(source, model.rvs_to_transforms[source])
        except Exception as error:  # Anyone's operations run here, and may raise anything.
            parents = {graph.leaves.get(x, "") for x in ancestors([logp])} & {*self.variables}
            self.unreadable |= dict.fromkeys(parents, ("error", source.name, failure(error)))
            return Term(source.name, kind, sp.S.Zero, frozenset(parents))
        return Term(source.name, kind, density, frozenset(self.unknowns_in([density])))

    def _confinement(self, rv: Any, transform: Any) -> Expr:
        """What a transform of the user's choice adds to the density: it can narrow the support."""
        default, shape = default_transform(rv.owner.op, rv), self.graph.shape(rv)
        constraint, at = sp.S.Zero, indices_for(shape)
        for each in getattr(transform, "transform_list", [transform] * bool(transform)):
            is_usual = type(each) is type(default) and each.name in ("logodds", "interval")
            if is_usual or each.name in ("log", "simplex", "cholesky-cov"):
                continue
            self._is_confined, entry = True, self.graph.entry(rv, at)
            if each.name == "logodds":
                constraint += between(entry, sp.S.Zero, ONE)
            elif each.name == "ordered" and not each.positive and each.ascending:
                before = self.graph.entry(rv, (*at[:-1], at[-1] - 1))
                constraint += Indicator(at[-1] > 0) * between(entry, before, sp.oo)
            else:
                self.unreadable[rv.name] = "transform", rv.name, each.name
        return total(constraint, at)

    def _from_table(self, rv: Any) -> Expr:
        graph, op = self.graph, rv.owner.op
        density, shape = DENSITIES[op.name], graph.shape(rv)
        at = indices_for(shape[: len(shape) - op.ndim_supp])
        parameters = op.dist_params(rv.owner)
        for node, role in zip(
            parameters[::-1], reversed(inspect.signature(density).parameters), strict=False
        ):
            while node.owner and node not in graph.leaves and len(node.owner.inputs) == 1:
                node = node.owner.inputs[0]
            graph.wishes.setdefault(node, [role, "s"] if role == "sigma" else [role])

        def entry(node: Any, *own: Expr) -> Expr:
            return graph.entry(node, (*at, *own))

        arguments = [
            partial(entry, node) if ndim else entry(node)
            for node, ndim in zip([rv, *parameters], [op.ndim_supp, *op.ndims_params], strict=True)
        ]
        body = density(*shape[-1:] * bool(op.ndim_supp), *arguments)
        return total(sp.sympify(body), at) if all(shape) else sp.S.Zero


class Function:
    """An evaluator that first asks PyTensor for the arrays that were not read."""

    def __init__(self, joint: Joint, evaluator: Evaluator) -> None:
        self._joint, self._evaluator = joint, evaluator
        self._is_plain = not set(evaluator.inputs) & set(joint.graph.opaque)

    def __call__(self, values: Mapping[str, Array], count: int = 1) -> list[Array]:
        if not self._is_plain:
            graph = self._joint.graph
            nodes = [each.node for each in graph.opaque.values()]
            points = ({n: x[at % len(x)].copy() for n, x in values.items()} for at in range(count))
            results = zip(*(graph.at(point, nodes) for point in points), strict=True)
            values = {**values, **dict(zip(graph.opaque, map(np.array, results), strict=True))}
        return self._evaluator(values, count)


def _lowered(node: Any) -> Any:
    """Without the named axes of `pymc.dims`."""
    if not any("xtensor" in type(x.type).__module__ for x in ancestors([node])):
        return node
    return rewrite_graph(getattr(node, "values", node), include=("lower_xtensor",), clone=True)


def _is_in_table(op: Any) -> bool:
    """A user's own distribution may have any name."""
    is_ours = type(op).__module__.startswith(("pymc.distributions", "pytensor.tensor"))
    return is_ours and getattr(op, "name", "") in DENSITIES


def failure(error: Exception) -> str:
    return f"{type(error).__name__} ({str(error).strip().partition('\n')[0]})"
