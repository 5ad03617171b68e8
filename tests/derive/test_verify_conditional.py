"""Full conditionals in the forms that people write. docs/gibbs.md has two whole samplers."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats
from scipy.special import expit, softmax

import bayeszoo as bz

rng = np.random.default_rng(0)
Y = np.concatenate([rng.normal(centre, 1, 5) for centre in (-8, 0, 9)])
X = rng.normal(size=(len(Y), 2)) + 1


def status(*arguments):
    return bz.verify_conditional(*arguments).status


@pytest.fixture(scope="module")
def mixture():
    with pm.Model() as program:
        z = pm.Categorical("z", pm.Dirichlet("pi", np.ones(3)), shape=len(Y))
        pm.Normal("y", pm.Normal("mu", 0, 100, shape=3)[z], 1, observed=Y)
    return program


@pytest.fixture(scope="module")
def regression():
    with pm.Model(coords={"term": ["a", "b"]}) as program:
        sd = pm.InverseGamma("sigma2", 0.001, 0.001) ** 0.5
        pm.Normal("y", X @ pm.Flat("w", dims="term"), sd, observed=Y)
    return program


def naive_labels(point):
    """Far from the data this underflows to 0 / 0, though it is right."""
    weights = point["pi"] * np.exp(-((Y[:, None] - point["mu"]) ** 2) / 2)
    return weights / weights.sum(axis=1, keepdims=True)


def listed(chances):
    return [stats.rv_discrete(values=(range(len(row)), row)) for row in chances]


def test_labels_that_underflow_are_not_accused(mixture):
    assert status(mixture, "z", lambda point: listed(naive_labels(point))) == "pass"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda chances: np.eye(3)[chances.argmax(axis=1)],
        lambda chances: np.vstack([chances[:-1], chances[-1, ::-1]]),
        lambda chances: softmax(chances[:, :2], axis=1),
        lambda chances: np.column_stack([chances * 0.99, np.full(len(Y), 0.01)]),
    ],
    ids=["the most probable", "one row reversed", "a state missing", "a state too many"],
)
def test_wrong_labels(mixture, spoil):
    def conditional(point):
        fit = np.log(point["pi"]) - (Y[:, None] - point["mu"]) ** 2 / 2
        return listed(spoil(softmax(fit, axis=1)))

    assert status(mixture, "z", conditional) == "fail"


def test_a_slip_that_needs_unequal_counts(mixture):
    verdict = bz.verify_conditional(mixture, "pi", lambda point: stats.dirichlet([6, 6, 6]))
    assert "you claimed Dirichlet(alpha [6, 6, 6]); the model implies Dirichlet" in str(verdict)


def one_weight(point, others=1):
    rest = Y - others * X[:, 0] * point["w"][0]
    squares = X[:, 1] @ X[:, 1]
    return stats.norm(X[:, 1] @ rest / squares, np.sqrt(point["sigma2"] / squares))


def test_one_entry_under_an_improper_prior(regression):
    assert status(regression, "w[b]", one_weight) == "pass"
    wrong = bz.verify_conditional(regression, "w[b]", lambda point: one_weight(point, 0))
    assert wrong.status == "fail"
    assert "For w[b], you claimed Normal" in str(wrong)


def test_a_block(regression):
    mean, (squares,), *_ = np.linalg.lstsq(X, Y)
    shape, scale = 0.001 + (len(Y) - 2) / 2, 0.001 + squares / 2
    right = bz.NormalInverseGamma(mean, X.T @ X, shape, scale)
    assert status(regression, ("w", "sigma2"), lambda point: right) == "pass"
    wrong = {
        "sigma2": stats.invgamma(shape + 1, scale=scale),
        "w": lambda sigma2: stats.multivariate_normal(mean, sigma2 * np.linalg.inv(X.T @ X)),
    }
    verdict = bz.verify_conditional(regression, ("w", "sigma2"), lambda point: wrong)
    assert "For sigma2, you claimed InverseGamma" in str(verdict)


def test_linked_spins_must_be_updated_one_at_a_time():
    with pm.Model() as program:
        spins = pm.Bernoulli("s", 0.5, shape=3)
        pm.Potential("bonds", 1.3 * pt.eq(spins[1:], spins[:-1]).sum())

    def middle(point):
        return stats.bernoulli(expit(2.6 * (point["s"][0] + point["s"][2] - 1)))

    assert status(program, "s[1]", middle) == "pass"
    assert status(program, "s", stats.bernoulli([0.5] * 3)) == "fail"


def test_a_count_with_no_upper_bound_that_the_data_push_beyond_its_prior():
    with pm.Model() as program:
        pm.Binomial("seen", pm.Poisson("n", 20), pm.Beta("p", 2, 2), observed=45)
    assert status(program, "p", lambda point: stats.beta(47, 2 + point["n"] - 45)) == "pass"
    assert status(program, "n", lambda point: stats.poisson(20 * (1 - point["p"]), 45)) == "pass"
    assert status(program, "n", lambda point: stats.poisson(20 * point["p"], 45)) == "fail"


def test_latent_values_whose_signs_are_observed():
    x, is_high = np.linspace(-1, 1, 30), np.arange(30) % 3 == 0
    with pm.Model() as program:
        z = pm.Normal("z", pm.Normal("slope") * x, 1)
        pm.Potential("signs", pt.switch(np.where(is_high, 1, -1) * z > 0, 0, -np.inf).sum())

    def latent(point):
        mean = point["slope"] * x
        low, high = np.where(is_high, -mean, -np.inf), np.where(is_high, np.inf, -mean)
        return stats.truncnorm(low, high, loc=mean)

    assert status(program, "z", latent) == "pass"
    assert status(program, "z", lambda point: stats.norm(point["slope"] * x)) == "fail"


def test_data_far_from_every_prior_point():
    y = 1e9 + Y
    with pm.Model() as program:
        pm.Normal("y", pm.Flat("mu"), pm.InverseGamma("sigma2", 2, 2) ** 0.5, observed=y)

    def variance(point, prior_scale=2):
        return stats.invgamma(
            2 + len(y) / 2, scale=prior_scale + ((y - point["mu"]) ** 2).sum() / 2
        )

    assert status(program, "sigma2", variance) == "pass"
    assert status(program, "sigma2", lambda point: variance(point, 0)) == "fail"


@pytest.mark.parametrize(
    ("name", "conditional", "message"),
    [
        ("mus", None, "Did you mean 'mu'"),
        ("y", None, "not a free variable"),
        ("pi[0]", None, "name all of pi"),
        ("mu", lambda point: point["mu"], "only the other free variables: 'pi', 'z'"),
        ("mu", lambda point: 1 / 0, "for mu raised ZeroDivisionError"),
        ("mu", lambda point: 0.3, "frozen SciPy distribution"),
        ("mu", lambda point: stats.norm([0, 0]), r"shape \(3,\)"),
        (("mu", "pi"), lambda point: {"mu": stats.norm([0, 0, 0])}, "no distribution for 'pi'"),
    ],
)
def test_bad_input_is_named(mixture, name, conditional, message):
    with pytest.raises(bz.InputError, match=message):
        bz.verify_conditional(mixture, name, conditional)
