from dataclasses import dataclass

from ...core.model import Model
from ...core.options import option
from .exact import ProcessPosterior


@dataclass(frozen=True)
class TinyProcess(Model):
    """A Gaussian process of unit variance in one column, with known noise."""

    name = "tiny-process"

    target: str = option("Column of measurements.")
    place: str = option("Column of their places.")
    length_scale: float = option("How far the curve remembers.", float, default=1.0)
    noise_sd: float = option("The sd of a measurement.", float, default=0.5)

    @property
    def given_columns(self):
        return [self.place]

    def posterior_type(self):
        return ProcessPosterior
