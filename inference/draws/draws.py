"""What the checks need of a sampler's output."""

from dataclasses import dataclass

from ...core.variables import Values


@dataclass(frozen=True, eq=False)
class Draws:
    values: Values
    """Finite numbers of shape [chain, draw, ...] for each variable."""
    divergences: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and their length."""
        chains, length, *_ = next(iter(self.values.values())).shape
        return chains, length

    @property
    def pooled(self) -> Values:
        return {name: each.reshape(-1, *each.shape[2:]) for name, each in self.values.items()}
