"""The table of means, sds and intervals, a row a scalar."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..errors import tail_probability
from ..parameters import Parameter
from ..types import Array

type Draw = Callable[[int, np.random.Generator], Mapping[str, Array]]

_COLUMNS = ["mean", "sd", "lower", "median", "upper"]
_MOST_DRAWS, _FEWEST_DRAWS, _DRAWN_NUMBERS = 20_000, 1_000, 10_000_000


def summarise(parameters: Sequence[Parameter], draw: Draw, level: float) -> pd.DataFrame:
    """`attrs` labels the interval, and lists the rows whose quantiles come from exact draws."""
    tail = tail_probability(level)
    probabilities = (tail, 0.5, 1 - tail)
    draws = _draws_for_missing_marginals(parameters, draw)
    labels: list[str] = []
    blocks, simulated = [], []
    for parameter in parameters:
        if parameter.states:
            labels += [f"{parameter.name}[{state}]" for state in parameter.states]
            blocks.append(_state_probabilities(parameter))
            continue
        block = np.column_stack([*parameter.mean_and_sd(), parameter.quantiles(probabilities)])
        lacking = np.flatnonzero(~parameter.has_marginal)
        if lacking.size:
            if parameter.drawn_quantiles is not None:
                quantiles = parameter.drawn_quantiles(probabilities)
            else:
                quantiles = np.quantile(draws[parameter.name], probabilities, axis=0)
            block[lacking, 2:] = quantiles.reshape(3, -1).T[lacking]
            simulated += [parameter.labels[entry] for entry in lacking]
        labels += parameter.labels
        blocks.append(block)
    table = pd.DataFrame(np.vstack(blocks), index=labels, columns=_COLUMNS)
    table.attrs = {"interval": interval_label(level), "quantiles_from_draws": simulated}
    return table


def interval_label(level: float) -> str:
    return f"{100 * level:g}% equal-tailed"


def _state_probabilities(parameter: Parameter) -> Array:
    """The mean of a state's indicator is its probability; an interval would mean nothing."""
    chance = parameter.family.pk
    block = np.full((len(chance), len(_COLUMNS)), np.nan)
    block[:, 0], block[:, 1] = chance, np.sqrt(np.maximum(chance * (1 - chance), 0))
    return block


def _draws_for_missing_marginals(
    parameters: Sequence[Parameter], draw: Draw
) -> Mapping[str, Array]:
    if all(each.drawn_quantiles or each.has_marginal.all() for each in parameters):
        return {}
    scalars = sum(len(parameter.labels) for parameter in parameters)
    count = int(np.clip(_DRAWN_NUMBERS // scalars, _FEWEST_DRAWS, _MOST_DRAWS))
    return draw(count, np.random.default_rng(0))
