"""One step of a sampler, and the chain that repeating it makes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.types import Array
from ...core.variables import Layout, Values


@dataclass(frozen=True)
class Settings:
    draws: int
    tune: int
    chains: int
    target_accept: float = 0.85
    max_depth: int = 10


@dataclass(frozen=True)
class Chain:
    points: Array
    statistics: dict[str, Array]


class Kernel(ABC):
    """A random move that leaves a posterior as it is, once it has stopped tuning."""

    @abstractmethod
    def step(self, point: Values, rng: np.random.Generator) -> Values: ...

    def statistics(self) -> dict[str, Any]:
        """Of the latest step, under ArviZ's names."""
        return {"diverging": False}

    def warm_up(self, point: Values, settings: Settings, rng: np.random.Generator) -> Values:
        for _ in range(settings.tune):
            point = self.step(point, rng)
        return point

    def chain(
        self, start: Values, layout: Layout, settings: Settings, rng: np.random.Generator
    ) -> Chain:
        point, points, reports = self.warm_up(start, settings, rng), [], []
        for _ in range(settings.draws):
            point = self.step(point, rng)
            points.append(layout.flatten(point))
            reports.append(self.statistics())
        statistics = {name: np.array([each[name] for each in reports]) for name in reports[0]}
        return Chain(np.array(points), statistics)
