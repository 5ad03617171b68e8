"""The ways to draw from a posterior without NUTS: exactly, or by a Gibbs sampler of formulas."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import arviz as az
import numpy as np
from xarray import DataTree

from ...core.errors import InputError
from ...core.laws.law import Law
from ...core.types import Array
from ...core.variables import Values
from ..exact.derive import NotConjugate, derive
from ..exact.solve import OutOfReach, Solved, solve
from ..samplers.chains import natural_datatree
from ..samplers.kernel import Settings

if TYPE_CHECKING:
    from ..exact.conditionals.sampling import Gibbs

type Rng = np.random.Generator

_QUICK_SECONDS = 10.0
_MIXED_WELL = 0.02
"""The least share of a Gibbs sampler's draws that must be effective, or else NUTS is tried too."""
_MOST_MEASURED = 200


def exact_draws(model: Any, settings: Settings, rng: Rng) -> DataTree:
    try:
        return _independent(model, solve(model), settings, rng)
    except OutOfReach as refusal:
        with suppress(NotConjugate):
            return _independent(model, derive(model), settings, rng)
        refusal.args = (f'There are no exact draws. {refusal} Or use method="auto".',)
        raise


def gibbs_draws(model: Any, settings: Settings, rng: Rng) -> DataTree:
    from ..exact.conditionals import conditionals

    return _chains(model, conditionals(model).sampler(), settings, rng)


def best_draws(model: Any, settings: Settings, rng: Rng, nuts: Callable[[], DataTree]) -> DataTree:
    """Exact draws if they are cheap; else Gibbs if formulas move most of the model; else NUTS."""
    with suppress(OutOfReach):
        return _independent(model, solve(model, seconds=_QUICK_SECONDS), settings, rng)
    from ..exact.conditionals import conditionals

    found, trees = conditionals(model), []
    with suppress(NotConjugate):
        if found.chain:
            return _independent(model, derive(model), settings, rng)
    with suppress(InputError):
        sampler = found.sampler()
        # Neither labels nor latent variables within the data's bounds suit NUTS.
        is_needed = any(
            x.family == "Categorical" or x.is_bounded for x in sampler.formulas.values()
        )
        covered = sum(found.joint.variables[name].size for name in sampler.formulas)
        if is_needed or (2 * covered > found.joint.program.layout.size and not sampler.left_over):
            trees.append(_chains(model, sampler, settings, rng))
            if is_needed or _effective_share(trees[0]) > _MIXED_WELL:
                return trees[0]
    why = "a Gibbs sampler mixed slowly" if trees else "too little of the model is conjugate"
    tree = nuts()
    note = f"The draws are the default sampler's, since {why}. {tree.attrs.get('note', '')}"
    tree.attrs |= {"method": "nuts", "note": note.strip()}
    return max([tree, *trees], key=_effective_share) if trees else tree


def _independent(model: Any, law: Law, settings: Settings, rng: Rng) -> DataTree:
    source = "the closed form that derive gives"
    if isinstance(law, Solved):
        source = f"the posterior that solve gives, with an estimated error of {law.error:.1g} sd"
    shape = settings.chains, settings.draws
    drawn = law.draw(shape[0] * shape[1], rng)
    drawn = {name: values.reshape(shape + values.shape[1:]) for name, values in drawn.items()}
    note = f"The draws are independent, from {source}."
    return _tree(model, drawn, np.zeros(shape, bool), method="exact", note=note)


def _chains(model: Any, sampler: "Gibbs", settings: Settings, rng: Rng) -> DataTree:
    drawn, diverging = sampler.run(settings, rng)
    note = f"The draws are a Gibbs sampler's: {sampler}."
    return _tree(model, drawn, diverging, method="gibbs", note=note)


def _tree(model: Any, drawn: Values, diverging: Array, **attrs: str) -> DataTree:
    drawn = {rv.name: drawn[rv.name].astype(rv.dtype, copy=False) for rv in model.free_RVs}
    tree = natural_datatree(model, drawn, {"diverging": diverging})
    tree.attrs |= attrs
    return tree


def _effective_share(tree: DataTree) -> float:
    """Of the worst among the first entries of each variable."""
    posterior = tree["posterior"].to_dataset()
    own = [dim for dim in posterior.dims if dim not in ("chain", "draw")]
    sizes = az.ess(posterior.isel(dict.fromkeys(own, slice(_MOST_MEASURED)))).values()
    worst = min(np.nanmin(each.to_numpy(), initial=np.inf) for each in sizes)
    return float(worst / (posterior.sizes["chain"] * posterior.sizes["draw"]))
