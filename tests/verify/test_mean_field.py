import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

import bayeszoo as bz

PRECISION, MEAN = np.array([[2.0, 1.2], [1.2, 1.0]]), np.array([1.0, -2.0])
SDS = np.diag(PRECISION) ** -0.5
Y = np.array([-2.1, -1.4, 0.2, 1.7, 2.4, 1.1])


def correlated():
    with pm.Model() as model:
        pm.MvNormal("x", MEAN, np.linalg.inv(PRECISION))
    return model


def test_the_best_independent_normals_pass_with_their_known_divergence(tmp_path):
    verdict = bz.verify_mean_field(correlated(), {"x": stats.norm(MEAN, SDS)})
    verdict.raise_for_status()
    divergence = -np.log(1 - 1.2**2 / 2) / 2
    assert abs(verdict.elbo + divergence) < 5 * verdict.elbo_error < 0.02
    assert verdict.checks[0].details["kl_divergence"] == pytest.approx(divergence, abs=0.01)
    assert "53% of the posterior's" in str(verdict)
    bz.report(verdict, tmp_path / "page.html")
    assert "x[1]" in (tmp_path / "page.html").read_text()


def test_one_sd_off_by_a_hundredth_is_named_and_mended():
    verdict = bz.verify_mean_field(correlated(), {"x": stats.norm(MEAN, SDS * [1, 1.01])})
    assert (verdict.status, verdict.checks[0].details["off"]) == ("fail", ["x[1]"])
    assert "sd 1.01); the other factors imply Normal(mean -2, sd 1)" in str(verdict)


def test_the_posterior_as_one_factor_has_the_evidence_as_its_elbo():
    q = {"x": stats.multivariate_normal(MEAN, np.linalg.inv(PRECISION))}
    verdict = bz.verify_mean_field(correlated(), q)
    assert (verdict.status, verdict.elbo) == ("pass", pytest.approx(0, abs=1e-6))


@pytest.mark.parametrize(("spread", "status"), [(1, "pass"), (0, "fail")])
def test_a_mixture_with_labels(spread, status):
    with pm.Model() as model:
        z = pm.Categorical("z", pm.Dirichlet("w", np.ones(2)), shape=len(Y))
        pm.Normal("y", pm.Normal("mu", 0, 3, shape=2)[z], 1, observed=Y)
    mean, variance, alpha = np.array([-1.0, 1.0]), np.ones(2), np.ones(2)
    for _ in range(200):
        scores = special.digamma(alpha) + np.outer(Y, mean) - (mean**2 + spread * variance) / 2
        chances = special.softmax(scores, axis=1)
        alpha, variance = 1 + chances.sum(axis=0), 1 / (1 / 9 + chances.sum(axis=0))
        mean = variance * (Y @ chances)
    q = {"w": stats.dirichlet(alpha), "mu": stats.norm(mean, variance**0.5)}
    verdict = bz.verify_mean_field(model, q | {"z": stats.bernoulli(chances[:, 1])})
    assert verdict.status == status
    assert all(name.startswith("z[") for name in verdict.checks[0].details["off"])


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (stats.norm(1, 1), "rules out"),
        (stats.lognorm(0.5, scale=1.3), "imply Gamma(shape 3, rate 2)"),
    ],
)
def test_a_factor_of_the_wrong_family_fails(factor, words):
    with pm.Model() as model:
        pm.Gamma("rate", 3, 2)
    verdict = bz.verify_mean_field(model, {"rate": factor})
    assert (verdict.status, words in str(verdict)) == ("fail", True), verdict


def test_half_of_the_optimum_is_not_the_optimum():
    with pm.Model() as model:
        pm.Normal("x")
    assert bz.verify_mean_field(model, {"x": stats.halfnorm()}).status == "fail"


def test_what_is_no_mean_field_is_refused():
    with pm.Model() as model:
        pm.Normal("b", pm.Normal("a"))
    chained = {"a": stats.norm(), "b": lambda a: stats.norm(a)}
    for q, words in [
        ({"a": stats.norm()}, "no factor for 'b'"),
        (chained, "independent"),
        (3, "dict"),
    ]:
        with pytest.raises(bz.InputError, match=words):
            bz.verify_mean_field(model, q)
