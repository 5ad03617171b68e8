"""What every sampler here has. A step takes one point, or many along leading axes."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np


class Case(ABC):
    name: str
    y: np.ndarray
    start: dict
    slips: tuple[str, ...]
    sweeps = 1
    """Steps to a kept draw."""

    @abstractmethod
    def model(self): ...

    @abstractmethod
    def move(self, point, y, rng, slip): ...

    def step(self, slip=None):
        """As `verify_kernel` takes it."""
        assert slip is None or slip in self.slips
        return partial(self._step, slip)

    def runs(self, count, rng, slip=None, chains=4, draws=1000, warm_up=500, y=None):
        """Independent runs, all advanced at once: a list of {name: array[chain, draw, ...]}."""
        point = {
            name: np.broadcast_to(value, (count, chains, *np.shape(value))).copy()
            for name, value in self.start.items()
        }
        kept = []
        for _ in range(warm_up + draws):
            for _ in range(self.sweeps):
                point = self._step(slip, point, {"y": self.y if y is None else y}, rng)
            kept.append(point)
        stacked = {name: np.stack([p[name] for p in kept[warm_up:]], axis=2) for name in point}
        return [{name: x[run] for name, x in stacked.items()} for run in range(count)]

    @np.errstate(all="ignore")
    def _step(self, slip, point, data, rng):
        return self.move({name: np.asarray(x) for name, x in point.items()}, data["y"], rng, slip)


def column(x):
    return np.asarray(x)[..., None]


def inverse_gamma(shape, scale, rng):
    return scale / rng.gamma(shape, size=np.shape(scale))


def accepted(log_ratio, rng):
    return np.log(rng.random(np.shape(log_ratio))) < log_ratio
