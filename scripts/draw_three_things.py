"""Redraw docs/three-things.png, the README's picture, from real calls on two classic models."""

from pathlib import Path
from typing import Any

import numpy as np
import pymc as pm
from matplotlib.figure import Figure

import bayeszoo as bz
from bayeszoo.core.exhibits.plotting import BLUE, GREY, RED, style

# Gaver and O'Muircheartaigh (1987), and Rubin (1981).
FAILURES = np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22])
HOURS = np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])
EFFECTS, ERRORS = [28, 8, -3, 7, -1, 1, 18, 12], np.array([15, 10, 16, 11, 9, 11, 10, 18])


def pumps() -> pm.Model:
    with pm.Model() as program:
        theta = pm.Gamma("theta", 2, pm.Gamma("beta", 2, 1), shape=10)
        pm.Poisson("y", theta * pm.Data("t", HOURS), observed=FAILURES)
    return program


def gibbs(shape_of_beta: float, rng: np.random.Generator) -> dict[str, Any]:
    beta, kept = np.ones(4), []
    for _ in range(1100):
        theta = rng.gamma(2 + FAILURES, 1 / (beta[:, None] + HOURS))
        beta = rng.gamma(shape_of_beta, 1 / (1 + theta.sum(axis=1)))
        kept.append((theta, beta))
    thetas, betas = zip(*kept[100:], strict=True)
    return {"theta": np.stack(thetas, axis=1), "beta": np.stack(betas, axis=1)}


def judge(axes: Any) -> str:
    for shape, name in (2 + 20, "right"), (20, "one term lost"):
        draws = gibbs(shape, np.random.default_rng(0))
        verdict = bz.verify(pumps(), draws=draws, random_seed=0)
        look = {"color": BLUE if verdict else RED, "histtype": "step", "linewidth": 2}
        bins = np.linspace(0.5, 5.5, 30)
        axes.hist(draws["beta"].ravel(), bins, label=f"{verdict.status.upper()}: {name}", **look)
    axes.set(xlabel="β, from two Gibbs samplers", ylim=(0, 1.45 * axes.get_ylim()[1]))
    axes.legend(loc="upper right")
    return "Judge a sampler, with no claim"


def solve(axes: Any) -> str:
    with pm.Model() as schools:
        theta = pm.Normal("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), shape=8)
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
    truth = bz.solve(schools)
    rows = truth.summary().filter(like="theta", axis=0)
    axes.hlines(range(8), rows["lower"], rows["upper"], color=BLUE, linewidth=2)
    axes.plot(rows["mean"], range(8), "o", color=BLUE)
    axes.plot(EFFECTS, range(8), "x", color=GREY)
    axes.set(xlabel=f"eight schools, to {truth.error:.0e} sd (× observed)")
    return "Solve a hierarchical model"


def derive(axes: Any) -> str:
    formulas = str(bz.conditionals(pumps())).replace(" ~ ", " ~\n    ")
    axes.text(0, 0.9, formulas, va="top", linespacing=1.7)
    axes.text(0, 0, "each checked against\nthe model's own density", color="0.4", va="top")
    axes.axis("off")
    return "Print a verified derivation"


def main() -> None:
    with style():
        figure = Figure(figsize=(9.6, 2.6), layout="constrained")
        for axes, draw in zip(figure.subplots(1, 3), (judge, solve, derive), strict=True):
            axes.set_title(draw(axes), weight="bold", loc="left")
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
        figure.savefig(Path(__file__).parents[1] / "docs" / "three-things.png", dpi=150)


if __name__ == "__main__":
    main()
