"""The family of a full conditional, from the statistics of the variable that the joint holds."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from . import laws
from .algebra.atoms import (
    HALF,
    ONE,
    ZERO,
    Expr,
    Index,
    Log,
    Phi,
    factored,
    free,
    index,
    indices_for,
)
from .algebra.collecting import (
    Monomial,
    monomials,
    place_of,
    same_place,
    symbol_of,
)
from .algebra.matrices import Det, Inverted
from .algebra.sums import total
from .bounds import bounds, is_constraint, tightest
from .entries import Place, Terms, categorical, for_entry
from .formula import Formula, NoFormulaError, Parameter
from .reading.joint import Joint

_LARGEST_BLOCK = 2500


def recognise(joint: Joint, name: str, terms: Terms | None = None) -> Formula:
    """A formula that has yet to be checked, or else `NoFormulaError`."""
    if name in joint.unreadable:
        cause, source, obstacle = joint.unreadable[name]
        raise NoFormulaError(cause, [(source, obstacle)])
    for term in joint.involving(name):
        if operation := joint.hidden_in(term.log_density).get(name):
            raise NoFormulaError(
                "labels" if "Mixture" in term.kind else "operation", [(term.source, operation)]
            )
    if terms is None:
        terms = [(term.source, term.log_density) for term in joint.involving(name)]
    if joint.variables[name].discrete:
        return categorical(joint, name, terms)
    symbol, place = joint.names.symbols[name], indices_for(joint.variables[name].shape)
    try:
        return _Statistics(joint, name, place, symbol, terms).formula()
    except NoFormulaError as refusal:
        if refusal.cause not in ("coupled", "constraint") or not place:
            raise
        value = sp.Dummy(name, **symbol.assumptions0)
        try:
            return _Statistics(
                joint, name, place, value, for_entry(joint, name, place, value, terms)
            ).formula()
        except NoFormulaError:
            raise refusal from None


class _Statistics:
    """A kind of statistic is a power of the variable, or one of a few names."""

    def __init__(self, joint: Joint, name: str, place: Place, symbol: Expr, terms: Terms) -> None:
        self.joint, self.name, self.symbol, self.whole_place = joint, name, symbol, place
        self.place = () if symbol.is_Dummy else place
        self.letters = joint.names.letters([at for at in place if at != 0])
        self.kinds: dict[Any, list[tuple[Monomial, list[Place]]]] = defaultdict(list)
        self.sources: list[tuple[str, Expr]] = []
        self.collected: list[tuple[Expr, Expr]] = []
        self.may_cancel: list[tuple[str, Expr]] = []
        """A truncated normal's normaliser cancels a probit's likelihood, if the check says so."""
        limits = [("lower", ONE, ZERO)] if symbol.is_positive else []
        for source, term in terms:
            for monomial in monomials(term, {symbol}, joint.names.binary):
                if is_constraint(monomial.statistic, symbol):
                    limits += bounds(source, monomial, symbol, self.place, joint.names.binary)
                    continue
                kind, places = self._classified(monomial.statistic)
                if kind is None and monomial.statistic.has(Phi):
                    self.may_cancel.append((source, monomial.statistic))
                    continue
                if kind is None:
                    raise NoFormulaError("statistic", [(source, monomial.statistic)])
                self.kinds[kind].append((monomial, places))
                self.sources.append((source, monomial.statistic))
        if len(dict(self.may_cancel)) == 1:
            raise NoFormulaError("statistic", self.may_cancel)
        self.lower, self.upper = tightest("lower", limits), tightest("upper", limits)

    def formula(self) -> Formula:
        kinds, support = set(self.kinds), self.joint.variables[self.name].support
        powers = [kind for kind in kinds if not isinstance(kind, str)]
        from_zero = self.lower == 0 or (self.lower == -sp.oo and "log" in kinds)
        if "determinant" in kinds or "inverse" in kinds or support == "covariance":
            if kinds - {"determinant"} in ({1}, {"inverse"}):
                return self._wishart()
        elif support == "simplex" or self.joint.kind(self.name) == "Dirichlet":
            if kinds <= {"log"}:
                return self._dirichlet()
        elif kinds <= {1, 2} and 2 in kinds:
            return self._normal()
        elif kinds <= {"log", "log1m"} and (self.upper == 1 or "log1m" in kinds):
            if from_zero and self.upper in (1, sp.oo):
                return self._beta()
            raise NoFormulaError("truncated", [("a Beta", self.symbol)])
        elif kinds - {"log"} == set(powers) and len(powers) == 1:
            if from_zero and self.upper == sp.oo:
                return self._gamma(powers[0])
            family, entry = "a gamma" if powers[0] > 0 else "an inverse-gamma", self.symbol
            raise NoFormulaError("truncated", [(family, entry ** abs(powers[0]))])
        elif kinds == {"log", 1, -1} and from_zero and self.upper == sp.oo:
            exponent = self._coefficient("log").doit()
            if exponent in (-HALF, -3 * HALF):
                return self._inverse_gaussian(1 if exponent < -1 else -1)
        raise NoFormulaError("mixture" if kinds else "flat", self.sources)

    def _classified(self, statistic: Expr) -> tuple[Any, list[Place]]:
        def is_entry(expr: Expr) -> bool:
            return symbol_of(expr) == self.symbol and not any(
                self.symbol in free(x) for x in place_of(expr)
            )

        base, power = statistic.as_base_exp()
        if is_entry(base) and power.is_Number:
            return sp.nsimplify(power, rational=True), [place_of(base)] * (2 if power == 2 else 1)
        if statistic.is_Mul and len(statistic.args) == 2 and all(map(is_entry, statistic.args)):
            return 2, list(map(place_of, statistic.args))
        inside = statistic.args[0] if statistic.args else ZERO
        if isinstance(statistic, Log) and not isinstance(inside, Det):
            for kind, entry in (("log", inside), ("log1m", 1 - inside)):
                if is_entry(entry):
                    return kind, [place_of(entry)]
        elif isinstance(statistic, Log | Inverted):
            matrix = statistic.args[0] if isinstance(statistic, Inverted) else inside.args[0]
            place = place_of(matrix.function)
            if is_entry(matrix.function) and set(place[-2:]) == set(matrix.variables):
                kind = "inverse" if isinstance(statistic, Inverted) else "determinant"
                return kind, [place[:-2] + statistic.args[1:]]
        return None, []

    def _coefficient(self, kind: Any, *places: Place, times: Expr = ONE) -> Expr:
        parts = []
        for monomial, own in self.kinds.get(kind, []):
            is_here = sp.Mul(*map(same_place, own, places or [self.place]))
            parts.append(total(times * monomial.coefficient * is_here, monomial.over))
        return sp.Add(*parts)

    def _read(self, kind: Any, statistic: Callable[[Expr], Expr], times: Expr = ONE) -> Expr:
        """A coefficient, in letters. It is noted for the derivation."""
        found = self._finished(self._coefficient(kind, times=times))
        self.collected.append((found, statistic(self._entry(self.whole_place)) / times))
        return found

    def _entry(self, place: Place) -> Expr:
        return self._finished(self.joint.names.entry(self.name, place))

    def _finished(self, expr: Expr) -> Expr:
        return self.joint.names.finished(expr, self.letters)

    def _made(
        self, family: str, make: Any, event: Place = (), power: Expr = 1, **parameters: Any
    ) -> Formula:
        return Formula(
            self.joint,
            self.name,
            tuple(self.letters.get(at, at) for at in self.whole_place),
            {letter: range(at.length) for at, letter in self.letters.items()},
            family,
            {
                name: x if isinstance(x, Parameter) else Parameter(x)
                for name, x in parameters.items()
            },
            make,
            tuple(self.letters[at] for at in event),
            power,
            self.collected,
            self.may_cancel,
        )

    def _beta(self) -> Formula:
        a, b = self._read("log", sp.log), self._read("log1m", lambda x: sp.log(1 - x))
        return self._made("Beta", laws.Beta, a=a + 1, b=b + 1)

    def _dirichlet(self) -> Formula:
        last = self.place[-1]
        alpha = Parameter(self._read("log", sp.log) + 1, (self.letters[last],))
        return self._made("Dirichlet", laws.Dirichlet, (last,), alpha=alpha)

    def _gamma(self, power: Expr) -> Formula:
        shape = (self._read("log", sp.log) + 1) / power
        rate, make = (
            self._read(power, lambda x: x**power, -ONE),
            partial(laws.Gamma, power=float(power)),
        )
        if power > 0:
            return self._made("Gamma", make, power=power, shape=shape, rate=rate)
        return self._made("InverseGamma", make, power=-power, shape=shape, scale=rate)

    def _inverse_gaussian(self, power: int) -> Formula:
        self._read("log", sp.log)
        near, far = (self._read(p, partial(pow, exp=p), -2 * ONE) for p in (-power, power))
        mean = sp.sqrt(sp.factor_terms(near / far))
        make = partial(laws.InverseGaussian, power=power)
        return self._made("InverseGaussian", make, power=power, mean=mean, shape=near)

    def _normal(self) -> Formula:
        pairs = [own for _, own in self.kinds[2]]
        event = tuple(at for n, at in enumerate(self.place) if any(a[n] != b[n] for a, b in pairs))
        is_whole = (self.lower, self.upper) == (-sp.oo, sp.oo)
        if event and not (is_whole and math.prod(at.length for at in event) <= _LARGEST_BLOCK):
            raise NoFormulaError("coupled")
        shift = self._read(1, lambda x: x)
        if not event:
            precision = self._read(2, lambda x: x**2, -2 * ONE)
            if precision.is_Add and not factored(precision).is_Add:
                shift, precision = factored(shift), factored(precision)
            both = {"mean": shift / precision, "precision": precision}
            if is_whole:
                return self._made("Normal", laws.Normal, **both)
            both |= {"lower": self._finished(self.lower), "upper": self._finished(self.upper)}
            return self._made("TruncatedNormal", laws.TruncatedNormal, **both)
        twins = {at: index(at.length) for at in event}
        self.letters |= self.joint.names.letters(twins.values(), self.letters.values())
        places = self.place, tuple(twins.get(at, at) for at in self.place)
        precision = self._finished(
            sp.Add(*(self._coefficient(2, *x, times=-ONE) for x in (places, places[::-1])))
        )
        self.collected.append((precision, -HALF * sp.Mul(*map(self._entry, places))))
        rows, columns = (tuple(self.letters[at] for at in x) for x in (event, twins.values()))
        both = {
            "precision": Parameter(factored(precision), rows + columns),
            "shift": Parameter(shift, rows),
        }
        return self._made("MultivariateNormal", laws.MultivariateNormal, event, **both)

    def _wishart(self) -> Formula:
        kind, power = ("inverse", -1) if "inverse" in self.kinds else (1, 1)
        *batch, row, column = self.place
        assert isinstance(row, Index)
        places = [self.place, (*batch, column, row)]
        rate = self._finished(sp.Add(*(self._coefficient(kind, x, times=-ONE) for x in places)))
        exponent = self._finished(self._coefficient("determinant", tuple(batch)))
        df = power * (2 * exponent + self._finished(total(ONE, [row])) + 1)
        matrix = self.joint.square(self.name, tuple(batch), row.length)
        entry = (
            self._entry(self.place) if power > 0 else self._finished(Inverted(matrix, row, column))
        )
        self.collected += [(exponent, sp.log(self._finished(Det(matrix)))), (rate, -entry / 2)]
        both = {
            "df": df,
            "inverse_scale" if power > 0 else "scale": Parameter(
                rate, (self.letters[row], self.letters[column])
            ),
        }
        family, make = (
            "Wishart" if power > 0 else "InverseWishart",
            partial(laws.Wishart, power=power),
        )
        return self._made(family, make, (row, column), **both)
