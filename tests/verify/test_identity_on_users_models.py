"""The identity on models that users write, each with its true posterior and with wrong ones."""

from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import bayeszoo as bz

RNG = np.random.default_rng(0)
Y = RNG.normal(5, 1, 50)
X = np.column_stack([np.ones(50), RNG.normal(size=50)])
SCALE = np.array([[2, 0.5], [0.5, 1]])
MEAN, SD = Y.sum() / 50.01, 50.01**-0.5

# Each case returns its right claim, and wrong ones by the words that their verdicts must hold.
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def table(chances):
    return stats.rv_discrete(values=(range(len(chances)), np.divide(chances, np.sum(chances))))


def truncated(mean, sd, low, high):
    return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)


@case
def share():
    pm.Binomial("y", 980, pm.Beta("p", 1, 1), observed=437)
    return {"p": stats.beta(438, 544)}, [
        ("should be constant", {"p": stats.beta(437, 544)}),
        ("too wide", {"p": stats.norm(0.446, 0.0158)}),
        ("too narrow", {"p": stats.beta(438, 544, scale=1 - 1e-5)}),
    ]


@case
def one_count_in_a_billion():
    pm.Binomial("y", 10**9, pm.Beta("p", 1, 1), observed=4 * 10**8)
    return {"p": stats.beta(4e8 + 1, 6e8 + 1)}, [("constant", {"p": stats.beta(4e8, 6e8 + 1)})]


@case
def data_container():
    pm.Normal("y", pm.Normal("mu", 0, 10), 1, observed=pm.Data("data", Y))
    return {"mu": stats.norm(MEAN, SD)}, [
        ("constant", {"mu": stats.norm(MEAN, SD * (1 + 1e-5))}),
        ("constant", {"mu": stats.t(10_000, MEAN, SD)}),
        ("too narrow", {"mu": stats.truncnorm(-50, 50, MEAN, SD)}),
    ]


@case
def far_from_zero():
    pm.Normal("y", pm.Normal("mu", 1e9, 1), 1, observed=1e9 + np.array([1, 2, 3.0]))
    return {"mu": stats.norm(1e9 + 1.5, 0.5)}, [("constant", {"mu": stats.norm(1e9 + 1.5, 0.501)})]


@case
def draws_that_underflow():
    pm.Poisson("y", pm.Gamma("rate", 0.001, 0.001), observed=[0, 0, 0])
    return {"rate": stats.gamma(0.001, scale=1 / 3.001)}, [
        ("constant", {"rate": stats.gamma(0.002, scale=1 / 3.001)}),
        ("constant", {"rate": stats.gamma(0.001, scale=1 / 3)}),
    ]


@case
def rare_event():
    pm.Binomial("y", 10**9, pm.Beta("p", 1, 1), observed=3)
    return {"p": stats.beta(4, 10**9 - 2)}, [("constant", {"p": stats.beta(3, 10**9 - 2)})]


@case
def long_waits():
    pm.Geometric("y", pm.Beta("p", 1, 1), observed=[10**9, 3 * 10**9])
    return {"p": stats.beta(3, 4e9 - 1)}, [("constant", {"p": stats.beta(2, 4e9 - 1)})]


@case
def precision_matrix():
    rows = np.column_stack([X, Y])[:6]
    pm.MvNormal("y", np.zeros(3), tau=pm.Wishart("tau", 5, np.eye(3)), observed=rows)
    scale = np.linalg.inv(np.eye(3) + rows.T @ rows)
    wrong = {"tau": stats.wishart(11.001, scale)}
    return {"tau": stats.wishart(11, scale)}, [("constant", wrong)]


@case
def angle():
    pm.VonMises("y", pm.VonMises("mu", 0, 1), 2, observed=[2.9, -3.0])
    resultant = 1 + 2 * np.exp([2.9j, -3.0j]).sum()
    kappa, mu = abs(resultant), np.angle(resultant)
    wrong = {"mu": stats.vonmises(kappa + 1, mu)}
    return {"mu": stats.vonmises(kappa, loc=mu)}, [("constant", wrong)]


@case
def bounded():
    pm.Normal("y", pm.Uniform("mu", 4.9, 5.2), 1, observed=Y)
    mean, sd = Y.mean(), 50**-0.5
    return {"mu": truncated(mean, sd, 4.9, 5.2)}, [
        ("too narrow", {"mu": truncated(mean, sd, 4.9, 5.1999)}),
        ("too wide", {"mu": stats.norm(mean, sd)}),
    ]


@case
def support_set_by_the_data():
    pm.Uniform("y", 0, pm.Pareto("top", 2, 1), observed=Y)
    return {"top": stats.pareto(52, scale=Y.max())}, [
        ("too narrow", {"top": stats.pareto(52, scale=Y.max() * 1.001)}),
        ("too wide", {"top": stats.pareto(52, scale=Y.max() * 0.999)}),
    ]


@case
def potential():
    pm.Potential("pull", -0.5 * (pm.Normal("x") - 2) ** 2)
    return {"x": stats.norm(1, 0.5**0.5)}, [("constant", {"x": stats.norm()})]


@case
def wall():
    pm.Potential("wall", pt.switch(pm.Normal("x") > 0, 0, -np.inf))
    return {"x": stats.halfnorm()}, [("too wide", {"x": stats.norm()})]


@case
def flat_prior():
    pm.Normal("y", pm.Flat("mu"), 1, observed=Y)
    return {"mu": stats.norm(Y.mean(), 50**-0.5)}, [("constant", {"mu": stats.norm(MEAN, SD)})]


@case
def simplexes_with_dims():
    pm.modelcontext(None).add_coords({"bag": ["a", "b"], "flavor": ["x", "y", "z"]})
    p = pm.Dirichlet("p", np.ones((2, 3)), dims=("bag", "flavor"))
    pm.Multinomial("y", [10, 6], p, observed=[[5, 5, 0], [1, 2, 3]])
    alpha = np.array([[6, 6, 1], [2, 3, 4]])
    return {"p": list(map(stats.dirichlet, alpha))}, [
        ("constant", {"p": list(map(stats.dirichlet, alpha[::-1]))}),
        ("too wide", {"p": stats.beta(alpha, alpha.sum(axis=1, keepdims=True) - alpha)}),
    ]


@case
def covariance_matrix():
    pm.Wishart("W", nu=5, V=SCALE)
    wrong = {"W": stats.wishart(5, np.linalg.inv(SCALE))}
    return {"W": stats.wishart(5, SCALE)}, [("constant", wrong)]


@case
def chained():
    sigma2 = pm.InverseGamma("sigma2", 2, 1)
    pm.Normal("y", X @ pm.Normal("w", 0, sigma2**0.5, shape=2), sigma2**0.5, observed=Y)
    precision = X.T @ X + np.eye(2)
    cov, mean = np.linalg.inv(precision), np.linalg.solve(precision, X.T @ Y)
    scale = 1 + (Y @ Y - mean @ precision @ mean) / 2
    noise = {"sigma2": stats.invgamma(27, scale=scale)}
    return noise | {"w": lambda sigma2: stats.multivariate_normal(mean, sigma2 * cov)}, [
        ("constant", noise | {"w": stats.multivariate_t(mean, scale / 27 * cov, 54)}),
        ("constant", bz.NormalInverseGamma(mean, precision, 52, scale)),
    ]


@case
def categorical():
    limes = np.linspace(0, 1, 5)
    prior = np.array([0.1, 0.2, 0.4, 0.2, 0.1])
    pm.Bernoulli("y", pt.as_tensor(limes)[pm.Categorical("h", prior)], observed=[1, 1, 1])
    return {"h": table(prior * limes**3)}, [
        ("too narrow", {"h": table(prior * limes**3 * [1, 0, 1, 1, 1])}),
        ("too wide", {"h": table(prior)}),
    ]


@case
def one_rare_state_among_many():
    chances = np.tile([0.5, 1e-7, 0.5 - 1e-7], (7, 1))
    pm.Categorical("z", chances)
    right = list(map(table, chances))
    return {"z": right}, [("too narrow", {"z": [*right[:4], table([1, 0, 1]), *right[5:]]})]


@case
def unbounded_count():
    pm.Binomial("y", pm.Poisson("n", 10), 0.3, observed=4)
    return {"n": stats.poisson(7, loc=4)}, [("too wide", {"n": stats.poisson(11)})]


@cache
def built(name):
    with pm.Model() as program:
        return program, *CASES[name]()


def identity(program, claim, **options):
    return bz.verify(program, claim, checks="identity", **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", CASES)
def test_the_true_posterior_passes_and_wrong_ones_fail(name):
    program, right, wrong = built(name)
    identity(program, right).raise_for_status()
    for words, claim in wrong:
        verdict = identity(program, claim)
        assert verdict.status == "fail"
        assert verdict.headline == "The derivation does not match the model."
        assert words in str(verdict), verdict.random_seed


@settings(max_examples=8)
@given(st.floats(0.05, 1e4), st.floats(1e-3, 1e3), st.integers(0, 10**6))
def test_any_gamma_poisson_passes_with_its_evidence(shape, rate, count):
    with pm.Model() as program:
        pm.Poisson("y", pm.Gamma("rate", shape, rate), observed=count)
    claim = {"rate": stats.gamma(shape + count, scale=1 / (rate + 1))}
    evidence = stats.nbinom(shape, rate / (rate + 1)).logpmf(count)
    identity(program, claim, log_evidence=evidence, random_seed=0).raise_for_status()


def test_a_wrong_evidence_is_told_apart_from_a_wrong_posterior():
    program, right, _ = built("share")
    identity(program, right, log_evidence=-np.log(981)).raise_for_status()
    verdict = identity(program, right, log_evidence=-np.log(980))
    assert verdict.status == "fail"
    assert "The posterior is right" in verdict.headline
    assert f"the model implies {-np.log(981):.10g}" in str(verdict)


def test_the_evidence_is_judged_to_the_digits_that_huge_factorials_leave():
    program, right, _ = built("rare_event")
    evidence = -np.log(10**9 + 1)
    identity(program, right, log_evidence=evidence).raise_for_status()
    assert identity(program, right, log_evidence=evidence + 1e-3).status == "fail"


def test_huge_factorials_do_not_set_the_rows_against_their_statistics():
    model, rows = bz.BetaBinomial("won", trials="played"), {"won": [3, 7], "played": [10**9] * 2}
    identity(model.to_pymc(rows, collapsed=True), model.fit(rows)).raise_for_status()


def test_a_tiny_slip_is_put_down_to_rounding():
    program = built("data_container")[0]
    assert "float32" in str(identity(program, {"mu": stats.norm(MEAN + 1e-7, SD)}))
    assert "float32" not in str(identity(program, {"mu": stats.norm(MEAN + 0.1, SD)}))


def test_new_data_in_a_container_are_followed():
    with pm.Model() as program:
        claim, _ = data_container()
        identity(program, claim).raise_for_status()
        pm.set_data({"data": Y + 0.001})
    assert identity(program, claim).status == "fail"


def test_one_of_two_mirrored_modes_is_not_the_posterior():
    with pm.Model() as program:
        pm.Normal("y", abs(pm.Flat("x")), 0.01, observed=5.0)
    assert identity(program, {"x": stats.norm(5, 0.01)}).status == "fail"


def test_data_that_the_model_forbids_are_named_as_the_cause():
    with pm.Model() as program:
        pm.Binomial("y", 3, pm.Beta("p", 1, 1), observed=5)
    with pytest.raises(AssertionError, match="allows the observed data"):
        identity(program, {"p": stats.beta(6, 1)}).raise_for_status()


def test_a_density_that_is_nan_on_half_of_the_posterior_does_not_pass():
    with pm.Model() as program:
        pm.Potential("broken", pt.switch(pm.Normal("x") > -0.5, np.nan, 0))
    assert identity(program, {"x": stats.norm()}).status == "inconclusive"


def test_marginals_leave_the_identity_undecided():
    program, right, _ = built("share")
    assert identity(program, bz.Marginals(right)).status == "inconclusive"


NOISE = {"sigma2": stats.invgamma(3)}


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ({"sigma": stats.norm()}, "'sigma'.*Did you mean 'sigma2'"),
        (NOISE, "no distribution for 'w'.*Marginals"),
        (NOISE | {"w": stats.norm(np.zeros(3))}, r"w has shape \(2,\).*\(3,\)"),
        (NOISE | {"w": stats.multivariate_normal(np.zeros(3))}, r"w has shape \(2,\).*\(3,\)"),
        (NOISE | {"w": [stats.norm()]}, r"w has shape \(2,\).*lists 1"),
        (NOISE | {"w": lambda sigma2: 1 // 0}, "w raised ZeroDivisionError at sigma2 = "),
        (NOISE | {"w": lambda s2: None}, "takes 's2'.*'sigma2'"),
        (NOISE | {"w": lambda sigma2: None}, "w must be a frozen"),
        (NOISE | {"w": stats.norm}, "Call it with its parameters"),
        (NOISE | {"w": stats.norm([0, 0], -1)}, "parameters that its family does not allow"),
        (bz.Marginals(NOISE | {"w": lambda sigma2: stats.norm()}), "cannot depend"),
        ({0: stats.norm()}, "keys are names"),
        ({}, "empty"),
        (stats.norm(), "A claim is"),
    ],
)
def test_a_bad_claim_is_named(claim, words):
    with pytest.raises(bz.InputError, match=words):
        bz.verify(built("chained")[0], claim)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"checks": ()}, "checks is empty"),
        ({"checks": "identiy"}, "Did you mean 'identity'"),
        ({"draws": 0}, "draws must be"),
        ({"draws": {"p": np.ones((4, 9))}, "checks": "identity"}, "leaves out"),
        ({"draws": {"q": np.ones((4, 9))}}, "no variable 'p'"),
        ({"log_evidence": np.nan}, "finite"),
        ({"log_evidence": 1, "checks": "mcmc"}, "needs the identity"),
        ({"false_alarm_rate": 5}, "between 0 and 1"),
        ({"random_seed": -1}, "random_seed"),
    ],
)
def test_a_bad_argument_is_named(options, words):
    program, right, _ = built("share")
    with pytest.raises(bz.InputError, match=words):
        bz.verify(program, right, **options)


def test_what_is_not_a_model_with_unknowns_is_refused():
    with pytest.raises(bz.InputError, match=r"must be a pm\.Model"):
        bz.verify({"p": stats.norm()}, pm.Model())
    with pytest.raises(bz.InputError, match="no free variables"):
        bz.verify(pm.Model(), {"p": stats.norm()})


def test_the_identity_calls_no_compiler_for_a_distribution_with_an_inner_graph(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("PyTensor asked for C code.")

    monkeypatch.setattr("pytensor.link.c.op.COp.make_c_thunk", refuse)
    table = {"x": X[:, 1], "y": Y}
    model = bz.LinearRegression("y ~ x")
    assert bz.verify(model.to_pymc(table), model.fit(table), checks="identity").status == "pass"
