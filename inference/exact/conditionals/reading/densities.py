"""The log densities that books print, in the parameters that PyMC stores, without constants.

Any other distribution is read from PyMC's own graph of it.
"""

from collections.abc import Callable

import sympy as sp

from ..algebra.atoms import HALF, ONE, Expr, Indicator, Log, Phi, complement, index, indices_for
from ..algebra.matrices import Entries, inverse, log_det
from ..algebra.sums import total

type Vector = Callable[[Expr], Expr]


def log_gamma(x: Expr) -> Expr:
    return Log(sp.gamma(x, evaluate=False))


def between(x: Expr, lower: Expr, upper: Expr) -> Expr:
    return sum(
        Log(Indicator(a <= b)) for a, b in ((lower, x), (x, upper)) if not (a - b).is_infinite
    )


def normal(x: Expr, m: Expr, sigma: Expr) -> Expr:
    return -Log(sigma) - (x - m) ** 2 / sigma**2 / 2


def truncated_normal(x: Expr, m: Expr, sigma: Expr, a: Expr, b: Expr) -> Expr:
    mass = Phi((b - m) / sigma) - Phi((a - m) / sigma)
    if b == sp.oo or a == -sp.oo:
        mass = Phi((m - a) / sigma) if b == sp.oo else Phi((b - m) / sigma)
    return normal(x, m, sigma) + between(x, a, b) - Log(mass)


def beta(x: Expr, a: Expr, b: Expr) -> Expr:
    normaliser = -Log(a * b) if 1 in (a, b) else log_gamma(a) + log_gamma(b) - log_gamma(a + b)
    return (a - 1) * Log(x) + (b - 1) * Log(1 - x) - normaliser + between(x, -sp.oo, ONE)


def trials(successes: Expr, failures: Expr, p: Expr) -> Expr:
    return successes * Log(p) + failures * Log(complement(p))


def binomial(x: Expr, N: Expr, p: Expr) -> Expr:
    return trials(x, N - x, p) + log_gamma(N + 1) - log_gamma(x + 1) - log_gamma(N - x + 1)


def negative_binomial(x: Expr, r: Expr, p: Expr) -> Expr:
    return trials(r, x, p) + log_gamma(x + r) - log_gamma(x + 1) - log_gamma(r)


def wald(x: Expr, m: Expr, b: Expr, shift: Expr) -> Expr:
    x = x - shift
    return Log(b) / 2 - 3 * Log(x) / 2 - b * (x - m) ** 2 / (2 * m**2 * x)


def discrete_uniform(x: Expr, lower: Expr, upper: Expr) -> Expr:
    fixed = lower.is_number and upper.is_number
    return sp.S.Zero if fixed else between(x, lower, upper) - Log(upper - lower + 1)


def dirichlet(length: int, x: Vector, a: Vector) -> Expr:
    k = index(length)
    return total((a(k) - 1) * Log(x(k)) - log_gamma(a(k)), [k]) + log_gamma(total(a(k), [k]))


def multinomial(length: int, x: Vector, N: Expr, p: Vector) -> Expr:
    k = index(length)
    counted = Log(Indicator(sp.Eq(total(x(k), [k]), N)))
    return total(x(k) * Log(p(k)) - log_gamma(x(k) + 1), [k]) + log_gamma(N + 1) + counted


def multivariate_normal(length: int, x: Vector, m: Vector, V: Entries) -> Expr:
    a, b = indices_for((length, length))
    form = (x(a) - m(a)) * inverse(V, length, a, b) * (x(b) - m(b))
    return -log_det(V, length) / 2 - total(form, [a, b]) / 2


def wishart(length: int, x: Entries, nu: Expr, V: Entries) -> Expr:
    """PyMC holds the scale as its root."""

    def scale(row: Expr, column: Expr) -> Expr:
        return total(V(row, inner) * V(column, inner), [inner])

    a, b, inner = index(length), index(length), index(length)
    size, trace = total(ONE, [a]), total(inverse(scale, length, a, b) * x(a, b), [a, b])
    normaliser = nu * log_det(scale, length) / 2 + total(
        log_gamma((nu - a) * HALF) + nu * Log(2) / 2, [a]
    )
    return (nu - size - 1) / 2 * log_det(x, length) - trace / 2 - normaliser


# The names of the arguments are what an unnamed array in their place is called.
DENSITIES: dict[str, Callable[..., Expr]] = {
    "flat": lambda x: sp.S.Zero,
    "half_flat": lambda x: sp.S.Zero,
    "uniform": lambda x, a, b: between(x, a, b) - Log(b - a),
    "normal": normal,
    "halfnormal": normal,
    "truncated_normal": truncated_normal,
    "lognormal": lambda x, m, sigma: normal(Log(x), m, sigma) - Log(x),
    "laplace": lambda x, m, b: -Log(b) - abs(x - m) / b,
    "cauchy": lambda x, m, b: -Log(b) - Log(1 + (x - m) ** 2 / b**2),
    "halfcauchy": lambda x, b: -Log(b) - Log(1 + x**2 / b**2),
    "gamma": lambda x, a, b: (a - 1) * Log(x) - x / b - a * Log(b) - log_gamma(a),
    "invgamma": lambda x, a, b: -(a + 1) * Log(x) - b / x + a * Log(b) - log_gamma(a),
    "exponential": lambda x, b: -Log(b) - x / b,
    "wald": wald,
    "beta": beta,
    "bernoulli": lambda x, p: trials(x, 1 - x, p),
    "binomial": binomial,
    "negative_binomial": negative_binomial,
    "geometric": lambda x, p: trials(ONE, x - 1, p),
    "poisson": lambda x, t: x * Log(t) - t - log_gamma(x + 1),
    "discrete_uniform": discrete_uniform,
    "categorical": lambda x, p: Log(p(x)),
    "dirichlet": dirichlet,
    "multinomial": multinomial,
    "multivariate_normal": multivariate_normal,
    "wishart": wishart,
}
POSITIVE = {"half_flat", "halfnormal", "halfcauchy", "lognormal", "gamma", "invgamma"}
POSITIVE |= {"exponential", "beta", "dirichlet"}
