"""What each array, length and index is called, and the data behind the names."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain, count

import numpy as np
import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits

from .....core.types import Array
from ..algebra.atoms import ZERO, Expr, Index, Log, equal, free
from ..algebra.collecting import symbol_of
from ..algebra.matrices import Inverted, Root

_LETTERS = "jklmprsthi"
_IMPOSSIBLE = -1e8
"""Models write such a log density where they mean minus infinity."""


class Names:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self.data: dict[str, Array] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.symbols: dict[str, Expr] = {}
        self.invented: list[str] = []
        """The names that are ours: of unnamed arrays and of lengths."""
        self.binary: set[Expr] = set()
        self.symmetric: set[str] = set()
        self.states: dict[str, int] = {}
        self._sizes: dict[int, Expr] = {}
        self._letters: dict[int, str] = {}

    def declare(self, name: str, shape: tuple[int, ...], positive: bool = False) -> None:
        self.symbols[name] = sp.Symbol(name, real=True, **{"positive": True} if positive else {})
        self.shapes[name] = shape

    def hold(self, name: str, array: Array, may_change: bool = False) -> None:
        self.data[name] = array = np.array(array, float if array.dtype.kind == "f" else np.int64)
        self.declare(name, array.shape, not may_change and bool(np.all(array > 0)))
        if not may_change and np.all((array == 0) | (array == 1)):
            self.binary.add(self.symbols[name])
        square = array.ndim > 1 and array.shape[-1] == array.shape[-2]
        if square and not may_change and np.allclose(array, array.mT, 1e-12, 0):
            self.symmetric.add(name)

    def entry(self, name: str, at: Sequence[Expr]) -> Expr:
        return sp.IndexedBase(self.symbols[name])[tuple(at)] if at else self.symbols[name]

    def invent(self, wishes: Iterable[str]) -> str:
        wishes = list(wishes)
        numbered = (f"{wishes[0]}{number}" for number in count(2))
        name = next(each for each in chain(wishes, numbered) if each not in self._taken)
        self._taken.add(name)
        self.invented.append(name)
        return name

    def constant(self, array: Array, at: Sequence[Expr], wishes: Sequence[str] = ()) -> Expr:
        """An entry of an array that the model leaves unnamed."""
        if not array.size:
            return ZERO
        if all(each.is_Integer for each in at):
            inside = (min(max(int(x), 0), n - 1) for x, n in zip(at, array.shape, strict=True))
            return number(array[*inside])
        for name, known in self.data.items():
            same = known.shape == array.shape and np.array_equal(known, array)
            if same and array.min() < array.max():
                return self.entry(name, at)
        array, at = compressed(array, at)
        if not at:
            return number(array)
        if array.ndim == 2 and np.array_equal(array, np.diag(diagonal := np.diag(array))):
            return equal(*at) * self.constant(diagonal, at[:1], ("d",))
        equals = (name for name, each in self.data.items() if np.array_equal(each, array))
        if (found := next(equals, None)) is None:
            found = self.invent([*wishes, *_usual_names(array)])
            self.hold(found, array)
        return self.entry(found, at)

    def position(self, array: Array, at: Sequence[Expr]) -> Expr:
        """Likewise of an array of indices, which is often a range."""
        short, used = compressed(array, at)
        if (
            short.ndim == 1
            and abs(step := short[1] - short[0]) == 1
            and np.all(np.diff(short) == step)
        ):
            return int(short[0]) + int(step) * used[0]
        return self.constant(array, at, "ghcd")

    def prefer(self, length: int, letter: str, sizes: str) -> None:
        """Call the index of an axis, and its length, what a book would."""
        if length > 1 and length not in self._sizes:
            self._letters[length] = letter
            self._sizes[length] = sp.Symbol(name := self.invent(sizes))
            self.data[name] = np.array(length)

    def letters(
        self, indices: Iterable[Expr], used: Iterable[Expr] = (), wish: str = ""
    ) -> dict[Expr, Expr]:
        """A plain letter for each index."""
        chosen: dict[Expr, Expr] = {}
        for at in indices:
            if not wish:
                self._size(at.length)
            own = wish or self._letters.get(at.length, "i")
            wishes = chain(
                own, _LETTERS[_LETTERS.index(own) + 1 :][:2], _LETTERS, (f"i{n}" for n in count(2))
            )
            options = (sp.Symbol(each) for each in wishes if each not in self._taken)
            chosen[at] = next(each for each in options if each not in {*used, *chosen.values()})
        return chosen

    def finished(self, expr: Expr, letters: dict[Expr, Expr]) -> Expr:
        """In plain symbols and letters. Sums that differed only in their indices then merge."""
        if isinstance(expr, ExprWithLimits):
            used = [*letters.values()]
            bound = sorted(expr.variables, key=lambda at: -at.length)
            own = self.letters(bound, used)
            if expr.function == 1:
                return sp.Mul(*(self._size(at.length) for at in bound))
            limits = [(own[at], 0, self._size(at.length) - 1) for at in bound]
            return expr.func(self.finished(expr.function, letters | own), *limits)
        if not expr.args:
            return letters.get(expr, sp.Symbol(expr.name)) if expr.is_Symbol else expr
        args = [self.finished(each, letters) for each in expr.args]
        if self._is_symmetric(expr) or (
            isinstance(expr, sp.Eq) and all(x.is_Dummy for x in expr.args)
        ):
            args[-2:] = sorted(args[-2:], key=str)
        is_end = isinstance(expr, sp.Lt) and isinstance(expr.lhs, Index) and expr.rhs.is_Integer
        if is_end and 0 < (left_out := expr.lhs.length - expr.rhs) < min(3, expr.rhs):
            args[1] = self._size(expr.lhs.length) - left_out
        if isinstance(expr, sp.Ne) and symbol_of(expr.lhs) in self.binary and expr.rhs in (0, 1):
            return sp.Eq(args[0], 1 - expr.rhs, evaluate=False)
        if expr.is_Relational:
            return expr.func(*args, evaluate=False)
        return sp.log(*args) if isinstance(expr, Log) and args != [0] else expr.func(*args)

    def _is_symmetric(self, entry: Expr) -> bool:
        if isinstance(entry, Inverted):
            body = entry.args[0].function
            return self._is_symmetric(body) or not isinstance(body, sp.Indexed | Root)
        return isinstance(entry, sp.Indexed) and entry.base.name in self.symmetric

    def _size(self, length: int) -> Expr:
        lengths = {each for shape in self.shapes.values() for each in shape}
        if length not in self._sizes and length not in lengths:
            short = next((by for by in range(1, min(length, 4)) if length + by in lengths), 0)
            return self._size(length + short) - short if short else sp.Integer(length)
        letter = next((each for each in _LETTERS if each not in self._letters.values()), "j")
        self.prefer(length, letter, letter.upper() + "JKLMPRST")
        return self._sizes.get(length, sp.Integer(length))

    def short_ranges(self, summed: Expr) -> list[Expr]:
        """As i < n, each index of a finished sum that covers only a part of some array."""
        found = []
        for at, _, last in summed.limits:
            length = last.xreplace({x: int(self.data[x.name]) for x in free(last)}) + 1
            axes = (
                pair
                for entry in summed.function.atoms(sp.Indexed)
                for pair in zip(entry.indices, self.shapes.get(entry.base.name, ()), strict=False)
            )
            if any((place - at).is_Integer and size != length for place, size in axes):
                found.append(sp.Lt(at, last + 1, evaluate=False))
        return found

    def mentioned(self, exprs: Iterable[Expr]) -> set[str]:
        return {each.name for expr in exprs for each in free(expr)} & {*self.shapes, *self.data}


def _usual_names(array: Array) -> str:
    if array.ndim == 1:
        return "txuv" if len(array) > 3 and np.all(np.diff(array) == 1) else "xuvc"
    return "VSCX" if array.shape[-1] == array.shape[-2] else "XZUC"


def compressed(array: Array, at: Sequence[Expr]) -> tuple[Array, list[Expr]]:
    """Without the axes along which nothing changes."""
    at = list(at)
    for axis in reversed(range(array.ndim)):
        first = array.take([0], axis)
        last = array.take([-1], axis)
        if not array.strides[axis] or (np.array_equal(first, last) and np.all(array == first)):
            array = first.squeeze(axis)
            del at[axis]
    return array, at


def number(value: Array) -> Expr:
    """What the model's author most likely typed: a fraction, a decimal or a square root."""
    x = float(value)
    if not math.isfinite(x):
        return sp.sympify(x)
    for power in (1, 2):
        ratio = Fraction(abs(x) ** power if abs(x) < 1e100 else 0).limit_denominator(1000)
        short = Fraction(f"{abs(x) ** power if abs(x) < 1e100 else 0:.7g}")
        for guess in (ratio, short):
            is_small = power == 1 or max(guess.numerator, guess.denominator) <= 10**6
            if is_small and math.isclose(guess ** (1 / power), abs(x), rel_tol=1e-15):
                return int(math.copysign(1, x)) * sp.root(sp.Rational(guess), power)
    return sp.Float(x)


def is_impossible(log_density: Expr) -> bool:
    return bool(log_density.is_Number and log_density != sp.nan and log_density <= _IMPOSSIBLE)
