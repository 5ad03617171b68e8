"""A failed identity says what the model implies. The gallery holds the simplest cases."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import bayeszoo as bz


def corrections(program, claim):
    (check,) = bz.verify(program, claim, checks=("identity",)).checks
    assert check.status == "fail"
    assert all(line in check.message for line in check.details["corrections"][:3])
    return check.details["corrections"]


@pytest.fixture(scope="module")
def normal():
    """Its posterior has mean 1.5, precision 4, shape 2.5 and scale 3.5."""
    with pm.Model() as program:
        sd = pm.InverseGamma("sigma2", 1, 1) ** 0.5
        pm.Normal("y", pm.Normal("mu", 0, sd), sd, observed=[1, 2, 3])
    return program


@pytest.mark.parametrize(
    "claimed", [stats.beta([3, 4], [9, 9]), [stats.beta(3, 9), stats.beta(4, 9)]]
)
def test_only_the_wrong_entry_of_a_batch_is_named(claimed):
    with pm.Model(coords={"arm": ["A", "B"]}) as program:
        pm.Binomial("y", 10, pm.Beta("theta", 1, 1, dims="arm"), observed=[2, 3])
    assert corrections(program, {"theta": claimed}) == [
        "For theta[B], you claimed Beta(a 4, b 9); the model implies Beta(a 4, b 8)."
    ]


def test_a_joint_distribution(normal):
    (line,) = corrections(normal, bz.NormalInverseGamma(1.5, 4, 2.5, 2))
    assert line.endswith("implies NormalInverseGamma(mean 1.5, precision 4, shape 2.5, scale 3.5).")


def test_a_wrong_family_and_a_chain_in_the_other_order(normal):
    claim = {
        "mu": stats.norm(1.5, 0.5),
        "sigma2": lambda mu: stats.invgamma(3, scale=3.5 + 2 * (mu - 1.5) ** 2),
    }
    (line,) = corrections(normal, claim)
    assert line.endswith(f"implies StudentT(df 5, location 1.5, scale {0.35**0.5:.7g}).")


def test_right_marginals_that_are_not_independent(normal):
    claim = {"mu": stats.t(5, 1.5, 0.35**0.5), "sigma2": stats.invgamma(2.5, scale=3.5)}
    (line,) = corrections(normal, claim)
    assert line.startswith("For sigma2, mu, the model implies NormalInverseGamma(mean 1.5")


def test_a_fitted_posterior():
    model = bz.BetaBinomial("hits", trials="n")
    program, post = model.to_pymc({"hits": [2], "n": [10]}), model.fit({"hits": [3], "n": [10]})
    assert corrections(program, post) == [
        "For theta, you claimed Beta(a 4, b 8); the model implies Beta(a 3, b 9)."
    ]


def test_enough_digits_are_shown_to_tell_the_two_apart():
    with pm.Model() as program:
        pm.Normal("y", pm.Flat("mu"), 2, observed=1e9 + 1)
    (line,) = corrections(program, {"mu": stats.norm(1e9, 2)})
    assert "(mean 1000000000, sd 2); the model implies Normal(mean 1000000001, sd 2)" in line


def test_a_family_that_derive_lacks():
    with pm.Model() as program:
        pm.Normal("y", pm.math.log(pm.LogNormal("x", 0, 1)), 1, observed=[0, 1, -1])
    assert corrections(program, {"x": stats.lognorm(0.25, scale=2)}) == [
        "For x, you claimed lognorm(s 0.25, loc 0, scale 2); "
        "the model implies lognorm(s 0.5, loc 0, scale 1)."
    ]


def test_no_parameters_are_offered_where_none_are_right():
    with pm.Model() as program:
        pm.Poisson("y", pm.LogNormal("x", 0, 1), observed=np.full(5, 40))
    assert corrections(program, {"x": stats.gamma(200, scale=0.2)}) == []
