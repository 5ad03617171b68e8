"""Posteriors on the real line, where mass that floating point would press against a bound has room.

Arguments have a row a group and one column. A `place` is a logit, a logarithm or the value itself.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from ..laws.special import beta_cdf
from ..parameters import Parameter
from ..types import Array

_FAR = -600.0
"""Below this place a cdf is a power of the value, to every digit."""


class Line(ABC):
    def __getitem__(self, rows: Array | slice | list[int]) -> Self:
        return type(self)(*(each[rows] for each in vars(self).values()))

    @abstractmethod
    def cdf(self, place: Array) -> Array: ...

    @abstractmethod
    def ppf(self, chance: Array) -> Array: ...

    @abstractmethod
    def log_kernel(self, place: Array) -> Array: ...

    @abstractmethod
    def value(self, place: Array) -> Array: ...

    @abstractmethod
    def log_value(self, place: Array) -> Array: ...

    @abstractmethod
    def slope(self, place: Array) -> Array:
        """Of the value."""

    @abstractmethod
    def shifted(self, place: Array, difference: Array) -> Array: ...

    @abstractmethod
    def scaled(self, place: Array, log_ratio: Array) -> Array: ...


@dataclass(frozen=True)
class Shares(Line):
    """Betas. The upper half is the lower half of the mirror image."""

    a: Array
    b: Array

    def cdf(self, place: Array) -> Array:
        upper, depth = place > 0, -np.abs(place)
        a, b = np.where(upper, self.b, self.a), np.where(upper, self.a, self.b)
        tail = beta_cdf(special.expit(depth), a, b)
        tail = np.where(depth < _FAR, np.exp(a * depth - special.betaln(self.a, self.b)) / a, tail)
        return np.asarray(np.where(upper, 1 - tail, tail))

    def ppf(self, chance: Array) -> Array:
        upper = chance > special.betainc(self.a, self.b, 0.5)
        a, b = np.where(upper, self.b, self.a), np.where(upper, self.a, self.b)
        tail = np.where(upper, 1 - chance, chance)
        depth = (np.log(tail * a) + special.betaln(self.a, self.b)) / a
        is_power = depth + np.log1p(b) < -40
        depth = np.where(is_power, depth, special.logit(special.betaincinv(a, b, tail)))
        return np.asarray(np.where(upper, -depth, depth))

    def log_kernel(self, place: Array) -> Array:
        rise = np.where(place > 0, self.b, self.a) * np.abs(place)
        return np.asarray(-rise - (self.a + self.b) * np.log1p(np.exp(-np.abs(place))))

    def value(self, place: Array) -> Array:
        return np.asarray(special.expit(place))

    def log_value(self, place: Array) -> Array:
        return np.asarray(special.log_expit(place))

    def slope(self, place: Array) -> Array:
        return np.asarray(special.expit(place) * special.expit(-place))

    def shifted(self, place: Array, difference: Array) -> Array:
        return np.asarray(special.logit(np.clip(self.value(place) + difference, 0, 1)))

    def scaled(self, place: Array, log_ratio: Array) -> Array:
        log_value = np.minimum(self.log_value(place) + log_ratio, 0)
        return np.asarray(log_value - np.log(-np.expm1(log_value)))


@dataclass(frozen=True)
class Rates(Line):
    """Gammas."""

    a: Array
    scale: Array

    def cdf(self, place: Array) -> Array:
        place = place - np.log(self.scale)
        power = np.exp(self.a * place - special.gammaln(self.a + 1))
        return np.asarray(np.where(place < _FAR, power, special.gammainc(self.a, np.exp(place))))

    def ppf(self, chance: Array) -> Array:
        place = (np.log(chance) + special.gammaln(self.a + 1)) / self.a
        place = np.where(place < _FAR, place, np.log(special.gammaincinv(self.a, chance)))
        return np.asarray(place + np.log(self.scale))

    def log_kernel(self, place: Array) -> Array:
        place = place - np.log(self.a * self.scale)
        return np.asarray(self.a * (place - np.expm1(place)))

    def value(self, place: Array) -> Array:
        return np.asarray(np.exp(place))

    slope = value

    def log_value(self, place: Array) -> Array:
        return place

    def shifted(self, place: Array, difference: Array) -> Array:
        return np.asarray(np.log(np.maximum(np.exp(place) + difference, 0)))

    def scaled(self, place: Array, log_ratio: Array) -> Array:
        return np.asarray(place + log_ratio)


@dataclass(frozen=True)
class Means(Line):
    """Student's t, which with enough freedom is a normal to every digit."""

    loc: Array
    scale: Array
    df: Array

    def cdf(self, place: Array) -> Array:
        return np.asarray(special.stdtr(self.df, (place - self.loc) / self.scale))

    def ppf(self, chance: Array) -> Array:
        return np.asarray(self.loc + self.scale * special.stdtrit(self.df, chance))

    def log_kernel(self, place: Array) -> Array:
        squares = ((place - self.loc) / self.scale) ** 2
        return np.asarray(-(self.df + 1) / 2 * np.log1p(squares / self.df))

    def value(self, place: Array) -> Array:
        return place

    def log_value(self, place: Array) -> Array:
        return np.asarray(np.log(place))

    def slope(self, place: Array) -> Array:
        return np.ones_like(place)

    def shifted(self, place: Array, difference: Array) -> Array:
        return np.asarray(place + difference)

    def scaled(self, place: Array, log_ratio: Array) -> Array:
        return np.asarray(place * np.exp(log_ratio))


def line_of(parameter: Parameter) -> Line | None:
    given = {name: values[:, np.newaxis] for name, values in parameter.flat_arguments.items()}
    family = getattr(parameter.family, "name", None)
    if family == "norm":
        return Means(**given, df=np.full_like(given["loc"], 1e20))
    kind = {"beta": Shares, "gamma": Rates, "t": Means}.get(str(family))
    return None if kind is None else kind(**given)
