"""The moments and the marginal law of any slot, from a finished integral."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ....core.laws.quadrature import Integral, mixtures
from ....core.laws.quadrature.lattice import Rule
from ....core.laws.quadrature.marginals import Marginals, Tables
from ....core.system.progress import progress_bar
from ....core.types import Array
from .block import Block
from .collapsed import Collapsed
from .function import Function, batches

_CHEAP, _TABLE = 1e8, 2e7
_FEW_COMPONENTS, _FINE_ENOUGH = 5e5, 1e-9
_SCATTERED, _SCATTER_SECONDS = 200_000, 0.5


class Nodes:
    """A rule's nodes, in the remainder's own values, once for each state that has a chance."""

    def __init__(self, collapsed: Collapsed, points: Array, weights: Array) -> None:
        chances = collapsed.state_chances(points)
        self.origins, states = np.nonzero(chances > 1e-18)
        self.values = collapsed.remainder.natural(points[self.origins], states)[0]
        self.weights = weights[self.origins] * chances[self.origins, states]


class Source:
    """Slots whose law given the remainder is known: a block's, or functions of the remainder."""

    def __init__(self, owner: "Sources", slots: Array, block: Block | None) -> None:
        self.slots, self._owner, self._block = slots, owner, block
        self.family = block.family if block else mixtures.CERTAIN
        self._table = cache(self._tabulate)
        self._arguments: Callable[[Array], tuple[Array, ...]]
        if block:
            self._arguments, self._size = (
                lambda x: block.given(x).arguments(),
                block.size_of_arguments,
            )
        else:
            function = Function(
                owner.collapsed.graph.circuit, owner.collapsed.remainder.slots, slots
            )
            self._arguments, self._size = lambda x: (function(x),), function.size + len(slots)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """A mean that does not exist is NaN, and an sd that does not is infinite."""
        integral = self._owner.integral
        is_cheap = len(self._owner.nodes(-1).weights) * self._size < _CHEAP
        means, variances = self._moments(self._owner.nodes(-1 if is_cheap else -2))
        if len(integral.far_points):
            far = self._owner.collapsed.choose_states(integral.far_points, np.random.default_rng(0))
            centres, spreads = map(
                np.hstack, zip(*(self.family.moments(*x) for _, x in self._each(far)), strict=True)
            )
            sizes = np.sqrt((centres - means[:, None]) ** 2 + spreads)
            # The last digits of a mean are no sign of growth.
            sizes[sizes < 1e-12 * np.abs(means[:, None])] = 0
            means = np.where(
                integral.diverges(sizes, np.minimum(np.sqrt(variances), self._absolute)),
                np.nan,
                means,
            )
            variances = np.where(integral.diverges(sizes**2, variances), np.inf, variances)
        return means, np.where(np.isfinite(means), np.sqrt(variances), np.nan)

    @cached_property
    def errors(self) -> Array:
        """Of each mean, in sds: large for a function with a jump, or a very long tail."""
        (means, sds), levels = self.moments, range(-min(len(self._owner.integral.rules), 3), 0)
        found = np.array([self._moments(self._owner.nodes(level))[0] for level in levels])
        moves = np.nan_to_num((np.abs(found - found[-1]) - 1e-12 * np.abs(means)) / sds).clip(0)
        # The rule before last may agree by chance, unless the one before that was nearly right.
        return np.asarray(np.maximum(moves[-2], moves[0] * np.minimum(1e3 * moves[0], 0.3)))

    @cached_property
    def marginals(self) -> Marginals:
        if self._block is None:
            remainder = self._owner.collapsed.remainder
            ends = np.tile([-np.inf, np.inf], (len(self.slots), 1))
            with np.errstate(all="ignore"):
                limits = remainder.natural(
                    np.outer([-np.inf, np.inf], np.ones(remainder.dimension))
                )[0]
            for row in remainder.alone:
                ends[self.slots == remainder.slots[row]] = limits[row]
            return Tables(lambda entry: self._table(entry)[:2], ends)
        return self._mixed[0]

    @cached_property
    def _mixed(self) -> tuple[Marginals, float]:
        """Over the finest rule that is needed and affordable; with the error of their cdfs."""
        rules = self._owner.integral.rules
        affordable = [
            at
            for at, rule in enumerate(rules)
            if len(rule.keys) * len(self.slots) < _FEW_COMPONENTS
        ]
        fine = [
            at for at, change in enumerate(self._owner.integral.changes) if change < _FINE_ENOUGH
        ]
        level = min([max(affordable, default=0), *fine[-1:]])
        error = 10 * max([self._owner.integral.error, *self._owner.integral.changes[level:]])
        nodes = self._owner.nodes(level - len(rules))
        values, weights = _thinned(nodes.values, nodes.weights, int(_TABLE / len(self.slots)) + 50)
        tables = map(np.hstack, zip(*(x for _, x in self._each(values)), strict=True))
        return self.family.mixed(weights, *tables), error + (
            len(weights) > _TABLE / len(self.slots)
        ) / len(weights)

    def accuracy(self, entry: int) -> float:
        """A generous estimate of the error of an entry's cdf."""
        remainder, error = self._owner.collapsed.remainder, self._owner.integral.error
        if (
            isinstance(self.family, mixtures.Finite)
            or self.slots[entry] in remainder.slots[: len(remainder.states)]
        ):
            return 10 * error
        if self._block:
            return self._mixed[1]
        return self._table(entry)[2]

    def chances(self) -> Array:
        """For a block of labels, the probability of each state of each."""
        nodes = self._owner.nodes(-1)
        return np.transpose(
            sum(np.array(x) @ nodes.weights[part] for part, x in self._each(nodes.values))
        )

    def _tabulate(self, entry: int) -> tuple[Array, Array, float]:
        """Values, the cdf at each, and its error: small if it is monotone in one coordinate."""
        circuit, remainder = self._owner.collapsed.graph.circuit, self._owner.collapsed.remainder
        function = Function(circuit, remainder.slots, self.slots[[entry]])
        rows = np.flatnonzero(self._depends[:, entry]).tolist()
        if len(rows) == 1 and (axis := remainder.alone.get(rows[0])) is not None:
            places, cdf, error = self._owner.integral.distribution(axis)
            is_moved = np.arange(remainder.dimension) == axis
            points = np.where(is_moved, places[:, None], remainder.start)
            x = function.in_batches(remainder.natural(points)[0])[0]
            steps = np.diff(x[np.abs(cdf - 0.5) < 0.5 - 1e-7])
            if (steps > 0).all():
                return np.fmax.accumulate(x), cdf, 10 * error
            if (steps < 0).all():
                return np.fmax.accumulate(x[::-1]), 1 - cdf[::-1], 10 * error
        nodes = self._owner.scattered
        order = np.argsort(x := function.in_batches(nodes.values)[0])
        cdf = np.cumsum(weights := nodes.weights[order] / nodes.weights.sum())
        knots = np.searchsorted(cdf, ndtr(np.linspace(-5, 5, 201))).clip(max=len(x) - 1)
        error = 3 * float(np.linalg.norm(weights)) if rows else 0.0
        return x[order[knots]], cdf[knots], error

    @cached_property
    def _depends(self) -> Array:
        """Whether each row of the remainder moves each slot."""
        collapsed = self._owner.collapsed
        marks = [collapsed.graph.circuit.spread(x)[self.slots] for x in collapsed.remainder.slots]
        return np.reshape(marks, (-1, len(self.slots)))

    def _each(self, values: Array) -> Iterator[tuple[slice, tuple[Array, ...]]]:
        with progress_bar("Summarising", values.shape[1]) as bar:
            for part in batches(values.shape[1], self._size):
                yield part, self._arguments(values[:, part])
                bar.update(values[:, part].shape[1])

    def _moments(self, nodes: Nodes) -> tuple[Array, Array]:
        origin = self.family.moments(*self._arguments(nodes.values[:, [nodes.weights.argmax()]]))[0]
        first, second, self._absolute = np.zeros((3, len(self.slots)))
        for part, arguments in self._each(nodes.values):
            means, variances = self.family.moments(*arguments)
            weights, offsets = nodes.weights[part], means - origin
            squares = offsets**2 + variances
            first += offsets @ weights
            second += squares @ weights
            self._absolute += np.sqrt(squares) @ weights
        return origin[:, 0] + first, np.maximum(second - first**2, 0)


class Sources:
    def __init__(self, collapsed: Collapsed, integral: Integral, further: Array) -> None:
        """The unknowns' slots are all covered, and of the `further` ones those that can be."""
        self.collapsed, self.integral, self._nodes = collapsed, integral, dict[int, Nodes]()
        in_blocks = np.setdiff1d(collapsed.slots, collapsed.remainder.slots)
        if collapsed.gaussian:
            others = np.setdiff1d(in_blocks, collapsed.gaussian.slots)
            nodes = self.nodes(-len(integral.rules))
            collapsed.gaussian.include(
                further[~collapsed.graph.circuit.spread(others)[further]],
                nodes.values[:, [nodes.weights.argmax()]],
            )
        is_plain = ~collapsed.graph.circuit.spread(in_blocks)[further]
        plain = np.setdiff1d(further[is_plain], collapsed.remainder.slots)
        self.all = [Source(self, part.slots, part) for part in collapsed.parts]
        self.all += [
            Source(self, slots, None) for slots in (collapsed.remainder.slots, plain) if len(slots)
        ]

    def find(self, slots: Array) -> Array:
        """For each slot, the number of its source and its place there; or -1 twice."""
        found = np.full((2, len(slots)), -1)
        for number, source in enumerate(self.all):
            places = pd.Index(source.slots).get_indexer(slots)
            found[0, places >= 0], found[1, places >= 0] = number, places[places >= 0]
        return found

    def nodes(self, level: int) -> Nodes:
        if level not in self._nodes:
            rule: Rule = self.integral.rules[level]
            counts = rule.weights > 0
            self._nodes[level] = Nodes(self.collapsed, rule.points[counts], rule.weights[counts])
        return self._nodes[level]

    @cached_property
    def scattered(self) -> Nodes:
        """Weighted random points, for the law of what is not a coordinate."""
        count = int(np.clip(_SCATTER_SECONDS / self.collapsed.seconds, 4000, _SCATTERED))
        points, weights = self.integral.scatter(count, np.random.default_rng(0))
        return Nodes(self.collapsed, points[weights > 0], weights[weights > 0])


def _thinned(values: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """Without the nodes of no account. If too many remain, a few light ones stand for all."""
    order = np.argsort(weights)
    cumulative = np.cumsum(weights[order])
    if (kept := cumulative > 1e-12).sum() <= most:
        return values[:, order[kept]], weights[order[kept]]
    heavy = order[-(most // 2) :]
    mass = 1 - weights[heavy].sum()
    light = order[np.searchsorted(cumulative, mass * (np.arange(most // 2) + 0.5) / (most // 2))]
    return values[:, np.append(heavy, light)], np.append(
        weights[heavy], np.full(len(light), mass / len(light))
    )
