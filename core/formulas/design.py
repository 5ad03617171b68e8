"""The column coding of a fitted formula, as plain data, and the matrices that it makes."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from ..errors import InputError
from ..storable import storable
from ..tables.chunk import Chunk
from ..tables.levels import Levels
from ..types import Array
from .categories import Contrast
from .evaluation import Evaluator
from .nodes import Apply, Category, Column, Factor, Transformed, columns_of
from .syntax import parse
from .terms import CodedTerm, Term, code, expand, require_width

_BLOCK_CELLS = 500_000
_INVERSES: dict[str, Callable[[Array], Array]] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda value: 10**value,
    "log1p": np.expm1,
}


@storable("design")
@dataclass(frozen=True)
class Design:
    formula: str
    others: tuple[str, ...] = ()
    """The columns that a dot stands for."""
    booleans: tuple[str, ...] = ()
    """Columns of true and false, which count as 1 and 0."""
    levels: Mapping[str, Levels] = field(default_factory=dict)
    """For each categorical factor."""
    states: Mapping[str, Array] = field(default_factory=dict, compare=False)
    """For each transform that has learned from its column."""
    dates: tuple[str, ...] = ()
    """Columns of dates, which count as days since 1970."""

    @property
    def response(self) -> Factor:
        return parse(self.formula).response

    @cached_property
    def terms(self) -> list[Term]:
        return expand(parse(self.formula), self.others)

    @cached_property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @cached_property
    def given_columns(self) -> list[str]:
        return columns_of(self.factors)

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(columns_of([self.response]) + self.given_columns))

    @property
    def has_intercept(self) -> bool:
        """If so, it is the first column."""
        return self.terms[:1] == [()]

    @cached_property
    def labels(self) -> list[str]:
        """The matrix's columns, named as formulaic names them."""
        labels: list[str] = []
        for term in self._coded_terms:
            names = [self._names(factor, reduced) for factor, reduced in reversed(term)]
            require_width(len(labels) + math.prod(map(len, names)), len(self.factors))
            labels += [
                ":".join(reversed(each)) if term else "Intercept" for each in product(*names)
            ]
        if not labels:
            raise InputError(f"The formula {self.formula!r} leaves no weight to fit.")
        label, count = Counter(labels).most_common(1)[0]
        if count > 1:
            raise InputError(f"Two weights would both be called {label!r}. Rename that column.")
        return labels

    def column_lists(self, chunk: Chunk, size: int, response: bool = True) -> Iterator[list[Array]]:
        """The columns of [X y] for `size` complete rows at a time; at least one list.

        Plain numeric columns are not copied. Without a response, y is 0.
        """
        evaluator = Evaluator(chunk, self.booleans, self.states)
        # A spreadsheet counts its days from 1900. In memory, numbers are taken as meant.
        for name in self.dates if chunk.row_numbers is not None else ():
            if chunk.kind(name) == "numbers":
                chunk.refuse(~chunk.missing(name), name, "the fitted rows had dates there")
        if not len(chunk):
            yield [np.empty(0)] * (len(self.labels) + 1)
        for start in range(0, len(chunk), size):
            rows = slice(start, min(start + size, len(chunk)))
            X = [each for term in self._coded_terms for each in self._term(term, evaluator, rows)]
            if len(X) != len(self.labels):
                raise InputError("The saved column coding does not match its formula. Fit again.")
            y = self.response
            yield [*X, evaluator.values(y.node, y.label, rows) if response else np.zeros_like(X[0])]

    def blocks(self, chunk: Chunk, response: bool = True, width: int = 0) -> Iterator[Array]:
        """[X y], some rows at a time: fewer for a caller that makes `width` numbers of each."""
        size = max(_BLOCK_CELLS // max(len(self.labels) + 1, width), 100)
        return (np.array(columns).T for columns in self.column_lists(chunk, size, response))

    def matrix(self, chunk: Chunk, response: bool = True) -> Array:
        return np.vstack(list(self.blocks(chunk, response)))

    def response_column(self, values: Array) -> tuple[str, Array]:
        """Values of the response as a column of a table: those of log(y) become y."""
        match self.response.node:
            case Column(name):
                return name, values
            case Apply(function, (Column(name),)) if function in _INVERSES:
                return name, _INVERSES[function](values)
            case Apply(log, (Apply("add", (Column(name), float(shift))),)) if log in _INVERSES:
                return name, _INVERSES[log](values) - shift
        return self.response.label, values

    @cached_property
    def _coded_terms(self) -> list[CodedTerm]:
        categories = {factor for factor in self.factors if factor.label in self.levels}
        return list(code(self.terms, categories))

    def _term(self, term: CodedTerm, evaluator: Evaluator, rows: slice) -> Array:
        """The term's columns, along the first axis."""
        count = rows.stop - rows.start
        parts = [self._values(factor, reduced, evaluator, rows).T for factor, reduced in term]
        values = parts[0] if parts else np.ones((1, count))
        for part in parts[1:]:
            with np.errstate(over="ignore", invalid="ignore"):
                values = (part[:, np.newaxis] * values).reshape(-1, count)
            evaluator.require_finite(values.T, ":".join(each.label for each, _ in term), rows)
        return values

    def _values(self, factor: Factor, reduced: bool, evaluator: Evaluator, rows: slice) -> Array:
        levels = self.levels.get(factor.label)
        if levels is not None:
            return _contrast(factor).columns(evaluator.codes(levels)[rows], levels, reduced)
        values = evaluator.values(factor.node, factor.label, rows)
        return values.reshape(len(values), -1)

    def _names(self, factor: Factor, reduced: bool) -> list[str]:
        node = factor.node
        if factor.label in self.levels:
            fields = _contrast(factor).names(self.levels[factor.label], reduced)
        elif isinstance(node, Transformed) and node.transform.width is not None:
            first = 0 if getattr(node.transform, "raw", False) else 1
            fields = [str(first + position) for position in range(node.transform.width)]
        else:
            return [factor.label]
        return [f"{factor.label}[{each}]" for each in fields]


def _contrast(factor: Factor) -> Contrast:
    return factor.node.contrast if isinstance(factor.node, Category) else Contrast()
