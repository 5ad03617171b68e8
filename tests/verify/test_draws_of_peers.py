"""Draws as other programs write them. written_by_peers/write.sh made the files."""

import shutil
import sys
from pathlib import Path

import arviz as az
import emcee
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner
from scipy import stats

import bayeszoo as bz
from bayeszoo.cli import main

HERE = Path(__file__).parent / "written_by_peers"
STAN = [HERE / "stan_1.csv", HERE / "stan_2.csv"]
CODA = [HERE / f"CODA{name}.txt" for name in ("index", "chain1", "chain2")]
MEANS = np.array([[0, 10, 20], [30, 40, 50]])
CLAIM = {"s": stats.gamma(3), "m": stats.norm(MEANS), "k": stats.rv_discrete(
    values=([1, 2, 3], [0.2, 0.3, 0.5]))()}  # fmt: skip
NOISE = np.random.default_rng(0).normal(size=(4, 300, 3))


def edited(path, folder, old, new):
    text = path.read_text()
    assert old in text
    (folder / path.name).write_text(text.replace(old, new))
    return folder / path.name


@pytest.mark.parametrize(
    ("source", "length"),
    [(STAN, 67), (str(HERE / "stan_[12].csv"), 67), (CODA, 40), (CODA[0], 40), (CODA[1:], 40)],
)
def test_stan_and_jags(source, length):
    draws = bz.read_draws(source)["posterior"]
    assert set(draws) == {"s", "m", "k"}
    assert draws["m"].shape == (2, length, 2, 3)
    np.testing.assert_allclose(draws["m"].mean(("chain", "draw")), MEANS, atol=0.5)
    assert bz.verify_draws(source, CLAIM).status == "inconclusive"
    assert bz.verify_draws(source, CLAIM | {"m": stats.norm(MEANS + 1)}).status == "fail"


def test_stans_warm_up_is_left_out_with_or_without_its_mark(tmp_path):
    for path in (STAN[0], edited(STAN[0], tmp_path, "# Adaptation terminated\n", "")):
        draws = bz.read_draws(path)
        assert draws["posterior/s"][0, [0, -1]].values.tolist() == [0.520597, 2.55512]
        assert draws["sample_stats/divergent__"].sum() == 0


def test_the_mean_that_heads_a_variational_fit_is_no_draw():
    draws = bz.read_draws(HERE / "stan_advi.csv")["posterior"]
    assert (draws["s"].shape, draws["s"][0, 0]) == ((1, 20), 2.6502065)


def test_stans_divergences_are_counted(tmp_path):
    path = edited(STAN[0], tmp_path, "3,7,0,9.23529", "3,7,1,9.23529")
    assert bz.verify_draws(path, CLAIM).checks[0].details["divergences"] == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("known_model", "other_model", "different runs: model is 'known_model' in one"),
        ("file =  (Default)\n# init", "file = b.json\n# init", "different runs: the data file"),
        (",s,", ",t,", "only one of them has 's', 't'"),
        ("\n# \n#  Elapsed", "\n-1.5,0.9\n#  Elapsed", "Line 154 .* not a whole draw"),
        (",3,7,0,", ",3,x,0,", "not as Stan writes"),
    ],
)
def test_stan_files_that_do_not_belong_together(tmp_path, old, new, words):
    with pytest.raises(bz.InputError, match=words):
        bz.read_draws([STAN[0], edited(STAN[1], tmp_path, old, new)])


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ([STAN[0], HERE / "stan_other_run.csv"], "different runs: num_samples.*Which run"),
        ([STAN[0], STAN[0]], "the same draws"),
        ([STAN[0], *CODA], "different runs"),
        (HERE, "different runs|holds no draws"),
        (HERE / "stan_mode.csv", "holds no draws.*optimize"),
        ([], "empty"),
    ],
)
def test_files_that_are_not_one_run(source, words):
    with pytest.raises(bz.InputError, match=words):
        bz.read_draws(source)


def test_coda_files_that_do_not_belong_together(tmp_path):
    with pytest.raises(bz.InputError, match="Name its index"):
        bz.read_draws(shutil.copy(CODA[1], tmp_path))
    with pytest.raises(bz.InputError, match=r"lists 280 lines.*different runs"):
        bz.read_draws([edited(CODA[0], tmp_path, "k 281 320\n", ""), CODA[1]])
    with pytest.raises(bz.InputError, match="different iterations"):
        bz.read_draws([edited(CODA[0], tmp_path, "s 1 40", "s 1 39"), CODA[1]])


def test_several_files_on_the_command_line(tmp_path):
    (tmp_path / "known.py").write_text(
        "import pymc as pm\nfrom scipy import stats\n"
        "def pair():\n"
        "    with pm.Model() as program:\n        pm.Gamma('s', 3, 1)\n"
        "    return program, {'s': stats.gamma(3)}\n"
    )
    script = f"{tmp_path / 'known.py'}:pair"
    for files, words in ((STAN, "2 × 67 draws"), (CODA, "2 × 40 draws")):
        arguments = ["verify", script, "--draws", *map(str, files), "--checks", "mcmc"]
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 3
        assert words in " ".join(result.output.split())


@pytest.mark.parametrize(
    "names",
    [
        ("chain__", "draw__"),
        ("chain__", "iter__"),
        ("Chain", "Iteration"),
        (".chain", ".iteration"),
    ],
)
def test_the_columns_that_number_the_draws(names):
    index = pd.MultiIndex.from_product([range(1, 5), range(1, 301)], names=names)
    table = pd.DataFrame(NOISE.reshape(-1, 3), index, ["x[1]", "x[2]", "x[3]"]).assign(lp__=-1.0)
    draws = bz.read_draws(table.reset_index().sample(frac=1, random_state=0))["posterior"]
    assert set(draws) == {"x"}
    np.testing.assert_array_equal(draws["x"], NOISE)


def test_stacked_indexed_and_listed_draws():
    tree = bz.read_draws({"x": NOISE[..., 0]})
    table = tree["posterior"].to_dataset().to_dataframe()
    for source in (az.extract(tree, keep_dataset=True), table, [{"x": x} for x in NOISE[..., 0]]):
        np.testing.assert_array_equal(bz.read_draws(source)["posterior/x"], NOISE[..., 0])
    mangled = table.rename(columns={"x": "m.1.1."})
    assert bz.read_draws(mangled)["posterior/m"].shape == (4, 300, 1, 1)
    with pytest.raises(bz.InputError, match="Pivot"):
        bz.read_draws(table.melt(ignore_index=False))


def test_a_plain_function_is_not_blamed_for_unreadable_draws():
    program = bz.LogDensity(lambda point: -(point["m"] ** 2).sum(axis=(0, 1)))
    table = pd.DataFrame(NOISE[0], columns=["m[1,1]", "m[1,2]", "m[2,1]"]).assign(chain=0)
    with pytest.raises(bz.InputError, match=r"no column m\[2, 2\]"):
        bz.verify(program, draws=table)


def test_a_table_for_each_chain_or_a_table_split_anywhere(tmp_path):
    for chain, values in enumerate(NOISE[..., 0]):
        pd.DataFrame({"x": values}).to_csv(tmp_path / f"chain{chain}.csv", index=False)
    table = xr.DataArray(NOISE[..., 0], dims=("chain", "draw")).to_dataframe("x")
    table[:100].to_csv(tmp_path / "part1.csv"), table[100:].to_csv(tmp_path / "part2.csv")
    for source in (tmp_path.glob("chain*"), tmp_path / "chain*", tmp_path / "part*"):
        read = bz.read_draws(source)["posterior/x"]
        np.testing.assert_allclose(np.sort(read, axis=0), np.sort(NOISE[..., 0], axis=0))
    with pytest.raises(bz.InputError, match="Are its rows one chain"):
        bz.read_draws(tmp_path / "chain0.csv")
    assert bz.read_draws(tmp_path / "chain0.csv", layout="chains")["posterior/x"].shape == (1, 300)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_netcdf_3_zarr_and_npz(tmp_path, monkeypatch):
    tree = bz.read_draws({"x": NOISE})
    tree["posterior"].to_dataset().to_netcdf(tmp_path / "classic", engine="scipy")
    tree.to_zarr(tmp_path / "store")
    np.savez(tmp_path / "arrays.npz", x=NOISE)
    for name in ("classic", "store", "arrays.npz"):
        np.testing.assert_array_equal(bz.read_draws(tmp_path / name)["posterior/x"], NOISE)
    monkeypatch.setitem(sys.modules, "zarr", None)
    with pytest.raises(bz.InputError, match=r'pip install "\.\[zarr\]"'):
        bz.read_draws(tmp_path / "store")


def test_netcdf_files_of_other_data_are_not_joined(tmp_path):
    for at, observed in enumerate([1.0, 1.0, 2.0]):
        tree = bz.read_draws({"x": NOISE[at : at + 1]})
        tree["observed_data"] = xr.Dataset({"y": observed})
        tree.to_netcdf(tmp_path / f"{at}.nc")
    np.testing.assert_array_equal(bz.read_draws(tmp_path / "[01].nc")["posterior/x"], NOISE[:2])
    with pytest.raises(bz.InputError, match="observed_data differ"):
        bz.read_draws(tmp_path / "*.nc")


@pytest.fixture(scope="module")
def ensemble():
    """It starts far away, in a tiny ball, and keeps its burn-in."""
    sampler = emcee.EnsembleSampler(
        32, 2, lambda x: -0.5 * ((x - [0, 5]) ** 2).sum(axis=1), vectorize=True
    )
    start = 20 + 1e-4 * np.random.default_rng(0).normal(size=(32, 2))
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(0).get_state()), 2000)
    return sampler


def test_an_emcee_sampler(ensemble):
    verdict = bz.verify_draws(ensemble, {"theta": stats.norm([0, 5])})
    assert verdict.status == "pass"
    assert "32 walkers" in verdict.checks[0].message
    assert verdict.checks[0].details["r_hat"] is None
    assert bz.verify_draws(ensemble, {"theta": stats.norm([0.3, 5])}).status == "fail"


def test_an_ensembles_names_and_layout_are_asked_for(ensemble):
    claim, chain = {"a": stats.norm(), "b": stats.norm(5)}, ensemble.get_chain()
    with pytest.raises(bz.InputError, match="Which are 'a', 'b'"):
        bz.verify_draws(ensemble, claim)
    with pytest.raises(bz.InputError, match="2,000 chains of 32 draws, or 2,000 steps"):
        bz.verify_draws({"a": chain[..., 0], "b": chain[..., 1]}, claim)
    for draws in (
        bz.read_draws(ensemble, names=["a", "b"]),
        bz.read_draws(chain, names={"b": 1, "a": 0}, layout="ensemble"),
        bz.read_draws({"a": chain[..., 0], "b": chain[..., 1]}, layout="ensemble"),
        az.from_emcee(ensemble, var_names=["a", "b"]),
    ):
        verdict = bz.verify_draws(draws, claim)
        np.testing.assert_array_equal(verdict.draws["posterior/b"], chain[..., 1].T)
        assert (verdict.status, "32 walkers" in verdict.checks[0].message) == ("pass", True)


def test_emcees_own_names_and_its_file(tmp_path):
    sampler = emcee.EnsembleSampler(
        8,
        3,
        lambda point: -(point["a"] ** 2) - point["w"] @ point["w"],
        parameter_names={"a": 0, "w": [1, 2]},
        backend=emcee.backends.HDFBackend(tmp_path / "run.h5"),
    )
    sampler.run_mcmc(NOISE[0, :8], 10)
    by_walker = sampler.get_chain().swapaxes(0, 1)
    np.testing.assert_array_equal(bz.read_draws(sampler)["posterior/w"], by_walker[..., 1:])
    np.testing.assert_array_equal(bz.read_draws(tmp_path / "run.h5")["posterior/x"], by_walker)


def test_a_numpyro_run():
    numpyro = pytest.importorskip("numpyro")
    from jax.random import key

    def model():
        with numpyro.plate("g", 2):
            numpyro.sample("x", numpyro.distributions.Normal(np.array([0.0, 5.0])))

    mcmc = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model), num_warmup=200, num_samples=3000, progress_bar=False
    )
    mcmc.run(key(0))
    verdict = bz.verify_draws(mcmc, {"x": stats.norm([0, 5])})
    assert verdict.status == "pass"
    assert verdict.draws["sample_stats/diverging"].shape == (1, 3000)
