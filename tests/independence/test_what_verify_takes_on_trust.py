"""What both forms are handed, and what no verdict reads, against the manual's rules and SciPy.

benchmarks/mutations.py calls these with no arguments.
"""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import bayeszoo as bz

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"g": np.resize([*"abc"], 18), "t": rng.uniform(0.5, 2, 18)})
TABLE["x"] = rng.normal(3, 1.7, 18) - 9 * (TABLE.g == "b")
TABLE["z"] = rng.normal(-1, 0.6, 18)
TABLE["y"] = rng.normal(1 + 2 * TABLE.x - TABLE.z, 0.7)
TABLE["k"] = rng.poisson(3, 18)

BY_GROUP = TABLE.groupby("g")[["x", "z"]]
CENTRE, WITHIN = TABLE[["x", "z"]].mean(), BY_GROUP.var().mean()
REACH = (BY_GROUP.mean() - CENTRE).abs().max()
KAPPA = 0.01 * np.minimum(1, WITHIN / REACH**2)


def numbers(prior):
    return [prior.mean, prior.precision, prior.shape, prior.scale]


def test_the_default_prior_of_a_rate():
    model = bz.GammaPoisson("k", "t", by="g", shape=2.5).fit(TABLE).model
    assert_allclose(model.shape / model.rate, TABLE.k.sum() / TABLE.t.sum())


def test_the_default_priors_of_a_mean():
    prior = bz.Normal("x", by="g").fit(TABLE).model.prior
    assert_allclose(numbers(prior), [CENTRE.x, KAPPA.x, 1, WITHIN.x])
    prior = bz.Normal("x", by="g", noise_sd=0.7).fit(TABLE).model.prior
    assert_allclose([prior.mean, prior.sd], [CENTRE.x, 10 * REACH.x])


def test_a_tight_group_lowers_the_default_scale_to_its_upper_confidence_bound():
    tight = TABLE.assign(z=np.where(TABLE.g == "a", TABLE.z / 100, TABLE.z))
    bound = 5 * tight.z[tight.g == "a"].var() / stats.chi2.ppf(0.05 / 3, 5)
    assert_allclose(bz.Normal("z", by="g").fit(tight).model.prior.scale, bound)


def test_the_default_priors_of_a_classifier():
    prior = bz.GaussianClassifier("g", ["x", "z"]).fit(TABLE).model.prior
    assert_allclose([*prior.mean, prior.kappa, prior.df], [*CENTRE, KAPPA.min(), 4])
    assert_allclose(prior.scale, np.diag(WITHIN))
    priors = bz.GaussianClassifier("g", ["x", "z"], "diagonal").fit(TABLE).model.prior
    expected = np.column_stack([CENTRE, KAPPA, [1.5, 1.5], WITHIN / 2])
    assert_allclose([*map(numbers, priors)], expected)


def test_the_default_priors_of_a_regression():
    X, y = np.column_stack([np.ones(18), TABLE.x, TABLE.z]), TABLE.y.to_numpy()
    precision = X.T @ X / 18 / (2.5 * y.std()) ** 2
    prior = bz.LinearRegression("y ~ x + z", noise_sd=0.7).fit(TABLE).model.prior
    assert_allclose(prior.mean, [y.mean(), 0, 0])
    assert_allclose(prior.cov, np.linalg.inv(precision))
    variance = np.linalg.lstsq(X, y)[1].item() / (18 - 3)
    prior = bz.LinearRegression("y ~ x + z").fit(TABLE).model.prior
    assert_allclose(prior.precision, precision * variance)
    assert_allclose([prior.shape, prior.scale], [1, variance * (1 + 3 / 2)])


def test_an_evidence_is_withheld_only_under_an_improper_prior():
    for prior in (None, "reference"):
        for model in (bz.Normal("y", prior=prior), bz.LinearRegression("y ~ x", prior)):
            assert (model.fit(TABLE).log_evidence is None) == (prior == "reference")


def test_declared_states_and_the_summary_of_a_table():
    states = {"g": [*"cbad"], "h": [*"vu"]}
    net = bz.BayesNet("g, h", states, alpha=0.6).fit(TABLE.assign(h=np.resize([*"uvv"], 18)))
    for name, counts in {"g": [6, 6, 6, 0], "h": [12, 6]}.items():
        rows = net.summary().loc[[f"{name}[{state}]" for state in states[name]]]
        expected = stats.dirichlet(np.add(counts, 0.6))
        assert_allclose([rows["mean"], rows["sd"] ** 2], [expected.mean(), expected.var()])


def summaries_of_a_covariance(*dfs):
    for df in dfs:
        stated = bz.NormalInverseWishart([0, 0], 0.6, df, [[2.3, 1.5], [1.5, 1.4]])
        prior = bz.GaussianClassifier("g", ["x", "y"], prior=stated).fit(TABLE).prior
        yield stats.invwishart(df, stated.scale), prior.summary().filter(like="Sigma", axis=0)


def test_the_moments_of_a_covariance_against_scipy():
    for joint, rows in summaries_of_a_covariance(2.5, 3.5, 4.5, 5.5, 9):
        if joint.mean() is None:
            assert_allclose(rows["mean"], [np.inf, np.nan, np.nan, np.inf])
        else:
            assert_allclose(rows["mean"], joint.mean().ravel())
            assert_allclose(rows["sd"] ** 2, np.inf if joint.var() is None else joint.var().ravel())


def test_the_quantiles_of_a_covariance_against_scipy():
    chances = np.array([0.025, 0.5, 0.975])
    for joint, rows in summaries_of_a_covariance(2.2, 6):
        draws = joint.rvs(20_000, random_state=0)[:, 0, 1]
        shares = (draws[:, None] < rows.to_numpy()[1, 2:]).mean(axis=0)
        assert (abs(shares - chances) < 5 * np.sqrt(2 * chances * (1 - chances) / 20_000)).all()


def test_draws_of_a_mean_and_covariance_against_scipy():
    scale = np.array([[2.3, 0.9, -0.5], [0.9, 1.4, 0.2], [-0.5, 0.2, 0.6]])
    mu, Sigma = bz.NormalInverseWishart([1, 2, 3], 0.6, 3.5, scale).rvs(5_000, random_state=0)
    theirs = stats.invwishart.rvs(3.5, scale, 5_000, random_state=1)
    assert stats.ks_2samp(Sigma, theirs, method="asymp").pvalue.min() > 1e-6
    white = np.linalg.solve(np.linalg.cholesky(Sigma / 0.6), (mu - [1, 2, 3])[..., None])
    assert stats.kstest(white.ravel(), "norm").pvalue > 1e-6


def test_the_default_priors_of_a_mixed_regression():
    model = bz.MixedRegression("y ~ x + (z || g)").fit(TABLE).model
    X, spread = np.column_stack([np.ones(18), TABLE.x]), TABLE.y.std(ddof=0)
    noise = np.sqrt(model.prior.scale / 2)
    assert_allclose([*model.prior.mean, model.prior.shape], [TABLE.y.mean(), 0, 1])
    assert_allclose(model.prior.precision, (noise / (2.5 * spread)) ** 2 * X.T @ X / 18)
    slope = spread / noise / TABLE.z.std(ddof=0)
    assert_allclose(model.sd_scale, [slope * np.sqrt(np.mean(TABLE.z**2)), slope])
    # Where the groups lie far apart, the rough noise is that of least squares within them.
    apart = TABLE.assign(y=TABLE.y + 1e3 * (TABLE.g == "a"))
    squares = np.linalg.lstsq(np.column_stack([pd.get_dummies(TABLE.g), TABLE.x]), apart.y)[1]
    prior = bz.MixedRegression("y ~ x + (1 | g)").fit(apart).model.prior
    assert_allclose(prior.scale / 2, squares / 14, rtol=0.15)


def test_the_default_priors_of_a_population():
    table = TABLE.assign(n=np.resize([50, 400, 90], 18))
    totals = table.groupby("g")[["k", "n"]].sum()
    share = max((totals.k / totals.n).mean(), table.k.sum() / table.n.sum())
    model = bz.BetaBinomial("k", trials="n", by="g", pool=True).fit(table).model
    assert_allclose([model.a, model.a / (model.a + model.b)], [1, 5 * share])
    model = bz.GammaPoisson("k", "n", by="g", pool=True).fit(table).model
    assert_allclose(model.shape / model.rate, 2 * share)
    spread = bz.Normal("x", by="g", pool=True).fit(TABLE).model.prior_spread
    assert_allclose(spread, 2 * np.sqrt(BY_GROUP.mean().x.var(ddof=0) + WITHIN.x / 6))


def test_the_default_priors_of_revenue():
    table = TABLE.assign(spent=TABLE.k * np.where(TABLE.g == "a", 1, 50))
    sales = table[table.spent > 0].groupby("g").spent
    model, sold = bz.Revenue("spent", by="g").fit(table).model, sales.size()
    squares = np.average([*sales.var() / sales.mean() ** 2, 3], weights=[*sold - 1, 4])
    shape = sold["a"] / squares
    cheapest = sales.mean()["a"] / stats.gamma.ppf(0.05 / 3, shape, scale=1 / shape)
    assert_allclose([model.variation**2, model.typical_sale], [squares, cheapest])


def test_the_default_prior_of_a_regression_with_a_link():
    X = np.column_stack([np.ones(18), TABLE.t])
    leverages = np.diag(X @ np.linalg.pinv(X))
    mean, root = bz.PoissonRegression("k ~ t").fit(TABLE).model.scaled_prior
    assert_allclose(mean, [np.log(TABLE.k.mean()), 0], atol=0.02)
    assert_allclose(root.T @ root, X.T * leverages @ X / 4**2)


def test_the_default_priors_of_a_curve_and_a_series():
    y = TABLE.y.to_numpy()
    model = bz.GaussianProcess("y", ["x"], signal_sd=9, noise_sd=1).fit(TABLE).model
    assert_allclose([model.mean, model.typical_length], [y.mean(), TABLE.x.std(ddof=0)])
    model = bz.TimeSeries("y", noise_sd=1).fit(TABLE).model
    found = [model.initial_level, model.initial_sd, model.prior_scale**2]
    assert_allclose(found, [y.mean(), 10 * y.std(), np.mean(np.diff(y) ** 2)])


def test_the_default_priors_of_a_change():
    def prior(target, *arguments):
        table = TABLE.assign(day=range(18), n=20)
        return [*bz.ChangePoint(target, "day", *arguments).fit(table).model.prior.values()]

    y, events = TABLE.z.to_numpy(), TABLE.k.sum()
    assert_allclose(prior("k"), [1, 18 / events])
    assert_allclose(prior("k", "binomial", None, "n"), [1, (361 - events) / (events + 1)])
    noise = min(at * y[:at].var() + (18 - at) * y[at:].var() for at in range(1, 18)) / 16
    expected = [y.mean(), noise / np.abs(y - y.mean()).max() ** 2, 1, noise]
    assert_allclose(prior("z", "normal"), expected)


def test_the_evidence_and_the_sds_of_a_mixed_regression_against_a_grid():
    prior = bz.NormalInverseGamma(0, 1 / 9, 2.5, 1.3)
    posterior = bz.MixedRegression("x ~ (1 | g)", prior, 0.6).fit(TABLE)
    ratios, same = np.exp(np.linspace(-8, 6, 141)), np.equal.outer(*[TABLE.g.to_numpy(str)] * 2)
    shapes = 9 + np.eye(18) + ratios[:, None, None] ** 2 * same
    weights = np.array([stats.multivariate_t.pdf(TABLE.x, shape=x * 0.52, df=5) for x in shapes])
    weights *= 2 * stats.t.pdf(ratios, 3, scale=0.6) * ratios * 0.1
    assert_allclose(posterior.log_evidence, np.log(weights.sum()), atol=1e-4)
    scales = 1.3 + np.linalg.inv(shapes) @ TABLE.x.to_numpy() @ TABLE.x.to_numpy() / 2
    for name, factor in {"sigma": 1, "sd_g": ratios**2}.items():
        mean, sd = posterior.summary().loc[name, ["mean", "sd"]]
        assert_allclose(mean**2 + sd**2, np.average(factor * scales / 10.5, weights=weights), 1e-3)


def test_the_evidence_and_the_moments_of_importance_sampling_against_a_grid():
    table = TABLE.assign(h=np.resize([*"abcdef"], 18))
    posterior = bz.PoissonRegression("k ~ 0 + h", overdispersed=True, prior_sd=1).fit(table)
    w, logs = np.linspace(-3, 4, 71), np.linspace(-16, 4, 81)[:, None]
    rows = stats.nbinom.pmf(table.k.to_numpy()[:, None, None], np.exp(-logs), expit(-logs - w))
    by_label = rows.reshape(3, 6, 81, 71).prod(axis=0) * stats.norm.pdf(w) * 0.1
    weights = by_label.sum(axis=2).prod(axis=0) * stats.norm.pdf(logs[:, 0], -2, 2.5) * 0.25
    assert_allclose(posterior.log_evidence, np.log(weights.sum()), atol=0.01)
    first, second = (by_label @ w**x / by_label.sum(2) @ weights / weights.sum() for x in (1, 2))
    summary = posterior.summary()
    assert_allclose(
        summary["mean"], [*first, np.average(np.exp(logs[:, 0]), 0, weights)], atol=0.005
    )
    assert_allclose(summary["sd"][:6], np.sqrt(second - first**2), rtol=0.02)


def test_groups_of_one_row_split_the_default_noise_evenly():
    prior = bz.MixedRegression("y ~ (1 | t)").fit(TABLE).model.prior
    assert_allclose(prior.scale / 1.5, TABLE.y.var() / 2, rtol=0.05)
