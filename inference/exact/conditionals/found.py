"""What `conditionals` returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy as sp

from ....core.errors import InputError, listing, suggestion
from ....core.exhibits import notebook
from ....core.types import Array, Frozen, Point
from ....core.variables import Values
from .algebra.atoms import Expr
from .algebra.matrices import Inverted, Square
from .confirming import batched
from .formula import Formula
from .laws import Rearranged
from .posterior import posterior_chain
from .reading.joint import Joint
from .sampling import Gibbs
from .wording.statements import aligned, statements
from .wording.styles import LATEX, TEXT, Text


class Conditional:
    """One variable's distribution given all the others. Call it at a point for the numbers."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self.name, self.family = formula.name, formula.family
        self.one_at_a_time = formula.one_at_a_time
        """True where entries depend on each other: each is then given the rest of them too."""

    @cached_property
    def parameters(self) -> dict[str, Expr]:
        """As SymPy expressions, in the letters that are printed. Indices count from 0."""
        formula = self._formula
        found = {name: each.expr for name, each in formula.parameters.items()}
        if "shift" in found and len(formula.event) == 1:
            row, column = formula.parameters["precision"].own
            a, b, c = sp.symbols("a b c", cls=sp.Dummy)
            limits = [(at, 0, len(formula.ranges[row]) - 1) for at in (a, b, c)]
            matrix = Square(found["precision"].subs({row: a, column: b}), *limits[:2])
            mean = sp.Sum(Inverted(matrix, row, c) * found["shift"].subs(row, c), limits[2])
            return {"mean": mean} | found
        return found

    @property
    def latex(self) -> str:
        return aligned(self.lines(LATEX))

    def lines(self, style: Text = TEXT) -> list[str]:
        return statements([self._formula], style)

    def __call__(self, point: Point) -> Frozen:
        """A frozen SciPy distribution, or nested lists of them, as `verify_conditional` takes."""
        formula, frozen = self._formula, self._frozen((), point)
        if formula.keeps_axes or not (formula.event or isinstance(frozen, list)):
            return frozen
        members = formula.make(*self._arguments(point))
        return Rearranged(
            lambda rng: formula.for_model(members.draw(rng))[0],
            lambda x: float(members.log_density(formula.for_members(np.asarray(x)[None])).sum()),
        )

    def by_entry(self) -> dict[str, Callable[[Point], Frozen]]:
        """For a variable that moves one entry at a time: the conditional of each, by its label."""
        formula = self._formula
        places = np.ndindex(*(len(formula.ranges[at]) for at in formula.batch))
        labels = formula.joint.variables[self.name].labels if self.one_at_a_time else []
        return {x: partial(self._frozen, at) for x, at in zip(labels, places, strict=False)}

    @np.errstate(all="ignore")
    def _frozen(self, at: tuple[int, ...], point: Point) -> Frozen:
        try:
            return self._formula.make(*(each[0][at] for each in self._arguments(point))).frozen()
        except np.linalg.LinAlgError as error:
            raise InputError(f"{self.name} has no conditional at this point: {error}.") from error

    @np.errstate(all="ignore")
    def _arguments(self, point: Point) -> list[Array]:
        joint = self._formula.joint
        values = joint.start | _checked(joint, point, self._formula.given)
        return self._formula.arguments(batched(values), 1)

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


class Conditionals(Mapping[str, Conditional]):
    """The full conditionals that were found and checked, by variable. `missing` has the others."""

    def __init__(self, joint: Joint, formulas: dict[str, Formula], missing: dict[str, str]) -> None:
        self.joint, self.formulas, self.missing = joint, formulas, missing
        self._found = {name: Conditional(formula) for name, formula in formulas.items()}

    def __getitem__(self, name: str) -> Conditional:
        if name in self.missing:
            raise _AbsentError(f"{name} has no formula. {self.missing[name]}")
        if name not in self._found:
            known = self.joint.variables
            raise _AbsentError(f"{name!r} is not a free variable. {suggestion(name, known)}")
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def lines(self, style: Text = TEXT) -> list[str]:
        return statements(list(self.formulas.values()), style)

    @property
    def latex(self) -> str:
        absent = [LATEX.name(name) + LATEX.word(" has no formula") for name in self.missing]
        return aligned(self.lines(LATEX) + absent)

    @cached_property
    def chain(self) -> list[Formula]:
        return posterior_chain(self.joint, self.formulas)

    def posterior(self) -> str:
        """The joint posterior of a conjugate model in formulas. Of any other, an empty text."""
        return "\n".join(statements(self.chain, TEXT, as_posterior=True))

    def step(self, point: Point, data: Point, rng: np.random.Generator) -> Values:
        """One sweep of the Gibbs sampler, given these observed values, as `verify_kernel` takes."""
        joint = self.joint
        observed = {name: joint.names.data[name] for name in joint.observed} | dict(data)
        values = _checked(joint, point, joint.variables) | _checked(joint, observed, joint.observed)
        return self._kernel.step(values, rng)

    def sampler(self, changing: Sequence[str] = ()) -> Gibbs:
        return Gibbs(self.joint, self.formulas, changing)

    @cached_property
    def _kernel(self) -> Gibbs:
        sampler = self.sampler(changing=self.joint.observed)
        if sampler.left_over:
            raise InputError(
                f"{listing(sampler.left_over)} would need NUTS or Metropolis steps, which must be "
                'tuned. sample(program, method="gibbs") does that.'
            )
        sampler.collapse(list(self.missing))
        return sampler

    def to_dict(self) -> dict[str, Any]:
        found = {
            name: {"family": each.family, "text": str(each), "latex": each.latex}
            for name, each in self.items()
        }
        return {"conditionals": found, "missing": dict(self.missing)}

    def __repr__(self) -> str:
        absent = [f"{name} has no formula. {why}" for name, why in self.missing.items()]
        return "\n".join(self.lines() + absent)

    def _repr_html_(self) -> str:
        return str(notebook().conditionals_html(self))


class _AbsentError(InputError, KeyError):
    __str__ = BaseException.__str__


def _checked(joint: Joint, point: Any, needed: Iterable[str]) -> Values:
    if not isinstance(point, Mapping):
        raise InputError(f"A point is a dict by variable name, not a {type(point).__name__}.")
    if absent := sorted(set(needed) - set(point)):
        raise InputError(f"The point has no value for {listing(absent)}, which the formula needs.")
    values = {name: np.asarray(point[name]) for name in needed}
    for name, value in values.items():
        if value.dtype.kind not in "biuf" or value.shape != joint.names.shapes[name]:
            raise InputError(
                f"{name} must be numbers of shape {joint.names.shapes[name]}, and the point gives "
                f"it {value.dtype} of shape {value.shape}."
            )
        states = joint.names.states.get(name)
        if states and not np.isin(value, np.arange(states)).all():
            raise InputError(f"The states of {name} are the whole numbers 0 to {states - 1}.")
        is_whole = name in joint.variables and joint.variables[name].discrete
        values[name] = value.astype(np.int64 if is_whole else float)
    return values
