import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import solve_models as models

import bayeszoo as bz
from bayeszoo.inference.exact.solve import operations

X = np.array([0.5, -1, 2, 0.1, 0.7])


def logarithmic_prior():
    tau = pm.HalfFlat("tau")
    pm.Potential("prior", -pt.log(tau))
    pm.Normal("y", pm.Normal("theta", 0, tau, shape=5), 0.1, observed=X)


def flat_logarithm():
    theta = pm.Normal("theta", 0, pt.exp(pm.Flat("log_tau")), shape=5)
    pm.Normal("y", theta, 0.1, observed=X)


def flat_dispersion():
    y = [0, 30, 2, 0, 11, 45, 1, 7]
    pm.NegativeBinomial("y", mu=10, alpha=pm.HalfFlat("alpha"), observed=y)


def two_groups():
    pm.Normal("y", pm.Normal("theta", pm.Flat("mu"), pm.HalfFlat("tau"), shape=2), observed=[1, 3])


def collinear():
    pm.Normal("y", np.column_stack([X, 3 * X]) @ pm.Flat("w", shape=2), observed=X)


def log_link():
    pm.Poisson("y", pt.exp(pm.Normal("a", shape=5)), observed=[1, 0, 2, 3, 1])


def unbounded():
    pm.Binomial("y", pm.Poisson("n", 30), 0.5, observed=[16, 18])


def curved_edge():
    pm.Potential("disc", pt.switch((pm.Normal("x", shape=2) ** 2).sum() < 1, 0, -np.inf))


def not_a_number():
    pm.Normal("y", pm.Normal("w") * np.append(X, np.nan), observed=np.ones(6))


@pytest.mark.parametrize(
    ("define", "variable", "message"),
    [
        (logarithmic_prior, "tau", "posterior is improper"),
        (flat_logarithm, "log_tau", "posterior is improper"),
        (flat_dispersion, "alpha", "posterior is improper"),
        (two_groups, "tau", "posterior is improper"),
        (collinear, "w", "posterior is improper"),
        (log_link, "a", "at most 4.*density of y is not normal"),
        (unbounded, "n", "finite range"),
        (curved_edge, "x", "edge"),
        (not_a_number, "w", "NaN"),
    ],
)
def test_a_refusal_names_the_variable_and_the_cause(define, variable, message):
    with pm.Model() as program:
        define()
    with pytest.raises(bz.OutOfReach, match=message) as refusal:
        bz.solve(program)
    assert refusal.value.variable == variable


def test_a_prior_that_is_nearly_conjugate_is_not_taken_for_one():
    with pm.Model() as program:
        rate = pm.Gamma("rate", 2, 1)
        pm.Poisson("y", rate + 1e-3, observed=[0, 1])
    assert bz.solve(program).remainder == ["rate"]


def test_a_misread_graph_is_caught_by_the_models_own_density(monkeypatch):
    product = operations._sparse_product
    monkeypatch.setattr(operations, "_sparse_product", lambda c, a, b: product(c, a * 1.00001, b))
    with pm.Model() as program:
        pm.Normal("y", np.vander(X, 2) @ pm.Normal("w", shape=2), pm.HalfNormal("s"), observed=X)
    with pytest.raises(bz.OutOfReach, match="differs from PyMC's own"):
        bz.solve(program)


def test_bad_arguments():
    with pytest.raises(bz.OutOfReach, match="seconds="):
        bz.solve(models.pumps(), seconds=1e-6)
    with pytest.raises(bz.InputError, match="tolerance"):
        bz.solve(models.pumps(), tolerance=0)
    with pytest.raises(bz.InputError, match=r"pm\.Model"):
        bz.solve("schools")


def test_rounding_far_out_is_not_taken_for_an_improper_posterior():
    assert bz.solve(models.correlated_slopes(), tolerance=1e-3).error < 1e-5
