"""The NumPy steps that index notation comes down to. All arrays of a step have the same axes."""

import math
import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np

from .....core.types import Array

_WORTH_BLAS = 20_000


def along(axis: int, length: int, ndim: int) -> Array:
    return np.arange(length).reshape([-1 if each == axis else 1 for each in range(ndim)])


def only(array: Array, axes: list[int]) -> Array:
    moved = array.transpose(0, *axes, *(each for each in range(1, array.ndim) if each not in axes))
    return moved.reshape(moved.shape[: 1 + len(axes)])


def flat_index(places: Sequence[Array], shape: Sequence[int]) -> Array:
    """An index past the end is always masked by an indicator, so any entry will do for it."""
    return np.asarray(np.ravel_multi_index([x.astype(np.intp) for x in places], shape, mode="clip"))


def gather(array: Array, flat: Array) -> Array:
    rows = array.reshape(len(array), -1)
    if len(flat) == 1:
        return np.asarray(rows.take(flat[0], axis=1))
    return np.asarray(rows[along(0, len(rows), flat.ndim), flat])


def matrix_entry(matrices: Array, row: Array, column: Array) -> Array:
    flat = flat_index([row, column], matrices.shape[-2:])[..., np.newaxis]
    return np.take_along_axis(matrices.reshape(*matrices.shape[:-2], -1), flat, axis=-1)[..., 0]


def contract(axes: tuple[int, ...], *factors: Array) -> Array:
    shape = np.broadcast(*factors).shape
    if len(factors) == 1 or math.prod(shape) < _WORTH_BLAS:
        return np.asarray(np.add.reduce(reduce(operator.mul, factors), axes, keepdims=True))
    operands = [
        x
        for f in factors
        for x in (1.0 * f.squeeze(), np.flatnonzero(np.array(f.shape) > 1).tolist())
    ]
    kept = [axis for axis, length in enumerate(shape) if length > 1 and axis not in axes]
    summed = np.einsum(*operands, kept, optimize=True)
    return np.reshape(summed, [length if axis in kept else 1 for axis, length in enumerate(shape)])


def group_numbers(targets: dict[int, int], *arrays: Array) -> Array:
    """Each row's group, as one number. A row that belongs to none gets the one past the last."""
    groups, lengths = np.broadcast_arrays(*arrays)[: len(targets)], list(targets.values())
    inside = [(x >= 0) & (x < n) & (x % 1 == 0) for x, n in zip(groups, lengths, strict=True)]
    return np.where(reduce(operator.and_, inside), flat_index(groups, lengths), math.prod(lengths))


def scatter(axes: tuple[int, ...], targets: dict[int, int], spots: Array, *factors: Array) -> Array:
    weights, bins = reduce(operator.mul, factors), math.prod(targets.values()) + 1
    kept = [1 if axis in axes else n for axis, n in enumerate(np.broadcast(spots, weights).shape)]
    flat, weights = np.broadcast_arrays(
        spots + bins * np.arange(math.prod(kept)).reshape(kept), weights
    )
    sums = np.bincount(flat.ravel(), weights.ravel(), bins * math.prod(kept)).reshape(-1, bins)
    result = sums[:, :-1].reshape(*kept, *targets.values())
    for extra, axis in enumerate(targets, start=len(kept)):
        result = result.swapaxes(axis, extra)
    return result.reshape(result.shape[: len(kept)])


def running_total(
    axis: int, relation: str, times: Array, order: Array, cut: Array, weights: Array
) -> Array:
    """The sum of the weights whose time stands in a relation, such as "<", to the cut."""
    before = np.searchsorted(
        times.ravel()[order], cut, "left" if relation in ("<", ">=") else "right"
    )
    weights = np.broadcast_arrays(weights, times)[0].take(order, axis)
    if relation in (">", ">="):
        weights, before = np.flip(weights, axis), len(order) - before
    return np.take_along_axis(
        np.cumulative_sum(weights, axis=axis, include_initial=True), before, axis
    )
