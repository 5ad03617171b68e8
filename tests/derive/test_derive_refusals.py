"""`derive` never approximates, however close to conjugate a model is."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import bayeszoo as bz

Y = np.random.default_rng(0).normal(3, 2, 20)


def mean_with_prior(family, *arguments, **keywords):
    return lambda: pm.Normal("y", family("x", *arguments, **keywords), 1, observed=Y)


def normal_with(potential):
    return lambda: pm.Potential("extra", potential(pm.Normal("x")))


def beside_a_variance(potential):
    def build():
        s = pm.InverseGamma("s", 3, 2)
        pm.Potential("extra", potential(pm.Normal("x", 0, s**0.5), s))

    return build


NEARLY = {
    "a vague log-normal rate": lambda: pm.Poisson("y", pm.LogNormal("x", 0, 1e4), observed=10**7),
    "a Student-t prior with a million df": mean_with_prior(pm.StudentT, nu=1e6, sigma=100),
    "a bound a thousand sds away": mean_with_prior(pm.TruncatedNormal, 0, 10, lower=-1000),
    "a wide uniform": mean_with_prior(pm.Uniform, -1e6, 1e6),
    "a positive mean": mean_with_prior(pm.HalfNormal, 10),
    "a Laplace prior whose kink is far away": mean_with_prior(pm.Laplace, -500, 100),
    "independent priors on mean and variance": lambda: pm.Normal(
        "y", pm.Normal("x", 0, 1e6), pm.InverseGamma("s", 2, 2) ** 0.5, observed=Y
    ),
    "an inverse-gamma on the sd": lambda: pm.Normal("y", 0, pm.InverseGamma("s", 2, 2), observed=Y),
    "one miss in a million": lambda: pm.Bernoulli(
        "y", pm.Beta("x", 2, 2) * (1 - 1e-6), observed=[1, 0]
    ),
    "a logistic likelihood": lambda: pm.Bernoulli("y", logit_p=pm.Normal("x", 0, 0.01), observed=1),
    "a censored wait with a log-normal rate": lambda: pm.Censored(
        "y", pm.Exponential.dist(pm.LogNormal("x", 0, 100)), upper=3, observed=[1, 2, 3, 3]
    ),
    "a faint quartic": normal_with(lambda x: -1e-14 * x**4),
    "a faint ripple": normal_with(lambda x: 1e-7 * pt.sin(x)),
    "an upper cut": beside_a_variance(lambda x, s: pt.switch(x < 1e30, 0, -np.inf)),
    "a lower cut": beside_a_variance(lambda x, s: pt.switch(s > 1e-30, 0, -np.inf)),
    "an unlabelled mixture": lambda: pm.Normal(
        "y", pm.Normal("x", shape=2)[pm.Bernoulli("z", 0.5, shape=2)], observed=[1, 2]
    ),
    "an ordering": lambda: pm.Normal(
        "x", shape=2, transform=pm.distributions.transforms.ordered, initval=[0, 1]
    ),
}


@pytest.mark.parametrize("case", NEARLY)
def test_a_nearly_conjugate_model_is_refused(case):
    with pm.Model() as program:
        NEARLY[case]()
    with pytest.raises(bz.NotConjugate, match="derive knows"):
        bz.derive(program)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pm.Flat("x"), "improper"),
        (lambda: pm.Normal("y", pm.Flat("x", shape=2).sum(), observed=Y), "improper"),
        (lambda: pm.Potential("jeffreys", -pt.log(x := pm.HalfFlat("x")) - x), "improper"),
        (lambda: pm.Poisson("k", 3), "finitely many states"),
        (lambda: pm.Normal("x", shape=501), "501 unknown scalars"),
        (lambda: pm.DiscreteUniform("k", 0, 10**6), "limit of derive is 10,000"),
        (lambda: pm.Binomial("y", 3, pm.Beta("x", 1, 1), observed=4), "data are possible"),
    ],
)
def test_the_refusal_says_why(build, message):
    with pm.Model() as program:
        build()
    with pytest.raises(bz.NotConjugate, match=message):
        bz.derive(program)


def test_a_zoo_model_is_not_a_program():
    with pytest.raises(bz.InputError, match="to_pymc"):
        bz.derive(bz.BetaBinomial("flavor"))
