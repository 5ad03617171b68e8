"""Samplers made of formulas, against quadrature, enumeration and the test of a kernel."""

from itertools import product

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats
from textbook_models import build

import bayeszoo as bz

Y, SD = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def assert_mean(values, expected):
    values = np.asarray(values, float)
    assert az.ess(values) > 150
    assert abs(values.mean() - expected) < 4.5 * az.mcse(values)


@pytest.mark.parametrize(("method", "chosen"), [("gibbs", "gibbs"), ("auto", "exact")])
def test_centred_eight_schools_reaches_the_neck(method, chosen):
    taus = stats.halfcauchy(scale=5).ppf((np.arange(2000) + 0.5) / 2000)
    weights = [stats.multivariate_normal(cov=np.diag(SD**2 + x**2) + 25).pdf(Y) for x in taus[:-2]]
    draws = bz.sample(build("eight_schools")[0], 500, tune=200, method=method, random_seed=0)
    assert draws.attrs["method"] == chosen
    assert method == "auto" or "tau (with theta integrated out)" in draws.attrs["note"]
    assert_mean(draws.posterior["tau"] < 0.5, np.average(taus[:-2] < 0.5, weights=weights))
    assert_mean(np.log(draws.posterior["tau"]), np.average(np.log(taus[:-2]), weights=weights))


@pytest.mark.parametrize("neighbours", ["chain", "all"])
def test_labels_that_depend_on_each_other(neighbours):
    def log_weight(z):
        pairs = z[1:] * z[:-1] if neighbours == "chain" else z[:, None] * z[None, :] / 4
        return 1.2 * pairs.sum() - (z * np.array([0.2, 1, 2, 0.7])).sum()

    with pm.Model() as model:
        pm.Potential("field", log_weight(pm.Bernoulli("z", 0.5, shape=4)))
    states = np.array(list(product([0, 1], repeat=4)))
    weights = np.exp([log_weight(z) for z in states])
    z = bz.sample(model, 600, tune=20, method="gibbs", random_seed=0).posterior["z"].to_numpy()
    for a, b in [(0, 0), (1, 2), (0, 3), (2, 3)]:
        assert_mean(z[..., a] * z[..., b], np.average(states[:, a] * states[:, b], weights=weights))


def test_correlated_weights_are_drawn_together_and_the_tree_is_the_usual_one():
    x = 1000 + np.arange(8.0)
    with pm.Model(coords={"row": list("abcdefgh")}) as model:
        mean = pm.Deterministic("mean", pm.Flat("a") + pm.Flat("b") * x, dims="row")
        pm.Normal("y", mean, 2, observed=Y, dims="row")
    draws = bz.sample(model, 300, tune=5, chains=3, method="gibbs", random_seed=0)
    posterior = draws.posterior
    assert_mean(posterior["b"], np.polyfit(x, Y, 1)[0])
    assert_mean((posterior["b"] - np.polyfit(x, Y, 1)[0]) ** 2, 4 / (8 * x.var()))
    assert np.allclose(posterior["mean"].sel(row="b"), posterior["a"] + 1001 * posterior["b"])
    assert set(draws.children) == {"posterior", "sample_stats", "observed_data"}
    again = bz.sample(model, 300, tune=5, chains=3, method="gibbs", random_seed=0)
    assert again.posterior["a"].equals(posterior["a"])


def test_slices_for_independent_entries_and_for_a_short_vector():
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=pm.Logistic("own", shape=9), observed=np.ones(9))
        pm.Bernoulli("both", logit_p=pm.Normal("w", shape=2).sum(), observed=1)
    draws = bz.sample(model, 300, tune=60, method="gibbs", random_seed=0)
    assert "slice steps for own, w" in draws.attrs["note"]
    assert_mean(draws.posterior["own"][..., 4], stats.genlogistic(2).mean())
    expected = stats.norm(0, 2**0.5).expect(lambda total: total * stats.logistic.cdf(total))
    assert_mean(draws.posterior["w"][..., 0], expected)


def test_a_sweep_passes_the_test_of_a_kernel():
    with pm.Model() as model:
        theta = pm.Gamma("theta", pm.Gamma("alpha", 6, 2), pm.Gamma("beta", 5, 2), shape=3)
        pm.Poisson("y", 2 * theta, observed=[1, 5, 2])
    verdict = bz.verify_kernel(model, bz.conditionals(model).step, random_seed=0)
    assert verdict.status == "pass", verdict


def test_exact_draws_of_a_conjugate_model():
    draws = bz.sample(build("coin", other_way=True)[0], 500, method="exact", random_seed=0)
    heads = int(draws.observed_data["y"].item())
    assert draws.posterior["theta"].shape == (4, 500)
    assert (
        stats.kstest(
            draws.posterior["theta"].to_numpy().ravel(), stats.beta(1 + heads, 21 - heads).cdf
        ).pvalue
        > 1e-5
    )


def test_auto_takes_gibbs_where_there_are_no_exact_draws():
    model = build("latent_dirichlet_allocation")[0]
    with pytest.raises(bz.OutOfReach, match='method="auto"'):
        bz.sample(model, method="exact")
    assert bz.sample(model, 20, tune=5, method="auto").attrs["method"] == "gibbs"
    with pytest.raises(bz.InputError, match="Did you mean 'gibbs'"):
        bz.sample(model, method="gibs")
