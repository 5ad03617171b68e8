"""Special functions and predictions at sizes where plain formulas lose their digits or speed."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.core.laws.families.beta_binomial import beta_binomial
from bayeszoo.core.laws.special import beta_cdf, log_multiset


@given(st.floats(-20, 30), st.integers(0, 10**12) | st.integers(0, 40))
def test_ratios_of_gamma_functions_keep_their_digits(power, k):
    with mpmath.workdps(80):
        a = mpmath.mpf(10.0**power)
        expected = float(mpmath.loggamma(a + k) - mpmath.loggamma(a) - mpmath.loggamma(k + 1))
    assert log_multiset(float(a), float(k)) == pytest.approx(expected, rel=1e-13, abs=1e-12)


@pytest.mark.parametrize(("a", "b"), [(3e3, 3e3), (3e3, 1e8), (1e7, 2e4)])
def test_the_cdf_of_a_narrow_beta(a, b):
    x = stats.beta.ppf([1e-9, 0.025, 0.4, 0.5, 0.975], a, b)
    assert beta_cdf(x, a, b) == pytest.approx(special.betainc(a, b, x), abs=1e-8)


@given(st.integers(0, 5_000), st.floats(-2, 4), st.floats(-2, 4))
def test_the_beta_binomial_is_scipys(n, log_a, log_b):
    k, given = np.arange(n + 1), (n, 10**log_a, 10**log_b)
    cdf = stats.betabinom.pmf(k, *given).cumsum()
    assert beta_binomial.cdf(k[::37], *given) == pytest.approx(cdf[::37], abs=3e-8)
    chances = [0.0251, 0.9749]
    assert beta_binomial.ppf(chances, *given).tolist() == np.searchsorted(cdf, chances).tolist()


def test_a_prediction_for_a_trillion_trials_is_the_interval_of_the_share():
    posterior = bz.BetaBinomial("k", trials="n").fit({"k": [30], "n": [100]})
    row = posterior.predict({"n": [1e12]}).iloc[0]
    expected = stats.beta.interval(0.95, 31, 71)
    assert (row[["lower", "upper"]] / 1e12).tolist() == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("seen", [1e10, 1e14, 1e18])
def test_a_count_in_a_sliver_of_the_exposure_seen_is_poisson(seen):
    posterior = bz.GammaPoisson("k", exposure="t").fit({"k": [35 * seen], "t": [seen]})
    found = posterior.predict({"t": [0.1, 0]})
    expected = [3.5, 3.5**0.5, *stats.poisson.interval(0.95, 3.5)]
    assert found.to_numpy() == pytest.approx(np.array([expected, [0] * 4]), rel=1e-8)
    with pytest.raises(bz.InputError, match="Cannot predict a count above"):
        posterior.predict({"t": [1e30]})


def test_a_prior_that_would_swallow_the_rows_is_refused():
    with pytest.raises(bz.InputError, match="lost in rounding"):
        bz.GammaPoisson("k", shape=1e30).fit({"k": [1]})


def test_a_file_that_was_saved_with_such_a_prior_opens(tmp_path):
    path = tmp_path / "firm.json"
    bz.BetaBinomial("k", a=123456.0).fit({"k": [1, 0]}).save(path)
    path.write_text(path.read_text().replace("123456.0", "1e13"))
    assert bz.load(path).marginal("theta").mean() == pytest.approx(1 - 2e-13, abs=1e-15)
