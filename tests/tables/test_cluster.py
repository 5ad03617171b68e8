"""A real cluster of worker processes on loopback."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.core.tables.files import text

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

MODEL = bz.GammaPoisson("hits", exposure="hours", by="site")
FLAGS = ["--target", "hits", "--exposure", "hours", "--by", "site", "--json"]


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    sites = [*rng.choice(["north", "south\nside"], 2_990), *["late"] * 10]
    return pd.DataFrame({"site": sites, "hits": rng.poisson(3, 3_000), "hours": rng.random(3_000)})


def test_a_dask_frame_gives_the_posterior_of_the_whole(client, frame):
    for model in (MODEL, bz.LinearRegression("hits ~ poly(hours, 2) + site")):
        spread = model.fit(dd.from_pandas(frame, npartitions=7))
        pd.testing.assert_frame_equal(spread.summary(), model.fit(frame).summary(), rtol=1e-9)


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_workers_read_pieces_of_a_file(client, frame, tmp_path, monkeypatch, name):
    monkeypatch.setattr(text, "PIECE_BYTES", 9_000)
    frame.to_csv(tmp_path / "data.csv", index=False)
    frame.to_parquet(tmp_path / "data.parquet", row_group_size=400)
    arguments = ["fit", "gamma-poisson", str(tmp_path / name), *FLAGS]
    result = CliRunner().invoke(main, [*arguments, "--scheduler", client.scheduler.address])
    document = json.loads(result.stdout)
    assert document["rows"] == 3_000
    assert document["log_evidence"] == pytest.approx(MODEL.fit(frame).log_evidence, rel=1e-12)


def test_an_error_on_a_worker_names_its_row(client, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 2_000)
    path = tmp_path / "data.csv"
    path.write_text("Title\nsite,hits,hours\n" + "a,1,1\n" * 1_500 + "a,oops,1\n" + "a,1,1\n" * 900)
    arguments = ["fit", "gamma-poisson", str(path), *FLAGS, "--scheduler", client.scheduler.address]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert "row 1,503 of" in result.stderr


def test_a_worker_that_dies_loses_nothing_and_repeats_nothing(client, frame, tmp_path):
    died = tmp_path / "died"

    def die_once(partition):
        if 1_500 in partition.index and not died.exists():
            died.touch()
            os._exit(1)
        return partition

    whole = dd.from_pandas(frame, npartitions=8)
    posterior = MODEL.fit(whole.map_partitions(die_once, meta=whole._meta))
    assert died.exists()
    assert posterior.rows == 3_000
    pd.testing.assert_frame_equal(posterior.summary(), MODEL.fit(frame).summary(), rtol=1e-12)
