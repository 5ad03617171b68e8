"""One simulation: draw a truth and data, sample, and rank the truth."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from xarray import DataArray, DataTree

from ....core.errors import listing
from ....core.types import Array
from ....core.variables import Values, Variable
from .ranks import fractional_rank, strides, thinned

LOG_LIKELIHOOD = "log likelihood"
_UNNAMED = "parameter"

type Simulation = tuple[Any, Any]
"""A truth, and data given it."""


class _UnusableError(Exception):
    """What one of the user's functions did wrong, as the rest of a sentence about it."""


@dataclass(frozen=True)
class Ranked:
    ranks: dict[str, float]
    fewest_draws: int
    """The fewest nearly independent draws behind any of the ranks."""
    centres: dict[str, float]
    """The mean of the truth and the draws together, which says nothing of the truth's rank."""
    draws: Values
    """The nearly independent ones, if the simulation came ready made."""


@dataclass(frozen=True)
class Failed:
    reason: str


@dataclass(frozen=True)
class Experiment:
    """`parameters`, where known, label the entries. `simulate` makes what a task does not bring."""

    simulate: Callable[[np.random.Generator], Simulation] | None
    sampler: Callable[[Any, np.random.Generator], Any]
    log_likelihood: Callable[[Any, Any], float] | None
    parameters: Sequence[Variable] = ()
    prior_was_scaled: bool = False

    def run(self, tasks: Iterable[tuple[np.random.SeedSequence, Any]]) -> list[Ranked | Failed]:
        return [self._once(np.random.default_rng(seed), ready) for seed, ready in tasks]

    def _once(self, rng: np.random.Generator, ready: Any) -> Ranked | Failed:
        # Copies protect the truth from a sampler that writes to what simulate returned.
        stage = "simulate"
        try:
            given, data = self.simulate(rng) if self.simulate else deepcopy(ready)
            named = given if isinstance(given, Mapping) else {_UNNAMED: given}
            truth = {name: np.array(value) for name, value in named.items()}
            if not truth or not all(np.isfinite(value).all() for value in truth.values()):
                raise _UnusableError("gave a truth that is empty or not finite")
            stage = "sampler"
            draws = self._arrays(self.sampler(data, rng), truth)
            columns = np.concatenate([x.reshape(*x.shape[:2], -1) for x in draws.values()], axis=2)
            steps = strides(columns)
            values = np.concatenate([value.ravel() for value in truth.values()])
            ranks, centres = {}, {}
            for at, label in enumerate(self._labels(truth)):
                among = thinned(columns[..., at], steps[at])
                ranks[label] = fractional_rank(values[at], among, rng)
                centres[label] = float(np.append(among, values[at]).mean())
            stage = "log_likelihood"
            kept = {name: thinned(x, steps.max()) for name, x in draws.items()}
            if self.log_likelihood is not None:
                points = [dict(zip(kept, x, strict=True)) for x in zip(*kept.values(), strict=True)]
                points.insert(0, {name: value[()] for name, value in truth.items()})
                arguments = points if named is given else [point[_UNNAMED] for point in points]
                heights = np.array([np.sum(self.log_likelihood(x, data)) for x in arguments], float)
                if np.isnan(heights).any():
                    raise _UnusableError("returned NaN")
                ranks[LOG_LIKELIHOOD] = fractional_rank(heights[0], heights[1:], rng)
        except _UnusableError as error:
            return Failed(f"{stage} {error}")
        except Exception as error:
            return Failed(f"{stage} raised {type(error).__name__}: {error}")
        return Ranked(ranks, len(thinned(columns, steps.max())), centres, kept if ready else {})

    def _arrays(self, result: Any, truth: dict[str, Array]) -> dict[str, Array]:
        """The draws of each variable of `truth`, as [chain, draw, ...]."""
        if isinstance(result, DataTree):
            result = result.children.get("posterior", result).to_dataset()
        elif not isinstance(result, Mapping | pd.DataFrame):
            result = {next(iter(truth)): result}
        coords = {parameter.name: parameter.coords for parameter in self.parameters}
        draws = {}
        for name, value in truth.items():
            if name not in result:
                raise _UnusableError(f"gave no draws of {name!r}, only of {listing(result)}")
            x = result[name]
            if isinstance(x, DataArray):
                x = x.transpose("chain", "draw", ..., missing_dims="ignore")
                labelled = {d: at for d, at in coords.get(name, {}).items() if d in x.coords}
                x = x.assign_coords({d: list(map(str, x[d].values)) for d in labelled}).sel(
                    labelled
                )
            draws[name] = _with_chain_axis(name, np.asarray(x), value.shape)
        if len({x.shape[:2] for x in draws.values()}) > 1:
            raise _UnusableError("gave its variables different numbers of draws")
        return draws

    def _labels(self, truth: dict[str, Array]) -> list[str]:
        known = {parameter.name: parameter.labels for parameter in self.parameters}
        return [
            label
            for name, value in truth.items()
            for label in known.get(name)
            or [f"{name}{list(at) if at else ''}" for at in np.ndindex(value.shape)]
        ]


def _with_chain_axis(name: str, draws: Array, shape: tuple[int, ...]) -> Array:
    leading = draws.ndim - len(shape)
    if leading not in (1, 2) or draws.shape[leading:] != shape or not draws.size:
        raise _UnusableError(
            f"gave draws of {name!r} with shape {draws.shape}, but its truth has shape {shape}. "
            "Put draws, or chains and draws, on the first axes."
        )
    if not np.isfinite(draws).all():
        raise _UnusableError(f"gave draws of {name!r} that are NaN or infinite")
    return draws if leading == 2 else draws[np.newaxis]
