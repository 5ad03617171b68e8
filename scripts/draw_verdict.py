"""Redraw docs/verdict.png, the README's picture, from two real verdicts."""

from pathlib import Path

import numpy as np
import pymc as pm
from scipy import stats

import bayeszoo as bz
from bayeszoo.core.exhibits.plotting import BLUE, GREY, RED, style, subplots

COUNTS = np.array([3, 5, 2, 4, 6, 3, 1, 4])


def main() -> None:
    with pm.Model() as program:
        pm.Poisson("y", pm.Gamma("rate", alpha=2, beta=1), observed=COUNTS)
    shape, grid = 2 + COUNTS.sum(), np.linspace(1, 6.5, 200)
    with style():
        figure, panels = subplots(1, 2, height=2.3, sharey=True)
        # The second derivation forgets the prior's rate.
        for rate, axes in zip((len(COUNTS) + 1, len(COUNTS)), panels, strict=True):
            claim = stats.gamma(shape, scale=1 / rate)
            verdict = bz.verify(program, {"rate": claim}, random_seed=0)
            colour = BLUE if verdict.status == "pass" else RED
            draws = np.ravel(verdict.draws["posterior"]["rate"])
            axes.hist(draws, grid[::5], density=True, color=GREY, alpha=0.45, label="PyMC's draws")
            axes.plot(grid, claim.pdf(grid), color=colour, linewidth=2, label="the claim")
            title = f"{verdict.status.upper()}: Gamma(shape {shape}, rate {rate})"
            axes.set_title(title, color=colour, weight="bold", loc="left")
            axes.set(xlabel="rate", yticks=[], xlim=grid[[0, -1]])
            axes.spines["left"].set_visible(False)
            axes.legend(fontsize="small", handlelength=1.2)
        figure.savefig(Path(__file__).parents[1] / "docs" / "verdict.png", dpi=150)


if __name__ == "__main__":
    main()
