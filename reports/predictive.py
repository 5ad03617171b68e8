"""The data beside data that the fitted model simulates."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from arviz_stats.base import array_stats

from ..core.exhibits.plotting import BLACK, BLUE
from ..inference.programs.pymc.interpreter import PLAIN_PYTHON, without_c_compiler
from .fitted_rows import FittedRows
from .panels import Health, Panel, sketch_panel
from .sketches import Sketch

_REPLICATES, _DRAWN_REPLICATES, _MOST_PANELS = 100, 20, 6
_FEWEST_FOR_A_DENSITY, _MOST_COUNTED_VALUES = 15, 15
_SURPRISING = 0.05


@dataclass(frozen=True, eq=False)
class _Column:
    """Observed values, and a row of `replicated` for each simulated data set."""

    label: str
    observed: np.ndarray
    replicated: np.ndarray
    names: Mapping[float, object]

    def name_of(self, value: float) -> str:
        if all(code == name for code, name in self.names.items()):
            return f"{value:g}"
        return str(self.names.get(value, "(unseen)"))


@without_c_compiler()
def posterior_predictive(rows: FittedRows) -> Panel | None:
    if not rows.program.observed_RVs:
        return None
    try:
        simulated = pm.sample_posterior_predictive(
            rows.thinned(_REPLICATES),
            model=rows.program,
            random_seed=0,
            progressbar=False,
            compile_kwargs={"mode": PLAIN_PYTHON},
        )
    except NotImplementedError:
        return None  # The likelihood is a density alone, from which nothing can be drawn.
    columns = list(islice(_columns(simulated, rows), _MOST_PANELS + 1))
    shown = columns[:_MOST_PANELS]
    caption = (
        "The data (a bold line, or dots) against data sets simulated from the posterior, in blue: "
        "curves for measurements, and 50% and 95% intervals for counts and single rows. Where the "
        "data leave the blue, the model misses something, however right its algebra is."
    )
    if len(columns) > len(shown):
        caption += f" These are the first {len(shown)} observed quantities."
    sketches = list(map(_sketch, shown))
    return sketch_panel("Posterior predictive", caption + rows.note, sketches, _health(shown))


def _columns(simulated: xr.DataTree, rows: FittedRows) -> Iterator[_Column]:
    """A column for each entry along the axes after the first, which holds the rows."""
    for name, variable in simulated["observed_data"].data_vars.items():
        observed = np.atleast_1d(variable.to_numpy()).astype(float)
        observed = observed.reshape(len(observed), math.prod(observed.shape[1:]))
        replicated = simulated["posterior_predictive"][str(name)].to_numpy().astype(float)
        replicated = replicated.reshape(-1, *observed.shape)
        entries = product(*(map(str, variable[dim].to_numpy()) for dim in variable.dims[1:]))
        for at, entry in enumerate(entries if len(observed) else ()):
            label = f"{name}[{', '.join(entry)}]" if entry else str(name)
            twin = _twin(observed[:, at], rows.frame)
            if twin is None:
                yield _Column(label, observed[:, at], replicated[:, :, at], {})
            else:
                # A program holds a placeholder for a missing cell, which is no observation.
                present = twin.notna().to_numpy()
                names = dict(zip(observed[present, at], twin[present], strict=True))
                yield _Column(
                    str(twin.name), observed[present, at], replicated[:, present, at], names
                )


def _sketch(column: _Column) -> Sketch:
    observed, replicated = column.observed, column.replicated
    values = np.union1d(observed, replicated)
    if len(values) <= min(_MOST_COUNTED_VALUES, len(observed)):
        counts = [(each[..., np.newaxis] == values).sum(axis=-2) for each in (observed, replicated)]
        names = [column.name_of(each) for each in values]
        return _intervals(Sketch(f"rows by {column.label}", names, True), *counts)
    if len(observed) < _FEWEST_FOR_A_DENSITY:
        names = [str(row + 1) for row in range(len(observed))]
        sketch = Sketch(f"{column.label} by row", names, True, starts_at_zero=False)
        return _intervals(sketch, observed, replicated)
    sketch, curve = Sketch(column.label), _density if np.ptp(observed) else _cumulative
    for each in replicated[:: math.ceil(len(replicated) / _DRAWN_REPLICATES)]:
        sketch.line(*curve(each), BLUE, 0.8, 0.35)
    sketch.line(*curve(observed), BLACK, 2)
    return sketch


def _density(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, density = array_stats.kde(values, bw="silverman", grid_len=100)[:2]
    return x, density


def _cumulative(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = np.linspace(0, 1, 50)
    return np.quantile(values, shares), shares


def _intervals(sketch: Sketch, observed: np.ndarray, replicated: np.ndarray) -> Sketch:
    places = np.arange(len(observed))
    for ends, opacity in (((0.025, 0.975), 0.3), ((0.25, 0.75), 0.6)):
        low, high = np.quantile(replicated, ends, axis=0)
        sketch.bars(places, low, high, min(0.6, 0.1 * len(places)), BLUE, opacity)
    sketch.dots(places, observed, BLACK)
    return sketch


def _twin(observed: np.ndarray, frame: pd.DataFrame) -> pd.Series | None:
    """The column of the table that these values copy or encode, if that is beyond doubt."""
    copies, encoded = [], []
    for _, column in frame.items():
        present = column.notna().to_numpy()
        if len(column) != len(observed) or not present.any():
            continue
        ours, theirs = observed[present], column[present]
        if np.array_equal(theirs, ours):
            copies.append(column)
        elif np.array_equal(theirs.factorize()[0], pd.factorize(ours)[0]):
            encoded.append(column)
    twins = copies or (encoded if np.array_equal(observed, observed.round()) else [])
    return twins[0] if len(twins) == 1 else None


def _health(columns: Sequence[_Column]) -> Health:
    chances = [_chance_of_such_a_gap(each) for each in columns]
    worst = int(np.argmin(chances))
    where = f" This is for {columns[worst].label}, which fits least well." * (len(columns) > 1)
    reason = (
        f"{chances[worst]:.0%} of the simulated data sets are at least as unusual as the real one."
    )
    return Health(chances[worst] >= _SURPRISING, reason + where)


def _chance_of_such_a_gap(column: _Column) -> float:
    """How often a simulated distribution function strays from their mean as far as the data's."""
    grid = np.unique(np.quantile(column.replicated, np.linspace(0, 1, 201), method="nearest"))
    data_sets = np.sort(np.vstack([column.observed, column.replicated]))
    curves = np.array([np.searchsorted(each, grid, side="right") for each in data_sets])
    gaps = np.abs(curves - curves.mean(axis=0)).max(axis=1)
    return float(np.mean(gaps[1:] >= gaps[0]))
