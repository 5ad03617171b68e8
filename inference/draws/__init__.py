"""Anyone's draws: read in their own format, matched to the variables, and averaged."""

from .draws import Draws, bind_draws, for_display
from .matching import variables_in
from .reading import read_draws, read_for

__all__ = ["Draws", "bind_draws", "for_display", "read_draws", "read_for", "variables_in"]
