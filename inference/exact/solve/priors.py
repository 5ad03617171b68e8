"""The priors of entrywise blocks: where to probe each, and its integral against a likelihood.

A unit is an entry, or one row of shares. Posteriors are arrays [parameter, unit, point].
"""

from abc import ABC, abstractmethod
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special, stats

from ....core.laws.quadrature import mixtures
from ....core.types import Array
from ...programs.program import UnboundedError
from .circuit import ONE, ZERO, Circuit
from .graph import Graph

_MOST_PROBES = 200


class Prior(ABC):
    kind: str
    family: Any
    is_probed = False
    """Whether its own density is read off the graph, with the likelihood."""

    def __init__(self, shape: tuple[int, ...], probes: Array, parameters: list[Array]) -> None:
        self.shape, self.probes, self.parameters = shape, probes, parameters
        self.units = int(np.prod(shape)) // probes[0].size

    def held(self, which: Array | int) -> Array:
        """The variable with each unit at one of the probes."""
        return np.asarray(self.probes[np.broadcast_to(which, self.units)].reshape(self.shape))

    @abstractmethod
    def updated(self, circuit: Circuit, likelihoods: Array) -> tuple[Array, Array]:
        """Terms of the log integral, and the posterior, from log likelihoods [probe, unit]."""

    @abstractmethod
    def draw(
        self, posterior: Array, rng: np.random.Generator, reach: float
    ) -> tuple[Array, Array]: ...

    def arguments(self, posterior: Array) -> tuple[Array, ...]:
        return tuple(posterior)


def prior_of(graph: Graph, name: str) -> Prior | None:
    rv, shape = graph.rvs[name], graph.values[name].shape
    if graph.program.variables[name].discrete:
        try:
            low, high = graph.program.range_of(name)
        except UnboundedError:
            return None
        is_few = low.size > 1 and high.max() - low.min() < _MOST_PROBES
        return (
            Labels(shape, np.arange(low.min(), high.max() + 1, dtype=rv.dtype)) if is_few else None
        )
    kind, transform = (
        getattr(rv.owner.op, "name", None),
        getattr(graph.transform(name), "name", None),
    )
    usual = {
        "gamma": "log",
        "exponential": "log",
        "invgamma": "log",
        "beta": "logodds",
        "uniform": "interval",
        "dirichlet": "simplex",
    }
    if (
        kind not in usual
        or transform != usual[kind]
        or (kind == "dirichlet" and not 1 < shape[-1] < _MOST_PROBES)
    ):
        return None
    given = [
        np.broadcast_to(each, shape).ravel()
        for each in graph.trace(rv.owner.op.dist_params(rv.owner))
    ]
    ones = np.full(len(given[0]), ONE)
    match kind:
        case "gamma" | "exponential":
            return Rates(
                shape,
                given[0] if kind == "gamma" else ones,
                graph.circuit.apply(np.divide, ONE, given[-1]),
                1,
            )
        case "invgamma":
            return Rates(shape, given[0], given[1], -1)
        case "beta":
            return Shares(shape, given, is_pair=True)
        case "uniform":
            return (
                Shares(shape, [ones, ones], is_pair=True)
                if (given[0] == ZERO).all() and (given[1] == ONE).all()
                else None
            )
    return Shares(shape, list(given[0].reshape(-1, shape[-1]).T), is_pair=False)


class Rates(Prior):
    """x ** power is gamma."""

    def __init__(self, shape: tuple[int, ...], a: Array, rate: Array, power: int) -> None:
        self._gammas, self._power = 2.0 ** np.array([-100, -200, 100]), power
        super().__init__(shape, self._gammas**power, [a, rate])
        self.kind, self.family = (
            ("gamma", mixtures.GAMMA) if power == 1 else ("inverse-gamma", mixtures.INVERSE_GAMMA)
        )

    def updated(self, circuit: Circuit, likelihoods: Array) -> tuple[Array, Array]:
        statistics = np.column_stack([np.log(self._gammas), -self._gammas])
        constant, (count, exposure) = _coefficients(circuit, statistics, likelihoods, counts=1)
        (a, rate), add = self.parameters, partial(circuit.apply, np.add)
        terms = (
            circuit.apply(log_rising, a, count),
            circuit.apply(_log_of_rates, a, rate, count, exposure),
        )
        return np.concatenate([constant, *terms]), np.array([add(a, count), add(rate, exposure)])

    def draw(self, posterior: Array, rng: np.random.Generator, reach: float) -> tuple[Array, Array]:
        a, rate = posterior
        g = (
            rng.standard_gamma(np.abs(a))
            / rate
            * np.exp((reach - 1) * rng.standard_normal(a.shape))
        )
        logs = stats.gamma.logpdf(g, a, scale=1 / rate) + (1 - self._power) * np.log(g)
        return g**self._power, logs.sum(axis=0)


class Shares(Prior):
    """Dirichlet; or beta, as the first of a pair."""

    family = mixtures.BETA

    def __init__(self, shape: tuple[int, ...], alphas: list[Array], is_pair: bool) -> None:
        size, self._is_pair, self.kind = len(alphas), is_pair, "beta" if is_pair else "Dirichlet"
        lopsided = np.where(np.eye(size), 2.0**-50, (1 - 2.0**-50) / (size - 1))
        self._shares = np.vstack([np.full(size, 1 / size), lopsided])
        super().__init__(shape, self._shares[:, 0] if is_pair else self._shares, alphas)

    def updated(self, circuit: Circuit, likelihoods: Array) -> tuple[Array, Array]:
        alphas, add = np.array(self.parameters), partial(circuit.apply, np.add)
        constant, counts = _coefficients(circuit, np.log(self._shares), likelihoods, len(alphas))
        whole = circuit.apply(log_rising, reduce(add, alphas), reduce(add, counts))
        terms = (
            constant,
            circuit.apply(log_rising, alphas, counts).ravel(),
            circuit.apply(np.subtract, ZERO, whole),
        )
        return np.concatenate(terms), add(alphas, counts)

    def draw(self, posterior: Array, rng: np.random.Generator, reach: float) -> tuple[Array, Array]:
        # In logarithms, since a gamma variable of small shape underflows.
        logs = (
            np.log(rng.standard_gamma(np.abs(posterior) + 1))
            - rng.exponential(size=posterior.shape) / posterior
        )
        x = special.softmax(logs + (reach - 1) / 3 * rng.standard_normal(posterior.shape), axis=0)
        x = np.array([x[0], 1 - x[0]]) if self._is_pair else x
        density = ((posterior - 1) * np.log(x) - special.gammaln(posterior)).sum(
            axis=0
        ) + special.gammaln(posterior.sum(axis=0))
        return self._flat(x), density.sum(axis=0)

    def arguments(self, posterior: Array) -> tuple[Array, ...]:
        return self._flat(posterior), self._flat(
            np.tensordot(1 - np.eye(len(posterior)), posterior, 1)
        )

    def _flat(self, parts: Array) -> Array:
        return parts[0] if self._is_pair else parts.swapaxes(0, 1).reshape(-1, parts.shape[-1])


class Labels(Prior):
    kind, is_probed = "discrete", True

    def __init__(self, shape: tuple[int, ...], states: Array) -> None:
        super().__init__(shape, states, [])
        self.family = mixtures.Finite(states)

    def updated(self, circuit: Circuit, likelihoods: Array) -> tuple[Array, Array]:
        totals = reduce(partial(circuit.apply, np.logaddexp), likelihoods)
        return totals, circuit.apply(np.exp, circuit.apply(np.subtract, likelihoods, totals))

    def draw(self, posterior: Array, rng: np.random.Generator, reach: float) -> tuple[Array, Array]:
        chosen = (np.log(posterior) / reach + rng.gumbel(size=posterior.shape)).argmax(axis=0)
        return self.probes[chosen], np.log(np.take_along_axis(posterior, chosen[None], 0)[0]).sum(
            axis=0
        )


def _coefficients(
    circuit: Circuit, statistics: Array, likelihoods: Array, counts: int
) -> tuple[Array, Array]:
    """The constant and slopes of likelihoods that are linear in statistics[probe, statistic]."""

    def mixed(weights: Array, rows: Array) -> Array:
        units = np.tile(np.arange(rows.shape[1]), len(rows))
        return circuit.combine(
            units, np.repeat(weights, rows.shape[1]), rows.ravel(), rows.shape[1]
        )

    rises = circuit.apply(np.subtract, likelihoods[1:], likelihoods[0])
    slopes = np.array([mixed(row, rises) for row in np.linalg.inv(statistics[1:] - statistics[0])])
    slopes[:counts] = circuit.apply(_without_rounding, slopes[:counts])
    return mixed(np.append(1, -statistics[0]), np.vstack([likelihoods[:1], slopes])), slopes


def _without_rounding(count: Array) -> Array:
    halves = np.round(2 * count) / 2
    return np.where(np.abs(count - halves) < 1e-9 + 1e-13 * np.abs(count), halves, count)


def _log_of_rates(a: Array, rate: Array, count: Array, exposure: Array) -> Array:
    return np.asarray(-a * np.log1p(exposure / rate) - count * np.log(rate + exposure))


def log_rising(a: Array, count: Array) -> Array:
    """log Γ(a + count) - log Γ(a), which keeps its digits when `a` is huge."""

    def series(x: Array) -> Array:
        return np.asarray((1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x)

    b = a + count
    large = (a - 0.5) * np.log1p(count / a) + count * (np.log(b) - 1) + series(b) - series(a)
    small = np.where((a > 0) & (b > 0), special.gammaln(b) - special.gammaln(a), np.nan)
    return np.where(np.minimum(a, b) > 60, large, small)
