"""Pooled groups against grids in SciPy, published figures, and what an analyst would expect."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.core.groups.sums import condensed
from bayeszoo.models.gamma_poisson.pooled import PooledRates

SHARES = bz.BetaBinomial("k", trials="n", by="g", pool=True)
RATES = bz.GammaPoisson("k", "n", by="g", shape=2, rate=9, pool=True, prior_spread=0.7)
STUDIES = bz.Normal("k", "g", stats.norm(1, 5), standard_error="n", pool=True, prior_spread=4)
TABLE = pd.DataFrame({"g": [*"abcd"], "k": [1, 9, 4, 0], "n": [12, 20, 30, 3]})
# Efron and Morris (1975): hits in the first 45 turns at bat, and the average of the rest of 1970.
HITS = [18, 17, 16, 15, 14, 14, 13, 12, 11, 11, 10, 10, 10, 10, 10, 9, 8, 7]
LATER = [346, 298, 276, 222, 273, 270, 263, 210, 269, 230, 264, 256, 303, 264, 226, 285, 316, 200]


def grid(low, high, widest):
    """Gauss-Legendre nodes of the mean and of the spread, and their weights."""
    x, weights = np.polynomial.legendre.leggauss(110)
    mean, spread = np.meshgrid(low + (high - low) * (x + 1) / 2, widest * (x + 1) / 2)
    return (
        mean.ravel(),
        spread.ravel(),
        np.outer(weights, weights).ravel() * (high - low) * widest / 4,
    )


def on_a_grid(model):
    """The joint density times the weights, each group's law, and a new row's of size 10."""
    k, n = TABLE[["k"]].to_numpy(), TABLE[["n"]].to_numpy()
    if model is SHARES:
        mean, spread, weights = grid(0, 1, 6)
        a, b = 1 / spread**2 / (1 - mean), 1 / spread**2 / mean
        rows, own, new = (
            stats.betabinom(n, a, b).pmf(k),
            stats.beta(a + k, b + n - k),
            stats.betabinom(10, a, b),
        )
    elif model is RATES:
        mean, spread, weights = grid(0, 3, 4)
        a, b, weights = (
            spread**-2,
            spread**-2 / mean,
            weights * stats.gamma.pdf(mean, 2, scale=1 / 9),
        )
        rows, own = stats.nbinom(a, b / (b + n)).pmf(k), stats.gamma(a + k, scale=1 / (b + n))
        new = stats.nbinom(a, b / (b + 10))
    else:
        mean, spread, weights = grid(-25, 25, 25)
        rows, kept = stats.norm.pdf(k, mean, np.hypot(spread, n)), spread**2 / (spread**2 + n**2)
        own, new = (
            stats.norm(mean + kept * (k - mean), n * kept**0.5),
            stats.norm(mean, np.hypot(spread, 10)),
        )
        weights = weights * stats.norm.pdf(mean, 1, 5)
    return weights * rows.prod(axis=0) * stats.halfnorm.pdf(spread, 0, model.prior_spread), own, new


@pytest.mark.parametrize("model", [SHARES, RATES, STUDIES], ids=lambda model: model.name)
def test_groups_and_a_new_group_against_a_grid(model):
    posterior, (joint, own, new) = model.fit(TABLE), on_a_grid(model)
    weights, summary = joint / joint.sum(), posterior.summary().iloc[:4]
    assert posterior.log_evidence == pytest.approx(np.log(joint.sum()), abs=1e-6)
    assert summary["mean"].tolist() == pytest.approx(own.mean() @ weights, rel=1e-5)
    assert own.cdf(summary[["upper"]].to_numpy()) @ weights == pytest.approx(0.975, abs=5e-4)
    predicted = posterior.predict({"g": ["unseen", None], "n": 10})
    assert predicted["mean"][0] == pytest.approx(new.mean() @ weights, rel=1e-5)
    upper = predicted["upper"][0]
    assert new.cdf(upper - 0.01) @ weights < 0.975 < new.cdf(upper + 0.01) @ weights
    assert predicted.iloc[1].isna().all()
    simulated = posterior.simulate({"g": ["unseen"] * 4_000, "n": 10}, random_seed=0)["k"]
    assert abs(simulated.mean() - predicted["mean"][0]) < 5 * predicted["sd"][0] / 4_000**0.5


def test_groups_are_compared_under_the_joint_posterior():
    joint, own, _ = on_a_grid(STUDIES)
    means, variances = own.stats()
    chance = special.ndtr((means[1] - means[0]) / np.sqrt(variances[:2].sum(axis=0))) @ joint
    posterior = STUDIES.fit(TABLE)
    compared, drawn = posterior.compare_groups(), posterior.sample(20_000, 0).posterior["mu"][0]
    error = 5 * compared.attrs["error"]
    assert compared.loc["b", "p_beats_baseline"] == pytest.approx(chance / joint.sum(), abs=error)
    width = compared.loc["b", "difference_upper"] - compared.loc["b", "difference_lower"]
    assert width < 0.9 * 3.92 * np.hypot(*posterior.summary()["sd"][:2])
    ranks = stats.rankdata(-drawn, axis=1)
    assert compared["rank"].tolist() == pytest.approx(ranks.mean(axis=0), abs=0.05)
    assert compared["p_best"].tolist() == pytest.approx((ranks == 1).mean(axis=0), abs=0.02)


def test_the_batters_are_predicted_as_well_as_by_james_and_stein():
    shares = SHARES.fit({"g": range(18), "k": HITS, "n": 45}).summary()["mean"][:18]
    assert ((shares - np.divide(LATER, 1000)) ** 2).sum() < 0.025


@pytest.mark.filterwarnings("error")
def test_an_arm_with_no_conversion_in_twelve_is_not_the_likeliest_best():
    posterior = SHARES.fit({"g": [*"ABC"], "k": [0, 300, 360], "n": [12, 10_000, 10_000]})
    assert posterior.compare_groups()["p_best"].idxmax() == "C"


def test_outcomes_are_counts_of_one_trial():
    rows = TABLE.loc[TABLE.index.repeat(TABLE.n)]
    rows = rows.assign(won=rows.groupby("g").cumcount() < rows.k)
    posterior, counted = bz.BetaBinomial("won", by="g", pool=True).fit(rows), SHARES.fit(TABLE)
    pd.testing.assert_frame_equal(posterior.summary(), counted.summary(), rtol=1e-6)
    expected = counted.summary()["mean"][["theta[b]", "population_mean"]].tolist()
    assert posterior.predict({"g": ["b", "new"]})["p_True"].tolist() == pytest.approx(expected)


def test_an_unknown_noise_against_a_dense_normal_and_in_other_units():
    rng, groups = np.random.default_rng(0), np.array([0, 0, 0, 1, 1, 2, 3, 3, 3, 3])
    table = pd.DataFrame({"g": groups, "y": rng.normal(groups, 1)})
    model = bz.Normal("y", by="g", pool=True)
    posterior = model.fit(table)
    prior, point = (
        posterior.model.prior,
        {"population_mean": 1, "population_spread": 2, "sigma2": 3},
    )
    expected = (
        stats.multivariate_normal.logpdf(
            table.y - 1, cov=4 * (groups == groups[:, None]) + 3 * np.eye(10)
        )
        + prior.logpdf(1, 3)
        + stats.halfnorm.logpdf(2, 0, posterior.model.prior_spread)
    )
    assert posterior.log_joint({x: np.array([1.0 * point[x]]) for x in point}) == pytest.approx(
        expected
    )
    moved = model.fit(table.assign(y=1e-30 * (table.y + 1e6))).summary()["sd"][:6]
    assert (moved * 1e30).tolist() == pytest.approx(
        posterior.summary()["sd"][:6].tolist(), rel=1e-5
    )


def test_the_unit_of_exposure_changes_nothing():
    model = bz.GammaPoisson("k", "n", by="g", pool=True)
    ours, theirs = (model.fit(TABLE.assign(n=TABLE.n * x)).summary()[:5] * x for x in (1, 1e-40))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6)


@pytest.mark.parametrize("unit", [1, 1e-8, 1e8])
def test_known_errors_without_pooling_weigh_by_precision(unit):
    table = TABLE.assign(k=TABLE.k * unit, n=TABLE.n * unit)
    model = bz.Normal("k", prior="reference", standard_error="n")
    expected = np.average(table.k, weights=table.n**-2.0), (table.n**-2.0).sum() ** -0.5
    for posterior in (model.fit(table), model.fit(table[:1]).update(table[1:])):
        assert posterior.summary().loc["mu", ["mean", "sd"]].tolist() == pytest.approx(
            expected, abs=0, rel=1e-12
        )
    posterior = replace(model, prior=None).fit(table)
    mean, sd = posterior.model.prior.mean, posterior.model.prior.sd
    evidence = stats.multivariate_normal.logpdf(table.k - mean, cov=sd**2 + np.diag(table.n**2))
    assert (posterior.error, posterior.log_evidence) == (0, pytest.approx(evidence))
    refit = posterior.model.fit(table[1:]).log_predictive(table[:1])
    assert posterior.loo(table).elpd_i[:1] == pytest.approx(refit)


def test_an_outlying_group_is_named_and_left_out_by_a_refit():
    table = pd.DataFrame({"g": range(40), "k": [*np.linspace(-1, 1, 39), 40], "n": 1})
    with pytest.warns(bz.DataWarning, match="Group '39' is an outlier"):
        posterior = STUDIES.fit(table)
    expected = STUDIES.fit(table[:39]).log_predictive(table[39:])
    assert posterior.loo(table).elpd_i[39:] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SHARES, "overdispersed"),
        (RATES, "overdispersed"),
        (bz.Normal("k", standard_error="one"), "heterogeneous"),
        (bz.Normal("k", by="g", noise_sd=1, pool=True), "deny the assumed noise"),
    ],
)
def test_rows_that_differ_within_their_groups_are_noticed(model, message):
    with pytest.warns(bz.DataWarning, match=message):
        model.fit({"g": np.arange(30) % 3, "k": [2, 40] * 15, "n": 100, "one": 1})


@pytest.mark.parametrize("spread", [0, 0.5])
def test_thousands_of_groups_keep_their_quantiles_on_a_few_nodes(spread):
    rng, n = np.random.default_rng(0), np.geomspace(3, 1e5, 4_000).round()
    k = rng.binomial(n.astype(int), special.expit(rng.normal(-2, spread, len(n))))
    with warnings.catch_warnings(action="error"):
        posterior = SHARES.fit({"g": range(len(n)), "k": k, "n": n})
    theta, (given, weights), some = (
        posterior.parameters[0],
        posterior.finest_nodes,
        [5, 1_111, 3_900],
    )
    mean, variance = given["population_mean"], given["population_spread"] ** 2
    own = stats.beta(
        1 / variance / (1 - mean) + k[some, None], 1 / variance / mean + (n - k)[some, None]
    )
    off = np.abs(theta.mean_and_sd()[0][some] - own.mean() @ weights) / theta.mean_and_sd()[1][some]
    assert off.max() < 5 * posterior.error < 1e-3
    kept = weights > 1e-7
    below = special.betainc(
        own.args[0][:, kept], own.args[1][:, kept], theta.family.ppf(0.025, some)[:, None]
    )
    assert below @ weights[kept] == pytest.approx(0.025, abs=1e-4)


@given(st.floats(-10, 20))
def test_condensed_sums_are_the_sums(power):
    sizes, weights = np.random.default_rng(0).lognormal(0, 2, (2, 3_000))
    few, summed = condensed(sizes, weights)
    assert len(few) < 300
    expected = weights @ np.log1p(sizes / np.exp(power))
    assert summed @ np.log1p(few / np.exp(power)) == pytest.approx(expected, rel=1e-13, abs=0)


def test_a_marginal_likelihood_that_is_a_little_off_is_rejected(monkeypatch):
    def status():
        return bz.verify(
            RATES.to_pymc(TABLE), RATES.fit(TABLE), checks="identity", random_seed=0
        ).status

    assert status() == "pass"
    right = PooledRates.log_terms
    monkeypatch.setattr(
        PooledRates,
        "log_terms",
        lambda *given: [*right(*given), given[1]["population_spread"] / 50],
    )
    assert status() == "fail"


@pytest.mark.parametrize("model", [SHARES, RATES, STUDIES], ids=lambda model: model.name)
def test_solve_is_a_third_witness(model):
    ours = model.fit(TABLE).summary()
    theirs = bz.solve(model.to_pymc(TABLE)).summary().loc[ours.index]
    assert ((ours["mean"] - theirs["mean"]).abs() / ours["sd"]).max() < 1e-5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bz.BetaBinomial("k", pool=True), "needs by"),
        (lambda: bz.GammaPoisson("k", by="g", prior_spread=2), "needs pool"),
        (lambda: bz.Normal("k", "g", "reference", pool=True), "proper prior"),
        (lambda: bz.Normal("k", noise_sd=1, standard_error="n"), "either"),
        (lambda: SHARES.fit(TABLE[:1]), "two groups or more"),
        (lambda: bz.Normal("k", "g", pool=True).fit(TABLE), "Every group has one row"),
        (lambda: STUDIES.fit(TABLE.assign(n=0)), "standard error is positive"),
        (
            lambda: (
                bz.Normal("k", "g", standard_error="n").fit(TABLE).predict({"g": ["z"], "n": 1})
            ),
            "known labels",
        ),
    ],
)
def test_what_cannot_be_pooled_is_refused_clearly(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()


@pytest.mark.parametrize("is_rare", [True, False])
def test_a_rare_outcome_is_not_taken_for_the_tail_of_a_common_one(is_rare):
    k, n = np.array([300, 330, 0]), np.array([1e6, 1e6, 100])
    posterior = SHARES.fit({"g": [*"ABC"], "k": k if is_rare else n - k, "n": n})
    mean = posterior.summary().loc["population_mean", "mean"]
    assert 2e-4 < (mean if is_rare else 1 - mean) < 8e-4
    assert posterior.model.prior_kind == "data-dependent"
    stated = replace(SHARES, a=1).fit({"g": [*"ABC"], "k": k, "n": n}).model
    assert (stated.a, stated.b, stated.prior_kind) == (1, 1, "fixed")


def test_a_meta_analysis_concludes_first_on_the_shared_effect():
    assert STUDIES.fit(TABLE).conclusion().startswith("The population of groups has a mean of")


def test_a_value_copied_to_the_rows_of_its_group_is_noticed():
    with pytest.warns(bz.DataWarning, match="never vary within a group"):
        bz.Normal("y", by="g", pool=True).fit({"g": [*"abc"] * 7, "y": [0.1, 0.7, 5.3] * 7})


def test_a_numbered_group_is_named_with_its_column():
    assert " g 2 leads" in SHARES.fit(TABLE.assign(g=[1, 2, 3, 4])).conclusion()
