"""Hyperparameters as a user states them: read, checked, and shown in brief."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack

from ...errors import InputError
from ...types import Array

_SHOWN = 6


class Stated(ABC):
    """A prior as a value: a frozen dataclass whose fields may be arrays."""

    @abstractmethod
    def strengthened(self, factor: float) -> Self:
        """The same guesses at the means and the precisions, worth `factor` times the rows."""

    def __eq__(self, other: object) -> bool:
        names = (each.name for each in fields(self) if each.compare)  # type: ignore[arg-type]
        return isinstance(other, type(self)) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in names
        )

    def __hash__(self) -> int:
        return hash(type(self))


def parse_stated(text: str, forms: str, *makers: Callable[..., Stated]) -> Any:
    """JSON whose innermost objects are some maker's arguments. `forms` tells a user which."""

    def made(given: dict[str, Any]) -> Any:
        if given and all(isinstance(each, Stated) for each in given.values()):
            return given
        for make in makers:
            with suppress(TypeError):
                return make(**given)
        raise InputError(forms)

    try:
        return json.loads(text, object_hook=made)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(forms) from error


def finite_numbers(name: str, value: Any, most_axes: int) -> Any:
    """A float, or a read-only copy as a float array of at most so many axes."""
    kinds = ("a number", "a number or a vector", "a number, a vector or a matrix")[most_axes]
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be {kinds}, not {value!r:.80}.") from error
    if array.ndim > most_axes or not array.size:
        raise InputError(f"{name} must be {kinds}, but it has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, not {value!r:.80}.")
    array.flags.writeable = False
    return array if array.ndim else float(array)


def cholesky_root(name: str, matrix: Array) -> Array:
    """The upper-triangular R whose RᵀR is a symmetric, positive definite matrix."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} must be a square matrix, but its shape is {matrix.shape}.")
    sd = np.sqrt(np.abs(np.diag(matrix)))
    symmetric = (np.abs(matrix - matrix.T) <= 1e-8 * np.outer(sd, sd)).all()
    # PyTensor calls this routine too, so even a nearly singular matrix rounds alike in a program.
    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed or not symmetric:
        fault = "positive definite" if symmetric else "symmetric"
        raise InputError(f"{name} must be symmetric and positive definite; it is not {fault}.")
    return np.asarray(factor.T)


def brief(values: Any) -> str:
    values = np.asarray(values)
    if np.ptp(values) == 0:
        return f"{values.flat[0]:.4g}"
    shown = [brief(each) for each in values[:_SHOWN]]
    return f"[{', '.join(shown + ['...'] * (len(values) > _SHOWN))}]"
