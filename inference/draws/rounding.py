"""The digits to which draws were stored, as the draws themselves show."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.types import Array

# Fewer digits than these are a sampler that keeps to a grid, and no way of storing numbers.
_SIGNIFICANT_DIGITS = range(4, 13)
_DECIMALS = range(2, 13)
# A few round numbers may be where chains got stuck. They are credited with Stan's six digits.
_FEWEST_VALUES_ON_A_GRID = 5
_VALUES_EXAMINED = 2000


@dataclass(frozen=True)
class Rounding:
    kind: Literal["significant digits", "decimals", "bits"] = "bits"
    digits: int = 53

    @classmethod
    def of(cls, values: Array) -> "Rounding":
        """The coarsest rounding that leaves the values as they are."""
        some = values.ravel()[:: max(values.size // _VALUES_EXAMINED, 1) | 1].astype(float)
        some = np.unique(some[(np.abs(some) > 1e-30) & (np.abs(some) < 1e30)])
        if values.dtype.kind != "f" or not len(some):
            return EXACT
        if values.dtype == np.float16:
            return cls("bits", 11)
        significant = [cls("significant digits", digits) for digits in _SIGNIFICANT_DIGITS]
        ladders = [significant, [SINGLE], [cls("decimals", digits) for digits in _DECIMALS]]
        if len(some) < _FEWEST_VALUES_ON_A_GRID:
            ladders = [significant[2:], [SINGLE]]
        fitting = [
            next(each for each in rungs if each.fits(some))
            for rungs in ladders
            if rungs[-1].fits(some)
        ]
        # Single precision is also met as the shortest text that tells its values apart.
        if fitting and np.array_equal(some.astype(np.float32).astype(str).astype(float), some):
            fitting.append(SINGLE)
        return max([EXACT, *fitting], key=lambda each: np.log(each.step(some)).mean())

    @property
    def exact(self) -> bool:
        return self == EXACT

    def step(self, values: Array) -> Array:
        """The distance between neighbours among the numbers that could have been stored."""
        if self.kind == "decimals":
            return np.full(np.shape(values), 10.0**-self.digits)
        size = np.clip(np.abs(values), 1e-290, 1e300)
        base, log = (2.0, np.log2) if self.kind == "bits" else (10.0, np.log10)
        return np.asarray(base ** (np.floor(log(size)) + 1 - self.digits))

    def __call__(self, values: Array) -> Array:
        if self.exact:
            return values
        # Powers of ten above one are exact and those below are not.
        step = self.step(values)
        up, down = np.maximum(np.round(1 / step), 1), np.maximum(step, 1)
        return np.asarray(np.round(values * up / down) * down / up)

    def fits(self, values: Array) -> bool:
        return bool(np.allclose(self(values), values, rtol=2e-15, atol=0))

    def interval(self, values: Array) -> tuple[Array, Array]:
        """The numbers that each stored value stands for. Steps are finer below a power of ten."""
        nudge = 1e-14 * np.abs(values)
        return values - self.step(values - nudge) / 2, values + self.step(values + nudge) / 2

    def __str__(self) -> str:
        return "single precision" if self == SINGLE else f"{self.digits} {self.kind}"


EXACT, SINGLE = Rounding(), Rounding("bits", 24)
