"""A point of a claim that is not yet bound, which shows the shapes that it has in mind."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ...variables import Values
from ..law import Law
from .adapters import as_frozen


def example_of(claim: Any) -> Values:
    """Along a first axis of length one. What cannot be drawn is left out: binding will say why."""
    rng = np.random.default_rng(0)
    if isinstance(claim, Law):
        return claim.draw(1, rng)
    entries = getattr(claim, "distributions", claim)
    point: Values = {}
    for key, claimed in entries.items() if isinstance(entries, Mapping) else ():
        with suppress(Exception):
            if isinstance(key, tuple):
                point |= {name: x[0] for name, x in zip(key, claimed.rvs(2, rng), strict=True)}
            else:
                point[key] = _drawn(claimed, point, rng)
    return {name: np.asarray(value)[np.newaxis] for name, value in point.items()}


def _drawn(claimed: Any, earlier: Values, rng: np.random.Generator) -> Any:
    if isinstance(claimed := as_frozen(claimed), list | np.ndarray):
        return [_drawn(each, earlier, rng) for each in claimed]
    if hasattr(claimed, "dist"):
        return claimed.rvs(random_state=rng)
    if hasattr(claimed, "rvs"):
        return claimed.rvs(size=2, random_state=rng)[0]
    wanted = inspect.signature(claimed).parameters
    return _drawn(
        claimed(**{name: earlier[name] for name in wanted if name in earlier}), earlier, rng
    )
