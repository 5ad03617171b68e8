"""MAP equals ridge: four computations of the same weights, which share only the design matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
from pytensor.compile import Mode
from sklearn import linear_model

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import name_rows, subplots
from ...core.system.exclusive import quietly
from ...core.types import Array
from . import Ridge
from .path import by_penalty

TOLERANCE = 1e-7


def exhibits(model: Ridge, table: pd.DataFrame, penalties: Sequence[float]) -> list[Exhibit]:
    found = {
        name: disagreements(replace(model, penalize_intercept=penalised), table, penalties)
        for name, penalised in (("free", False), ("penalised", True))
    }
    gaps = pd.concat(found, names=["intercept"])
    worst = gaps.to_numpy().max()
    if not worst <= TOLERANCE:  # The page and its card say that they agree.
        raise ArithmeticError(f"The four ways to ridge's weights differ by {worst:.1e}.")
    caption = (
        f"They agree to {TOLERANCE:g}: the largest relative difference in any weight, between the "
        f"closed-form posterior mode and each of three other ways to it, is {worst:.1e}. The noise "
        f"sd is {model.noise_sd:g}, so a penalty mistaken for the prior precision would be "
        f"{model.noise_sd**2:,g} times off."
    )
    agreement = Exhibit("Four ways to the same weights", caption, table=gaps.reset_index())
    return [agreement, _side_by_side(model, table), _towards_least_squares(model, table)]


def disagreements(model: Ridge, table: pd.DataFrame, penalties: Sequence[float]) -> pd.DataFrame:
    """At each penalty, the largest relative difference of each other way from the closed form."""
    solutions = [four_ways(replace(model, penalty=penalty), table) for penalty in penalties]
    gaps = [(each.iloc[:, 1:].div(each.iloc[:, 0], axis=0) - 1).abs().max() for each in solutions]
    return by_penalty(gaps, np.array(penalties))


def four_ways(model: Ridge, table: pd.DataFrame) -> pd.DataFrame:
    posterior = model.fit(table)
    model = posterior.model
    matrix = model.design.matrix(model.complete_rows(model.open(table).whole()))
    X, y, free = matrix[:, :-1], matrix[:, -1], int(model.has_free_intercept)
    ways = {
        "closed-form mode": posterior.estimate("map")["w"],
        "(λI + XᵀX)w = Xᵀy": _by_normal_equations(X, y, model.penalty, free),
        "PyMC's optimiser": _by_optimiser(model.to_pymc(table)),
        "scikit-learn": _by_scikit_learn(X, y, model.penalty, free),
    }
    return pd.DataFrame(ways, index=model.design.labels)


def _by_normal_equations(X: Array, y: Array, penalty: float, free: int) -> Array:
    penalised = np.arange(X.shape[1]) >= free
    return np.linalg.solve(np.diag(penalty * penalised) + X.T @ X, X.T @ y)


def _by_optimiser(program: pm.Model) -> Array:
    # With no tolerance, Newton's method runs until rounding stops it, and then complains of that.
    # Without a compiler, the Hessian's inner loop stays in Python too.
    with quietly(), pytensor.config.change_flags(cxx=""):
        found = pm.find_MAP(
            "trust-exact",
            model=program,
            tol=0,
            jitter=False,
            progressbar=False,
            return_inferencedata=True,
            compile_kwargs={"mode": Mode("py", None)},  # Compiling would take far longer.
        )
    return np.ravel(found.posterior["w"])


def _by_scikit_learn(X: Array, y: Array, penalty: float, free: int) -> Array:
    ridge = linear_model.Ridge(penalty, fit_intercept=bool(free), solver="svd").fit(X[:, free:], y)
    return np.append([ridge.intercept_] * free, ridge.coef_)


def _side_by_side(model: Ridge, table: pd.DataFrame) -> Exhibit:
    ways, (figure, axes) = four_ways(model, table), subplots(height=3.4)
    slopes = ways.iloc[int(model.has_free_intercept) :]
    for (name, weights), marker, size in zip(slopes.items(), "so+x", (13, 9, 9, 6), strict=True):
        axes.plot(weights, range(len(slopes)), marker, ms=size, fillstyle="none", label=name)
    name_rows(axes, slopes.index)
    axes.set_xlabel("weight")
    figure.legend(loc="outside upper center", ncols=2)
    caption = f"The weights themselves, at penalty {model.penalty:g}: the four marks coincide."
    return Exhibit("Side by side", caption, figure, ways)


def _towards_least_squares(model: Ridge, table: pd.DataFrame) -> Exhibit:
    penalties, best = np.logspace(-8, 4, 13), model.fit(table).estimate("ml")["w"]
    modes = [replace(model, penalty=each).fit(table).estimate("map")["w"] for each in penalties]
    figure, axes = subplots(height=2.8)
    axes.loglog(penalties, np.linalg.norm(modes - best, axis=1) / np.linalg.norm(best), marker=".")
    axes.set(xlabel="penalty", ylabel="relative distance")
    caption = (
        "The distance from the posterior mode to the maximum-likelihood weights falls in "
        "proportion to the penalty: a flat prior leaves only the likelihood."
    )
    return Exhibit("No penalty is maximum likelihood", caption, figure)
