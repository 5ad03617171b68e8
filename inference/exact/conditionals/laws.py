"""Each family with numbers for its parameters. Leading axes are independent members."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # Its stats load only when a distribution is frozen, and take a second.
from scipy import special

from ....core.types import Array, Frozen
from .algebra.evaluating import LOG_ZERO

type Rng = np.random.Generator

_TINY, _BELOW_ONE = 1e-150, np.nextafter(1, 0)
_TAILS = 1e-7, 1 - 1e-7
_LOG_TAU = np.log(2 * np.pi)


class Members(ABC):
    mean: Array
    """Where the family has it as a parameter."""

    @abstractmethod
    def draw(self, rng: Rng) -> Array: ...

    @abstractmethod
    def log_density(self, x: Array) -> Array:
        """Of each member."""

    @abstractmethod
    def frozen(self) -> Frozen:
        """For SciPy: one distribution with array parameters, or else nested lists."""

    def probes(self, rng: Rng) -> list[Array]:
        """Values at which to check it: a draw, then the tails, where a bound could hide."""
        return [self.draw(rng)]


def _each(make: Callable[..., Frozen], depth: int, *arrays: Array) -> Frozen:
    if not depth:
        return make(*arrays)
    return [_each(make, depth - 1, *rows) for rows in zip(*arrays, strict=True)]


class Normal(Members):
    def __init__(self, mean: Array, precision: Array) -> None:
        self.mean, self.precision = mean, precision

    def draw(self, rng: Rng) -> Array:
        return self.mean + rng.standard_normal(self.mean.shape) / np.sqrt(self.precision)

    def log_density(self, x: Array) -> Array:
        return np.asarray(
            (np.log(self.precision) - self.precision * (x - self.mean) ** 2 - _LOG_TAU) / 2
        )

    def frozen(self) -> Frozen:
        return scipy.stats.norm(self.mean, self.precision**-0.5)

    def probes(self, rng: Rng) -> list[Array]:
        return [
            self.draw(rng),
            *(self.mean + z * self.precision**-0.5 for z in special.ndtri(_TAILS)),
        ]


class TruncatedNormal(Members):
    def __init__(self, mean: Array, precision: Array, lower: Array, upper: Array) -> None:
        self.mean, self.sd, self.lower, self.upper = mean, precision**-0.5, lower, upper
        self.ends = (lower - mean) / self.sd, (upper - mean) / self.sd
        # Mirrored into the left tail, where the normal's distribution function keeps its digits.
        self._sign = np.where(self.ends[0] > -self.ends[1], -1, 1)
        self._log_cdfs = special.log_ndtr(np.sort(self._sign * np.array(self.ends), axis=0))

    def draw(self, rng: Rng) -> Array:
        (low, high), share = self._log_cdfs, rng.uniform(size=self._sign.shape)
        z = special.ndtri_exp(np.logaddexp(low + np.log1p(-share), high + np.log(share)))
        inside = np.nextafter(self.lower + _TINY, np.inf), np.nextafter(self.upper - _TINY, -np.inf)
        return np.asarray(np.clip(self.mean + self._sign * self.sd * z, *inside))

    def log_density(self, x: Array) -> Array:
        low, high = self._log_cdfs
        whole = Normal(self.mean, self.sd**-2).log_density(x) - high - np.log(-np.expm1(low - high))
        return np.where((self.lower <= x) & (x <= self.upper), whole, -np.inf)

    def frozen(self) -> Frozen:
        return scipy.stats.truncnorm(*self.ends, self.mean, self.sd)

    def probes(self, rng: Rng) -> list[Array]:
        x, step = self.draw(rng), 1e-4 * np.minimum(self.sd, self.upper - self.lower)
        edges = [edge + side * step for edge in (self.lower, self.upper) for side in (-1, 1)]
        tails = np.repeat([x + self.sd * special.ndtri(tail) for tail in _TAILS], 2, axis=0)
        return [x, *(np.where(np.isfinite(a), a, b) for a, b in zip(edges, tails, strict=True))]


class Gamma(Members):
    """Of x to some `power`. At -1, x is inverse-gamma, and `rate` is its scale."""

    def __init__(self, shape: Array, rate: Array, power: float) -> None:
        self.shape, self.rate, self.power = shape, rate, power

    def draw(self, rng: Rng) -> Array:
        return np.maximum(rng.standard_gamma(self.shape) / self.rate, _TINY) ** (1 / self.power)

    def log_density(self, x: Array) -> Array:
        u = self.rate * x**self.power
        return np.asarray(
            self.shape * np.log(u) - u - special.gammaln(self.shape) + np.log(abs(self.power) / x)
        )

    def frozen(self) -> Frozen:
        scale = self.rate ** (-1 / self.power)
        if abs(self.power) == 1:
            return (scipy.stats.gamma if self.power > 0 else scipy.stats.invgamma)(
                self.shape, scale=scale
            )
        return scipy.stats.gengamma(self.shape, self.power, scale=scale)

    def probes(self, rng: Rng) -> list[Array]:
        tails = (special.gammaincinv(self.shape, tail) / self.rate for tail in _TAILS)
        return [self.draw(rng), *(each ** (1 / self.power) for each in tails)]


class InverseGaussian(Members):
    """Of x, or at a `power` of -1 of its reciprocal."""

    def __init__(self, mean: Array, shape: Array, power: int) -> None:
        self.mean, self.shape, self.power = mean, shape, power

    def draw(self, rng: Rng) -> Array:
        return np.maximum(rng.wald(self.mean, self.shape), _TINY) ** self.power

    def log_density(self, x: Array) -> Array:
        u = x**self.power
        misfit = self.shape * (u / self.mean - 1) ** 2 / u
        return np.asarray((np.log(self.shape / u) - _LOG_TAU - misfit) / 2 - np.log(x))

    def frozen(self) -> Frozen:
        family = scipy.stats.invgauss if self.power > 0 else scipy.stats.recipinvgauss
        return family(self.mean / self.shape, scale=self.shape**self.power)


class Beta(Members):
    def __init__(self, a: Array, b: Array) -> None:
        self.a, self.b = a, b

    def draw(self, rng: Rng) -> Array:
        return np.clip(rng.beta(self.a, self.b), _TINY, _BELOW_ONE)

    def log_density(self, x: Array) -> Array:
        a, b = self.a, self.b
        return np.asarray((a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b))

    def frozen(self) -> Frozen:
        return scipy.stats.beta(self.a, self.b)

    def probes(self, rng: Rng) -> list[Array]:
        return [self.draw(rng), *(special.betaincinv(self.a, self.b, tail) for tail in _TAILS)]


class Dirichlet(Members):
    def __init__(self, alpha: Array) -> None:
        self.alpha = alpha

    def draw(self, rng: Rng) -> Array:
        # In logarithms, since a gamma variate of small shape underflows.
        shrink = rng.standard_exponential(self.alpha.shape) / self.alpha
        logs = np.log(rng.standard_gamma(self.alpha + 1)) - shrink
        return np.asarray(np.maximum(special.softmax(logs, axis=-1), _TINY))

    def log_density(self, x: Array) -> Array:
        terms = (self.alpha - 1) * np.log(x) - special.gammaln(self.alpha)
        return np.asarray(terms.sum(-1) + special.gammaln(self.alpha.sum(-1)))

    def frozen(self) -> Frozen:
        return _each(scipy.stats.dirichlet, self.alpha.ndim - 1, self.alpha)


class Categorical(Members):
    def __init__(self, log_weight: Array, first: int) -> None:
        self.heights = np.where(log_weight > LOG_ZERO / 1e100, log_weight, -np.inf)
        self.first = first

    def draw(self, rng: Rng) -> Array:
        noise = np.log(rng.standard_exponential(self.heights.shape))
        return self.first + np.argmax(self.heights - noise, axis=-1)

    def log_density(self, x: Array) -> Array:
        own = np.take_along_axis(self.heights, (x - self.first)[..., np.newaxis], axis=-1)
        return np.asarray(own[..., 0] - special.logsumexp(self.heights, axis=-1))

    def frozen(self) -> Frozen:
        chances = special.softmax(self.heights, axis=-1)
        states = self.first + np.arange(chances.shape[-1])
        if states.tolist() == [0, 1]:
            return scipy.stats.bernoulli(chances[..., 1])
        return _each(
            lambda p: scipy.stats.rv_discrete(values=(states, p)), chances.ndim - 1, chances
        )

    def probes(self, rng: Rng) -> list[Array]:
        evenly = Categorical(np.where(np.isfinite(self.heights), 0, -np.inf), self.first)
        unlikeliest = self.first + self.heights.argmin(axis=-1)
        return [self.draw(rng), evenly.draw(rng), evenly.draw(rng), unlikeliest]


class MultivariateNormal(Members):
    """Its mean is the inverse of `precision` times `shift`."""

    def __init__(self, precision: Array, shift: Array) -> None:
        self.precision, self.root = precision, np.linalg.cholesky(precision)
        self.mean = np.linalg.solve(precision, shift[..., np.newaxis])[..., 0]

    def draw(self, rng: Rng) -> Array:
        noise = rng.standard_normal((*self.mean.shape, 1))
        return self.mean + np.linalg.solve(self.root.mT, noise)[..., 0]

    def log_density(self, x: Array) -> Array:
        white = np.vecmat(x - self.mean, self.root)
        return np.sum(np.log(np.linalg.diagonal(self.root)) - (white**2 + _LOG_TAU) / 2, axis=-1)

    def frozen(self) -> Frozen:
        def one(mean: Array, root: Array) -> Frozen:
            # From a root, since SciPy takes an ill-scaled covariance for a singular one.
            upper = np.linalg.qr(np.linalg.inv(root), mode="r")
            lower = upper.T * np.sign(np.diag(upper))
            return scipy.stats.multivariate_normal(
                mean, scipy.stats.Covariance.from_cholesky(lower)
            )

        return _each(one, self.mean.ndim - 1, self.mean, self.root)

    def probes(self, rng: Rng) -> list[Array]:
        x = self.draw(rng)
        return [x, *(self.mean + by * (x - self.mean) for by in (-3, 3))]


class Wishart(Members):
    """Of a matrix, or at a `power` of -1 of its inverse. That one's scale is `rate` inverted."""

    def __init__(self, df: Array, rate: Array, power: int) -> None:
        self.df, self.rate, self.power, self.root = df, rate, power, np.linalg.cholesky(rate)

    def draw(self, rng: Rng) -> Array:
        size = self.rate.shape[-1]
        diagonal = np.sqrt(rng.chisquare(self.df[..., np.newaxis] - np.arange(size)))
        bartlett = np.tril(rng.standard_normal(self.rate.shape), -1)
        bartlett += diagonal[..., np.newaxis] * np.eye(size)
        if self.power > 0:
            half = np.linalg.solve(self.root.mT, bartlett)
        else:
            half = np.linalg.solve(bartlett, self.root.mT).mT
        return half @ half.mT

    def log_density(self, x: Array) -> Array:
        size, u = x.shape[-1], x if self.power > 0 else np.linalg.inv(x)
        log_dets = [np.linalg.slogdet(each).logabsdet for each in (u, self.rate / 2)]
        powers = (self.df - self.power * (size + 1)) * log_dets[0] + self.df * log_dets[1]
        trace = np.sum(self.rate * u, axis=(-2, -1))
        return np.asarray((powers - trace) / 2 - special.multigammaln(self.df / 2, size))

    def frozen(self) -> Frozen:
        family, scale = scipy.stats.invwishart, self.rate
        if self.power > 0:
            family, scale = scipy.stats.wishart, np.linalg.inv(self.rate)
        return _each(lambda df, x: family(float(df), x), self.df.ndim, self.df, scale)


class Rearranged:
    """A frozen distribution of an array whose dependent entries are not those of its last axis."""

    def __init__(self, draw: Callable[[Rng], Array], logpdf: Callable[[Array], float]) -> None:
        self._draw, self.logpdf = draw, logpdf

    def rvs(self, size: int | None = None, random_state: Any = None) -> Array:
        rng = np.random.default_rng(random_state)
        return self._draw(rng) if size is None else np.array([self._draw(rng) for _ in range(size)])
