"""Posterior integrals over up to four coordinates, with an estimate of their error.

`integrate` finds the peaks (search, climbing), straightens the space around them (frame), and
applies finer and finer trapezoid rules (lattice, refinement) until two of them agree.
"""

from .integral import MOST_COORDINATES, Integral, integrate, typical_points
from .integrand import LINEAR, LOGARITHMIC, Integrand, Measured, Unresolved
from .search import find_peaks

__all__ = [
    "LINEAR",
    "LOGARITHMIC",
    "MOST_COORDINATES",
    "Integral",
    "Integrand",
    "Measured",
    "Unresolved",
    "find_peaks",
    "integrate",
    "typical_points",
]
