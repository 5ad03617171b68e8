"""A formula as lines: the distribution, then whatever it needs defined."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count, product

import numpy as np
import sympy as sp

from ..algebra.atoms import ONE, ZERO, Expr, Indicator, Pick, free, sides
from ..algebra.matrices import Square
from ..formula import Formula
from ..reading.joint import Joint
from ..reading.names import Names
from .printing import Printer, is_counted
from .styles import LETTER_OF, Text

type Fixed = dict[Expr, Expr]

_MOST_SPELLED, _SHOWN = 5, 4
_WISHES = {"precision": "ΛQPA", "shift": "hbuv", "alpha": "αacv"}


def printer(joint: Joint, style: Text, hats: Collection[str] = ()) -> Printer:
    return Printer(style, joint.names, hats)


def statements(formulas: Sequence[Formula], style: Text, as_posterior: bool = False) -> list[str]:
    """Several formulas, with one legend."""
    lines = [line for each in formulas for line in Statement(each, style, as_posterior).lines()]
    for name in sorted({name for each in formulas if each.at_estimates for name in each.given}):
        plain, hatted = (printer(formulas[0].joint, style, x).name(name) for x in ((), [name]))
        lines.append(style.indent + hatted + style.word(" is the mean of ") + plain)
    exprs = [each.expr for formula in formulas for each in formula.parameters.values()]
    return lines + legend(formulas[0].joint, exprs, style) if lines else []


def aligned(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"& {x}" for x in lines) + "\n\\end{aligned}"


class Statement:
    def __init__(self, formula: Formula, style: Text, as_posterior: bool = False) -> None:
        hats = formula.given if formula.at_estimates else set()
        self.formula, self.style, self.show = formula, style, printer(formula.joint, style, hats)
        given = [*map(self.show.name, sorted(formula.given - hats)), style.word("data")]
        self._given = f" {style.sign('|')} {', '.join(given) if as_posterior else style.sign('…')}"
        self._taken = {LETTER_OF.get(name, name) for name in formula.joint.names.shapes}
        self._definitions: list[str] = []

    def lines(self) -> Iterator[str]:
        formula, style, show = self.formula, self.style, self.show
        taken = set(self._taken)
        for fixed in self._cases(formula.batch, [x.expr for x in formula.parameters.values()]):
            self._taken, self._definitions, subject = set(taken), [], self._subject(fixed)
            if formula.family == "Categorical":
                weight, own = formula.parameters["weight"]
                for state in self._cases(own, [weight.xreplace(fixed)]):
                    event = f"{subject} = {show(own[0].xreplace(state))}{self._given}"
                    (short,) = self._abbreviated([_at(weight, fixed | state)], counts=False)
                    yield f"{show.call('P', [event])} {style.sign('∝')} {show(short)}"
                    # A categorical's states are plain from its probabilities.
                    if not state and formula.name not in formula.joint.names.states:
                        first, last = formula.ranges[own[0]][0], formula.ranges[own[0]][-1]
                        states = f"{show(own[0])} = {first}, {style.sign('…')}, {last}"
                        self._definitions.insert(0, states)
            else:
                family = show.call(style.word(formula.family), self._arguments(fixed))
                yield f"{subject}{self._given} {style.sign('~')} {family}"
            yield from (style.indent + each for each in self._definitions)

    def _subject(self, fixed: Fixed) -> str:
        formula, style, dot = self.formula, self.style, self.style.sign("·")
        place = [
            dot if at in formula.event else self.show(at.xreplace(fixed)) for at in formula.place
        ]
        while place and place[-1] == dot:
            place.pop()
        name = self.show.name(formula.name)
        name = style.sub(name, place) if place else name
        if formula.power == -1:
            return style.fraction("1", name)
        return name if formula.power == 1 else style.power(name, self.show(formula.power))

    def _arguments(self, fixed: Fixed) -> list[str]:
        """A vector or a matrix gets a letter, and a line of its own."""
        style, show, parameters = self.style, self.show, self.formula.parameters
        arguments: dict[str, str] = {}
        rows: list[tuple[str, str, Expr]] = []
        for name, (expr, own) in parameters.items():
            if own:
                arguments[name] = style.name(self._letter(_WISHES.get(name, "SΨRB")))
            for entry in self._cases(own, [expr.xreplace(fixed)]):
                place = [at.xreplace(entry) for at in own]
                twins = (
                    {tuple(place), tuple(place[::-1])}
                    if entry and len(own) == 2
                    else {tuple(place)}
                )
                if min(twins, key=str) == tuple(place):
                    left = [
                        style.sub(arguments[name], [*map(show, x)])
                        for x in sorted(twins, key=str)
                        if x
                    ]
                    rows.append((name, " = ".join(left), _at(expr, fixed | entry)))
        short = self._abbreviated([expr for *_, expr in rows], counts=len(rows) == len(parameters))
        shown = [(name, left, show(x)) for (name, left, _), x in zip(rows, short, strict=True)]
        self._definitions[:0] = [f"{left} = {right}" for _, left, right in shown if left]
        arguments = {name: arguments[name] if left else right for name, left, right in shown}
        inverted = {name: style.power(text, show(-ONE)) for name, text in arguments.items()}
        if shift := arguments.pop("shift", ""):
            arguments = {"mean": inverted["precision"] + style.sign(" ") + shift} | arguments
        if arguments.pop("inverse_scale", ""):
            arguments["scale"] = inverted["inverse_scale"]
        if self.formula.family in ("Beta", "Dirichlet"):
            return list(arguments.values())
        return [style.word(f"{name} ") + text for name, text in arguments.items()]

    def _abbreviated(self, exprs: list[Expr], counts: bool) -> list[Expr]:
        """With letters for the sizes of groups, and for matrices that have no name."""
        short, formula, names = {}, self.formula, self.formula.joint.names
        for part in sorted({x for expr in exprs for x in expr.atoms(sp.Sum, Square)}, key=str):
            indices = {at for at in free(part) if at.name not in {*names.shapes, *names.data}}
            place = [at for at in formula.place if at in indices]
            if isinstance(part, Square) and not isinstance(part.function, sp.Indexed):
                base = sp.IndexedBase(self._letter("CKRVW"))
                entry, body = base[*sorted(indices, key=str), *part.variables], part.function
                short[part] = Square(entry, *part.limits)
            elif counts and is_counted(part) and place and len(place) == len(indices):
                entry, body = sp.IndexedBase(self._letter("nmNc"))[*place], part
                short[part] = entry
            else:
                continue
            self._definitions.append(f"{self.show(entry)} = {self.show(body)}")
        return [expr.xreplace(short) for expr in exprs]

    def _letter(self, wishes: str) -> str:
        options = chain(wishes, (f"{wishes[0]}{number}" for number in count(2)))
        lengths = self.formula.joint.names.data if wishes[0] != "n" else ()
        self._taken.add(
            letter := next(x for x in options if x not in self._taken and x not in lengths)
        )
        return letter

    def _cases(self, letters: Sequence[Expr], exprs: list[Expr]) -> list[Fixed]:
        """The values of some indices, if the formula treats them apart. Else one general case."""
        tests = [pair for x in exprs for test in x.atoms(Indicator) for pair in sides(test)]
        named = {a for a, b in tests if b.is_Integer}
        named |= {pick.args[0] for x in exprs for pick in x.atoms(Pick)}
        if self.formula.joint.kind(self.formula.name) == "Bernoulli":
            named |= set(self.formula.parameters["weight"].own)
        apart = [at for at in letters if at in named]
        lengths = [len(self.formula.ranges[at]) for at in apart]
        if max(lengths, default=0) > _MOST_SPELLED or math.prod(lengths) > _MOST_SPELLED**2:
            return [{}]
        states = product(*(self.formula.ranges[at] for at in apart))
        return [dict(zip(apart, map(sp.Integer, each), strict=True)) for each in states]


def _at(expr: Expr, fixed: Fixed) -> Expr:
    def is_empty(part: Expr) -> bool:
        return isinstance(part, sp.Sum) and part.function == 0

    return expr.xreplace(fixed).replace(is_empty, lambda _: ZERO) if fixed else expr


def legend(joint: Joint, exprs: Sequence[Expr], style: Text) -> list[str]:
    """A line that says what each name of ours stands for, if there are any."""
    show, names, notes = printer(joint, style), joint.names, []
    shown = set[str]().union(*(_visible(expr, names) for expr in exprs))
    for name in (each for each in names.invented if each in shown):
        if opaque := joint.graph.opaque.get(name):
            parents = ", ".join(map(show.name, sorted(opaque.parents)))
            meaning = style.word(f" is computed by {opaque.operation} from ") + parents
        elif (array := names.data[name]).ndim:
            first = [f"{x:.4g}" for x in np.ravel(array)[:_SHOWN]]
            first += [style.sign("…")] * (array.size > _SHOWN)
            size = " by ".join(map(str, array.shape)) + " " if array.ndim > 1 else ""
            meaning = style.word(f" is the unnamed {size}array ") + f"[{', '.join(first)}]"
        else:
            meaning = f" = {array}"
        notes.append(show.name(name) + meaning)
    return [style.word("where ") + style.sign("; ").join(notes)] if notes else []


def _visible(expr: Expr, names: Names) -> set[str]:
    """The limits of a sum are printed only where it stops short."""
    parts = [expr.function, *names.short_ranges(expr)] if hasattr(expr, "limits") else expr.args
    return {getattr(expr, "name", "")}.union(*(_visible(part, names) for part in parts))
