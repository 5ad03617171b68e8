"""Hold a fitted family against the log density, at points that the fit never saw.

A model that is only nearly conjugate agrees with its best fit wherever the posterior has mass,
so most of the points lie far outside that, up to 1e45 sds away.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ....core.types import Array
from ....core.variables import describe_point
from .block import Block
from .finite import Finite
from .shares import Shares
from .target import Target, not_conjugate

_EPSILON = float(np.finfo(float).eps)
_ROUNDINGS = 1024
_PARAMETER_ERROR = 1e-9
"""The relative error granted to the fitted parameters, which tells in proportion to the fall."""
_DRAWS = 30
_REACHES = (*np.geomspace(1, 2e5, 18), *np.geomspace(1e7, 1e45, 6))
_LOGARITHMIC = 19
"""How many of the reaches take a logarithm as far as it goes."""
_NUDGES, _NUDGE = 6, 64 * _EPSILON
_NEAR_POINTS, _LARGEST_GAP_NEARBY = 10, 0.01
_SAFE, _UNDERFLOW = 1e60, 500


def confirm(
    target: Target, blocks: Sequence[Block], more_points: Sequence[Array], stride: int
) -> float:
    """The constant by which the two log densities differ. NotConjugate if there is none.

    Of the points away from the centre, one in every `stride` is tried.
    """
    rng = np.random.default_rng(1)
    centre = _strayed(blocks, np.zeros(len(target.layout.labels)))
    constant, base_size = _difference(target, blocks, centre)
    if not math.isfinite(constant):
        raise not_conjugate("its log density is not finite at the centre of the closest family")
    peak, draws = _log_density(blocks, centre), np.empty((_DRAWS, len(centre)))
    for block in blocks:
        block.draw(draws, rng)

    def check(x: Array, most: float = math.inf) -> None:
        difference, size = _difference(target, blocks, x)
        gap = abs(difference - constant)
        rounding = _ROUNDINGS * _EPSILON * (size + base_size) if math.isfinite(size) else 0
        if math.isfinite(fall := abs(peak - _log_density(blocks, x))):
            rounding += _PARAMETER_ERROR * fall
        if size == 0 or gap <= min(rounding, most):
            return
        if target.is_censored and fall > _UNDERFLOW and _near_underflow(target, x):
            return
        if not gap <= min(rounding + _sensitivity(target, blocks, x, rng), most):
            where = describe_point(target.layout.unflatten(x))
            how = f"by {gap:.3g} in log density" if math.isfinite(gap) else "about what is possible"
            raise not_conjugate(f"it disagrees with the closest of them {how} at {where}")

    # A family that only rounding holds up, as under an improper posterior, fails close by.
    for _ in range(_NEAR_POINTS):
        check(_strayed(blocks, rng.standard_normal(len(centre))), _LARGEST_GAP_NEARBY)
    fresh = [x for x in draws if _is_safe(target, x)]
    for x in [*fresh[::stride], *(x for x in more_points if _is_safe(target, x))]:
        check(x)
    for step in islice(_steps(target, rng), 0, None, stride):
        check(_strayed(blocks, step))
    for x in _other_states(blocks, [*fresh, centre], rng):
        check(x)
    return constant


def _near_underflow(target: Target, x: Array) -> bool:
    """Digits are lost a little before the log density turns to -inf."""
    is_scale = np.isin(np.arange(len(x)), target.layout.scalars("positive"))
    moved = (np.where(is_scale, x * factor, x) for factor in (1, 2, 0.5))
    return any(target.measure(each)[0] == -math.inf for each in moved)


def _log_density(blocks: Sequence[Block], x: Array) -> float:
    return float(sum(block.terms(x).sum() for block in blocks))


def _difference(target: Target, blocks: Sequence[Block], x: Array) -> tuple[float, float]:
    """Target less family, and the size of their terms: 0 where both rule the point out."""
    theirs, size = target.measure(x)
    terms = np.concatenate([block.terms(x) for block in blocks])
    ours = float(terms.sum())
    if ours == -math.inf and not theirs > -math.inf:
        return 0.0, 0.0
    # The logarithm of a share near 1 is small, but its rounding error is not.
    counts = sum(block.alpha.sum() for block in blocks if isinstance(block, Shares))
    return theirs - ours, size + float(np.abs(terms).sum()) + counts + 1


def _sensitivity(
    target: Target, blocks: Sequence[Block], x: Array, rng: np.random.Generator
) -> float:
    """How far the last digits of a point move the family's log density, or the target's."""

    def both(x: Array) -> tuple[float, float]:
        return _log_density(blocks, x), target.measure(x)[0]

    # Equal entries get equal nudges, so that a symmetric matrix stays symmetric.
    values, which = np.unique(x, return_inverse=True)
    nudges = _NUDGE * rng.uniform(-1, 1, (_NUDGES, len(values)))[:, which]
    nudges[:, target.layout.scalars("discrete")] = 0
    ours, theirs = np.transpose([both(x * (1 + nudge)) for nudge in [0, *nudges]])
    if np.isfinite(ours).any() and not np.isfinite(ours).all():
        return math.inf  # The point is on the edge of the support, as far as floats can tell.
    finite = theirs[np.isfinite(theirs)]
    spread = np.ptp(ours) + (np.ptp(finite) if finite.size else 0)
    return 4 * float(spread) if math.isfinite(spread) else 0.0


def _steps(target: Target, rng: np.random.Generator) -> Iterator[Array]:
    """Up, down and obliquely: for each kind of variable, lest one mask another, and for all."""
    supports = np.array([each.support for each in target.variables for _ in range(each.size)])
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
    blocks: Sequence[Block], draws: Sequence[Array], rng: np.random.Generator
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


def _strayed(blocks: Sequence[Block], step: Array) -> Array:
    x = np.empty(len(step))
    for block in blocks:
        block.stray(x, step)
    return x


def _is_safe(target: Target, x: Array) -> bool:
    """A vague distribution draws values that round to its boundary, or overflow in any model."""
    layout = target.layout
    shares = x[np.append(layout.scalars("interval"), layout.scalars("simplex"))]
    positives = np.concatenate([x[layout.scalars("positive")], shares, 1 - shares])
    return bool((np.abs(x) < _SAFE).all() and (positives > 1 / _SAFE).all())
