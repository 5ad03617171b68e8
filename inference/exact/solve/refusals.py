"""Why a model is out of reach, and what would bring it within."""

import math

import numpy as np

from ....core.errors import InputError, listing
from ....core.laws.quadrature import MOST_COORDINATES, Unresolved
from ....core.variables import describe_point
from .certificate import Disagreement
from .collapsed import Collapsed
from .graph import Graph
from .structure import Structure


class OutOfReach(InputError):  # noqa: N818
    """`solve` cannot answer. `variable` blocks it; `cause` is one word for why."""

    def __init__(self, message: str, variable: str | None = None, cause: str = "structure") -> None:
        super().__init__(message)
        self.variable, self.cause = variable, cause


_OBSTACLES = {
    "prior": (
        "Its prior is not normal or flat; with one that is, it may be integrated in closed form."
    ),
    "nonlinear": (
        "The density of {term} is not normal with a mean that is linear in it and in the other "
        "normal unknowns together. A normal likelihood (on a transformed scale, say) with a linear "
        "mean would bring it within reach."
    ),
    "shared": (
        "It shares the density of {term} with a block that is already integrated out, and only one "
        "of the two can be. Fixing it, or tying its entries together, would help."
    ),
    "unpaired": (
        "Its entries are not conjugate to {term}, or not independent given the rest. A gamma rate "
        "for Poisson counts, beta or Dirichlet shares for categories, or one label a row would be."
    ),
    "": (
        "Its prior or its constraint is none that has a closed form. A normal or flat prior on a "
        "linear weight, a gamma on a Poisson rate, or a beta or Dirichlet on shares would be."
    ),
}


def too_many(
    graph: Graph, structure: Structure, sizes: dict[str, int], is_discrete: bool = False
) -> OutOfReach:
    name = max(sizes, key=lambda each: sizes[each])
    if is_discrete:
        problem = f"the discrete unknowns that remain, {listing(sizes)}, have too many joint states"
    else:
        listed = ", ".join(f"{each} ({size:,})" for each, size in sizes.items())
        problem = (
            f"{sum(sizes.values()):,} continuous unknowns remain once the conjugate blocks are "
            f"integrated out, and quadrature takes at most {MOST_COORDINATES}. They are {listed}"
        )
    kind, term = structure.obstacles.get(name, ("", ""))
    advice = _OBSTACLES[kind].format(term=term)
    if sizes[name] == 1 and not is_discrete:
        advice = f"Fixing it would help: {sum(sizes.values()) - MOST_COORDINATES} must go."
    return OutOfReach(
        f"{name} is out of reach: {problem}. About {name}: {advice} Otherwise, sample the model.",
        name,
    )


def unbounded(name: str, why: Exception) -> OutOfReach:
    return OutOfReach(
        f"Out of reach: {why}. Give it a finite range, with pm.DiscreteUniform or pm.Truncated.",
        name,
    )


def untraceable(graph_names: list[str], operation: object, why: object) -> OutOfReach:
    name = graph_names[0] if graph_names else None
    return OutOfReach(
        f"{name or 'The model'} is out of reach: solve could not follow the operation "
        f"{operation}, as {why}.",
        name,
        "operation",
    )


def undetermined(name: str, label: str) -> OutOfReach:
    return OutOfReach(
        f"The posterior is improper: neither the data nor the prior determine {label}, since other "
        f"unknowns can make up for any change in it. Give {name} a proper prior, or drop a column "
        "that the others add up to.",
        name,
        "improper",
    )


def costly(collapsed: Collapsed, needed: float, seconds: float) -> OutOfReach:
    name = max(collapsed.layout.variables, key=lambda each: each.size).name
    return OutOfReach(
        f"{name} is out of reach in {seconds:g} seconds: each point of the quadrature over "
        f"{', '.join(collapsed.remainder.names)} costs about {collapsed.seconds:.1g} s, and over "
        f"{needed:,.0f} are needed. Allow more with "
        f"seconds={10 * math.ceil(needed * collapsed.seconds / 2)}, or fix a hyperparameter.",
        name,
        "costly",
    )


def uncertified(collapsed: Collapsed, found: Disagreement) -> OutOfReach:
    name = [*collapsed.blocks, *collapsed.remainder.names][0]
    if found.point is None:
        problem = (
            "rounding error is too large to confirm its structure. If the model fits the data "
            "exactly, the posterior of the noise is improper; otherwise centre and rescale the data"
        )
    else:
        problem = (
            "solve's reading of the model differs from PyMC's own log density, by "
            f"{found.gap:.3g} at {describe_point(found.point)}. The model may be sound; sample it "
            "instead"
        )
    return OutOfReach(f"{name} is out of reach: {problem}.", name, "uncertified")


def unresolved(
    collapsed: Collapsed, failure: Unresolved, tolerance: float, seconds: float
) -> OutOfReach:
    remainder = collapsed.remainder
    if failure.cause == "costly":
        return costly(collapsed, seconds / collapsed.seconds, seconds)
    name = label = [*remainder.names, *collapsed.blocks][0]
    value = np.nan
    if remainder.dimension:
        row = remainder.owners[failure.axis]
        (name, label), value = (
            remainder.labels[row],
            remainder.natural(failure.point[None])[0][row, 0],
        )
    short = f"{label} is out of reach: an error of {failure.error:.1g} sd is over {tolerance:g}"
    messages = {
        "nowhere": (
            f"No value of {name} was found at which the model's log density is finite. Check that "
            "the data are possible under the model and hold no NaN, or give an initval= that it "
            "allows."
        ),
        "improper": (
            f"The posterior is improper: its mass does not fall off as {label} goes to "
            f"{value:.3g} and beyond. Give {name} a proper prior, such as a half-normal for a "
            "scale."
        ),
        "tail": (
            f"{label} is out of reach: the posterior still has mass at {label} = {value:.3g}, "
            f"past which it cannot be computed. It is improper, or nearly so. Give {name} a prior "
            "with lighter tails."
        ),
        "edge": (
            f"{short}. Near {label} = {value:.3g} the density drops to zero, or is not a number, "
            "along an edge that is not a linear bound. State the constraint through the priors' "
            "supports."
        ),
        "modes": (
            f"{label} is out of reach: the posterior has too many peaks along it. Narrow its prior."
        ),
        "rounding": (
            f"{short}, from rounding alone. Centre and rescale the data, or accept a larger "
            "tolerance=."
        ),
        "rough": (
            f"{short}. The density has a kink, a jump or a thin curved ridge along {label}. Use a "
            "smooth or tighter prior, allow more seconds=, or accept a larger tolerance=."
        ),
    }
    return OutOfReach(messages[failure.cause], name, failure.cause)
