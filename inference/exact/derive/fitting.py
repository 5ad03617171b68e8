"""Find the family and parameters of every variable, one conditional at a time.

In these families the mean of the normals does not depend on the scales. So the normals can be
fitted with the scales held still, and then the scales with the normals held at their mean.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.laws.families.means import Weights
from ....core.laws.families.unknown_noise import UnknownNoise
from ....core.types import Array
from ....core.variables import Values
from .block import Block
from .confirm import confirm
from .finite import fit_finite
from .normals import Normals, curvature, fit_normals
from .scales import Scale, fit_scale
from .shares import fit_shares
from .target import Surveyed, improper, not_conjugate

_SWEEPS = 2
"""The first finds the centre. There the log density is small, so the second keeps every digit."""
_LEAST_SHAPE = 1e-9
_NO_SCALE = -1


def fit(
    target: Surveyed, more_points: Sequence[Values] = (), stride: int = 1
) -> tuple[list[Block[Any]], float]:
    """The independent factors of the target, confirmed, and the logarithm of its integral."""
    with np.errstate(all="ignore"):
        try:
            blocks = _fit(target, target.layout.flatten(target.initial_point()))
        except np.linalg.LinAlgError:
            raise not_conjugate(
                "no family's parameters could be read off its log density"
            ) from None
        return blocks, confirm(
            target, blocks, list(map(target.layout.flatten, more_points)), stride
        )


def _fit(target: Surveyed, x: Array) -> list[Block[Any]]:
    layout = target.layout
    share_places = layout.units("interval") + layout.units("simplex", 1)
    scale_places = [at[None] for at in layout.units("positive")] + layout.units("covariance", 2)
    # While a matrix is diagonal, each entry of its diagonal acts as a variance of its own.
    for at in scale_places:
        x[at] = np.diag(np.diag(x[at]))
    groups = _reals_by_scale(target, x, [place for at in scale_places for place in np.diag(at)])

    normals: dict[int, Normals] = {}
    for _ in range(_SWEEPS):
        for owner, at in groups.items():
            guess = normals[owner].spread if owner in normals else None
            normals[owner] = fit_normals(target, x, at, guess)
            x[at] = normals[owner].mean
        held, scales, shares = x.copy(), [], []
        for at in scale_places:
            if (scale := fit_scale(target, x, at)) is None:
                families = "a Gamma, a Wishart or their inverse"
                raise improper(f"its log density is not that of {families} in {layout.name(at)}")
            scales.append(scale)
            x[at] = scale.diagonal_centre()
        for at in share_places:
            shares.append(fit_shares(target, x, at))
            shares[-1].stray(x, np.zeros_like(x))

    scales = [_with_normals(target, scale, normals, held) for scale in scales]
    shapes = [(each.places, each.alpha.min()) for each in shares]
    shapes += [(each.slots[1], each.family.dof / 2) for each in scales]
    for at, shape in shapes:
        if not shape > _LEAST_SHAPE:
            raise improper(f"{layout.name(at)} would have the shape parameter {round(shape, 6):g}")
    unscaled = [normals[_NO_SCALE]] if _NO_SCALE in normals else []
    return [*unscaled, *scales, *shares, *fit_finite(target, x)]


def _reals_by_scale(target: Surveyed, x: Array, diagonals: Sequence[int]) -> dict[int, Array]:
    """The real entries, grouped by the place of the scale that sets their spread.

    Each scale is multiplied by a factor of its own, which then shows in the curvature of its reals.
    """
    count = len(diagonals) + 1
    marked = x.copy()
    marked[list(diagonals)] *= np.exp(np.arange(1, count) / count)
    groups: dict[int, list[int]] = {}
    for at in target.layout.units("real"):
        owner = _NO_SCALE
        if diagonals:
            step, bend = curvature(target, x, at, np.ones(1))
            middle, up, down = (target.at(marked, at, x[at] + way * step) for way in (0, 1, -1))
            ratio = (2 * middle - up - down) / bend
            mark = abs(math.log(ratio)) * count if ratio > 0 else math.inf
            if not (mark < count - 0.5 and abs(mark - round(mark)) < 1e-3):
                name = target.layout.name(at)
                raise not_conjugate(f"the variance of {name} is not proportional to one variable")
            owner = [_NO_SCALE, *diagonals][round(mark)]
        groups.setdefault(owner, []).append(at.item())
    return {owner: np.array(places) for owner, places in groups.items()}


def _with_normals(
    target: Surveyed, scale: Scale, normals: dict[int, Normals], held: Array
) -> Scale:
    """Attach the normals, fitted at `held`, whose spread this scale sets."""
    family, matrix = scale.family, scale.slots[1]
    diagonal = np.diag(matrix)
    columns = [normals[place] for place in diagonal if place in normals]
    if not columns:
        return scale
    if len(columns) < family.size or len({len(column.mean) for column in columns}) > 1:
        name = target.layout.name(matrix)
        raise not_conjugate(f"{name} does not set the spread of whole vectors")
    variance = held[diagonal[0]] ** (1 if family.is_variance else -1)
    mean = np.column_stack([column.mean for column in columns])
    means = Weights(mean, columns[0].family.means.root * math.sqrt(variance))
    df = family.df - len(mean)  # Each normal lent the conditional one degree.
    joint = UnknownNoise.from_root(means, df, family.root, family.is_variance)
    return Scale(joint, np.column_stack([column.places for column in columns]), matrix)
