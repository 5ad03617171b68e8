"""The bias and the variance of nearest neighbours, against k."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from ...core.errors import InputError, warn
from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import BLACK, GREY, subplots
from ...core.types import Array, Seed
from ..bias_and_variance import bias_variance
from ..dataset import Dataset
from ..knn import KNNRegressor
from . import Analysis

_KS = (1, 2, 3, 5, 8, 13, 20, 35, 60)
_FEWEST_ROWS, _MOST_ROWS = 10, 500


def analyse(
    data: Dataset, ks: Sequence[int] | None = None, simulations: int = 100, random_seed: Seed = 0
) -> Analysis:
    """Real data do not come with their truth, so a random forest fitted to them stands in."""
    if len(data.y) < _FEWEST_ROWS:
        raise InputError(f"This simulation needs {_FEWEST_ROWS} rows, not {len(data.y)}.")
    rng = np.random.default_rng(random_seed)
    rows = rng.permutation(len(data.y))[:_MOST_ROWS]
    if len(rows) < len(data.y):
        warn(f"The simulation uses {len(rows)} of the {len(data.y):,} rows, chosen at random.")
    X, y = data.X.to_numpy()[rows], data.y[rows]
    seed = rng.integers(2**32)
    forest = RandomForestRegressor(min_samples_leaf=5, oob_score=True, random_state=seed).fit(X, y)
    noise_sd = np.sqrt(np.mean((y - forest.oob_prediction_) ** 2))
    source = (
        "A random forest fitted to the table stands in for the unknown truth, and its out-of-bag "
        f"error, sd {noise_sd:.3g}, for the noise."
    )
    return analyse_known(X, forest.predict, noise_sd, source, ks, simulations, rng)


def analyse_known(
    X: Array,
    truth: Callable[[Array], Array],
    noise_sd: float,
    source: str,
    ks: Sequence[int] | None = None,
    simulations: int = 100,
    random_seed: Seed = 0,
) -> Analysis:
    vary = {"k": sorted(set(ks or [k for k in _KS if k <= len(X)]))}
    table = bias_variance(
        KNNRegressor(),
        X,
        truth,
        noise_sd,
        vary=vary,
        simulations=simulations,
        random_seed=random_seed,
    )
    best = table["total"].idxmin()
    conclusion = f"{source} Over {simulations:,} simulations, the error is least at k = {best}."
    caption = "The three parts and their total, with Monte Carlo standard errors."
    return Analysis(
        conclusion,
        {"rows": len(X), "k": best, "noise_sd": noise_sd, "simulations": simulations},
        table,
        lambda: [_parts(table, conclusion), Exhibit("The figures", caption, table=table)],
        {},
    )


def _parts(table: pd.DataFrame, conclusion: str) -> Exhibit:
    figure, axes = subplots(height=3.6)
    axes.plot(table["noise"], ":", color=GREY, label="noise")
    styles = {"bias_squared": {}, "variance": {"linestyle": "--"}, "total": {"color": BLACK}}
    for part, style in styles.items():
        label = part.replace("_squared", "²")
        errors = 2 * table[f"{part}_se"]
        axes.errorbar(table.index, table[part], errors, marker=".", label=label, **style)
    axes.set(xscale="log", xlabel="k", ylabel="expected squared error")
    axes.set_xticks(table.index[:: 1 + len(table) // 12])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend()
    caption = (
        "Averaging k rows divides the noise's variance by k, but reaches rows whose true mean is "
        f"different, which is bias. No method removes the noise itself. {conclusion} Bars are two "
        "Monte Carlo standard errors."
    )
    return Exhibit("Noise, bias² and variance", caption, figure)
