"""Draws in every form that verify_draws takes, and what is said of unusable ones."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import bayeszoo as bz

RNG = np.random.default_rng(0)
MEANS = np.arange(4.0).reshape(2, 2)
CLAIM = {"s": stats.gamma(3), "m": stats.norm(MEANS)}
DRAWS = {"s": RNG.gamma(3, size=(4, 500)), "m": RNG.normal(MEANS, size=(4, 500, 2, 2))}
DATASET = xr.Dataset(
    {"s": (("chain", "draw"), DRAWS["s"]), "m": (("chain", "draw", "i", "j"), DRAWS["m"])}
)


def as_table(entry="m[{}, {}]", first=0):
    table = DATASET["s"].to_dataframe().reset_index()
    for j, i in np.ndindex(2, 2):
        table[entry.format(i + first, j + first)] = DRAWS["m"][..., i, j].ravel()
    return table


def assert_read_rightly(source):
    read = bz.verify_draws(source, CLAIM).draws["posterior"]
    for name, values in DRAWS.items():
        np.testing.assert_allclose(read[name], values, rtol=1e-12)


def test_arrays_datasets_and_trees_are_the_same_draws():
    assert_read_rightly({name: values.tolist() for name, values in DRAWS.items()})
    assert_read_rightly(DATASET.transpose("i", "draw", "chain", "j"))
    assert_read_rightly(xr.DataTree.from_dict({"posterior": DATASET}))
    assert_read_rightly(dict(DATASET.transpose("draw", "chain", ...).data_vars))


@pytest.mark.parametrize("name", ["draws.nc", "draws.NC", "draws"])
def test_netcdf(tmp_path, name):
    xr.DataTree.from_dict({"posterior": DATASET}).to_netcdf(tmp_path / name, engine="h5netcdf")
    assert_read_rightly(tmp_path / name)


@pytest.mark.parametrize(
    ("entry", "first"), [("m[{}, {}]", 0), ("m[{},{}]", 1), ("m.{}.{}", 1)], ids=str
)
def test_csv_in_any_row_order(tmp_path, entry, first):
    as_table(entry, first).sample(frac=1, random_state=0).to_csv(tmp_path / "draws.csv")
    assert_read_rightly(str(tmp_path / "draws.csv"))


def test_csv_as_r_writes_it(tmp_path):
    table = as_table(first=1).rename(columns={"chain": ".chain", "draw": ".draw"})
    table.assign(**{".iteration": table[".draw"]}).to_csv(tmp_path / "draws.csv", index=False)
    assert_read_rightly(tmp_path / "draws.csv")


def test_labelled_entries_are_matched_by_label():
    table = {"won": [10, 80], "of": [100, 100], "arm": ["A", "B"]}
    posterior = bz.BetaBinomial("won", trials="of", by="arm").fit(table)
    draws = posterior.sample(random_seed=0)["posterior"].to_dataset()
    (dim,) = draws["theta"].dims[2:]
    bz.verify_draws(draws.isel({dim: [1, 0]}), posterior, false_alarm_rate=1e-7).raise_for_status()
    columns = {f"theta[{arm}]": draws["theta"].sel({dim: arm})[0] for arm in "BA"}
    frame = pd.DataFrame({"chain": 0, "draw": range(4000), **columns})
    bz.verify_draws(frame, posterior, false_alarm_rate=1e-7).raise_for_status()


def spoiled(value):
    values = DRAWS["m"].copy()
    values[1, 7, 0, 1] = value
    return DRAWS | {"m": values}


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        (spoiled(np.nan), r"m\[0, 1\] is NaN in chain 1, draw 7"),
        (spoiled(np.inf), r"m\[0, 1\] is infinite"),
        ({"s": DRAWS["s"], "mm": DRAWS["m"]}, "names 'm'.*Did you mean 'mm'"),
        (DRAWS | {"m": DRAWS["m"][..., 0]}, r"m has shape \(2,\).*\(2, 2\)"),
        (DRAWS | {"s": DRAWS["s"][0]}, r"s have shape \(500,\).*single chain"),
        (DRAWS | {"s": DRAWS["s"][:2]}, "same numbers of chains"),
        (DRAWS | {"s": [[1, 2], [3]]}, "chains of s"),
        (DRAWS | {"s": DRAWS["s"].astype(str)}, "s must be real numbers"),
        ({name: values[:, :0] for name, values in DRAWS.items()}, "no draws of s"),
        (DRAWS["s"], "Give the draws a name"),
        ({}, "no variable"),
        (xr.DataTree.from_dict({"prior": DATASET}), "no posterior group"),
        (as_table().drop(columns="chain"), "needs the columns chain and draw"),
        (as_table().drop(columns="m[1, 0]"), r"no column m\[1, 0\]"),
        (as_table().iloc[:-1], "same length"),
        (as_table().assign(chain=0), "already has a draw"),
        (as_table().assign(s=lambda table: table["s"].mask(table.index == 3)), "s is NaN"),
        (as_table().assign(s="high"), "'s'"),
        ("absent.nc", "no such file"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_unusable_draws_are_refused_by_name(draws, words):
    with pytest.raises(bz.InputError, match=words):
        bz.verify_draws(draws, CLAIM)


def test_a_file_that_only_claims_to_be_netcdf(tmp_path):
    (tmp_path / "draws.nc").write_text("chain,draw,s\n")
    with pytest.raises(bz.InputError, match="not a netCDF file"):
        bz.verify_draws(tmp_path / "draws.nc", CLAIM)


def test_judging_draws_needs_no_pymc():
    code = """
import sys
sys.modules.update(pymc=None, pytensor=None, nutpie=None)
import bayeszoo as bz
posterior = bz.BetaBinomial("y").fit({"y": [0, 1, 1]})
draws = posterior.sample(random_seed=0)
bz.verify_draws(draws, posterior, false_alarm_rate=1e-7).raise_for_status()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lists_of_points_as_a_loop_keeps_them():
    chains = [[{x: DRAWS[x][c, d] for x in DRAWS} for d in range(500)] for c in range(4)]
    assert_read_rightly(chains)
    assert np.array_equal(bz.read_draws(chains[2])["posterior"]["m"], DRAWS["m"][[2]])
    with pytest.raises(bz.InputError, match="same names"):
        bz.read_draws([{"s": 1.0}, {"t": 1.0}])
    with pytest.raises(bz.InputError, match="same shape"):
        bz.read_draws([chains[0], chains[1][:-1]])
