"""The weights of importance sampling, nested sampling and the like."""

from collections.abc import Collection

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats

from ...core.errors import InputError
from ...core.types import Array

LOG_WEIGHT = "log_weight"
LOG_WEIGHT_NAMES = (
    *(LOG_WEIGHT, "log_weights", ".log_weight", "log_weight__", "logweight", "logweights"),
    *("log_w", "logw", "log_wt", "logwt", "lw"),
)
WEIGHT_NAMES = ("weight", "weights", ".weight")


def with_weights_apart(
    groups: dict[str, xr.Dataset], expected: Collection[str]
) -> dict[str, xr.Dataset]:
    """Weights under any of their usual names become `log_weight` in `sample_stats`."""
    statistics = groups.get("sample_stats", xr.Dataset())
    for group, variables in (("sample_stats", statistics), ("posterior", groups["posterior"])):
        for name, array in variables.data_vars.items():
            if set(array.dims) != {"chain", "draw"} or (group == "posterior" and name in expected):
                continue
            if str(name).lower() in LOG_WEIGHT_NAMES:
                logs = array
            elif str(name).lower() in WEIGHT_NAMES and _are_weights(array, group, expected):
                with np.errstate(all="ignore"):
                    logs = array.copy(data=np.log(array.to_numpy()))
            else:
                continue
            groups = groups | {group: variables.drop_vars([name])}
            statistics = groups.get("sample_stats", statistics)
            return groups | {"sample_stats": statistics.assign({LOG_WEIGHT: logs})}
    return groups


def _are_weights(array: xr.DataArray, group: str, expected: Collection[str]) -> bool:
    """A model may have a parameter called weight, but its draws do not add up to one."""
    if array.dtype.kind not in "iuf" or (array < 0).any():
        return False
    totals = float(array.sum()), float(array.sum("draw").mean())
    if group == "sample_stats" or np.isclose(totals, 1, rtol=1e-4).any():
        return True
    if expected:
        raise InputError(
            f"The draws have {array.name!r}, which the model or claim lacks. Is it the weight of "
            f"each draw? Then give its logarithm as {LOG_WEIGHT}. If not, rename or drop it."
        )
    return False


def weights_of(logs: Array) -> Array | None:
    """With a mean of one, and None if all are equal. The chains share one scale."""
    if logs.dtype.kind not in "iuf" or not (valid := logs < np.inf).all():
        chain, draw = np.argwhere(~valid)[0] if logs.dtype.kind == "f" else (0, 0)
        raise InputError(
            f"The log weight in chain {chain}, draw {draw} is {logs[chain, draw]}. It must be a "
            "finite number, or -inf for a weight of zero."
        )
    if logs.max(initial=-np.inf) == -np.inf:
        raise InputError("Every draw has a weight of zero.")
    weights = np.exp(logs.astype(float) - logs.max())
    return weights / weights.mean() if np.ptp(weights) else None


def tail_shape(weights: Array) -> float:
    """Pareto's k of the largest weights. Above a half, their variance is infinite."""
    ordered = np.sort(weights, axis=None)
    tail = ordered[-int(min(len(ordered) / 5, 3 * len(ordered) ** 0.5)) - 1 :]
    # Weights that stay near their mean, or near their largest, have no tail to speak of.
    if len(ordered) < 25 or tail[-1] < 3 or tail[-1] < 2 * tail[0]:
        return -np.inf
    with np.errstate(all="ignore"):
        shape = array_stats.psislw(-np.log(np.maximum(ordered, 1e-300)))[1]
    return float(np.nan_to_num(shape, nan=np.inf))
