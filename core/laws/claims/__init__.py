"""What may be claimed about a posterior, and how it is matched to a program or to draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError, listing, suggestion
from ...variables import Variable, entry_of, names_like
from ..law import Law
from .distributions import Unclaimed
from .factorised import Factorised
from .factors import is_pair

__all__ = ["Marginals", "bind_claim", "claimed_names", "declared_variables"]

_PAIR_NAMES = (("w", "sigma2"), ("mu", "sigma2"), ("mu", "Sigma"))


@dataclass(frozen=True, eq=False)
class Marginals:
    """A claim about each named variable alone, and not about their dependence.

    `distributions` maps some or all of the variables, or entries such as "x[0]", to frozen SciPy
    distributions. Only a multivariate one says how its own entries depend on each other. Draws
    can check marginals; the identity cannot.
    """

    distributions: Mapping[Any, Any]

    def __post_init__(self) -> None:
        if not isinstance(self.distributions, Mapping):
            raise InputError("Marginals takes a dict from variable name to SciPy distribution.")


def bind_claim(claim: Any, variables: Mapping[str, Variable], owner: str) -> Law:
    """Check a claim against the variables of its `owner`: "the model" or "the draws"."""
    for name in claimed_names(claim, variables):
        if not isinstance(name, str):
            raise InputError(f"A claim's keys are names, as text, not {type(name).__name__}.")
        if name not in variables:
            raise InputError(
                f"The claim names {name!r}, which is not a variable of {owner}. "
                f"{suggestion(name, names_like(name, variables))}"
            )
    if not isinstance(claim, Law):
        entries, unclaimed = _gathered(_entries(claim, variables), variables)
        if (joint := not isinstance(claim, Marginals)) and unclaimed:
            raise InputError(
                f"The claim has no distribution for {listing(unclaimed)}. To claim only some "
                "entries, use bz.Marginals({...})."
            )
        return Factorised(entries, variables, joint, frozenset(unclaimed))
    for name, declared in claim.variables.items():
        if declared.shape != variables[name].shape:
            raise InputError(
                f"{name} has shape {variables[name].shape} in {owner}, "
                f"but shape {declared.shape} in the claim."
            )
    return claim.labelled_as(variables)


def claimed_names(claim: Any, available: Mapping[str, Variable]) -> list[str]:
    if isinstance(claim, Law):
        return list(claim.variables)
    keys, _ = _gathered(_entries(claim, available), available)
    return [name for key in keys for name in (key if isinstance(key, tuple) else [key])]


def declared_variables(claim: Any) -> Mapping[str, Variable]:
    """The axes and labels of a claim that has its own."""
    return claim.variables if isinstance(claim, Law) else {}


def _gathered(
    entries: Mapping[Any, Any], variables: Mapping[str, Variable]
) -> tuple[dict[Any, Any], list[str]]:
    """With keys such as "x[0]" put together under their variable, and the labels left out."""
    gathered: dict[Any, Any] = {}
    parts: dict[str, dict[int, Any]] = {}
    for key, claimed in entries.items():
        if key in variables or (found := entry_of(key, variables)) is None:
            gathered[key] = claimed
            continue
        name, at = found
        if name in entries or at in parts.setdefault(name, {}):
            raise InputError(f"The claim gives {key} two distributions.")
        if name not in gathered:
            gathered[name] = np.full(variables[name].shape, Unclaimed())
        gathered[name][np.unravel_index(at, variables[name].shape)] = parts[name][at] = claimed
    labels = ((name, *each) for name in parts for each in enumerate(variables[name].labels))
    return gathered, [label for name, at, label in labels if at not in parts[name]]


def _entries(claim: Any, available: Mapping[str, Any]) -> Mapping[Any, Any]:
    if is_pair(claim):
        for names in _PAIR_NAMES:
            if all(name in available for name in names):
                return {names: claim}
        raise InputError(
            f"Say which two of {listing(available)} the {type(claim).__name__} is for, the mean "
            'first, as in {("w", "sigma2"): distribution}.'
        )
    entries = claim.distributions if isinstance(claim, Marginals) else claim
    if not isinstance(entries, Mapping):
        raise InputError(
            "A claim is a fitted posterior, a dict from variable name to frozen SciPy "
            f"distribution, or bz.Marginals of such a dict; not {type(claim).__name__}."
        )
    if not entries:
        raise InputError("The claim is empty: it names no variable.")
    return entries
