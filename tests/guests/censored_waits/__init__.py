from dataclasses import dataclass

from ...core.model import Model
from ...core.options import option
from ...core.statistics import Sums
from ...core.storable import storable
from .exact import CensoredPosterior


@storable("censored-waits")
@dataclass(frozen=True)
class Waits(Sums):
    events: float
    total: float


@dataclass(frozen=True)
class CensoredWaits(Model):
    """The rate of events, from waits of which some were cut short."""

    name = "censored-waits"

    target: str = option("Column of waiting times.")
    event: str = option("Column that is 1 where the wait ended in the event, and else 0.")
    shape: float = option("The Gamma prior's shape.", float, default=2.0)
    rate: float = option("The Gamma prior's rate.", float, default=10.0)

    @property
    def columns(self):
        return [self.target, self.event]

    def statistics(self, chunk):
        return Waits(float(chunk.counts(self.event).sum()), float(chunk.numbers(self.target).sum()))

    def encode(self, chunk, statistics):
        return {"times": chunk.numbers(self.target), "events": chunk.counts(self.event)}

    def posterior_type(self):
        return CensoredPosterior
