import numpy as np
import pytest
from scipy import integrate, special, stats

import bayeszoo as bz


def ab_test(successes, trials, **prior):
    table = {"page": list("ABCDEFG"[: len(trials)]), "k": successes, "n": trials}
    return bz.BetaBinomial("k", trials="n", by="page", **prior).fit(table)


def test_the_published_ab_figure():
    groups = ab_test([100, 125], [1000, 1000]).compare_groups()
    assert groups.loc["B", "p_best"] == pytest.approx(0.961361, abs=5e-7)
    assert groups.loc["B", "p_beats_baseline"] == pytest.approx(0.961361, abs=5e-7)


@pytest.mark.parametrize("shape", [0.2, 1.0])
@pytest.mark.parametrize(
    ("events", "hours"), [([3, 9], [2, 4]), ([0, 0], [1, 5]), ([2, 10**7], [1, 5 * 10**6])]
)
def test_rates_against_the_beta_prime_ratio(events, hours, shape):
    model = bz.GammaPoisson("k", exposure="t", by="g", shape=shape, rate=1)
    groups = model.fit({"g": ["a", "b"], "k": events, "t": hours}).compare_groups(level=0.9)
    shapes, rates = np.add(events, shape), np.add(hours, 1)
    ratio = stats.betaprime(shapes[1], shapes[0], scale=rates[0] / rates[1])
    assert groups["p_best"].tolist() == pytest.approx([ratio.cdf(1), ratio.sf(1)], abs=1e-7)
    lift = groups.loc["b", ["lift_lower", "lift", "lift_upper"]].to_numpy(float)
    assert ratio.cdf(lift + 1) == pytest.approx([0.05, 0.5, 0.95], abs=1e-7)


def test_three_groups_against_adaptive_quadrature():
    groups = ab_test([2, 30, 290], [5, 100, 1000]).compare_groups(baseline="C")
    shares = [stats.beta(3, 4), stats.beta(31, 71), stats.beta(291, 711)]

    def integral(function):
        return integrate.quad(function, 0, 1, points=[0.25, 0.29, 0.33], epsabs=1e-12)[0]

    def all_below(x):
        return np.prod([share.cdf(x) for share in shares])

    highest = integral(lambda x: 1 - all_below(x))
    best = [
        integral(lambda x, s=s: s.pdf(x) * all_below(x) / max(s.cdf(x), 1e-300)) for s in shares
    ]
    assert groups["p_best"].tolist() == pytest.approx(best, abs=1e-9)
    assert groups["expected_loss"].tolist() == pytest.approx(
        [highest - share.mean() for share in shares], abs=1e-9
    )
    upper = groups.loc["A", "difference_upper"]
    below = integral(lambda x: shares[2].pdf(x) * shares[0].cdf(x + upper))
    assert below == pytest.approx(0.975, abs=1e-9)


def test_densities_that_are_infinite_at_an_end():
    groups = ab_test([5, 50], [5, 50], a=0.5, b=0.5).compare_groups()
    chance = integrate.quad(lambda u: special.betainc(0.5, 50.5, stats.beta.ppf(u, 0.5, 5.5)), 0, 1)
    assert groups["p_best"].tolist() == pytest.approx([1 - chance[0], chance[0]], abs=1e-6)


def test_comparing_needs_groups():
    with pytest.raises(bz.InputError, match="by="):
        bz.BetaBinomial("k").fit({"k": [0, 1]}).compare_groups()
    with pytest.raises(bz.InputError, match="no group 'Z'"):
        ab_test([1, 2], [3, 4]).compare_groups(baseline="Z")


@pytest.mark.filterwarnings("error")
def test_a_small_group_beside_large_ones_raises_no_warning():
    table = {"page": list("ABC"), "k": [100, 125, 1], "n": [1000, 1000, 10]}
    compared = bz.BetaBinomial("k", trials="n", by="page").fit(table).compare_groups()
    assert compared.loc["B", "p_beats_baseline"] == pytest.approx(0.961361, abs=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("model", "counts"),
    [
        (bz.GammaPoisson("k", "n", by="g", shape=0.001, rate=0.001), 0),
        (bz.BetaBinomial("k", trials="n", by="g", a=0.001, b=0.001), 0),
        (bz.BetaBinomial("k", trials="n", by="g", a=0.001, b=0.001), 50),
    ],
)
@pytest.mark.parametrize("groups", [2, 15])
def test_equal_groups_tie_with_their_mass_below_floating_point(model, counts, groups):
    compared = model.fit({"g": range(groups), "k": counts, "n": 50}).compare_groups()
    assert compared["p_best"].tolist() == pytest.approx([1 / groups] * groups, abs=1e-7)
    assert compared.loc[1, "p_beats_baseline"] == pytest.approx(0.5, abs=1e-4)
    assert compared.loc[1, "difference"] == pytest.approx(0, abs=1e-12)


def test_unequal_groups_with_their_mass_below_floating_point():
    model = bz.GammaPoisson("k", "t", by="g", shape=0.001, rate=1)
    compared = model.fit({"g": [0, 1], "k": 0, "t": [1e40 - 1, 0]}).compare_groups()
    chance = special.betainc(0.001, 0.001, 1e-40)
    assert compared["p_best"].tolist() == pytest.approx([chance, 1 - chance], abs=1e-7)


def test_many_groups_get_the_answers_of_a_pair():
    rng = np.random.default_rng(0)
    table = {"g": np.arange(20), "n": np.geomspace(3, 1e6, 20).round()}
    table["k"] = rng.binomial(table["n"].astype(int), 0.1)
    model = bz.BetaBinomial("k", trials="n", by="g")
    many = model.fit(table).compare_groups(baseline=8)
    assert many["p_best"].sum() == pytest.approx(1, abs=1e-8)
    for other in (0, 9, 19):
        pair = model.fit({x: table[x][[8, other]] for x in table}).compare_groups(baseline=8)
        against = pair.loc[other, "p_beats_baseline":]
        assert many.loc[other, against.index].tolist() == pytest.approx(
            against.tolist(), abs=2e-4, rel=2e-4
        )
