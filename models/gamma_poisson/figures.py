"""The posterior of each rate."""

from ...core.exhibits import Exhibit
from ...core.groups.figures import group_densities
from .exact import GammaPoissonPosterior


def exhibits(posterior: GammaPoissonPosterior) -> list[Exhibit]:
    return [group_densities(posterior)]
