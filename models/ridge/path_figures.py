"""What changes with the penalty: the weights, the scores, and the parts of the error."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, BLUE, GREY, PALETTE, RED, literal, subplots
from .bias_variance import simulation_gap

if TYPE_CHECKING:
    from .penalty import PenaltyChoice

_NAMED_PATHS, _MOST_PATHS = 6, 60


def coefficient_paths(weights: pd.DataFrame, marks: Mapping[str, float]) -> Exhibit:
    """`weights` has a row a penalty, and `marks` names up to two penalties."""
    largest = weights.abs().max().nlargest(_MOST_PATHS).index
    figure, axes = subplots(height=3.6)
    for name in largest[_NAMED_PATHS:]:
        axes.plot(weights[name], color=GREY, linewidth=0.7)
    named = zip(largest[:_NAMED_PATHS], PALETTE, strict=False)
    lines = {literal(name): axes.plot(weights[name], color=colour)[0] for name, colour in named}
    lines |= _marked(axes, marks)
    axes.set(xscale="log", xlabel="penalty", ylabel="weight")
    figure.legend(lines.values(), lines.keys(), loc="outside right upper")
    caption = (
        "Each weight runs from least squares, on the left, to zero. One may grow or change sign "
        "on the way, as it takes over from a correlated column."
    )
    if weights.shape[1] > _NAMED_PATHS:
        caption += f" The {_NAMED_PATHS} largest of {weights.shape[1]:,} are named."
    return Exhibit("Coefficient paths", caption, figure)


def penalty_exhibits(choice: "PenaltyChoice") -> list[Exhibit]:
    marks = {"by evidence": choice.by_evidence, "by leave-one-out": choice.by_loo}
    figure, (left, right) = subplots(1, 2, sharex=True)
    left.plot(choice.scores["log_evidence"])
    right.plot(choice.scores["loo_mse"])
    left.set(xscale="log", xlabel="penalty", ylabel="log evidence")
    right.set(xlabel="penalty", ylabel="leave-one-out mean squared error")
    _marked(left, marks)
    lines = _marked(right, marks)
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=2)
    scores = (
        f"The evidence is highest at penalty {choice.by_evidence:.3g}, and the exact leave-one-out "
        f"error is least at {choice.by_loo:.3g}. Where a curve is flat, the choice matters little."
    )
    columns = (
        "The evidence has the noise variance integrated out under an improper prior, so it only "
        "compares penalties. Degrees of freedom count the weights that the fit uses in effect."
    )
    return [
        Exhibit("Evidence and leave-one-out", scores, figure),
        coefficient_paths(choice.weights.drop(columns="Intercept", errors="ignore"), marks),
        Exhibit("The two choices", columns, table=choice.summary()),
    ]


def bias_variance_exhibits(parts: pd.DataFrame) -> list[Exhibit]:
    figure, axes = subplots(height=3.6)
    axes.plot(parts["noise"], ":", color=GREY, label="noise")
    axes.plot(parts["bias_squared"], color=BLUE, label="bias²")
    axes.plot(parts["variance"], "--", color=RED, label="variance")
    axes.plot(parts["total"], color=BLACK, label="total")
    caption = (
        "A penalty trades variance for bias, and no method removes the noise. The total is least "
        f"at penalty {parts['total'].idxmin():.3g}. Lines are the closed form."
    )
    if "simulated_variance" in parts:
        for part, colour in (("bias_squared", BLUE), ("variance", RED)):
            simulated, errors = parts[f"simulated_{part}"], 2 * parts[f"{part}_se"]
            axes.errorbar(parts.index, simulated, errors, fmt=".", color=colour)
        caption += (
            " Points come from refitting scikit-learn's Ridge to simulated responses, with bars of "
            f"two Monte Carlo standard errors. {simulation_gap(parts)}"
        )
    axes.set(xscale="log", xlabel="penalty", ylabel="expected squared error")
    figure.legend(loc="outside right upper")
    figures = "Expected squared error for a new response at one of the rows, and its parts."
    return [
        Exhibit("Noise, bias² and variance", caption, figure),
        Exhibit("The figures", figures, table=parts),
    ]


def _marked(axes: Any, marks: Mapping[str, float]) -> dict[str, Any]:
    return {
        name: axes.axvline(penalty, color=BLACK, linewidth=1, linestyle=style)
        for (name, penalty), style in zip(marks.items(), ("--", ":"), strict=False)
    }
