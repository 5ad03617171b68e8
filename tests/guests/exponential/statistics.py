from dataclasses import dataclass

from ...core.storable import storable


@storable("waits")
@dataclass(frozen=True)
class Waits:
    count: float = 0
    total: float = 0

    def merge(self, other):
        return Waits(self.count + other.count, self.total + other.total)

    def emptied(self):
        return Waits()
