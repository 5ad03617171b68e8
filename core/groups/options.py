"""The two arguments that pool a model's groups."""

from typing import Any

from ..errors import InputError, require_positive
from ..options import option


def pool_option() -> Any:
    text = "Let the groups inform each other, as draws from one population. Needs --by."
    return option(text, bool, default=False, kw_only=True)


def spread_option(unit: str, default: float | None) -> Any:
    text = f"With --pool, the scale of the half-normal prior on the groups' spread, {unit}."
    return option(text, float, default=default, kw_only=True)


def check_pooling(model: Any) -> None:
    if not isinstance(model.pool, bool):
        raise InputError(f"pool is True or False, not {model.pool!r}. Groups are named by by=.")
    if model.pool and model.by is None:
        raise InputError("pool (--pool) needs by (--by): the column of the groups or studies.")
    if model.prior_spread != type(model).prior_spread:
        require_positive("prior_spread", model.prior_spread)
        if not model.pool:
            raise InputError("prior_spread (--prior-spread) needs pool (--pool).")


def describe_pooling(model: Any, population: str) -> str:
    scale = "from the data" if model.prior_spread is None else f"{model.prior_spread:g}"
    return f"; population_spread ~ HalfNormal(scale {scale}); in each group, {population}"


def tightened(model: Any, factor: float) -> Any:
    """The spread's scale in a resolved prior that is worth `factor` times as much."""
    return model.prior_spread / factor**0.5 if model.pool else model.prior_spread
