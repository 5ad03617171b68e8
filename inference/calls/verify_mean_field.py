"""Check a variational derivation."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...core.errors import InputError, listing, require_rate
from ...core.laws.claims import bind_claim
from ...core.laws.claims.examples import example_of
from ...core.laws.claims.factorised import Factorised
from ...core.laws.law import Law
from ...core.system.exclusive import quietly
from ...core.system.seeds import generator, recorded_seed
from ...core.types import Seed
from ..checks.mean_field import check_mean_field
from ..checks.mean_field.factors import factors_of
from ..checks.mean_field.field import MeanField
from ..checks.verdict import Verdict
from ..exact.optimal_factors import derived_if_cheap, with_divergence, with_optima
from ..explain import explained, mean_field
from ..programs import as_program, is_pymc
from ..programs.program import Program, Ranges, UnboundedError

MAX_SCALARS = 2000


@quietly()
def verify_mean_field(
    program: Any, q: Any, *, false_alarm_rate: float = 0.001, random_seed: Seed = 0
) -> Verdict:
    """Judge whether each factor of `q` is the optimum given the others.

    `q` is a dict from every free variable's name to a frozen SciPy distribution, or to a list of
    them. The entries of a univariate family are a factor each; a multivariate family is one
    factor. The verdict has `elbo` and `elbo_error`. `random_seed` is for the expectations; by
    default the same `q` always gets the same verdict.
    """
    require_rate(false_alarm_rate)
    seed = recorded_seed(random_seed)
    density = as_program(program, lambda: example_of(q))
    law = _bound(q, density)
    field = MeanField(density, factors_of(law, density.layout, _ranges(density)))

    rng = generator(seed, "mean field")
    check = check_mean_field(field, float(false_alarm_rate), rng)
    check = with_optima(check, field, rng)
    if "elbo" in check.details:
        check = with_divergence(check, law, _posterior(program, density))

    headline = mean_field.HEADLINES[check.status]
    return Verdict((explained(check),), headline, (), program, q, random_seed=seed)


def _bound(q: Any, density: Program) -> Factorised:
    if density.layout.size > MAX_SCALARS:
        raise InputError(
            f"The model has {density.layout.size:,} unknown scalars, and the limit is "
            f"{MAX_SCALARS:,}. The same updates can be checked on fewer rows."
        )
    law = bind_claim(q, density.variables, "the model") if isinstance(q, Mapping) else None
    if not isinstance(law, Factorised):
        raise InputError(
            f"q must be a dict from variable name to SciPy distribution, not {type(q).__name__}."
        )
    if absent := [name for name in density.variables if name not in law.variables]:
        raise InputError(
            f"q has no factor for {listing(absent)}. Each optimum needs all the others."
        )
    for factor in law.factors:
        if factor.parents:
            raise InputError(
                f"The factors of a mean field are independent, but that of {factor.names[0]} is a "
                "function of others. A joint factor, such as bz.NormalInverseGamma, goes under a "
                "tuple of names."
            )
    return law


def _posterior(program: Any, density: Program) -> Law | None:
    if (derived := derived_if_cheap(density)) is not None or not is_pymc(program):
        return derived
    from .known import solved_if_cheap

    return solved_if_cheap(density)


def _ranges(density: Program) -> Ranges:
    ranges = {}
    for name, variable in density.variables.items():
        with suppress(UnboundedError):
            if variable.discrete:
                ranges[name] = density.range_of(name)
    return ranges
