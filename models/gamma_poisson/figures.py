"""The posterior of each rate."""

from ...core.exhibits import Exhibit
from ...core.groups.figures import group_densities, shrinkage
from .exact import GammaPoissonPosterior
from .pooled import PooledRates


def exhibits(posterior: GammaPoissonPosterior | PooledRates) -> list[Exhibit]:
    if isinstance(posterior, PooledRates):
        return [shrinkage(posterior)]
    return [group_densities(posterior)]
