"""The net flow of each move, in standard errors.

Right draws send as much probability from x to Tx as back. That holds with any weight that depends
only on the pair, so one evaluation serves to test location, spread, tails, states and dependence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....core.types import Array
from ..draws.differences import Difference, Family
from .flows import Flows
from .moves import WORTH_A_MARGINAL

_TAIL, _STATES = 1.5, 6
_REPORTED, _PAIRS = 8, 12
_LEAST_GROUP = 4


class Aim(NamedTuple):
    """The upper and lower state that a comparison looked at, if any."""

    states: tuple[int, int] | None = None
    is_conditional: bool = False
    """Whether the other scalars, which stayed where they were, hem this one in."""


class Net(NamedTuple):
    """Arrays with an entry a move. A net flow downwards is positive: the draws lie too high."""

    series: Array
    mean: Array
    error: Array
    df: Array
    z: Array


class Imbalance:
    """`blur` is the share of a conditional variance that may be due to rounding."""

    def __init__(self, flows: Flows, blur: float) -> None:
        self.flows, self._cloud, self._blur = flows, flows.cloud, blur
        self._all = np.arange(len(flows.moves))
        self._sd = self._cloud.sd[flows.columns]
        self._discrete = self._cloud.discrete[flows.columns]
        position = (flows.level - self._cloud.centre[flows.columns]) / self._sd
        self._middles = [position + way * flows.steps / self._sd / 2 for way in (1, -1)]
        self.location = self._net(self._all, 1.0, 1.0)
        self.spread = self._net(self._all, *(np.clip(each, -2, 2) for each in self._middles))
        # Under a normal conditional, the log ratio is the pair's distance from its centre.
        self.conditional_spread = self._net(
            self._all, np.clip(-flows.log_up, -2, 2), np.clip(flows.log_down, -2, 2)
        )

    def differences(self) -> Iterator[Difference]:
        yield from self._worst(self._all, self.location, "location", "location")
        yield from self._worst(self._all, self.spread, "spread", "spread")
        yield from self._worst(self._all, self.conditional_spread, "spread", "spread")
        smooth = np.flatnonzero(~self._discrete)
        for name, way in (("lower tail", -1), ("upper tail", 1)):
            weights = (way * (way * each[:, smooth] > _TAIL) for each in self._middles)
            yield from self._worst(smooth, self._net(smooth, *weights), "shape", name)
        yield from self._states()
        yield from self._pairs()
        yield from self._whole_variables()

    def promise(self) -> Array:
        """How much each move would show on all the draws, when these are only some of them.

        Most of a flow follows its coordinate, whose mean and spread are known for all the draws.
        """
        scores = self._cloud.scores[:, self.flows.columns]
        sizes = []
        for net in (self.location, self.spread, self.conditional_spread):
            mean, series = net.mean.copy(), net.series - net.series.mean(axis=0)
            for feature in (scores, scores**2) if self._cloud.draws.weights is None else ():
                some = feature[self.flows.rows] - feature.mean(axis=0)
                slope = np.nan_to_num((series * some).mean(axis=0) / some.var(axis=0))
                mean -= slope * some.mean(axis=0)
            sizes.append(np.nan_to_num(np.abs(mean) / net.error))
        return np.asarray(np.max(sizes, axis=0))

    def errors_of_means(self) -> Array:
        """The standard error of each move's flow, as a shift of its coordinate's mean in sds."""
        scores = self._cloud.scores[self.flows.rows][:, self.flows.columns]
        slope = self.flows.average(self.location.series * (scores - self.flows.average(scores)))
        return np.asarray(
            np.nan_to_num(self.location.error / np.abs(slope), nan=np.inf, posinf=np.inf)
        )

    def _net(self, moves: Array, weight_up: Array | float, weight_down: Array | float) -> Net:
        flows = self.flows
        up, down = weight_up * flows.up[:, moves], weight_down * flows.down[:, moves]
        means = flows.means(down - up)
        # For right draws the variance follows from either direction alone. That keeps a flow from
        # a place which the chains happened not to reach from looking like a sure imbalance.
        either = np.maximum(flows.average(weight_up * up), flows.average(weight_down * down))
        variance = np.maximum(means.variance, either - 2 * flows.average(up * down))
        unseen = np.maximum(variance - 2 * means.variance, 0)
        times = self._cloud.times[flows.columns[moves]]
        variance = variance * means.time + unseen * np.maximum(times / flows.stride, 1)
        # The two halves share the error of the moves that were fitted on each other.
        fitted = ~flows.single[moves] / (
            1 + len(self._cloud.x) / (2 * times * self._cloud.x.shape[1])
        )
        error = np.sqrt(variance * (1 + fitted) / len(flows.rows))
        beyond = np.maximum(np.abs(means.mean) - self._blur * np.sqrt(means.variance), 0)
        z = np.sign(means.mean) * np.nan_to_num(beyond / error, posinf=0)
        return Net(down - up, means.mean, error, means.df, z)

    def _worst(
        self, moves: Array, net: Net, family: Family, statistic: str, lower: Array | None = None
    ) -> Iterator[Difference]:
        tested = np.count_nonzero(net.error)
        worst = np.argsort(-np.abs(net.z))[: min(tested, _REPORTED)]
        for at in worst:
            move = self.flows.moves[moves[at]]
            label, rises = self._named(move.column)
            is_narrow = move.step < self._sd[moves[at]] / WORTH_A_MARGINAL
            is_conditional = move.maps is None and is_narrow and len(self._cloud.sd) > 1
            states = None if lower is None else (int(lower[at] + move.step), int(lower[at]))
            name = (
                statistic
                if rises
                else {"lower tail": "upper tail", "upper tail": "lower tail"}.get(
                    statistic, statistic
                )
            )
            z = -net.z[at] if family == "location" and not rises else net.z[at]
            yield Difference(
                (label,),
                family,
                name,
                float(z),
                net.df[at],
                Aim(states, is_conditional),
                tested / len(worst),
            )

    def _states(self) -> Iterator[Difference]:
        """The flow between two states, for the states around each entry's usual one."""
        moves = np.flatnonzero(self._discrete)
        level, steps, columns = (
            self.flows.level[:, moves],
            self.flows.steps[moves],
            self.flows.columns[moves],
        )
        around = np.round(self._cloud.centre[columns] - steps / 2) - _STATES // 2
        has_few = (self._cloud.high - self._cloud.low)[columns] < _STATES
        first = np.where(has_few, self._cloud.low[columns], around)
        for lower in (first + offset for offset in range(_STATES if len(moves) else 0)):
            net = self._net(moves, level == lower, level == lower + steps)
            yield from self._worst(moves, net, "shape", "frequency", lower)

    def _pairs(self) -> Iterator[Difference]:
        """The flow of one coordinate, weighted by another that stays where it is."""
        flows, moves = self.flows, np.flatnonzero(self.flows.single)
        others = self._cloud.scores[flows.rows] - self._cloud.scores.mean(axis=0)
        if not len(moves) or others.shape[1] < 2:
            return
        series, light = self.location.series[:, moves].astype(np.float32), others.astype(np.float32)
        rough = np.nan_to_num(np.abs(series.T @ light) / np.sqrt(series.T**2 @ light**2), posinf=0)
        rough[np.arange(len(moves)), flows.columns[moves]] = 0
        count = np.count_nonzero(rough)
        picked, by = np.unravel_index(
            np.argsort(-rough, axis=None)[: min(count, _PAIRS)], rough.shape
        )
        net = self._net(moves[picked], others[:, by], others[:, by])
        for column, other, z, df in zip(
            flows.columns[moves[picked]], by, net.z, net.df, strict=True
        ):
            (one, rises), (two, also) = self._named(column), self._named(other)
            z = float(z if rises == also else -z)
            yield Difference((one, two), "dependence", "correlation", z, df, Aim(), count / len(by))

    def _whole_variables(self) -> Iterator[Difference]:
        """A small error that all the entries of a variable share."""
        flows = self.flows
        owners = np.array(self._cloud.owners)[flows.columns]
        nets: dict[Family, Net] = {"location": self.location, "spread": self.conditional_spread}
        for name in dict.fromkeys(owners):
            own = np.flatnonzero((owners == name) & flows.single)
            # Where the entries have a fixed sum, all the coordinates together stand for the last.
            is_last = len(own) > 1 and self._cloud.program.variables[name].shape == (len(own) + 1,)
            if len(own) < _LEAST_GROUP and not is_last:
                continue
            label, rises = self._named(*flows.columns[own if is_last else own[:1]])
            for family, net in nets.items():
                means = flows.means(net.series[:, own].mean(axis=1, keepdims=True))
                error = max(means.error[0], np.sqrt(np.sum(net.error[own] ** 2)) / len(own))
                beyond = abs(means.mean[0]) - self._blur * net.series[:, own].std(axis=0).mean()
                z = np.sign(means.mean[0]) * np.nan_to_num(max(beyond, 0) / error)
                z = -z if family == "location" and not rises else z
                about = (
                    (label, family)
                    if is_last and family == "location"
                    else (str(name), f"{family} of all entries")
                )
                yield Difference(about[:1], family, about[1], float(z), means.df[0], Aim())

    def _named(self, *columns: int) -> tuple[str, bool]:
        entry, rises = self._cloud.entry(*columns)
        return self._cloud.program.layout.labels[entry], rises
