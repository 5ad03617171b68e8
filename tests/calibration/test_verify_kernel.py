import numpy as np
import pymc as pm
import pytest
from scipy import stats

import bayeszoo as bz
from bayeszoo.inference.checks.kernel.betting import Bets

Y = np.array([0.3, 1.9, -0.4, 1.2, 0.8])


def normal(sd=2.0, shape=3.0, **more):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, sd, **more), pm.Gamma("tau", shape, shape)
        pm.Normal("y", mu, tau=tau, observed=Y)
    return model


def gibbs(sd=2.0, shape=3.0, halves=2, only=("mu", "tau")):
    def step(point, data, rng):
        y = data["y"]
        if "mu" in only:
            precision = sd**-2 + len(y) * point["tau"]
            point["mu"] = rng.normal(point["tau"] * y.sum() / precision, precision**-0.5)
        rate = shape + np.sum((y - point["mu"]) ** 2) / halves
        point["tau"] = rng.gamma(shape + len(y) / 2, 1 / rate)
        return {name: point[name] for name in only}

    return step


def run(step, model=None, **options):
    options = {"simulations": 300, "steps": 1, "random_seed": 0} | options
    return bz.verify_kernel(model or normal(), step, **options)


def test_a_right_scan_passes_and_leaves_the_model_as_it_was(tmp_path):
    model = normal(initval=1.0)
    generator = model["mu"].owner.inputs[0]
    state = generator.get_value().bit_generator.state
    verdict = run(gibbs(), model)
    verdict.raise_for_status()
    assert 0.2 < verdict.detectable_shift < 0.6
    assert [rv.name for rv in model.free_RVs + model.observed_RVs] == ["mu", "tau", "y"]
    assert np.array_equal(model.rvs_to_values[model["y"]].data, Y)
    assert generator.get_value().bit_generator.state == state
    assert run(gibbs(), model).checks[0].table.equals(verdict.checks[0].table)
    bz.report(verdict, tmp_path / "page.html")
    assert "given the other variables" in (tmp_path / "page.html").read_text()


def test_a_slip_is_named_with_its_direction():
    assert "tau ends too low" in str(verdict := run(gibbs(halves=1)))
    assert verdict.status == "fail"


@pytest.mark.parametrize(("halves", "status"), [(2, "pass"), (1, "fail")])
def test_a_prior_that_overflows_neither_accuses_nor_hides(halves, status):
    assert run(gibbs(1000, 0.01, halves), normal(1000, 0.01)).status == status


def test_a_step_of_one_variable_passes_and_the_others_are_named():
    verdict = run(gibbs(only=["tau"]))
    assert (verdict.status, verdict.checks[0].details["unchanged"]) == ("pass", ["mu"])


def test_a_rotation_that_is_not_reversible_passes():
    with pm.Model() as model:
        pm.Bernoulli("y", 0.5, observed=1)
        pm.Categorical("k", [1 / 3] * 3)
        pm.Normal("x")
    verdict = run(lambda point, data, rng: {"k": (point["k"] + 1) % 3}, model)
    assert verdict.status == "pass"


def raises_at_times(point, data, rng):
    return gibbs()(point, data, rng) if rng.random() > 0.02 else 1 / 0


@pytest.mark.parametrize(
    ("step", "status", "words"),
    [
        (lambda point, data, rng: point, "inconclusive", "never moves"),
        (lambda p, d, rng: {"mu": p["mu"] + 1e-6 * rng.normal()}, "inconclusive", "too little"),
        (lambda p, d, rng: gibbs()(p, {"y": Y}, rng), "fail", "must read its data"),
        (lambda p, d, rng: {"mu": rng.normal(0, 2)}, "fail", "mu ends too widely"),
        (lambda p, d, rng: {"tau": p["tau"] + rng.normal()}, "fail", "to tau = -"),
        (lambda p, d, rng: {"tau": np.nan}, "fail", "to tau = nan"),
        (raises_at_times, "inconclusive", "ZeroDivisionError"),
    ],
)
def test_a_step_that_is_no_sampler_never_passes(step, status, words):
    verdict = run(step)
    assert (verdict.status, words in str(verdict)) == (status, True), verdict


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda point, data, rng: None, "must return a dict"),
        (lambda point, data, rng: {"mu": 0, "tau2": 1}, "Did you mean 'tau'"),
        (lambda point, data, rng: {"mu": np.zeros(2)}, r"shape \(2,\)"),
        (lambda point, rng: point, "raised TypeError"),
        (None, "must be a function"),
    ],
)
def test_a_step_of_the_wrong_form_is_refused(step, words):
    with pytest.raises(bz.InputError, match=words):
        run(step)


@pytest.mark.parametrize("call", [bz.verify_kernel, bz.calibrate])
def test_a_program_that_cannot_simulate_is_refused_with_the_cause(call):
    with normal() as penalised:
        pm.Potential("penalty", -abs(penalised["mu"]))
    with pm.Model() as flat:
        pm.Normal("y", pm.Flat("level"), observed=Y)
    with pm.Model() as lagged:
        y = pm.Data("series", Y)
        pm.Normal("y", pm.Normal("rho") * y[:-1], observed=y[1:])
    cases = [(penalised, "Potential .'penalty'"), (flat, "level cannot be drawn")]
    cases += [(lagged, "also enter"), (bz.LogDensity(lambda p: -(p["x"] ** 2)), "only a density")]
    for program, words in cases:
        with pytest.raises(bz.InputError, match=words):
            call(program, gibbs())


def test_a_numpyro_model_simulates_too():
    numpyro = pytest.importorskip("numpyro")
    laws = numpyro.distributions

    def model(y, penalty=False):
        mu, tau = numpyro.sample("mu", laws.Normal(0, 2)), numpyro.sample("tau", laws.Gamma(3, 3))
        numpyro.sample("y", laws.Normal(mu, tau**-0.5), obs=y)
        if penalty:
            numpyro.factor("penalty", -(mu**2))

    program = bz.from_numpyro(model, Y)
    assert run(gibbs(), program).status == "pass"
    with pytest.raises(bz.InputError, match="penalty cannot be drawn"):
        run(gibbs(), bz.from_numpyro(model, Y, True))


def test_bets_on_skewed_numbers_keep_their_rate_however_often_one_looks():
    rng, bets, alarms = np.random.default_rng(0), Bets(4000), np.zeros(4000, bool)
    for _ in range(30):
        bets.add(np.where(rng.random((10, 4000)) < 0.1, 0.9, -0.1))
        alarms |= bets.log_p_values < np.log(0.05)
    assert 0 < alarms.sum() <= stats.binom(4000, 0.05).isf(0.001)
