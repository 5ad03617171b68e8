"""The identity check on a fitted family, at points that the fit never saw.

A model that is only nearly conjugate agrees with its best fit wherever the posterior has mass,
so most of the points lie far outside that, up to 1e45 sds away.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ....core.types import Array
from ....core.variables import describe_point
from ...checks.identity.comparison import Comparison
from ...checks.identity.points import Probe
from .block import Block
from .derived import Derived
from .finite import Finite
from .target import Surveyed, not_conjugate

_PARAMETER_ERROR = 1e-9
"""The relative error granted to the fitted parameters, which tells in proportion to the fall."""
_DRAWS = 30
_REACHES = (*np.geomspace(1, 2e5, 18), *np.geomspace(1e7, 1e45, 6))
_LOGARITHMIC = 19
"""How many of the reaches take a logarithm as far as it goes."""
_NEAR_POINTS, _LARGEST_GAP_NEARBY = 10, 0.01
_SAFE, _UNDERFLOW = 1e60, 500


def confirm(
    target: Surveyed, blocks: Sequence[Block[Any]], more_points: Sequence[Array], stride: int
) -> float:
    """The constant by which the two log densities differ. NotConjugate if there is none.

    Of the points away from the centre, one in every `stride` is tried.
    """
    rng, layout = np.random.default_rng(1), target.layout
    centre, draws = _strayed(blocks, np.zeros(layout.size)), np.empty((_DRAWS, layout.size))
    if not math.isfinite(target.measure(centre).log_density):
        raise not_conjugate("its log density is not finite at the centre of the closest family")
    for block in blocks:
        block.draw(draws, rng)
    fresh = [x for x in draws if _is_safe(target, x)]
    near = [centre, *(_strayed(blocks, z) for z in rng.normal(size=(_NEAR_POINTS, layout.size)))]
    far = [*fresh[::stride], *(x for x in more_points if _is_safe(target, x))]
    far += [_strayed(blocks, step) for step in islice(_steps(target, rng), 0, None, stride)]
    far += _other_states(blocks, [*fresh, centre], rng)

    family = Derived(layout, blocks, None)
    probes = [Probe("posterior", layout.unflatten(x)) for x in near]
    # Most models that are not conjugate show it close by, and are refused at little cost.
    for more in ([], far):
        probes += [Probe("tails", layout.unflatten(x)) for x in more]
        comparison = Comparison(target, family, probes, rng, _PARAMETER_ERROR)
        _require_agreement(target, comparison)
    return comparison.constant


def _require_agreement(target: Surveyed, comparison: Comparison) -> None:
    """Stricter than a verdict, which gives a user's claim the benefit of the doubt."""
    gaps = np.abs(comparison.gap - comparison.constant)
    # A family that only rounding holds up, as under an improper posterior, fails close by.
    most = np.where(comparison.regions == "posterior", _LARGEST_GAP_NEARBY, np.inf)
    disagrees = comparison.compared & (gaps > np.minimum(comparison.tolerance, most))
    ours, theirs = comparison.log_claim, comparison.log_model
    # With no finite sensitivity, a point is on the edge of the support as far as floats can tell.
    disagrees |= np.isfinite(comparison.sensitivity) & ~np.isfinite(theirs)
    disagrees |= (ours == -np.inf) & (theirs > -np.inf)
    for at in np.flatnonzero(disagrees):
        point, is_deep = comparison.points[at], ours[0] - ours[at] > _UNDERFLOW
        if target.is_censored and is_deep and _near_underflow(target, target.layout.flatten(point)):
            continue
        how = (
            f"by {gaps[at]:.3g} in log density"
            if np.isfinite(gaps[at])
            else "about what is possible"
        )
        raise not_conjugate(
            f"it disagrees with the closest of them {how} at {describe_point(point)}"
        )


def _near_underflow(target: Surveyed, x: Array) -> bool:
    """Digits are lost a little before the log density turns to -inf."""
    is_scale = np.isin(np.arange(len(x)), target.layout.scalars("positive"))
    moved = (np.where(is_scale, x * factor, x) for factor in (1, 2, 0.5))
    return any(target.measure(each)[0] == -math.inf for each in moved)


def _steps(target: Surveyed, rng: np.random.Generator) -> Iterator[Array]:
    """Up, down and obliquely: for each kind of variable, lest one mask another, and for all."""
    supports = np.array(
        [each.support for each in target.layout.variables for _ in range(each.size)]
    )
    masks = [supports == support for support in np.unique(supports) if support != "discrete"]
    masks += [np.ones(len(supports), dtype=bool)] * (len(set(supports)) > 1)
    for mask in masks:
        reaches = _REACHES if (supports[mask] == "real").any() else _REACHES[:_LOGARITHMIC]
        for turn, reach in enumerate(reaches):
            oblique = rng.uniform(0.5, 1, len(mask)) * rng.choice([-1, 1], len(mask))
            # Both ends are tried at the last, since a bound may cut off either.
            directions = (1, -1, oblique) if reach == reaches[-1] else ((-1) ** turn, oblique)
            for direction in directions:
                yield reach * direction * mask


def _other_states(
    blocks: Sequence[Block[Any]], draws: Sequence[Array], rng: np.random.Generator
) -> Iterator[Array]:
    """Every state of each table beside fresh values of the rest, and one state past each end."""
    for block in blocks:
        if isinstance(block, Finite):
            beyond = np.eye(len(block.places))
            states = [*(block.states[0] - beyond), *(block.states[-1] + beyond)]
            for state in [*states, *block.states] if len(blocks) > 1 else states:
                x = draws[int(rng.integers(len(draws)))].copy()
                x[block.places] = state
                yield x


def _strayed(blocks: Sequence[Block[Any]], step: Array) -> Array:
    x = np.empty(len(step))
    for block in blocks:
        block.stray(x, step)
    return x


def _is_safe(target: Surveyed, x: Array) -> bool:
    """A vague distribution draws values that round to its boundary, or overflow in any model."""
    layout = target.layout
    shares = x[np.append(layout.scalars("interval"), layout.scalars("simplex"))]
    positives = np.concatenate([x[layout.scalars("positive")], shares, 1 - shares])
    return bool((np.abs(x) < _SAFE).all() and (positives > 1 / _SAFE).all())
