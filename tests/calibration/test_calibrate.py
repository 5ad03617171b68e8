import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import bayeszoo as bz

SD = 6**-0.5


def simulate(rng):
    mean = rng.normal()
    return {"mean": mean}, rng.normal(mean, 1, 5)


def log_likelihood(point, y):
    return -0.5 * np.sum((y - point["mean"]) ** 2)


def sampler(shift=0.0, width=1.0, correlation=0.0, shape=(200,)):
    def sample(y, rng):
        noise = rng.normal(size=shape)
        noise[..., 1:] *= np.sqrt(1 - correlation**2)
        chain = signal.lfilter([1], [1, -correlation], noise)
        return {"mean": y.sum() / 6 + SD * (shift + width * chain)}

    return sample


def run(sample, simulations=300, **options):
    options = {"log_likelihood": log_likelihood, "random_seed": 0} | options
    return bz.calibrate(simulate, sample, simulations, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"correlation": -0.5}, {"correlation": 0.95, "shape": (2000,)}, {"shape": (4, 50)}],
)
def test_a_right_sampler_passes_whatever_its_autocorrelation(options):
    verdict = run(sampler(**options))
    verdict.raise_for_status()
    assert list(verdict.ranks) == ["mean", "log likelihood"]
    assert len(verdict.ranks) == 300
    assert 0 < verdict.ranks.min().min() < verdict.ranks.max().max() < 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shift": 0.5}, "mean: the draws lie too high"),
        ({"shift": -0.5}, "mean: the draws lie too low"),
        ({"width": 0.6}, "too narrow"),
        ({"width": 0}, "too narrow"),
        ({"width": 1.6}, "too wide"),
    ],
)
def test_a_wrong_sampler_fails_and_the_verdict_says_how(options, words):
    verdict = run(sampler(**options))
    assert verdict.status == "fail"
    assert words in str(verdict)


def test_only_the_log_likelihood_exposes_a_sampler_that_ignores_the_data():
    def prior(y, rng):
        return {"mean": rng.normal(size=100)}

    blind = run(prior, 100, log_likelihood=None)
    assert blind.status == "pass"
    assert "ignores the data" in str(blind)
    assert "log likelihood: the draws fit the data worse" in str(run(prior, 100))


def test_chains_too_short_for_their_autocorrelation_are_not_accused_or_passed():
    verdict = run(sampler(correlation=0.98, shape=(100,)))
    assert verdict.status == "inconclusive"
    assert "longer chains" in str(verdict)


@pytest.mark.parametrize(("chance", "status"), [(0.8, "pass"), (0.3, "fail"), (1, "fail")])
def test_ties_of_a_discrete_parameter_are_broken_evenly(chance, status):
    def coin(rng):
        truth = rng.integers(2)
        return truth, truth ^ (rng.random() > 0.8)

    def sample(seen, rng):
        return seen ^ (rng.random(100) > chance)

    verdict = bz.calibrate(coin, sample, log_likelihood=lambda z, y: z == y, random_seed=0)
    assert verdict.status == status


def test_tiny_units_do_not_hide_autocorrelation():
    def sample(y, rng):
        return {"mean": 1e-20 * sampler(correlation=0.98, shape=(100,))(y, rng)["mean"]}

    def tiny(rng):
        truth, y = simulate(rng)
        return {"mean": 1e-20 * truth["mean"]}, y

    assert bz.calibrate(tiny, sample, 200, random_seed=0).status == "inconclusive"


def test_entries_of_an_array_are_ranked_one_by_one():
    verdict = bz.calibrate(
        simulate=lambda rng: ({"w": rng.normal(size=(2, 2))}, None),
        sampler=lambda _, rng: {"w": rng.normal([[0, 0], [1, 0]], size=(100, 2, 2)), "extra": 1},
        simulations=100,
        random_seed=0,
    )
    assert list(verdict.ranks) == ["w[0, 0]", "w[0, 1]", "w[1, 0]", "w[1, 1]"]
    assert verdict.checks[0].message.startswith("w[1, 0]: the draws lie too high")


def test_one_failed_simulation_is_reported_and_bars_a_pass():
    calls = iter(range(100))

    def fragile(y, rng):
        if next(calls) == 7:
            raise FloatingPointError("overflow")
        return sampler()(y, rng)

    verdict = run(fragile, 50)
    assert verdict.status == "inconclusive"
    assert "1 of 50" in str(verdict)
    assert "number 7), sampler raised FloatingPointError: overflow" in str(verdict)
    assert 7 not in verdict.ranks.index


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        ({"mu": np.zeros(100)}, "no draws of 'mean'"),
        ({"mean": np.zeros((2, 50, 3))}, "shape (2, 50, 3)"),
        ({"mean": np.zeros(0)}, "shape (0,)"),
        ({"mean": np.full(100, np.nan)}, "NaN"),
        (None, "shape ()"),
    ],
)
def test_unusable_draws_are_named_and_never_pass(draws, words):
    verdict = run(lambda y, rng: draws, 25)
    assert (verdict.status, verdict.ranks) == ("inconclusive", None)
    assert words in str(verdict)


def test_few_simulations_never_pass():
    assert run(sampler(), 3).status == "inconclusive"
    with pytest.raises(bz.InputError, match="simulations"):
        run(sampler(), 0)


@pytest.mark.parametrize(
    "options", [{"false_alarm_rate": 0}, {"executor": 4}, {"log_likelihood": 1}]
)
def test_bad_options_are_named(options):
    with pytest.raises(bz.InputError, match=next(iter(options))):
        run(sampler(), **options)


def test_false_alarms_keep_to_the_stated_rate():
    verdicts = [run(sampler(), 20, false_alarm_rate=0.2, random_seed=seed) for seed in range(50)]
    alarms = sum(verdict.status == "fail" for verdict in verdicts)
    assert 0 < alarms <= stats.binom(50, 0.2).isf(0.001)


MODEL = bz.BetaBinomial("wins", trials="games", by="team", a=2, b=3)
DESIGN = pd.DataFrame({"games": [5, 10, 20], "team": ["x", "y", "x"]})


def test_a_zoo_model_is_calibrated_with_nuts_from_a_design_alone():
    verdict = bz.calibrate(MODEL, DESIGN, simulations=25, random_seed=0)
    verdict.raise_for_status()
    assert list(verdict.ranks) == ["theta[x]", "theta[y]", "log likelihood"]


@pytest.mark.parametrize(("b", "status"), [(3, "pass"), (30, "fail")])
def test_a_zoo_model_tests_a_users_sampler(b, status):
    model = bz.BetaBinomial("wins", trials="games", by="team", a=2, b=b)

    def sample(data, rng):
        return model.fit(data[::-1]).sample(100, random_seed=rng)

    assert bz.calibrate(MODEL, DESIGN, 50, sampler=sample, random_seed=0).status == status


def test_a_prior_that_saw_the_data_is_refused():
    with pytest.raises(bz.InputError, match="fixed beforehand"):
        bz.calibrate(bz.Normal("y"), {"y": [1.0, 2.0, 4.0]})


def test_workers_do_not_change_the_ranks():
    alone = bz.calibrate(MODEL, DESIGN, 27, random_seed=3).ranks
    processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    for executor in (ThreadPoolExecutor(2), processes):
        with executor:
            spread = bz.calibrate(MODEL, DESIGN, 27, random_seed=3, executor=executor).ranks
        pd.testing.assert_frame_equal(alone, spread)


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_ranks(tmp_path):
    distributed = pytest.importorskip("distributed")

    def pair(rng):
        return rng.normal(), None

    fuse, parent = tmp_path / "fuse", os.getpid()
    fuse.touch()

    def sample(_, rng):
        if os.getpid() != parent:
            try:
                fuse.unlink()
            except FileNotFoundError:
                pass
            else:
                os._exit(1)
        return rng.normal(size=100)

    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, cluster.get_client() as client:
        spread = bz.calibrate(pair, sample, 60, random_seed=3, executor=client.get_executor())
    assert not fuse.exists()
    pd.testing.assert_frame_equal(spread.ranks, bz.calibrate(pair, sample, 60, random_seed=3).ranks)
