"""The named distribution of some entries of a block."""

from typing import Any

import numpy as np

from ....core.types import Array
from . import descriptions as named
from .block import Block
from .descriptions import Description
from .finite import Finite
from .normals import Normals
from .scales import Scale
from .shares import Shares


def independent_parts(block: Block[Any]) -> list[Array]:
    if not isinstance(block, Normals):
        return [block.places]
    alone = np.count_nonzero(named.cleaned(block.spread @ block.spread.T), axis=1) == 1
    return [part for part in [block.places[~alone], *block.places[alone, None]] if part.size]


def describe_part(block: Block[Any], part: Array) -> Description | None:
    whole = len(part) == len(block.places)
    match block:
        case Normals():
            rows = np.searchsorted(block.places, part)
            return named.normal(block.mean[rows], block.spread[rows] @ block.spread[rows].T)
        case Scale():
            return _of_scale(block, part)
        case Shares(alpha=alpha) if whole:
            beta = Description("Beta", {"a": alpha[0], "b": alpha[1]})
            return beta if len(part) == 1 else Description("Dirichlet", {"alpha": alpha})
        case Finite() if whole:
            states = block.states[:, 0] if len(part) == 1 else block.states
            if np.array_equal(states, np.arange(len(states))):
                return Description("Categorical", {"p": np.exp(block.log_chances)})
            return Description("Finite", {"states": states, "p": np.exp(block.log_chances)})
    return None


def _of_scale(block: Scale, part: Array) -> Description | None:
    family, means, (mean_places, matrix_places) = block.family, block.family.means, block.slots
    if np.isin(part, mean_places).all():
        row, column = np.transpose([np.argwhere(mean_places == at)[0] for at in part])
        if len(set(row)) > 1 and len(set(column)) > 1:
            return None  # A matrix t.
        shape = means.spread[row] @ means.spread[row].T * family.scale[np.ix_(column, column)]
        return named.student(family.dof, means.mean[row, column], shape / family.dof)
    scale = family.scale if family.is_variance else family.inverse_scale
    if set(part) == set(matrix_places.flat):
        return named.wishart(family.is_variance, family.df, scale)
    if set(part) != set(block.places):
        return None
    mean = named.zeroed(means.mean, np.sqrt(means.variances * np.diag(family.scale) / family.df))
    return named.wishart(family.is_variance, family.df, scale, mean, means.root.T @ means.root)
