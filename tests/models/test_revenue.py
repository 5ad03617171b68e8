"""Revenue a visitor against quadrature, and on amounts that are not the model's."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import bayeszoo as bz
from bayeszoo.models.revenue.exact import RevenuePosterior

MODEL = bz.Revenue("spent", by="arm")
STATED = bz.Revenue("spent", a=2, b=5, typical_sale=10, shape=3, variation=0.8)
SPENT = {"spent": [0, 12.5, 0, 0, 3, 30]}
pytestmark = pytest.mark.filterwarnings("ignore:The prior decides")


def arms(*sales_and_visitors):
    parts = [np.pad(sales, (0, visitors - len(sales))) for sales, visitors in sales_and_visitors]
    return pd.DataFrame({"arm": np.repeat([*"AB"], [*map(len, parts)]), "spent": np.hstack(parts)})


def test_the_posterior_against_quadrature():
    def joint(amount, power):
        sales = stats.gamma.pdf([12.5, 3, 30], 1 / 0.64, scale=0.64 * amount).prod()
        return amount**power * sales * stats.invgamma.pdf(amount, 3, scale=20)

    mass, first = (integrate.quad(joint, 0, np.inf, args=x, epsabs=0)[0] for x in (0, 1))
    posterior = STATED.fit(SPENT)
    assert np.exp(posterior.log_evidence) == pytest.approx(
        mass * stats.betabinom.pmf(3, 6, 2, 5) / 20
    )
    found = posterior.per_visitor().iloc[0]
    assert found["mean"] == pytest.approx(5 / 13 * first / mass)
    amount = posterior.marginal("amount")
    assert stats.beta(5, 8).expect(lambda x: amount.cdf(found["upper"] / x)) == pytest.approx(
        0.975, abs=0.002
    )


@pytest.mark.parametrize("unit", [1, 1e-20])
def test_no_sale_in_forty_against_thirty_in_a_thousand_is_undecided(unit):
    sales = unit * np.random.default_rng(0).lognormal(3.5, 0.8, 30)
    compared = MODEL.fit(arms(([], 40), (sales, 1_000))).compare_groups()
    assert 0.6 < compared.loc["B", "p_best"] < 0.85
    assert compared.loc["B", "difference_lower"] < 0 < compared.loc["B", "difference_upper"]
    assert compared["mean"].tolist() == pytest.approx(
        sales.mean() * np.array([1 / 42, 31 / 1002]), abs=0, rel=1e-9
    )


@pytest.mark.parametrize("law", [stats.lognorm(1), stats.gamma(0.5)])
def test_many_sales_of_any_shape_give_the_standard_error_of_their_mean(law):
    spent = np.pad(law.rvs(5_000, random_state=0), (0, 20_000))
    found = bz.Revenue("spent").fit({"spent": spent}).per_visitor().iloc[0]
    assert found["mean"] == pytest.approx(spent.mean(), rel=1e-3)
    assert found["upper"] - found["lower"] == pytest.approx(3.92 * stats.sem(spent), rel=0.02)


def test_arms_at_single_prices_far_apart_keep_their_prices():
    amounts = MODEL.fit(arms(([5.0] * 30, 500), ([500.0] * 30, 500))).summary()["mean"][2:]
    assert amounts.tolist() == pytest.approx([5, 500], rel=0.02)


@pytest.mark.parametrize(
    ("count", "whale", "message"),
    [(300, 2_000, "another variance.*outliers"), (10, 20_000, "11 sales of 'B' is an outlier")],
)
def test_an_arm_with_a_whale_is_noticed(count, whale, message):
    sales = np.random.default_rng(0).gamma(2, 10, count)
    with pytest.warns(bz.DataWarning, match=message):
        MODEL.fit(arms((sales, 5_000), ([*sales, whale], 5_000)))


def test_a_probability_is_not_ranked_against_a_density_in_silence():
    with pytest.warns(bz.DataWarning, match="unit of money"):
        bz.compare({"r": STATED, "n": bz.Normal("spent")}, SPENT, folds=2, baselines=False)


def test_a_closed_form_that_forgets_the_shape_of_a_sale_is_rejected(monkeypatch):
    def status(posterior):
        return bz.verify(STATED.to_pymc(SPENT), posterior, checks="identity", random_seed=0).status

    assert status(STATED.fit(SPENT)) == "pass"
    monkeypatch.setattr(
        RevenuePosterior, "sale_shape", property(lambda _: 1.0, lambda *_: None), raising=False
    )
    assert status(STATED.fit(SPENT)) == "fail"


@pytest.mark.parametrize(("spent", "message"), [([0, 0], "Every amount"), ([3, -1], "0 or more")])
def test_amounts_that_cannot_be_fitted(spent, message):
    with pytest.raises(bz.InputError, match=message):
        bz.Revenue("spent").fit({"spent": spent})
