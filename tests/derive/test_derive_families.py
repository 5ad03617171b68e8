"""`derive` on every family, against textbook updates, SciPy and quadrature."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import multigammaln, softmax

import bayeszoo as bz

rng = np.random.default_rng(0)
N = 12
Y = rng.normal(3, 2, N)
X = np.column_stack([np.ones(N), rng.normal(2000, 5, N)])
PAIRS = rng.multivariate_normal([4, -1], [[2, 1], [1, 3]], N)
GROUP = np.arange(N) % 2
WAITS = np.abs(Y)


def derived(build):
    with pm.Model() as program:
        build()
    return bz.derive(program)


def assert_factor(factor, family, **parameters):
    assert factor.family == family
    assert list(factor.parameters) == list(parameters)
    for name, expected in parameters.items():
        np.testing.assert_allclose(factor.parameters[name], expected, rtol=1e-7, err_msg=name)


SCALARS = {
    "uniform": (
        lambda: pm.Bernoulli("y", pm.Uniform("x", 0, 1), observed=[1, 0, 1]),
        stats.beta(3, 2),
    ),
    "beta of a geometric": (
        lambda: pm.Geometric("y", pm.Beta("x", mu=0.3, sigma=0.1), observed=[3, 4]),
        stats.beta(8, 19),
    ),
    "three in a billion": (
        lambda: pm.Binomial("y", 10**9, pm.Beta("x", 0.5, 0.5), observed=3),
        stats.beta(3.5, 10**9 - 2.5),
    ),
    "a beta piled on its edge": (
        lambda: pm.Binomial("y", 10, pm.Beta("x", 0.001, 0.001), observed=0),
        stats.beta(0.001, 10.001),
    ),
    "a rate far from its prior": (
        lambda: pm.Poisson("y", pm.Gamma("x", 0.001, 0.001), observed=[10**9, 10**9 + 7]),
        stats.gamma(2e9 + 7.001, scale=1 / 2.001),
    ),
    "a rate far narrower than its prior": (
        lambda: pm.Poisson("y", pm.Exponential("x", 1) * 1e12, observed=3),
        stats.gamma(4, scale=1 / (1e12 + 1)),
    ),
    "a precision with no transform": (
        lambda: pm.Normal("y", 3, tau=pm.Gamma("x", 2, 1, default_transform=None), observed=Y),
        stats.gamma(2 + N / 2, scale=1 / (1 + ((Y - 3) ** 2).sum() / 2)),
    ),
    "censored waiting times": (
        lambda: pm.Censored(
            "y", pm.Exponential.dist(pm.Gamma("x", 2, 1)), upper=3, observed=[1, 2, 3, 3]
        ),
        stats.gamma(4, scale=1 / 10),
    ),
    "the scale of a Laplace": (
        lambda: pm.Laplace("y", 0, pm.InverseGamma("x", 2, 1), observed=Y),
        stats.invgamma(2 + N, scale=1 + WAITS.sum()),
    ),
    "a mean a million prior sds away": (
        lambda: pm.Normal("y", pm.Normal("x", 0, 1), 1e-3, observed=1e6 + Y),
        stats.norm(1e6 * (1e6 + Y).sum() / (1 + 1e6 * N), (1 + 1e6 * N) ** -0.5),
    ),
    "a likelihood in a potential": (
        lambda: pm.Potential("y", -((Y - pm.Normal("x", 1, tau=2)) ** 2).sum() / 2),
        stats.norm((2 + Y.sum()) / (2 + N), (2 + N) ** -0.5),
    ),
}


@pytest.mark.parametrize("case", SCALARS)
def test_one_scalar(case):
    build, expected = SCALARS[case]
    found = derived(build).marginal("x")
    assert found.dist.name == expected.dist.name
    np.testing.assert_allclose(found.stats("mvs"), expected.stats("mvs"), rtol=1e-7)


@settings(max_examples=3)
@given(st.floats(-3, 6), st.floats(-6, 6), st.integers(0, 10**6))
def test_any_gamma_prior_has_the_negative_binomials_evidence(log_shape, log_rate, count):
    shape, rate = 10**log_shape, 10**log_rate
    found = derived(lambda: pm.Poisson("y", pm.Gamma("x", shape, rate), observed=count))
    assert_factor(found.factors["x"], "Gamma", shape=shape + count, rate=rate + 1)
    expected = stats.nbinom.logpmf(count, shape, rate / (rate + 1))
    assert found.log_evidence == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_dirichlet_rows_keep_their_labels_and_follow_new_data():
    with pm.Model(coords={"shop": ["a", "b"], "fruit": ["fig", "lime", "pear"]}) as program:
        p = pm.Dirichlet("p", np.full((2, 3), 0.5), dims=("shop", "fruit"))
        pm.Multinomial("y", 9, p, observed=pm.Data("sold", [[3, 3, 3], [3, 3, 3]]))
        pm.set_data({"sold": [[9, 0, 0], [2, 3, 4]]})
    found = bz.derive(program)
    assert found.marginal("p[b, lime]").args == pytest.approx((3.5, 7))
    evidence = stats.dirichlet_multinomial.logpmf([[9, 0, 0], [2, 3, 4]], [0.5] * 3, 9).sum()
    assert found.log_evidence == pytest.approx(evidence)


def test_correlated_normals_in_several_variables():
    def build():
        effects = pm.Normal("effect", pm.Normal("mu", 0, 5), 2, shape=2)
        pm.Normal("y", effects[GROUP], 1, observed=Y)

    prior, design = 25 + np.diag([0, 4, 4]), np.eye(3)[1 + GROUP]
    of_data = design @ prior @ design.T + np.eye(N)
    gain = np.linalg.solve(of_data, design @ prior).T
    found = derived(build)
    expected = {"mean": gain @ Y, "covariance": prior - gain @ design @ prior}
    assert_factor(found.factors["mu, effect"], "MultivariateNormal", **expected)
    assert found.log_evidence == pytest.approx(stats.multivariate_normal.logpdf(Y, cov=of_data))


def with_variance():
    sd = pm.Deterministic("sd", pt.sqrt(pm.InverseGamma("s", 3, 2)))
    pm.Normal("y", X @ pm.Normal("w", 0, 10 * sd, shape=2), sd, observed=Y)


def with_precision():
    s = pm.Gamma("s", 3, 2)
    pm.Normal("y", X @ pm.MvNormal("w", [0, 0], tau=s * np.eye(2) / 100), tau=s, observed=Y)


@pytest.mark.parametrize(
    ("build", "family", "last"),
    [(with_variance, "NormalInverseGamma", "scale"), (with_precision, "NormalGamma", "rate")],
)
def test_regression_on_an_uncentred_column(build, family, last):
    stacked = np.vstack([X, np.eye(2) / 10])
    mean, (squares,), *_ = np.linalg.lstsq(stacked, np.append(Y, [0, 0]))
    found = derived(build)
    expected = {"mean": mean, "precision": stacked.T @ stacked, "shape": 3 + N / 2}
    assert_factor(found.factors["s, w"], family, **expected, **{last: 2 + squares / 2})
    # SciPy's multivariate t calls this shape singular, so it is taken in the shape's own axes.
    axes, lengths, _ = np.linalg.svd(10 * X)
    scales = np.sqrt(2 / 3 * (1 + np.pad(lengths, (0, N - 2)) ** 2))
    expected = stats.multivariate_t.logpdf(Y @ axes / scales, np.zeros(N), np.eye(N), df=6)
    assert found.log_evidence == pytest.approx(expected - np.log(scales).sum(), rel=1e-9)


def test_columns_that_are_nearly_collinear():
    years = np.arange(2000.0, 2000 + N)
    design = np.column_stack([np.ones(N), years, years**2])
    found = derived(lambda: pm.Normal("y", design @ pm.Flat("w", shape=3), 1, observed=Y))
    expected = np.polynomial.Polynomial.fit(years, Y, 2).convert().coef
    np.testing.assert_allclose(found.factors["w"].parameters["mean"], expected, rtol=1e-7)


def test_a_large_offset_costs_no_digits():
    def build():
        sd = pm.InverseGamma("s", 1, 1) ** 0.5
        pm.Normal("y", pm.Normal("mu", 1e9 + 2, sd), sd, observed=1e9 + np.array([1, 2, 3]))

    expected = {"mean": 1e9 + 2, "precision": 4, "shape": 2.5, "scale": 2}
    assert_factor(derived(build).factors["s, mu"], "NormalInverseGamma", **expected)


def test_an_improper_prior_has_a_posterior_and_no_evidence():
    def build():
        s = pm.HalfFlat("s")
        pm.Potential("reference", -pt.log(s))
        pm.Normal("y", pm.Flat("mu"), s**0.5, observed=Y)

    found = derived(build)
    classical = stats.t.interval(0.95, N - 1, Y.mean(), stats.sem(Y))
    assert found.marginal("mu").interval(0.95) == pytest.approx(classical)
    assert found.log_evidence is None


def scatter_after(groups):
    """Under a prior with mean 0, kappa 2 and the identity for its scale."""
    means = np.array([rows.sum(axis=0) / (len(rows) + 2) for rows in groups])
    kappa = np.array([len(rows) + 2 for rows in groups])
    return means, kappa, np.eye(2) + PAIRS.T @ PAIRS - means.T @ (kappa[:, None] * means)


def test_as_many_means_as_features_under_one_inverse_wishart():
    def log_inverse_wishart(value, scale):
        constant = -5.5 * np.log(2) - multigammaln(5.5 / 2, 2)
        trace = pt.trace(pt.linalg.solve(value, scale))
        return constant - 8.5 / 2 * pt.linalg.slogdet(value)[1] - trace / 2

    def build():
        cov = pm.CustomDist("S", np.eye(2), logp=log_inverse_wishart, signature="(p,p)->(p,p)")
        mu = pm.MvNormal("mu", [0, 0], cov=cov / 2, shape=(2, 2))
        pm.MvNormal("y", mu[GROUP], cov=cov, observed=PAIRS)

    mean, kappa, scale = scatter_after([PAIRS[GROUP == 0], PAIRS[GROUP == 1]])
    found = derived(build)
    expected = {"mean": mean, "kappa": kappa, "df": 5.5 + N, "scale": scale}
    assert_factor(found.factors["S, mu"], "NormalInverseWishart", **expected)
    assert found.log_evidence is not None
    assert found.summary().loc["S[0, 1]", "mean"] == pytest.approx(scale[0, 1] / (5.5 + N - 3))


def test_normal_wishart_and_its_draws():
    with pm.Model() as program:
        tau = pm.Wishart("tau", 5, np.eye(2))
        pm.MvNormal("y", pm.MvNormal("mu", [0, 0], tau=2 * tau), tau=tau, observed=PAIRS)
    (mean,), (kappa,), scatter = scatter_after([PAIRS])
    found = bz.derive(program)
    expected = {"mean": mean, "kappa": kappa, "df": 5 + N, "scale": np.linalg.inv(scatter)}
    assert_factor(found.factors["tau, mu"], "NormalWishart", **expected)
    claim = {
        "tau": stats.wishart(5 + N, expected["scale"]),
        "mu": lambda tau: stats.multivariate_normal(mean, np.linalg.inv(kappa * tau)),
    }
    assert bz.verify_draws(found.sample(600, 0), claim, false_alarm_rate=1e-6).status != "fail"


def test_dependent_discrete_variables():
    def build():
        rain = pm.Bernoulli("rain", 0.2)
        sprinkler = pm.Bernoulli("sprinkler", pt.switch(rain, 0.01, 0.4))
        pm.Bernoulli("wet", pt.as_tensor([[0, 0.9], [0.8, 0.99]])[rain, sprinkler], observed=1)

    found = derived(build)
    assert found.marginal("rain").pmf(1) == pytest.approx(891 / 2491)
    assert found.log_evidence == pytest.approx(np.log(0.44838))
    assert found.logpdf({"rain": 0, "sprinkler": 0}) == -np.inf


def test_too_many_labels_to_enumerate_are_found_one_by_one():
    y = np.linspace(-1, 3, 10)
    found = derived(
        lambda: pm.Normal("y", pm.Categorical("z", [0.2, 0.3, 0.5], shape=10), 1, observed=y)
    )
    expected = softmax(np.log([0.2, 0.3, 0.5]) + stats.norm.logpdf(y[4], range(3)))
    assert found.marginal("z[4]").pmf(range(3)) == pytest.approx(expected)


def test_an_independent_product():
    def build():
        pm.Binomial("heads", 10, pm.Beta("theta", 1, 1, shape=2), observed=[2, 3])
        pm.Exponential("wait", pm.Gamma("rate", 2, 1), observed=0.7)
        pm.Normal("y", pm.DiscreteUniform("k", 1, 2), 1, observed=1.5)

    found = derived(build)
    assert str(found).splitlines()[:-1] == [
        "theta[0] ~ Beta(a 3, b 9)",
        "theta[1] ~ Beta(a 4, b 8)",
        "rate ~ Gamma(shape 3, rate 1.7)",
        "k ~ Finite(states [1, 2], p [0.5, 0.5])",
    ]
    wait = integrate.quad(lambda r: stats.gamma.pdf(r, 2) * r * np.exp(-0.7 * r), 0, np.inf)[0]
    assert found.log_evidence == pytest.approx(np.log(wait / 11**2 * stats.norm.pdf(0.5)))
