"""`solve` against formulas and quadrature that share nothing with it."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import solve_hard as hard
import solve_models as models
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import bayeszoo as bz


def moments(log_density, low, high, *functions):
    """The log integral, and the mean of each function, by SciPy."""
    peak = max(map(log_density, np.linspace(low, high, 200)[1:-1]))
    values = integrate.quad_vec(
        lambda x: np.exp(log_density(x) - peak) * np.hstack([1, *(f(x) for f in functions)]),
        low,
        high,
        epsrel=1e-11,
    )[0]
    return np.log(values[0]) + peak, values[1:] / values[0]


def schools_density(log_tau):
    covariance = 25 + np.diag(np.exp(2 * log_tau) + models.ERRORS**2)
    prior = stats.halfcauchy(scale=5).logpdf(np.exp(log_tau)) + log_tau
    return stats.multivariate_normal(cov=covariance).logpdf(models.EFFECTS) + prior


@pytest.mark.parametrize("centred", [True, False])
def test_eight_schools(centred):
    def theta(log_tau):
        prior = 25 + np.exp(2 * log_tau) * np.eye(8)
        gain = prior @ np.linalg.inv(prior + np.diag(models.ERRORS**2))
        mean, variance = gain @ models.EFFECTS, np.diag(prior - gain @ prior)
        return np.hstack(
            [mean, mean**2 + variance, stats.norm.cdf(10, mean[0], variance[0] ** 0.5)]
        )

    evidence, (tau, *means, below) = moments(schools_density, -30, 9, np.exp, theta)
    truth = bz.solve(models.eight_schools(centred))
    table, first, second = truth.summary(), np.array(means[:8]), np.array(means[8:])
    assert truth.error < 1e-9
    assert truth.log_evidence == pytest.approx(evidence, abs=1e-9)
    assert table.loc["tau", "mean"] == pytest.approx(tau, abs=1e-8)
    assert table["mean"].filter(like="theta").to_numpy() == pytest.approx(first, abs=1e-8)
    assert table["sd"].filter(like="theta").to_numpy() == pytest.approx(np.sqrt(second - first**2))
    assert truth.marginal("theta[0]").cdf(10) == pytest.approx(below, abs=1e-8)
    assert truth.marginal("theta[0]").ppf(below) == pytest.approx(10, abs=1e-6)
    neck = np.exp(moments(schools_density, -30, np.log(0.5))[0] - evidence)
    assert truth.marginal("tau").cdf(0.5) == pytest.approx(neck, abs=1e-7)
    assert truth.marginal("tau").ppf([0, neck]) == pytest.approx([0, 0.5], abs=1e-5)


@settings(max_examples=5)
@given(st.integers(10_000, 20_000))
def test_hard_problems_are_right_to_within_their_estimate(seed):
    _, (error, estimate) = hard.trial(seed)
    assert error <= max(10 * estimate, 1e-8)


def test_a_second_peak_far_from_the_prior_is_found():
    with pm.Model() as program:
        tau = pm.HalfCauchy("tau", 0.01)
        pm.Normal("y", pm.Normal("theta", pm.Normal("mu"), tau, shape=8), 8, observed=[22] * 8)

    def density(u):
        marginal = stats.multivariate_normal(cov=1 + (np.exp(2 * u) + 64) * np.eye(8))
        return marginal.logpdf([22] * 8) + stats.halfcauchy(scale=0.01).logpdf(np.exp(u)) + u

    _, (mean,) = moments(density, -35, 9, np.exp)
    assert mean > 15
    assert bz.solve(program).marginal("tau").mean() == pytest.approx(mean, rel=1e-9)


@pytest.mark.parametrize("centred", [True, False])
def test_a_random_walk(centred):
    program, steps = models.random_walk(40, centred), np.arange(40)
    program = pm.do(program, {"sigma": 1.0})
    y = program.rvs_to_values[program["y"]].data

    def prior(drift):
        return 100 + drift**2 * np.minimum.outer(steps, steps)

    def last(drift):
        gain = np.linalg.solve(prior(drift) + np.eye(40), prior(drift)[-1])
        return gain @ y, (gain @ y) ** 2 + gain[-1]

    def density(x):
        return stats.multivariate_normal(cov=prior(x) + np.eye(40)).logpdf(
            y
        ) + stats.halfnorm.logpdf(x)

    (evidence, (mean, square)), truth = moments(density, 0, 4, last), bz.solve(program)
    assert truth.log_evidence == pytest.approx(evidence, abs=1e-8)
    assert truth.marginal("level[39]").stats() == pytest.approx((mean, square - mean**2))


def test_a_change_point_with_missing_counts():
    counts, time = np.array([4, 5, np.nan, 3, 6, 1, 0, np.nan, 2, 0]), np.arange(10)
    with pm.Model() as program, pytest.warns(pm.exceptions.ImputationWarning):
        before = time < pm.DiscreteUniform("change", 1, 9)
        rates = pm.Exponential("early", 1), pm.Exponential("late", 1)
        pm.Poisson("y", pm.math.switch(before, *rates), observed=counts)

    def segment(x):
        x = x[~np.isnan(x)]
        return (
            special.gammaln(x.sum() + 1)
            - (x.sum() + 1) * np.log1p(len(x))
            - special.gammaln(x + 1).sum()
        )

    logs = np.array([segment(counts[:k]) + segment(counts[k:]) for k in range(1, 10)]) - np.log(9)
    truth = bz.solve(program)
    assert truth.log_evidence == pytest.approx(special.logsumexp(logs), abs=1e-10)
    assert truth.marginal("change").pmf(range(1, 10)) == pytest.approx(special.softmax(logs))


def test_shares_and_labels():
    table, y = np.array([[3, 0, 9], [1, 4, 4]]), np.array([-1.0, 0.3, 2.5])
    with pm.Model() as program:
        c = pm.LogNormal("c")
        pm.Multinomial(
            "table", table.sum(1), pm.Dirichlet("p", c * np.ones((2, 3))), observed=table
        )
        pm.Binomial("wins", [5, 7], pm.Beta("q", c, 2, shape=2), observed=[1, 7])
        pm.Normal("y", 2 * pm.Bernoulli("z", 0.3, shape=3), c, observed=y)

    def density(c):
        return (
            stats.dirichlet_multinomial.logpmf(table, [c] * 3, table.sum(1)).sum()
            + stats.betabinom.logpmf([1, 7], [5, 7], c, 2).sum()
            + np.log(0.7 * stats.norm.pdf(y, 0, c) + 0.3 * stats.norm.pdf(y, 2, c)).sum()
            + stats.lognorm.logpdf(c, 1)
        )

    def means(c):
        odds = np.log(3 / 7) + stats.norm.logpdf(y[1], 2, c) - stats.norm.logpdf(y[1], 0, c)
        return (c + 9) / (3 * c + 12), (c + 1) / (c + 7), special.expit(odds)

    (evidence, expected), truth = moments(density, 0.04, 150, means), bz.solve(program)
    assert truth.blocks == {"p": "Dirichlet", "z": "discrete", "q": "beta"}
    assert truth.log_evidence == pytest.approx(evidence, abs=1e-8)
    found = truth.summary()["mean"][["p[0, 2]", "q[0]", "z[1]"]]
    assert found.to_numpy() == pytest.approx(expected, abs=1e-8)


def test_a_constraint_in_a_potential_and_a_kink_cost_no_digits():
    with pm.Model() as program:
        a, b = pm.HalfFlat("a", initval=0.1), pm.HalfFlat("b", initval=0.1)
        pm.Potential("triangle", pt.switch(a + b < 1, 2 * pt.log(a), -np.inf))
    truth, share = bz.solve(program), stats.beta(1, 4)
    assert truth.summary()["mean"].to_numpy() == pytest.approx([0.6, 0.2], abs=1e-9)
    assert truth.marginal("b").cdf(0.2) == pytest.approx(share.cdf(0.2), abs=5e-3)
    with pm.Model() as program:
        pm.Normal("y", pm.Laplace("x", 0, 1), 1, observed=0.7)
    up, down = np.exp(-0.7) * stats.norm.cdf(-0.3), np.exp(0.7) * stats.norm.cdf(-1.7)
    assert bz.solve(program).log_evidence == pytest.approx(np.log((up + down) / 2) + 0.5, abs=1e-9)


def test_a_continuous_change_point_is_a_step_function():
    y, time = np.array([3, 5, 2, 4, 0, 1, 2, 0]), np.arange(8)
    with pm.Model() as program:
        pm.Poisson("y", pt.switch(pm.Uniform("change", 0, 7) >= time, 3.0, 1.0), observed=y)
    logs = [stats.poisson.logpmf(y, np.where(k >= time, 3, 1)).sum() for k in range(7)]
    mean = special.softmax(logs) @ (np.arange(7) + 0.5)
    assert bz.solve(program).marginal("change").mean() == pytest.approx(mean, abs=1e-8)


def test_every_piece_of_a_broken_stick_is_reached():
    x, at = np.arange(10.0), (np.arange(90_000) + 0.5) / 10_000
    y = np.maximum(x - 4, 0) / 2 + np.random.default_rng(1).normal(size=10)
    with pm.Model() as program:
        pm.Normal("y", pm.Normal("b") * pt.maximum(x - pm.Uniform("c", 0, 9), 0), observed=y)
    columns = np.maximum(x - at[:, None], 0)
    precision = (columns**2).sum(1) + 1
    mean = special.softmax(((columns @ y) ** 2 / precision - np.log(precision)) / 2) @ at
    assert bz.solve(program).marginal("c").mean() == pytest.approx(mean, abs=1e-7)


def test_four_unknowns_and_a_simplex_with_no_block():
    with pm.Model() as program:
        w = pm.Dirichlet("w", [2, 3, 4])
        pm.LogNormal("x", w[0], 0.5), pm.Gumbel("g", 1, 2)
    truth = bz.solve(program)
    expected = [2 / 9, special.hyp1f1(2, 9, 1) * np.exp(0.125), 1 + 2 * np.euler_gamma]
    table = truth.summary().loc[["w[0]", "x", "g"]]
    assert not truth.blocks and abs(truth.log_evidence) < 1e-5
    assert (np.abs(table["mean"] - expected) / table["sd"]).max() < 1e-5


def test_moments_that_do_not_exist_are_named():
    with pm.Model() as program:
        pm.HalfCauchy("wild", 1), pm.StudentT("heavy", nu=1.5, mu=3)
        pm.Deterministic("ratio", 1 / pm.Normal("x"))
        pm.Deterministic("inverse", 1 / program["wild"])
    table = bz.solve(program).summary()
    assert np.isnan(table.loc["wild", "mean"]) and table.loc["heavy", "sd"] == np.inf
    assert np.isnan(table.loc["ratio", "mean"]) and "'ratio' come from" in str(table.attrs["notes"])
    assert table.loc["inverse", "upper"] == pytest.approx(table.loc["wild", "upper"], rel=1e-5)
    assert table.loc["heavy", "mean"] == pytest.approx(3)
    assert table.loc["wild", "upper"] == pytest.approx(stats.halfcauchy.ppf(0.975), rel=1e-5)
    assert ["mean of 'wild'" in table.attrs["notes"][0], "'heavy'" in table.attrs["notes"][1]] == [
        True
    ] * 2


def test_published_posteriors(reference_data):
    for name, program, published in models.posteriordb():
        if name.startswith(("gp", "arK", "mesquite")):
            means = bz.solve(program).summary()["mean"]
            assert max(abs(means[k] - mean) / error for k, (mean, error) in published.items()) < 4
