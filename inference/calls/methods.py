"""The ways to draw from a posterior without NUTS: exactly, or by a Gibbs sampler of formulas."""

from contextlib import suppress
from typing import Any

import arviz as az
import numpy as np
from xarray import DataTree

from ...core.errors import InputError
from ...core.laws.law import Law
from ...core.variables import Values
from ..exact.derive import NotConjugate, derive
from ..samplers.chains import natural_datatree
from ..samplers.kernel import Settings

_QUICK_SECONDS = 10.0
_MIXED_WELL = 0.02
"""The least share of a Gibbs sampler's draws that must be effective, or else NUTS is tried too."""
_MOST_MEASURED = 200


def exact_draws(
    model: Any, settings: Settings, rng: np.random.Generator, **limits: float
) -> DataTree:
    law, source = _exact_law(model, **limits)
    shape = settings.chains, settings.draws
    drawn = {
        name: x.reshape(shape + x.shape[1:])
        for name, x in law.draw(shape[0] * shape[1], rng).items()
    }
    return _tree(
        model, drawn, np.zeros(shape, bool), "exact", f"The draws are independent, from {source}."
    )


def _exact_law(model: Any, **limits: float) -> tuple[Law, str]:
    from ..exact.solve import OutOfReach, solve

    try:
        return derive(model), "the closed form that derive gives"
    except NotConjugate:
        try:
            solved = solve(model, **limits)
        except OutOfReach as refusal:
            refusal.args = (f'There are no exact draws. {refusal} Or use method="auto".',)
            raise
    error = f"the error of its means is estimated at {solved.error:.1g} sd"
    return solved, f"the numerical posterior that solve gives ({error})"


def gibbs_draws(
    model: Any, settings: Settings, rng: np.random.Generator, sampler: Any = None
) -> DataTree:
    sampler = sampler or _gibbs(model)
    drawn, diverging = sampler.run(settings, rng)
    return _tree(model, drawn, diverging, "gibbs", f"The draws are a Gibbs sampler's: {sampler}.")


def _gibbs(model: Any) -> Any:
    from ..exact.conditionals import conditionals
    from ..exact.conditionals.sampling import Gibbs

    found = conditionals(model)
    return Gibbs(found.joint, found.formulas)


def best_draws(model: Any, settings: Settings, rng: np.random.Generator, nuts: Any) -> DataTree:
    """Exact draws if they are cheap; else Gibbs if formulas move most of it; else `nuts()`."""
    from ..exact.solve import OutOfReach

    with suppress(OutOfReach):
        return exact_draws(model, settings, rng, seconds=_QUICK_SECONDS)
    sampler, trees = _gibbs(model), []
    variables = sampler.joint.variables
    has_labels = any(variables[name].discrete for name in sampler.formulas)
    covered = sum(variables[name].size for name in sampler.formulas)
    if has_labels or (not sampler.left_over and 2 * covered > sampler.joint.program.layout.size):
        with suppress(InputError):
            trees.append(gibbs_draws(model, settings, rng, sampler))
            is_bounded = any(
                x.family == "TruncatedNormal" and x.batch for x in sampler.formulas.values()
            )
            if has_labels or is_bounded or _effective_share(trees[0]) > _MIXED_WELL:
                return trees[0]
    trees.append(tree := nuts())
    tree.attrs["method"] = "nuts"
    why = (
        "the Gibbs sampler mixed slowly"
        if trees[1:]
        else "neither exact draws nor a Gibbs sampler suit the model"
    )
    tree.attrs["note"] = f"The draws are NUTS's, since {why}. {tree.attrs.get('note', '')}".strip()
    return max(trees, key=_effective_share) if trees[1:] else tree


def _effective_share(tree: DataTree) -> float:
    """Of the worst among the first entries of each variable."""
    posterior = tree.posterior.to_dataset()
    few = posterior.isel(
        {dim: slice(_MOST_MEASURED) for dim in posterior.dims if dim not in ("chain", "draw")}
    )
    worst = np.nanmin(
        [np.inf, *(np.nanmin(x.to_numpy(), initial=np.inf) for x in az.ess(few).values())]
    )
    return float(worst / (posterior.sizes["chain"] * posterior.sizes["draw"]))


def _tree(model: Any, drawn: Values, diverging: Any, method: str, note: str) -> DataTree:
    drawn = {rv.name: drawn[rv.name].astype(rv.dtype, copy=False) for rv in model.free_RVs}
    tree = natural_datatree(model, drawn, {"diverging": diverging})
    tree.attrs |= {"method": method, "note": note}
    return tree
