import os
import signal
import threading

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import stats
from sklearn.datasets import load_wine

import bayeszoo as bz
from bayeszoo.inference.calls.sample import LARGE_ROWS, write_draws
from bayeszoo.inference.programs.pymc.unconstrained import Unconstrained
from bayeszoo.inference.programs.tape import Tape


def assert_follows(draws, exact):
    """Converged, with the right mean and spread of normal scores, to five standard errors."""
    scores = stats.norm.ppf(exact.cdf(np.asarray(draws)))
    assert az.rhat(scores) < 1.02
    assert abs(scores.mean()) < 5 / np.sqrt(az.ess(scores, method="mean"))
    assert abs(np.mean(scores**2) - 1) < 5 * np.sqrt(2 / az.ess(scores**2, method="mean"))
    assert az.ess(scores) > 600


@pytest.fixture(scope="module")
def shares():
    with pm.Model(coords={"page": ["A", "B"]}) as program:
        theta = pm.Beta("theta", 1, 1, dims="page")
        pm.Deterministic("gap", theta[1] - theta[0])
        pm.Binomial("y", 20, theta, observed=[3, 20], dims="page")
    return program


def test_draws_follow_the_posterior_and_carry_only_the_users_names(shares, capfd):
    draws = bz.sample(shares, random_seed=0)
    assert capfd.readouterr() == ("", "")
    assert dict(draws.posterior.sizes) == {"chain": 4, "draw": 1000, "page": 2}
    assert set(draws.posterior.data_vars) == {"theta", "gap"}
    assert {"diverging", "energy"} <= set(draws.sample_stats.data_vars)
    assert draws.observed_data["y"].sel(page="B") == 20
    theta = draws.posterior["theta"]
    assert_follows(theta.sel(page="A"), stats.beta(4, 18))
    assert_follows(theta.sel(page="B"), stats.beta(21, 1))
    np.testing.assert_allclose(draws.posterior["gap"], theta.diff("page").squeeze())


def test_a_seed_repeats_and_chains_differ(shares):
    first, again, other = (
        bz.sample(shares, 20, tune=50, chains=2, random_seed=seed).posterior["gap"].values
        for seed in (1, 1, np.random.default_rng(2))
    )
    np.testing.assert_array_equal(first, again)
    assert not np.isin(first, other).any()
    assert not np.isin(first[0], first[1]).any()


def test_written_draws_open_in_arviz(shares, tmp_path):
    draws = bz.sample(shares, 20, tune=50, random_seed=0)
    write_draws(draws, tmp_path / "draws.nc")
    assert az.from_netcdf(tmp_path / "draws.nc").posterior.equals(draws.posterior)
    assert [path.name for path in tmp_path.iterdir()] == ["draws.nc"]


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e9), (0, 1e-9), (1e6, 1e-1)])
def test_any_units_and_collinear_columns_converge(offset, unit):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 1)) + 1e-3 * rng.normal(size=(30, 2))
    y = x.sum(axis=1) + rng.normal(size=30)
    with pm.Model() as program:
        w, log_sd = pm.Flat("w", shape=3), pm.Flat("log_sd")
        mean = w[0] + (offset + unit * x) @ w[1:]
        pm.Normal("y", mean, pt.exp(log_sd), observed=offset + unit * y)
    draws = bz.sample(program, random_seed=0)
    design = np.column_stack([np.ones(30), x])
    fit, (squares,), *_ = np.linalg.lstsq(design, y)
    error = np.sqrt(squares / 27 * np.linalg.inv(design.T @ design)[1, 1])
    assert_follows(draws.posterior["w"][..., 1], stats.t(27, fit[1], error))
    variance = np.exp(2 * draws.posterior["log_sd"]) / unit**2
    assert_follows(variance, stats.invgamma(13.5, scale=squares / 2))


def test_a_funnel_has_no_mode_and_is_sampled_all_the_same():
    with pm.Model() as program:
        sd = pm.HalfNormal("sd", 1)
        pm.Normal("y", pm.Normal("x", 0, sd, shape=8), 1, observed=np.tile([-3.0, 3.0], 4))
    draws = bz.sample(program, 500, random_seed=0).posterior["sd"].values
    grid = np.linspace(0, 8, 4001)
    weights = stats.norm.pdf(grid) * stats.norm(0, np.hypot(grid, 1)).pdf(3) ** 8
    assert draws.mean() == pytest.approx(np.average(grid, weights=weights), abs=5 * az.mcse(draws))


def test_a_mode_far_from_the_mass_does_not_set_the_coordinates():
    y = np.random.default_rng(0).normal(size=(3, 60))
    with pm.Model() as program:
        effects = pm.HalfCauchy("spread", 2) * pm.Normal("z", shape=60)
        pm.Normal("y", pm.Normal("mean") + effects, pm.HalfNormal("noise"), observed=y)
    draws = bz.sample(program, 50, tune=150, chains=1, random_seed=0)
    assert draws.sample_stats["n_steps"].median() < 64


def test_a_large_covariance_of_unscaled_features_takes_few_steps():
    wine = load_wine(as_frame=True).frame
    program = bz.GaussianClassifier("target").to_pymc(wine, collapsed=True)
    draws = bz.sample(program, 50, tune=100, chains=1, random_seed=0)
    assert draws.sample_stats["n_steps"].median() < 32


def test_a_model_of_many_terms_is_sampled():
    with pm.Model() as program:
        x = pm.Flat("x")
        for at in range(36):
            pm.Potential(f"term{at}", -((x - at) ** 2) / 2)
    assert_follows(bz.sample(program, random_seed=0).posterior["x"], stats.norm(17.5, 1 / 6))


def test_a_start_with_a_parameter_out_of_range_is_passed_over():
    with pm.Model() as program:
        pm.Normal("y", 0, pm.Normal("sd", 0, 5), observed=np.tile([-1.0, 1.0], 50))
    assert (bz.sample(program, 20, tune=50, random_seed=0).posterior["sd"] > 0).all()


def test_a_start_is_found_far_from_where_pymc_would_begin():
    with pm.Model() as program:
        pm.Uniform("y", 0, pm.Pareto("limit", 2, 1), observed=[120.0, 340.0])
    assert (bz.sample(program, 20, tune=50, random_seed=0).posterior["limit"] >= 340).all()


def test_chains_start_apart_so_that_two_modes_show():
    with pm.Model() as program:
        pm.Normal("y", pm.Normal("x") ** 2, 0.01, observed=1.0)
    draws = bz.sample(program, 50, tune=50, chains=24, random_seed=0)
    assert set(np.sign(draws.posterior["x"].mean("draw").values)) == {-1, 1}


def test_a_divergence_brings_smaller_steps(shares):
    draws = bz.sample(shares, 300, target_accept=0.05, random_seed=0)
    assert not draws.sample_stats["diverging"].any()
    assert draws.sample_stats["acceptance_rate"].mean() > 0.9


def standard_normal():
    with pm.Model() as program:
        pm.Normal("x")
    return program


def test_a_graph_with_no_tape_is_compiled():
    with pm.Model() as program:
        x = pm.Flat("x")
        pm.Potential("density", -0.5 * pt.sinh(pt.arcsinh(x)) ** 2)
        pm.Deterministic("angle", pt.arctan(x))
    draws = bz.sample(program, random_seed=0).posterior
    assert_follows(draws["x"], stats.norm())
    np.testing.assert_allclose(draws["angle"], np.arctan(draws["x"]))


def test_a_wrong_tape_is_noticed_and_its_draws_dropped(monkeypatch):
    monkeypatch.setattr(
        Unconstrained, "traced", lambda self: lambda x: (-((x[0] - 3) ** 2), 6 - 2 * x)
    )
    assert_follows(bz.sample(standard_normal(), random_seed=0).posterior["x"], stats.norm())


def test_a_wrong_tape_of_the_outputs_is_noticed(monkeypatch):
    monkeypatch.setattr(Tape, "at_each", lambda self, points: [points[:, 0] + 1])
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        assert Unconstrained(standard_normal()).outputs(np.full((1, 1, 1), 3.0))["x"] == 3


def test_a_density_with_no_gradient_is_sampled_without_one():
    @pytensor.wrap_py(itypes=[pt.dscalar], otypes=[pt.dscalar])
    def black_box(x):
        return np.asarray(-0.5 * (x - 2) ** 2)

    with pm.Model() as program:
        pm.Potential("density", black_box(pm.Flat("x")))
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        assert_follows(bz.sample(program, 500, random_seed=0).posterior["x"], stats.norm(2))


def finite(prior, chances):
    with pm.Model() as program:
        pm.Bernoulli("y", pt.as_tensor(chances)[pm.Categorical("h", prior)], observed=[1, 1, 1])
    return program


@pytest.mark.parametrize(
    ("prior", "chances"),
    [
        ([0.1, 0.2, 0.4, 0.2, 0.1], [0, 0.25, 0.5, 0.75, 1]),
        ([0.5, 0.5], [0.3, 0.3]),
        ([1 - 1e-9, 1e-9], [0.0, 0.5]),
    ],
)
def test_gibbs_draws_are_independent_and_start_in_a_possible_state(prior, chances):
    draws = bz.sample(finite(prior, chances), 500, tune=1, random_seed=0).posterior["h"].values
    exact = np.multiply(prior, np.power(chances, 3))
    exact /= exact.sum()
    shares = np.bincount(draws.ravel(), minlength=len(prior)) / draws.size
    assert (np.abs(shares - exact) <= 5 * np.sqrt(exact * (1 - exact) / draws.size)).all()
    assert np.mean(draws[:, 1:] == draws[:, :-1]) == pytest.approx(exact @ exact, abs=0.06)


def test_a_mixed_model_gets_gibbs_and_nuts():
    with pm.Model() as program:
        pm.Normal("y", pm.Normal("x", pm.Bernoulli("z", 0.5)), observed=2.0)
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        draws = bz.sample(program, 400, tune=100, chains=2, random_seed=0)
    z = draws.posterior["z"].values
    assert z.dtype.kind == "i"
    assert z.mean() == pytest.approx(1 / (1 + np.exp(-0.75)), abs=5 * az.mcse(z))
    assert "energy" in draws.sample_stats


def test_data_that_the_model_forbids_are_named():
    with pm.Model() as program:
        pm.Exponential("waits", pm.HalfNormal("rate"), observed=[1.0, -1.0])
    with pytest.raises(bz.InputError, match="'waits'"):
        bz.sample(program)
    with pytest.raises(bz.InputError, match="'y'"):
        bz.sample(finite([0.5, 0.5], [0.0, 0.0]))


@pytest.mark.parametrize(
    "options",
    [{"draws": 0}, {"tune": -1}, {"chains": 1.5}, {"target_accept": 1}, {"random_seed": -1}],
)
def test_bad_settings_are_named(shares, options):
    with pytest.raises(bz.InputError, match=next(iter(options))):
        bz.sample(shares, **options)


def test_only_a_pymc_model_with_unknowns_is_sampled():
    with pytest.raises(bz.InputError, match="to_pymc"):
        bz.sample(bz.BetaBinomial("y"))
    with pytest.raises(bz.InputError, match="no unobserved"):
        bz.sample(pm.Model())


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_raises_and_returns_no_partial_draws(monkeypatch):
    calls = iter(range(10**9))

    def density(x):
        if next(calls) == 5000:
            assert threading.current_thread() is not threading.main_thread()
            os.kill(os.getpid(), signal.SIGINT)
        return -0.5 * x[0] ** 2, -x

    monkeypatch.setattr(Unconstrained, "traced", lambda self: density)
    with pytest.raises(KeyboardInterrupt):
        bz.sample(standard_normal(), 1_000_000)


@pytest.fixture
def large():
    rows = pd.DataFrame({"y": np.arange(20 * LARGE_ROWS) % 4 == 0})
    return bz.BetaBinomial("y").to_pymc(rows)


def test_many_rows_are_sampled_collapsed_and_the_draws_stay_small(large):
    draws = bz.sample(large, random_seed=0)
    assert "100,000 rows were sampled in the collapsed form" in draws.attrs["note"]
    assert_follows(draws.posterior["theta"], stats.beta(25_001, 75_001))
    assert draws.nbytes < 500_000


@pytest.mark.parametrize("change", ["row", "prior", "term"])
def test_a_large_program_that_was_changed_is_sampled_as_it_stands(large, change):
    with large:
        if change == "row":
            pm.set_data({"successes": np.append(0, large["successes"].get_value()[1:])})
        elif change == "prior":
            pm.set_data({"a": 2.0})
        else:
            pm.Potential("far_tail", pt.switch(large["theta"] > 0.254, -10.0, 0.0))
    assert "note" not in bz.sample(large, 20, tune=50, random_seed=0).attrs


def test_chains_side_by_side_give_the_draws_of_chains_in_turn(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    with pm.Model() as program:
        pm.Normal("y", x @ pm.Normal("w", shape=3), observed=x.sum(axis=1) + rng.normal(size=400))
    assert len(Unconstrained(program).traced().copies_for_threads(4)) == 4
    draws = []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        draws.append(bz.sample(program, 100, tune=100, random_seed=0).posterior["w"].values)
    np.testing.assert_array_equal(*draws)
