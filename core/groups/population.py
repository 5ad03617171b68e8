"""Partial pooling: the groups' parameters are drawn from a population, which is learned too.

Given the population, the groups are independent and conjugate, and see their rows through two
totals: an amount, such as successes, and a size, such as trials. A new group has totals of 0.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from ..laws.integrated import POSITIVE, Conditional, Hyperparameter, Integrated, Nodes
from ..laws.quadrature.mixtures import NORMAL, Component
from ..laws.quadrature.thinning import Thinning
from ..parameters import Parameter
from ..types import Array
from ..variables import Values, Variable
from .posterior import GroupedPosterior, group_coords
from .sums import distinct_rows

MEAN, SPREAD = "population_mean", "population_spread"
_AT_ONCE, _PROBES = 2_000, 24
# A rule is used whole up to so many cdfs. Beyond, it is thinned to about the second number.
_CHEAP_CDFS, _MOST_CDFS, _FEWEST_NODES, _MOST_NODES = 100_000, 500_000, 6, 80


class Population(Integrated, GroupedPosterior):
    seconds_a_point = 1e-4
    name: str
    """Of the groups' parameter."""
    component: Component
    amounts: Array
    sizes: Array

    @abstractmethod
    def arguments(self, given: Mapping[str, Array], amounts: Any, sizes: Any) -> tuple[Array, ...]:
        """The component's, for groups with these totals. Everything broadcasts."""

    @abstractmethod
    def log_terms(self, given: Values) -> Sequence[Any]:
        """What adds up to `log_joint`, but for the spread's prior. `given` holds columns."""

    @property
    def spread(self) -> Hyperparameter:
        scale = self.model.prior_spread
        return Hyperparameter(Variable(SPREAD), POSITIVE.scaled(scale), scale / 4)

    @cached_property
    def variable(self) -> Variable:
        return Variable(self.name, group_coords(self.groups))

    def log_joint_and_size(self, given: Values) -> tuple[Array, Array]:
        scale = self.model.prior_spread
        logs = np.log(np.sqrt(2 / np.pi) / scale) - (given[SPREAD] / scale) ** 2 / 2
        sizes = np.abs(logs)
        for part in (slice(at, at + _AT_ONCE) for at in range(0, len(logs), _AT_ONCE)):
            for term in self.log_terms({name: x[part, None] for name, x in given.items()}):
                logs[part] += np.atleast_2d(term).sum(axis=1)
                # A constant is rounded alike at every point.
                sizes[part] += np.abs(term).sum(axis=1) if np.ndim(term) else 0
        return logs, sizes + np.abs(logs)

    def log_joint(self, given: Values) -> Array:
        return self.log_joint_and_size(given)[0]

    def conditionals(self, given: Values, groups: Any = slice(None)) -> list[Conditional]:
        arguments = self.arguments(given, self.amounts[groups, None], self.sizes[groups, None])
        return [Conditional(self.variable, self.component, arguments)]

    def log_conditional(self, point: Mapping[str, Array]) -> float:
        own = self.component.scipy(*self.arguments(point, self.amounts, self.sizes))
        return float(own.logpdf(point[self.name]).sum())

    def draw_given(self, given: Values, rng: np.random.Generator) -> Values:
        draws = np.empty((len(self.sizes), len(given[SPREAD])))
        for part in (slice(at, at + _AT_ONCE) for at in range(0, len(draws), _AT_ONCE)):
            own = self.component.scipy(*self.conditionals(given, part)[0].arguments)
            draws[part] = own.rvs(draws[part].shape, rng)
        return {self.name: draws.T.reshape(-1, *self.variable.shape)}

    def draw_compared(self, count: int, rng: np.random.Generator) -> Array:
        """Nodes stand in for the population, which is far quicker than drawing it."""
        given, weights = self.nodes
        at = rng.choice(len(weights), count, p=weights)
        return self.draw_given({name: x[at] for name, x in given.items()}, rng)[self.name].T

    def mixed_parameters(self) -> list[Parameter]:
        (given, weights), (firsts, kinds) = self._of_groups, self._kinds
        return [self.conditionals(given, firsts)[0].mixed(weights, kinds)]

    @cached_property
    def error(self) -> float:  # type: ignore[override]
        """The integral's, or how far the nodes in use move some groups from the finest rule."""
        if not self.hyperparameters:
            return 0.0
        (means, sds), (finer, _) = (
            self.probes(given).mixed(weights).mean_and_sd()
            for given, weights in (self._of_groups, self.finest_nodes)
        )
        return float(max(self.integral.error, (np.abs(means - finer) / sds).max()))

    def nodes_for(self, cdfs: float) -> Nodes:
        """As many as are affordable, for so many cdfs at each."""
        cdfs = cdfs / (20 if self.component is NORMAL else 1)
        most = int(np.clip(_MOST_CDFS / max(cdfs, 1), _FEWEST_NODES, _MOST_NODES))
        count = len(self.nodes.weights)
        return self.nodes if count <= most or cdfs * count <= _CHEAP_CDFS else self.thinned(most)

    def thinned(self, most: int, tolerance: float = 1e-7) -> Nodes:
        kept, weights = self._thinning.rule(most, tolerance)
        return Nodes({name: x[kept] for name, x in self.nodes.given.items()}, weights)

    def probes(self, given: Values) -> Conditional:
        """Groups from small to large, groups from low to high, and a new one."""
        firsts = self._kinds[0]
        levels = np.argsort(self.amounts[firsts] / np.maximum(self.sizes[firsts], 1e-300))
        even = np.linspace(0, len(firsts) - 1, _PROBES // 2).round().astype(int)
        chosen = firsts[np.append(even, levels[even])]
        totals = (np.append(each[chosen], 0)[:, None] for each in (self.amounts, self.sizes))
        variable = Variable(self.name, {"probe": list(map(str, range(_PROBES + 1)))})
        return Conditional(variable, self.component, self.arguments(given, *totals))

    @cached_property
    def _kinds(self) -> tuple[Array, Array]:
        return distinct_rows(self.amounts, self.sizes)

    @cached_property
    def _of_groups(self) -> Nodes:
        return self.nodes_for(len(self._kinds[0]))

    @cached_property
    @np.errstate(all="ignore")
    def _thinning(self) -> Thinning:
        """What must come out right: the probes' moments and quantiles, in sds."""
        probes = self.probes(self.nodes.given)
        means, variances = self.component.moments(*probes.arguments)
        mean, sd = (each[:, None] for each in probes.mixed(self.nodes.weights).mean_and_sd())
        offsets = (means - mean) / sd
        functions = [10 * offsets, offsets**2 + variances / sd**2]
        near = self.component.scipy(*self.component.matched(mean, sd**2))  # type: ignore[misc]
        for score in np.linspace(-2.4, 2.4, 5 * len(mean)).reshape(5, -1, 1):
            below = self.component.cdf(near.ppf(special.ndtr(score)), *probes.arguments)
            functions.append(below / stats.norm.pdf(score))
        return Thinning(self.nodes.weights, np.nan_to_num(np.vstack(functions)))
