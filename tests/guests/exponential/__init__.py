from dataclasses import dataclass, replace

from ...core.errors import require_positive
from ...core.model import Model
from ...core.options import option
from .exact import ExponentialPosterior
from .statistics import Waits


@dataclass(frozen=True)
class Exponential(Model):
    """The rate of events, from the waiting times between them."""

    name = "exponential"

    target: str = option("Column of waiting times.")
    shape: float = option("The Gamma prior's shape.", float, default=1.0)
    rate: float = option("The Gamma prior's rate.", float, default=1.0)

    def __post_init__(self):
        require_positive("The prior's shape", self.shape)
        require_positive("The prior's rate", self.rate)

    @property
    def columns(self):
        return [self.target]

    @property
    def response(self):
        return self.target

    def describe_prior(self):
        return f"rate ~ Gamma(shape {self.shape:g}, rate {self.rate:g})"

    def with_prior_strength(self, factor):
        return replace(self, shape=self.shape * factor, rate=self.rate * factor)

    def statistics(self, chunk):
        times = chunk.numbers(self.target)
        chunk.refuse(times < 0, self.target, "a waiting time cannot be negative")
        return Waits(len(times), float(times.sum()))

    def coords(self, statistics):
        return {}

    def encode(self, chunk, statistics):
        return {"times": chunk.numbers(self.target)}

    def posterior_type(self):
        return ExponentialPosterior
