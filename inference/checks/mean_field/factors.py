"""The independent factors of a mean field: a scalar each, unless SciPy joins several."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from ....core.errors import InputError
from ....core.laws.claims.distributions import is_discrete
from ....core.laws.claims.factorised import Factorised
from ....core.laws.claims.factors import Factor as Entry
from ....core.types import Array
from ....core.variables import Layout

TINY = 1e-300
_NODES, _WEIGHTS = special.roots_hermitenorm(6)
_JOINT_PROBES, _MOST_STATES = 16, 200


class Probes(NamedTuple):
    """Values at which a factor is compared with its optimum."""

    values: Array
    chances: Array
    """The factor's probability around each. They sum to one."""
    log_volumes: Array
    """What turns a density at a value into a probability around it."""


class Factor(ABC):
    """`places` are in the program's flat vector, an array a variable. Values are flat rows."""

    def __init__(self, frozen: Any, places: dict[str, Array]) -> None:
        self.frozen, self.parts = frozen, places
        self.places = np.concatenate([at.ravel() for at in places.values()])

    @abstractmethod
    def draw(self, uniforms: Array, rng: np.random.Generator) -> Array:
        """From a uniform for each place where that is possible, to keep their even spread."""

    @abstractmethod
    def log_densities(self, values: Array) -> Array: ...

    @abstractmethod
    def probes(self, rng: np.random.Generator) -> Probes: ...


class Continuous(Factor):
    def draw(self, uniforms: Array, rng: np.random.Generator) -> Array:
        low, high = self.frozen.support()
        inside = np.nextafter([low + TINY, high - TINY], [high, low])
        return np.asarray(np.clip(self.frozen.ppf(uniforms), *inside))

    def log_densities(self, values: Array) -> Array:
        return np.asarray(self.frozen.logpdf(values[:, 0]))

    def probes(self, rng: np.random.Generator) -> Probes:
        values, chances = self.draw(special.ndtr(_NODES)[:, None], rng), _WEIGHTS / _WEIGHTS.sum()
        log_volumes = np.log(chances) - self.log_densities(values)
        # Mirrored in an edge, a value shows whether the optimum goes on beyond it.
        for edge, at in zip(self.frozen.support(), (1, len(_NODES) - 2), strict=True):
            if np.isfinite(edge):
                values = np.vstack([values, 2 * edge - values[at]])
                chances, log_volumes = (
                    np.append(chances, 0),
                    np.append(log_volumes, log_volumes[at]),
                )
        return Probes(values, chances, log_volumes)


class Discrete(Factor):
    def __init__(self, frozen: Any, places: dict[str, Array], bounds: tuple[float, float]) -> None:
        super().__init__(frozen, places)
        low, high = bounds
        if not high - low < _MOST_STATES:
            low, high = frozen.ppf([1e-9, 1 - 1e-9]) + np.array([-1, 1])
        self._states = np.unique(np.linspace(low, high, _MOST_STATES).round())

    def draw(self, uniforms: Array, rng: np.random.Generator) -> Array:
        return np.asarray(self.frozen.ppf(uniforms), float)

    def log_densities(self, values: Array) -> Array:
        states, which = np.unique(values[:, 0], return_inverse=True)
        return np.asarray(self.frozen.logpmf(states)[which])

    def probes(self, rng: np.random.Generator) -> Probes:
        chances = self.frozen.pmf(self._states)
        return Probes(self._states[:, None], chances / chances.sum(), np.zeros(len(chances)))


class Joint(Factor):
    @property
    def _family(self) -> str:
        return type(self.frozen).__name__.removesuffix("_frozen")

    def draw(self, uniforms: Array, rng: np.random.Generator) -> Array:
        frozen, count = self.frozen, len(uniforms)
        match self._family:
            case "multivariate_normal":
                root = np.linalg.cholesky(frozen.cov)
                return np.asarray(frozen.mean + special.ndtri(uniforms) @ root.T)
            case "dirichlet":
                gammas = np.maximum(special.gammaincinv(frozen.alpha, uniforms), TINY)
                return np.asarray(gammas / gammas.sum(axis=1, keepdims=True))
            case "multinomial" if frozen.n == 1:
                chosen = np.searchsorted(np.cumsum(frozen.p)[:-1], uniforms[:, 0])
                return np.asarray(np.eye(len(self.places))[chosen])
            case "wishart" | "invwishart":
                return self._bartlett(uniforms).reshape(count, -1)
        drawn = frozen.rvs(size=count, random_state=rng)
        parts = drawn if isinstance(drawn, tuple) else [drawn]
        return np.hstack([np.reshape(part, (count, -1)) for part in parts], dtype=float)

    def log_densities(self, values: Array) -> Array:
        density = self.frozen.logpmf if is_discrete(self.frozen) else self.frozen.logpdf
        if self._family in ("multivariate_normal", "multivariate_t", "multinomial", "dirichlet"):
            return np.asarray(density(values.T if self._family == "dirichlet" else values))
        shapes = [at.shape for at in self.parts.values()]
        parts = np.split(values, np.cumsum([at.size for at in self.parts.values()])[:-1], axis=1)
        rows = zip(*parts, strict=True)
        return np.array([np.sum(density(*map(np.reshape, row, shapes))) for row in rows])

    def probes(self, rng: np.random.Generator) -> Probes:
        values = self.draw(rng.random((_JOINT_PROBES, len(self.places))), rng)
        if is_discrete(self.frozen):
            corners = getattr(self.frozen, "n", 0) * np.eye(len(self.places))
            values = np.unique(np.vstack([values, corners]), axis=0)
            chances = special.softmax(self.log_densities(values))
            return Probes(values, chances, np.zeros(len(values)))
        return Probes(values, np.full(len(values), 1 / len(values)), -self.log_densities(values))

    def _bartlett(self, uniforms: Array) -> Array:
        size, inverse = self.frozen.dim, self._family == "invwishart"
        square, at = uniforms.reshape(-1, size, size), np.arange(size)
        root = np.tril(special.ndtri(square), -1)
        root[:, at, at] = stats.chi.ppf(square[:, at, at], self.frozen.df - at)
        scale = np.linalg.inv(self.frozen.scale) if inverse else self.frozen.scale
        root = np.linalg.cholesky(scale) @ root
        root = np.linalg.inv(root).mT if inverse else root
        return np.asarray(root @ root.mT)


def factors_of(
    q: Factorised, layout: Layout, ranges: dict[str, tuple[Array, Array]]
) -> list[Factor]:
    low, high = np.full(layout.size, -np.inf), np.full(layout.size, np.inf)
    for name, bounds in ranges.items():
        low[layout.places[name]], high[layout.places[name]] = bounds

    def split(
        name: str, claimed: Any, places: Array, marginals: dict[int, Any]
    ) -> Iterator[Factor]:
        if isinstance(claimed, list | tuple | np.ndarray):
            for each, row in zip(claimed, places, strict=True):
                yield from split(name, each, np.asarray(row), marginals)
        elif isinstance(claimed, stats._multivariate.multi_rv_frozen):
            yield Joint(claimed, {name: places})
        else:
            for at in places.flat:
                frozen, own = marginals[at], {name: np.array(at)}
                if frozen is None:
                    raise InputError(
                        f"The entries of q({name}) cannot be taken apart. Give a frozen "
                        "distribution, such as stats.truncnorm(...), or a list of its entries."
                    )
                discrete = is_discrete(frozen)
                yield (
                    Discrete(frozen, own, (low[at], high[at]))
                    if discrete
                    else Continuous(frozen, own)
                )

    found: list[Factor] = []
    for entry in q.factors:
        places = {name: layout.places[name] for name in entry.names}
        if isinstance(entry, Entry):
            ((name, at),) = places.items()
            found += split(
                name,
                entry.claimed({}),
                at,
                dict(zip(at.flat, entry.marginals_of(name), strict=True)),
            )
        else:
            found.append(Joint(entry.joint, places))
    return found
