"""A NumPyro model as a program, evaluated by JAX in double precision."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.errors import InputError, missing_extra
from ...core.types import Array
from ...core.variables import Values, unstack
from .function.program import FunctionProgram
from .function.transforms import DISCRETE, REAL, Transform
from .program import Program, UnboundedError
from .simulator import Simulator

__all__ = ["from_numpyro"]

# JAX compiles again for each size of batch, so there are only this size and 1.
_BATCH = 256


def from_numpyro(model: Callable[..., Any], *args: Any, **kwargs: Any) -> Program:
    """The program of a NumPyro model, given the arguments that `MCMC.run` would pass to it."""
    try:
        import numpyro  # noqa: F401
    except ImportError as error:
        raise missing_extra("numpyro", "from_numpyro") from error
    if not callable(model):
        raise InputError(f"from_numpyro takes a model's function, not a {type(model).__name__}.")
    return NumPyroProgram(partial(model, *args, **kwargs))


class NumPyroProgram(FunctionProgram):
    def __init__(self, model: Callable[[], Any]) -> None:
        import jax

        self.model = model
        try:
            self._sites, again = _latent_sites(model, 0), _latent_sites(model, 1)
        except Exception as error:
            raise InputError(f"The NumPyro model raised {type(error).__name__}: {error}") from error
        if not self._sites:
            raise InputError("The NumPyro model has no latent site, so it has no posterior.")
        example = {name: np.asarray(site["value"]) for name, site in self._sites.items()}
        transforms = {name: _transform(site, again[name]) for name, site in self._sites.items()}
        self._compiled = jax.jit(jax.vmap(self._traced))
        super().__init__(self._in_batches, transforms, example, vectorized=True)

    def prior_points(self, count: int, rng: np.random.Generator) -> list[Values]:
        try:
            return unstack(self._prior(count, rng, self.model, list(self.variables)))
        except NotImplementedError:
            return []

    def simulator(self) -> Simulator:
        from .numpyro_simulation import simulator_of

        return simulator_of(self.model, NumPyroProgram)

    def range_of(self, name: str) -> tuple[Array, Array]:
        distribution, shape = self._sites[name]["fn"], self.variables[name].shape
        if not distribution.has_enumerate_support:
            raise UnboundedError(f"{name} has infinitely many states")
        states = np.asarray(distribution.enumerate_support(False))
        return np.full(shape, states.min()), np.full(shape, states.max())

    @staticmethod
    def _prior(count: int, rng: np.random.Generator, model: Any, names: list[str]) -> Values:
        import jax
        from numpyro.infer import Predictive

        with jax.enable_x64():
            key = jax.random.PRNGKey(rng.integers(2**31))
            drawn = Predictive(model, num_samples=count, return_sites=names, parallel=True)(key)
            return {name: np.asarray(drawn[name]) for name in names}

    def _traced(self, point: dict[str, Any]) -> Any:
        import jax.numpy as jnp
        from numpyro.infer.util import log_density

        height, sites = log_density(self.model, (), {}, point)
        # NumPyro's formulas run on past the edges of a support.
        inside = [
            jnp.all(site["fn"].support(site["value"]))
            for name, site in sites.items()
            if name in point
        ]
        return jnp.where(jnp.all(jnp.array(inside)), height, -jnp.inf)

    def _in_batches(self, values: Values) -> Array:
        import jax

        count = len(next(iter(values.values())))
        size = 1 if count <= 8 else _BATCH
        rows = np.resize(np.arange(count), (-(-count // size), size))
        with jax.enable_x64():
            parts = [self._compiled({name: x[at] for name, x in values.items()}) for at in rows]
            return np.concatenate(parts)[:count]


def _latent_sites(model: Callable[[], Any], seed: int) -> dict[str, Any]:
    import jax
    from numpyro import handlers
    from numpyro.infer import init_to_uniform

    with jax.enable_x64():
        started = handlers.substitute(
            handlers.seed(model, seed), substitute_fn=init_to_uniform(radius=1)
        )
        sites = handlers.trace(started).get_trace()
    return {name: x for name, x in sites.items() if x["type"] == "sample" and not x["is_observed"]}


def _transform(site: dict[str, Any], elsewhere: dict[str, Any]) -> Transform:
    """A support that moves with other variables is left to the density to enforce."""
    import jax
    from numpyro.distributions import biject_to

    support = site["fn"].support
    if support.is_discrete:
        return DISCRETE
    bounds = zip(jax.tree.leaves(support), jax.tree.leaves(elsewhere["fn"].support), strict=True)
    base = type(getattr(support, "base_constraint", support)).__name__.lstrip("_")
    if base == "Real" or not all(np.array_equal(one, other) for one, other in bounds):
        return REAL
    bijection = biject_to(support)

    def encode(x: Array) -> Array:
        with jax.enable_x64():
            return np.asarray(bijection.inv(jax.numpy.asarray(x)))

    def decode(u: Array) -> tuple[Array, Array]:
        with jax.enable_x64():
            x = bijection(free := jax.numpy.asarray(u))
            return np.asarray(x), np.asarray(bijection.log_abs_det_jacobian(free, x))

    kinds: dict[str, Any] = {
        "Positive": "positive",
        "Simplex": "simplex",
        "PositiveDefinite": "covariance",
    }
    axes = getattr(support, "base_constraint", support).event_dim
    return Transform(kinds.get(base, "other" if axes else "interval"), encode, decode, axes)
