"""Drawing unknowns and data from a NumPyro model, and the model with its data left open."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpyro import distributions, handlers
from numpyro.infer import init_to_uniform
from numpyro.primitives import Messenger

from ...core.variables import Values
from .program import Program
from .simulator import Simulator, cannot_simulate

# JAX compiles again for each size of batch.
_BATCH = 256


class _Unobserved(Messenger):
    def process_message(self, msg: dict[str, Any]) -> None:
        if msg["type"] == "sample" and msg["is_observed"]:
            # Outside a plate, only the data give the site its shape.
            shape = np.shape(msg["value"])[: np.ndim(msg["value"]) - msg["fn"].event_dim]
            wider = msg["fn"].expand(np.broadcast_shapes(shape, msg["fn"].batch_shape))
            msg.update(fn=wider, value=None, is_observed=False)


def simulator_of(model: Callable[[], Any], program_of: Callable[[Any], Program]) -> Simulator:
    with jax.enable_x64():
        started = handlers.substitute(handlers.seed(model, 0), substitute_fn=init_to_uniform)
        sites = {
            n: x for n, x in handlers.trace(started).get_trace().items() if x["type"] == "sample"
        }
    for name, site in sites.items():
        law = site["fn"]
        while isinstance(law, distributions.ExpandedDistribution | distributions.Independent):
            law = law.base_dist
        undrawable = (
            distributions.Unit,
            distributions.ImproperUniform,
            distributions.MaskedDistribution,
        )
        if isinstance(law, undrawable) or site["scale"] is not None:
            raise cannot_simulate(
                f"{name} cannot be drawn: it is a factor, improper, masked or scaled"
            )
    opened = _Unobserved(model)

    def one(key: Any) -> dict[str, Any]:
        trace = handlers.trace(handlers.seed(opened, key)).get_trace()
        return {name: trace[name]["value"] for name in sites}

    many = jax.jit(jax.vmap(one))

    def draw(count: int, rng: np.random.Generator) -> Values:
        with jax.enable_x64():
            seeds = rng.integers(2**31, size=-(-count // _BATCH))
            parts = [many(jax.random.split(jax.random.PRNGKey(seed), _BATCH)) for seed in seeds]
            return {name: np.concatenate([part[name] for part in parts])[:count] for name in sites}

    data = {name: np.asarray(site["value"]) for name, site in sites.items() if site["is_observed"]}
    return Simulator(program_of(opened), data, draw)
