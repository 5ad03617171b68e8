"""The posterior of a conjugate model as a chain of formulas: each scale, then the means given it.

Where a mean's estimate does not depend on the scale, the scale's marginal is its full conditional
at that estimate, less the degrees of freedom that the mean used.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .algebra.atoms import ONE, Expr, indices_for
from .algebra.sums import total
from .confirming import BROKEN, agree, batched
from .formula import Formula, Parameter
from .reading.joint import Joint

_POINTS = 4


def posterior_chain(joint: Joint, formulas: Mapping[str, Formula]) -> list[Formula]:
    """Empty unless such a chain exists and its density is proportional to the program's."""
    means = [
        x for x in formulas.values() if x.given and x.family in ("Normal", "MultivariateNormal")
    ]
    others = [x for x in formulas.values() if x not in means]
    estimated = {each.name for each in means}
    if len(formulas) < len(joint.variables) or any(x.given & estimated for x in means):
        return []
    if not all(
        x.given <= estimated and (not x.given or {"shape", "df"} & {*x.parameters}) for x in others
    ):
        return []
    scales = [_marginal(each, formulas) if each.given else each for each in others]
    with suppress(*BROKEN), np.errstate(all="ignore"):
        if _is_right(joint, scales, means):
            return scales + means
    return []


def _marginal(scale: Formula, formulas: Mapping[str, Formula]) -> Formula:
    def count(shape: tuple[int, ...]) -> Expr:
        return scale.joint.names.finished(total(ONE, indices_for(shape)), {})

    variables, key = scale.joint.variables, "df" if scale.event else "shape"
    used = sum(count(variables[name].shape) for name in scale.given) / count(
        variables[scale.name].shape
    )
    used *= count(variables[scale.name].shape[-1:]) if scale.event else ONE / 2
    lowered = Parameter(scale.parameters[key].expr - used)
    return replace(scale, parameters=scale.parameters | {key: lowered}, at_estimates=True)


def _is_right(joint: Joint, scales: list[Formula], means: list[Formula]) -> bool:
    rng, base, found = np.random.default_rng(0), batched(joint.start), []
    base |= {each.name: each.for_model(each.at(base).mean) for each in means}
    for _ in range(_POINTS):
        point, height = dict(base), 0.0
        for formula in scales + means:
            members = formula.at(point)
            point[formula.name] = formula.for_model(drawn := members.draw(rng))
            height += members.log_density(drawn).sum()
        found.append((height, joint.evaluate({name: x[0] for name, x in point.items()})))
    return all(agree(height - found[0][0], found[0][1], there) for height, there in found[1:])
